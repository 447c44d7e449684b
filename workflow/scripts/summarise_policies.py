import json

import polars as pl

from sepsis_dice.cohort.split import part
from sepsis_dice.job import job
from sepsis_dice.policies.learned import LearnedPolicy
from sepsis_dice.policies.tables import chances_at, read_decisions
from sepsis_dice.policies.terms import action_levels
from sepsis_dice.study.policy_summary import summarise_policy

with job(snakemake) as output:
    rows, actions = map(pl.read_parquet, (snakemake.input.steps, snakemake.input.actions))
    rows = part(rows, "test") if snakemake.params.population == "test" else rows
    labels, levels = actions["label"].to_list(), action_levels(actions)
    summary = {"drugs": levels.shape[1], "policies": []}
    for number, (name, table) in enumerate(read_decisions(snakemake.input.decisions).items(), 1):
        found = summarise_policy(
            rows, chances_at(table, rows), labels, levels, snakemake.params.seed
        )
        label = snakemake.params.labels[name]
        summary["policies"].append(
            {"name": name, "label": label, "slug": f"choices-{number}", **found}
        )
    for path in snakemake.input.learned:
        rule = LearnedPolicy.load(path).rule
        summary["rule"] = {"sentences": rule.sentences(labels), "config": rule.config(labels)}
    output.summary.write_text(json.dumps(summary, indent=2, allow_nan=False), encoding="utf-8")
