# The study's report, from aggregates alone.

REPORT_FIGURES = ["forest", "doses", *expand("review_{name}", name=REVIEWED)]
if SETTINGS.appendix:
    REPORT_FIGURES += ["medical_tabular", "medical_continuous", "medical_success_rate"]
    REPORT_FIGURES += expand("medical_curves_{variant}", variant=DICE_VARIANTS)
if SETTINGS.source_kind != "table":
    REPORT_FIGURES += ["data_quality"]
STUDY_TARGETS += ["results/report.html"]


rule write_report:
    """One self-contained page for a clinician and a reviewer, and its tables as CSV."""
    input:
        comparison="results/report/comparison.json",
        tables=expand(
            "results/report/{name}.parquet",
            name=["comparators", "flow", "baseline", "doses"],
        ),
        quality=[] if OWN_TABLE else ["results/cohort/quality.parquet"],
        policies="results/report/policy.json",
        splits=expand("results/report/split_{number}.json", number=OTHER_SPLITS),
        figures=expand("results/figures/{name}.png", name=REPORT_FIGURES),
    output:
        page=report(
            "results/report.html",
            caption="../report/report.rst",
            category="Medical study",
        ),
        tables=directory("results/tables"),
    log:
        "logs/write_report.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=300,
        runtime=2,
    params:
        config=source.shareable_config(SETTINGS),
        question=plain(QUESTION),
    script:
        "../scripts/write_report.py"
