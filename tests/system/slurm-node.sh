#!/usr/bin/env bash
# Start a one-node Slurm, run the given command against it, and stop it.
#
# The node lives in private namespaces. It has only a loopback interface, leaves this machine's
# Slurm and munge settings alone, and none of its processes outlives this script.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  for program in munged slurmctld slurmd sbatch ip unshare; do
    command -v "$program" >/dev/null || {
      echo "No $program. Run: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
      exit 1
    }
  done
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  unshare --net --uts --mount --pid --fork --kill-child --mount-proc "$0" --inside "$state" "$@"
  exit
fi
state=$2
shift 2

hostname localhost
ip link set lo up
# With 127.0.0.1 alone, the resolver concludes that there is no IPv4.
ip address add 127.0.0.2/8 dev lo

# SLURM_CONF does not reach jobs, so the settings must appear in their default place.
mkdir "$state"/{etc,controller,node}
mount --bind "$state/etc" /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
EnforcePartLimits=ALL
ReturnToService=2
KillWait=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=$(awk '/MemTotal/ {print int($2 / 1200)}' /proc/meminfo)
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --log-file "$state/munge.log" \
  --pid-file "$state/munge.pid" --seed-file "$state/munge.seed"
slurmctld
slurmd

for _ in $(seq 30); do
  if [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]; then
    "$@"
    exit
  fi
  sleep 1
done
tail "$state"/*.log >&2
exit 1
