import json

import polars as pl

from sepsis_dice.job import job

with job(snakemake) as output:
    params, schema = snakemake.params, pl.read_parquet_schema(snakemake.input.steps)
    record = {"policy": params.policy, "catalogue": params.catalogue, "columns": params.columns}
    record["features"] = {
        name: "number" if kind.is_numeric() else "label"
        for name, kind in schema.items()
        if name.startswith("x_")
    }
    output.record.write_text(json.dumps(record, indent=2), encoding="utf-8")
