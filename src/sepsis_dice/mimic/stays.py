"""ICU stays with their outcomes, and each row's place in one. A stay's clock starts at `intime`."""

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.icu.events import DAY, HOUR
from sepsis_dice.icu.reading.csv_rows import check_unique, trimmed
from sepsis_dice.icu.reading.reader import Reader

# mimic-code's hourly SOFA looks back this far.
BEFORE_ADMISSION = DAY
_DEATHS_KNOWN_FOR = 365 * DAY  # after a patient's last discharge from hospital
_RECENT_FROM = 2014


def read_stays(reader: Reader) -> pl.DataFrame:
    """The shared columns but `weight`, and `intime`."""
    stays = reader.load("icustays")
    check_unique(stays["stay_id"], reader.files["icustays"].name)
    last_seen = pl.col("dischtime").max().over("subject_id")
    admissions = reader.load("admissions").with_columns(last_seen=last_seen).drop("subject_id")
    for name, table, key in (
        ("patients", reader.load("patients"), "subject_id"),
        ("admissions", admissions, "hadm_id"),
    ):
        check_unique(table[key], reader.files[name].name)
        if absent := (~stays[key].is_in(table[key].implode())).sum():
            raise InputError(f"{reader.files[name].name} lacks the {key} of {absent:,} ICU stays.")
        stays = stays.join(table, key)

    in_hospital = pl.col("hospital_expire_flag") == 1
    timed_death = pl.when(in_hospital).then(pl.coalesce("deathtime", "dischtime"))
    # The two times are entered apart, so a death may follow the move by minutes.
    died = in_hospital & (timed_death <= pl.col("outtime") + HOUR)
    # Of a death elsewhere only the date is known.
    dated_death = (pl.col("dod") + DAY // 2).clip(lower_bound=pl.col("dischtime"))
    years_on = pl.from_epoch("intime", "ms").dt.year() - pl.col("anchor_year")
    year = trimmed("anchor_year_group").str.head(4).cast(pl.Int64, strict=False) + 1 + years_on
    intime = pl.col("intime")
    return stays.sort("stay_id").select(
        "intime",
        stay="stay_id",
        patient="subject_id",
        admitted=pl.lit(0, pl.Int64),
        # The bed is freed hours after a death, and those hours hold no decision.
        discharged=pl.col("outtime").clip(upper_bound=timed_death) - intime,
        died=died,
        died_in_hospital=in_hospital,
        death_time=pl.coalesce(timed_death, dated_death) - intime,
        followed_until=pl.col("last_seen") + _DEATHS_KNOWN_FOR - intime,
        medium_care=pl.lit(False),
        age=pl.col("anchor_age") + years_on,
        female=trimmed("gender")
        .str.to_uppercase()
        .replace_strict({"F": True, "M": False}, default=None),
        admission_count=intime.rank("min").over("subject_id"),
        recent_era=year >= _RECENT_FROM,
    )


def by_stay(rows: pl.DataFrame, stays: pl.DataFrame, **times: str) -> pl.DataFrame:
    """Rows that name their `stay_id`, with `stay`, `discharged`, and `times` on the stay's clock.

    `discharged` is null where the stay is unknown.
    """
    keys = stays.select("intime", "discharged", stay_id="stay")
    return _on_the_clock(rows.join(keys, "stay_id", "left", maintain_order="left"), times).rename(
        {"stay_id": "stay"}
    )


def by_patient(rows: pl.DataFrame, stays: pl.DataFrame, **times: str) -> pl.DataFrame:
    """Rows of the hospital, once for each ICU stay of their patient. Many lack a `hadm_id`."""
    keys = stays.select("stay", "intime", "discharged", subject_id="patient")
    return _on_the_clock(rows.join(keys, "subject_id", maintain_order="left_right"), times)


def during_stay(start: str, stop: str | None = None) -> pl.Expr:
    return (pl.col(stop or start) >= -BEFORE_ADMISSION) & (pl.col(start) <= pl.col("discharged"))


def _on_the_clock(rows: pl.DataFrame, times: dict[str, str]) -> pl.DataFrame:
    return rows.with_columns(
        (pl.col(column) - pl.col("intime")).alias(name) for name, column in times.items()
    )
