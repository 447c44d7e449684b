"""Anti-infective orders, and suspected infection as mimic-code defines it."""

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import DAY, HOUR
from sepsis_dice.icu.reading.csv_rows import trimmed
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic.medicines import ANTI_INFECTIVES, SIGN_OF_INFECTION, named, stem
from sepsis_dice.mimic.sifting import placed, sift
from sepsis_dice.mimic.stays import by_patient, during_stay

_CULTURE_BEFORE, _CULTURE_AFTER = 72 * HOUR, 24 * HOUR  # the antibiotic's start
_SOFA_BEFORE, _SOFA_AFTER = 48 * HOUR, 24 * HOUR  # the time of suspicion
_TIMES = {"start": "starttime", "stop": "stoptime"}
_SYSTEMIC = ~trimmed("route").str.contains("(?i)^([AO][DSU]|TP)$|ear|eye") & ~named(
    "drug", ["cream", "desensitization", "ophth oint", "gel"]
)


def courses(
    orders: pl.DataFrame, stays: pl.DataFrame, concepts: pl.Enum, tally: Tally
) -> pl.DataFrame:
    """Orders as administrations. Only the number of drugs becomes a feature."""
    rows = by_patient(orders, stays, **_TIMES).filter(during_stay("start", "stop"))
    rows = pl.concat(
        rows.filter(named("drug", stems)).with_columns(
            concept=pl.lit(name, concepts),
            drug_number=stem("drug", stems).replace_strict(stems, range(len(stems)), default=None),
        )
        for name, stems in ANTI_INFECTIVES.items()
    )
    checks = placed("start", "stop") | {fates.SET_ASIDE: _SYSTEMIC}
    used = sift(rows, checks, tally, "stay", "concept", "start", "stop", "drug_number")
    return used.rename({"drug_number": "drug"})


def suspicions(orders: pl.DataFrame, cultures: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """One row for each antibiotic that starts in a stay and has a culture near it.

    On the stay's clock: `suspected` is mimic-code's time of suspicion, and `known` when both the
    order and the sample existed. SOFA must reach 2 between `opens` and `closes`.
    """
    antibiotics = (
        by_patient(orders.filter(named("drug", SIGN_OF_INFECTION), _SYSTEMIC), stays, **_TIMES)
        .filter(pl.col("start").is_between(0, "discharged", closed="left"))
        .select("stay", "subject_id", "intime", "starttime")
        .unique()
        .sort("starttime", "stay")
    )
    started, taken, timed = pl.col("starttime"), pl.col("taken"), pl.col("charttime").is_not_null()
    # A culture with only a date is compared by dates, and is known by the end of its day.
    candidates = [
        _first_culture(antibiotics, cultures.filter(which), column, reference, delay)
        for which, column, reference, delay in (
            (timed, "charttime", started, 0),
            (~timed, "chartdate", started // DAY * DAY, DAY),
        )
    ]
    first = (
        pl.concat(candidates)
        .sort("stay", "starttime", "after", taken // DAY, "delay")
        .unique(["stay", "starttime"], keep="first", maintain_order=True)
    )
    suspected = pl.when("after").then(started).otherwise(taken) - pl.col("intime")
    return first.select(
        "stay",
        suspected=suspected,
        known=pl.max_horizontal(started, taken + pl.col("delay")) - pl.col("intime"),
        opens=suspected - _SOFA_BEFORE,
        closes=suspected + _SOFA_AFTER,
    )


def _first_culture(
    antibiotics: pl.DataFrame, cultures: pl.DataFrame, column: str, reference: pl.Expr, delay: int
) -> pl.DataFrame:
    taken = pl.col("taken")
    return (
        antibiotics.with_columns(earliest=reference - _CULTURE_BEFORE)
        .join_asof(
            cultures.select("subject_id", taken=column).drop_nulls().sort("taken"),
            left_on="earliest",
            right_on="taken",
            by="subject_id",
            strategy="forward",
            check_sortedness=False,
        )
        .filter(taken <= reference + _CULTURE_AFTER)
        .with_columns(after=taken > reference, delay=pl.lit(delay, pl.Int64))
    )
