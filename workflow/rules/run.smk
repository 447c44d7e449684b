# What happens around a run: one source per folder, the progress bar, failures and the verdict.

import os
from contextlib import nullcontext
from functools import partial

from snakemake_interface_common.exceptions import WorkflowError

from sepsis_dice.pipeline import record
from sepsis_dice.pipeline.display import Display
from sepsis_dice.pipeline.launcher import BRIEF
from sepsis_dice.report.wording import announcement

# Stages that make their own data.
SOURCE_FREE = ("validation", "calibration")
VERDICT = "results/verdict.json"
REPORT = "results/report.html"


def supervise_run():
    """Snakemake's own hooks come after its plan, and miss idle runs, dry runs and modules."""
    if not workflow.is_main_process:
        return
    display = brief_display()

    def execute(**arguments):
        if not workflow.dryrun:
            or_exit(folder.start_run)
        if targets_need_source():
            or_exit(keep_sources_apart)
        try:
            with display.running() if display else nullcontext():
                type(workflow).execute(workflow, **arguments)
        except WorkflowError:
            announce_failures(display)
            raise
        if not workflow.dryrun:
            announce_verdict()

    workflow.execute = execute


def brief_display():
    asked = workflow.output_settings
    wants_own = asked.dryrun or asked.verbose or asked.quiet or asked.printshellcmds
    if not os.environ.get(BRIEF) or wants_own:
        os.environ.pop(BRIEF, None)
        return None
    display = Display()
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(display)
    return display


def is_source_free(each):
    return Path(each.snakefile).stem.startswith(SOURCE_FREE)


def makers(target):
    if workflow.is_rule(target):
        return [workflow.get_rule(target)]
    path = os.path.relpath(target)
    return [each for each in workflow.rules if each.is_producer(path)]


def targets_need_source():
    asked = workflow.dag_settings
    targets = [*(asked.targets or [workflow.default_target]), *asked.forcerun]
    return not all(is_source_free(each) for name in targets for each in makers(name))


def keep_sources_apart():
    """Before anything is planned, move away results that this run would mislabel or overwrite."""
    record.refuse_forgotten_source(SETTINGS)
    reason = record.why_results_are_stale(SETTINGS)
    if workflow.dryrun:
        if reason:
            logger.warning(
                f"A run would set the results aside and start anew: {reason}."
            )
        return
    if reason:
        shelf = record.set_aside(partial(stays_in_results, reason == record.OUTDATED))
        logger.warning(f"Earlier results are now in {shelf}: {reason}.")
    record.write_record(SETTINGS)


def stays_in_results(same_source, path):
    """What no source made, and under the same source the user's own files beside ours."""
    if any(each.is_producer(path) for each in workflow.rules if is_source_free(each)):
        return True
    if not same_source or Path(path).parent != source.RESULTS:
        return False
    outputs = (file for each in workflow.rules for file in each.output)
    return not any(
        Path(file).is_relative_to(path) for file in (*outputs, record.RECORD)
    )


def announce_failures(display):
    failures = [] if workflow.dryrun else folder.recorded_failures()
    for failure in failures:
        logger.error(f"Error: {failure}")
    if display and failures:
        sys.exit(1)


def announce_verdict():
    planned = {str(path) for job in workflow.dag.jobs for path in job.output}
    if VERDICT in planned and Path(VERDICT).exists():
        result = json.loads(Path(VERDICT).read_bytes())
        see = REPORT if REPORT in planned else VERDICT
        print(f"\n{announcement(result)}\nSee {see}.")
