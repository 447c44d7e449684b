"""The learned policy by its true value: `python -m benchmarks learner [PART ...] [--cohorts N]`.

- worlds: the small simulated ICUs, with the guideline, the actor-critic and verdicts;
- hourly: the patient model, through the extract's own features and decisions;
- growth: gain and time from 500 to 20,000 stays;
- peers: d3rlpy's discrete CQL and BCQ, which get the best of their search in hindsight.

With `--record FILE`, results are added to that file as they come, and not computed twice.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import peer_environment
from benchmarks.learner_peers import peer_gains
from benchmarks.learner_scores import failures, tables
from benchmarks.worlds import WORLDS
from sepsis_dice.amsterdam.synthetic.truth import build_world, survival_by_stay
from sepsis_dice.amsterdam.synthetic.world import World
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.feature_sets import SHOCK
from sepsis_dice.icu.patients.response import knowing_rule
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.policies.learner import train_policy
from sepsis_dice.policies.policy import Policy
from sepsis_dice.policies.rules import rule_probabilities
from sepsis_dice.policies.settings import ActorCritic
from sepsis_dice.policies.terms import action_levels

STAYS = 1500
SIZES = (500, 1500, 5000, 20_000)
GROWING = ("protocol",)
HOURLY = {
    "hourly": {},
    "hourly-kidney": {"response": {"baseline": -0.1, "shock": 0.3, "inflammation": 0, "kidney": 1}},
    "hourly-useless": {"scenario": "none"},
    "hourly-harmful": {"scenario": "harmful"},
    "hourly-fluids": {},
}
_TWO_DRUGS = "hourly-fluids"
_EDGES = {"fluid": [0.0, 160.0, 320.0, 500.0], "vasopressor": [0.0, 0.053, 0.091, 0.19]}
_ADMISSIONS = 4300  # of which over 3,000 are septic: half to learn from, half to test on
_ROLLED_OUT = 1400  # admissions for true values, since asking a policy is slow there
_ACTOR_CRITICS = 2  # cohorts of each world

Gain = Callable[[Policy], float]
Job = Callable[[], Iterator[dict]]


def learn_and_test(
    train: pl.DataFrame, test: pl.DataFrame | None, levels: np.ndarray, gain: Gain, seed: int
) -> Iterator[dict]:
    started = time.process_time()
    policy = train_policy(train, levels, seed=seed)
    shared = {"seconds": time.process_time() - started, "rows": len(train)}
    evaluation = None
    for name, each in {"learned": policy, "rule": policy.rule}.items():
        chances = each(train if test is None else test)
        departs = float((~np.isnan(chances[:, 0])).mean())
        row = {"policy": name, "departs": departs, "gain": gain(each) if departs else 0.0, **shared}
        if departs and test is not None:
            evaluation = evaluation or Evaluation(
                test, len(levels), Settings(seed=seed, brief=True)
            )
            result = evaluation.compare(chances)
            row |= {
                "verdict": result["verdict"],
                "reason": result["reason"],
                **result["difference"],
            }
        yield row


def actor_critic(rows: pl.DataFrame, n_actions: int, gain: Gain, seed: int) -> dict:
    from sepsis_dice.policies.actor_critic import train_actor_critic

    parts = rows.filter(pl.col("episode") % 5 > 0), rows.filter(pl.col("episode") % 5 == 0)
    policy = train_actor_critic(*parts, n_actions, ActorCritic(), seed)
    return {"policy": "actor-critic", "gain": gain(policy)}


@cache
def gain_in(name: str) -> Gain:
    world = WORLDS[name]
    clinicians = world.survival("clinicians")
    return lambda policy: float((world.survival(policy) - clinicians).mean())


def small_world(name: str, cohort: int, stays: int = STAYS, tested: bool = True) -> Iterator[dict]:
    world, gain = WORLDS[name], gain_in(name)
    train, test = (
        world.cohort(stays, cohort),
        world.cohort(stays, 1000 + cohort) if tested else None,
    )
    yield {"policy": "knowing", "gain": gain("knowing")}
    yield from learn_and_test(train, test, world.levels, gain, cohort)
    if tested and cohort == 0:
        yield {"policy": "guideline", "gain": gain(world.guideline)}
    if tested and world.helps_some and cohort < _ACTOR_CRITICS:
        yield actor_critic(train, len(world.levels), gain, cohort)


def hourly_cohort(name: str, admissions: int, seed: int) -> World:
    settings = SyntheticSettings(stays=admissions, **HOURLY[name])
    if name == _TWO_DRUGS:
        return build_world(settings, CohortSettings(dose_edges=_EDGES), seed, "fluids-vasopressors")
    return build_world(settings, CohortSettings(), seed)


@cache
def hourly_gain(name: str) -> Gain:
    if HOURLY[name].get("scenario") == "none":
        return lambda policy: 0.0
    world = hourly_cohort(name, _ROLLED_OUT, seed=999)
    clinicians = survival_by_stay(None, world)
    return lambda policy: float((survival_by_stay(policy, world) - clinicians).mean())


def hourly_world(name: str, cohort: int) -> Iterator[dict]:
    world, gain = hourly_cohort(name, _ADMISSIONS, seed=1 + cohort), hourly_gain(name)
    first = world.stays.filter(step=0)["patient"].sort()
    early = pl.col("patient") <= first[STAYS - 1]
    train, test = world.stays.filter(early), world.stays.filter(~early)
    yield from learn_and_test(train, test, action_levels(world.actions), gain, cohort)
    if cohort == 0 and name in ("hourly", "hourly-kidney"):
        guideline = partial(rule_probabilities, "guideline", n_actions=5, treatment=2, shock=SHOCK)
        yield {"policy": "knowing", "gain": gain(knowing_rule(world.extract.settings))}
        yield {"policy": "guideline", "gain": gain(guideline)}
        yield actor_critic(train, 5, gain, cohort)


def peers(name: str, cohort: int) -> Iterator[dict]:
    peer_environment.install()
    yield from peer_gains(WORLDS[name], WORLDS[name].cohort(STAYS, cohort), cohort)


def jobs(part: str, cohort: int) -> dict[tuple[str, int], Job]:
    """By world and number of stays."""
    if part == "hourly":
        return {(name, STAYS): partial(hourly_world, name, cohort) for name in HOURLY}
    if part == "growth":
        sizes = ((name, stays) for name in GROWING for stays in SIZES)
        return {(name, n): partial(small_world, name, cohort, n, tested=False) for name, n in sizes}
    if part == "peers":
        helped = (name for name, world in WORLDS.items() if world.helps_some)
        return {(name, STAYS): partial(peers, name, cohort) for name in helped}
    return {(name, STAYS): partial(small_world, name, cohort) for name in WORLDS}


def main() -> None:
    cohorts = {"worlds": 10, "hourly": 10, "growth": 3, "peers": 3}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(cohorts))
    parser.add_argument("--cohorts", type=int)
    parser.add_argument("--worlds", nargs="+", help="only these")
    parser.add_argument("--record", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(cohorts):
        parser.error(f"unknown part {unknown.pop()}")
    record, rows = arguments.record, []
    if record and record.exists():
        rows = list(map(json.loads, record.read_text(encoding="utf-8").splitlines()))
    for part in arguments.parts or cohorts:
        for cohort in range(cohorts[part] if arguments.cohorts is None else arguments.cohorts):
            for (world, stays), job in jobs(part, cohort).items():
                key = {"part": part, "world": world, "stays": stays, "cohort": cohort}
                wanted = world in (arguments.worlds or [world])
                if wanted and not any(key.items() <= row.items() for row in rows):
                    rows += [key | row for row in job()]
                    if record:
                        record.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    results = pl.DataFrame(rows, infer_schema_length=None)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=220, float_precision=2):
        print("Data: simulated patients. Gains are true points of survival.")
        print(*tables(results), sep="\n")
    if missed := failures(results):
        sys.exit("Missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
