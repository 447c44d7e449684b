"""How each stay ended, counted from its first decision."""

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.icu.events import DAY, HOUR, Source
from sepsis_dice.icu.settings import CohortSettings

OUTCOME_COLUMNS = ("died_in_icu", "died_in_hospital", "hours_to_death", "hours_followed")


def check_outcome(source: Source, outcome: str | int) -> None:
    needed = "died_in_hospital" if outcome == "hospital" else "followed_until"
    if outcome != "icu" and source.stays[needed].is_null().all():
        lacks = "deaths in hospital" if outcome == "hospital" else "deaths after the ICU"
        raise InputError(
            f"Setting cohort.outcome: {source.name} does not record {lacks}. Choose another."
        )


def outcomes(settings: CohortSettings) -> list[pl.Expr]:
    """`survived`, null if unknown, and the outcome columns, from the stays and their `first`."""
    died, first, discharged = pl.col("died"), pl.col("first"), pl.col("discharged")
    dated, followed = pl.col("death_time"), pl.col("followed_until")
    # A date of death may lack its time of day, or be plainly wrong. The discharge is surer.
    later = pl.when(dated > discharged - DAY).then(pl.max_horizontal(dated, discharged))
    death = pl.when(died).then(discharged).otherwise(later)
    if settings.outcome == "icu":
        soon = dated.is_between("admitted", discharged + int(settings.outcome_hours * HOUR))
        survived = ~(died | soon.fill_null(False)) if settings.outcome_hours else ~died
    elif settings.outcome == "hospital":
        survived = ~(died.fill_null(False) | pl.col("died_in_hospital"))
    else:
        end = first + int(settings.outcome) * DAY
        alive = (discharged > end) | (dated.is_null() & (followed >= end))
        survived = pl.when(death.is_not_null()).then(death > end).when(alive).then(True)
    return [
        survived.alias("survived"),
        died.alias("died_in_icu"),
        pl.col("died_in_hospital"),
        ((death - first) / HOUR).alias("hours_to_death"),
        ((pl.coalesce(death, followed, discharged) - first) / HOUR).alias("hours_followed"),
    ]
