"""A source's rows at their moments in a list of stays. Rows of other stays are dropped."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.events import (
    ADMINISTRATIONS,
    DAY,
    LONGEST_STAY,
    MINUTE,
    OBSERVATIONS,
    Conventions,
    conform,
)
from sepsis_dice.icu.windows import moment, positions


class Placing:
    """Placed rows have a `moment`, and their `concept` as its position in `concepts`."""

    def __init__(
        self, stays: pl.DataFrame, concepts: Mapping[str, Concept], conventions: Conventions
    ) -> None:
        self.ids, self.admitted = stays["stay"].to_numpy(), stays["admitted"].to_numpy()
        self.length = stays["discharged"].to_numpy() - self.admitted
        self.names, self.earliest = pl.Enum(list(concepts)), -conventions.before_admission
        kinds = np.array([concept.kind for concept in concepts.values()])
        self.is_rate, self.keeps = (
            kinds == "rate",
            np.isin(kinds, ("laboratory", "arterial", "status")),
        )

    def _codes(self, rows: pl.DataFrame) -> pl.Series:
        return rows["concept"].cast(self.names).to_physical().cast(pl.UInt16)

    def observations(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`known` and `replaced` become ms after the moment, and go if no row has them."""
        rows = rows if len(rows) else pl.DataFrame(schema=OBSERVATIONS)
        stay = positions(rows["stay"], self.ids)
        time = rows["time"].to_numpy() - self.admitted[stay]
        value = rows["value"].cast(pl.Float32).to_numpy()
        kept = (stay >= 0) & (time >= self.earliest) & (time < self.length[stay]) & ~np.isnan(value)
        concept = self._codes(rows)
        delays = {
            name: (rows[name].cast(pl.Int64) - rows["time"]).clip(0, 2 * LONGEST_STAY)
            for name in ("known", "replaced")
            if name in rows.columns and rows[name].count()
        }
        if "known" in delays:
            # A sign that is filed days later says nothing of the day on which it is filed.
            kept &= (delays["known"].fill_null(0).to_numpy() <= DAY) | self.keeps[
                concept.to_numpy()
            ]
        placed = {"concept": concept, "moment": moment(stay, time), "value": value}
        return pl.DataFrame(placed | delays).filter(kept)

    def administrations(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Only what falls within the stay counts, at the rate of the whole row."""
        rows = rows if len(rows) else pl.DataFrame(schema=ADMINISTRATIONS)
        rows = conform({**ADMINISTRATIONS, "concept": self.names}, rows)
        stay, concept = positions(rows["stay"], self.ids), self._codes(rows)
        start = rows["start"].to_numpy() - self.admitted[stay]
        duration = (rows["stop"] - rows["start"]).fill_null(0).to_numpy()
        stop = start + np.where(duration > MINUTE, duration, 1)
        # A bolus from just before admission shows that a course is running.
        first = np.maximum(start, np.where(duration > MINUTE, 0, self.earliest))
        last = np.minimum(stop, self.length[stay])
        share = np.where(self.is_rate[concept.to_numpy()], 1, (last - first) / (stop - start))
        return rows.select(
            pl.col("drug", "every").fill_null(0),
            concept=concept,
            moment=moment(stay, first),
            duration=last - first,
            value=rows["value"].fill_null(1).to_numpy() * share,
        ).filter((stay >= 0) & (last > first))
