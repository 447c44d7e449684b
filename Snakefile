# Would more patients survive under a policy than under the clinicians? See README.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/run.smk"


for stage in stage_files():

    include: f"workflow/rules/{stage}"


rule all:
    """The medical study and its report."""
    default_target: True
    input:
        STUDY_TARGETS,


add_rerun_params()
supervise_run()
