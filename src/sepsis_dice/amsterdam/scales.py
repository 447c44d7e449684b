"""List and free-text rows: scored scales, the Glasgow coma score and the cohort's markers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.clocks import Clocks
from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.records import SCHEMAS, Records, name_code
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import DAY
from sepsis_dice.icu.tally import Tally
from sepsis_dice.icu.windows import positions

_AUTHORS = {"ICV_Medisch Staflid": 2, "ICV_Medisch": 1}
_GCS_PARTS = ("gcs_eyes", "gcs_motor", "gcs_verbal")
_LIMITS = {"I": 0, "II": 1, "III": 2}
_FORM = ("stay", "concept", "time")


class Scales:
    """`venous` and `surgical` are complete once the observations have been read."""

    def __init__(
        self, records: Records, concepts: Concepts, names: pl.Enum, clocks: Clocks, tally: Tally
    ) -> None:
        self.records, self.names, self.clocks, self.tally = records, names, clocks, tally
        self.scales, self.markers = Items(concepts.scales), Items(concepts.markers)
        self.concept = pl.Series(self.scales.concepts, dtype=names)
        self.is_form = self.scales.each(lambda concept, _: concept.form, bool)
        self.reads_limits = "treatment_limit" not in dict(concepts.all())
        self.venous = pl.DataFrame(schema={"stay": pl.Int64, "time": pl.Int64})
        # Per stay: a surgical diagnosis was on record by the end of day 0.
        self.surgical = np.zeros(len(clocks.ids), bool)

    def observations(self) -> Iterator[pl.DataFrame]:
        forms = [self._scored(pl.DataFrame(schema=SCHEMAS["choices"]), np.empty(0, int))]
        for batch in self.records.batches("choices"):
            item, marker = self.scales.find(batch["item"]), self.markers.find(batch["item"])
            unlisted = int(((item < 0) & (marker < 0)).sum())
            self.tally.rows[fates.NO_CONCEPT, "list and text rows"] += unlisted
            limits = self._read_markers(batch.filter(marker >= 0), marker[marker >= 0])
            if self.reads_limits:
                yield limits
            rows = self._scored(batch.filter(item >= 0), item[item >= 0])
            forms.append(rows.filter("form"))
            yield rows.filter(~pl.col("form")).drop("known")
        versions = self._versions(pl.concat(forms))
        yield versions
        totals = _coma_scores(versions)
        yield totals.with_columns(concept=pl.lit("gcs", self.names))
        yield totals.filter("physician").with_columns(concept=pl.lit("gcs_physician", self.names))

    def _scored(self, rows: pl.DataFrame, item: np.ndarray) -> pl.DataFrame:
        score = _scores(self.scales, item, rows["choice"])
        checks = self.clocks.locate(rows, "time")[2] | {fates.NO_VALUE: ~np.isnan(score)}
        return rows.select(
            "stay",
            "time",
            concept=self.concept.gather(item),
            known=pl.max_horizontal("updated", "time"),
            value=pl.Series(score, dtype=pl.Float32),
            author=pl.col("author").replace_strict(_AUTHORS, default=0, return_dtype=pl.Int8),
            form=self.is_form[item],
        ).filter(self.tally.sift(self.scales.concepts, item, checks))

    def _versions(self, forms: pl.DataFrame) -> pl.DataFrame:
        """A form stands from when it was saved, until an author as senior saves it again."""
        rows = forms.sort(*_FORM, "known", "author", "value")
        number = (~_repeats(*_FORM)).cum_sum().cast(pl.Int64)
        rank = number * (len(_AUTHORS) + 1) + pl.col("author")
        rows = _replaced(rows.filter(rank == rank.cum_max()), *_FORM)
        final = rows.filter(pl.col("replaced").is_null())
        saved, kept = (dict(f["concept"].value_counts().iter_rows()) for f in (forms, final))
        for name, count in saved.items():
            self.tally.set_aside(name, count - kept[name])
        return rows

    def _read_markers(self, rows: pl.DataFrame, item: np.ndarray) -> pl.DataFrame:
        """Note venous samples and surgical diagnoses, and return the limits on treatment."""
        stay, time, checks = self.clocks.locate(rows, "time")
        diagnosis, status, specimen = (
            self.markers.of(name)[item]
            for name in ("surgical_diagnosis", "code_status", "specimen_source")
        )
        low, high = self.markers.each(lambda _, item: item.choice_ids or (-np.inf, np.inf))[item].T
        choice = rows["choice"].fill_null(0).to_numpy()
        numeral = rows["text"].str.extract(r"^\s*(I{1,3})\b")
        limit = numeral.replace_strict(_LIMITS, default=None, return_dtype=pl.Float32).to_numpy()
        limit = np.where(np.isnan(limit) & (choice >= 1) & (choice <= 3), choice - 1, limit)
        # A limit that was agreed before admission holds on arrival.
        checks[fates.OUTSIDE] |= diagnosis | (status & (time < 0) & (time > -DAY))
        checks[fates.NO_VALUE] = ~(status & np.isnan(limit))
        checks[fates.SET_ASIDE] = ~diagnosis | ((time < DAY) & (low <= choice) & (choice <= high))
        used = self.tally.sift(self.markers.concepts, item, checks)
        self.surgical[stay[used & diagnosis]] = True
        arterial = rows["text"].str.contains(r"(?i)art|^\s*$").fill_null(True).to_numpy()
        self.venous.extend(rows.filter(used & specimen & ~arterial).select("stay", "time"))
        return rows.select(
            "stay",
            time=self.clocks.admitted[stay] + time.clip(0),
            concept=pl.lit("treatment_limit", self.names),
            known="updated",
            value=limit,
        ).filter(used & status)


def _scores(scales: Items, item: np.ndarray, choices: pl.Series) -> np.ndarray:
    scores = np.full(len(item), np.nan)
    for position in np.flatnonzero(np.bincount(item)):
        entry, here = scales.entries[position][1], item == position
        listed = entry.choices.values()
        codes = [*entry.choices, *(name_code(text) for text, _ in listed)]
        known = np.array([score for _, score in listed] * 2 + [entry.any_choice], float)
        scores[here] = known[positions(choices.filter(here), codes)]
    return scores


def _repeats(*keys: str) -> pl.Expr:
    """Whether a row has the keys of the one above it."""
    return pl.all_horizontal(pl.col(key).eq_missing(pl.col(key).shift()) for key in keys)


def _replaced(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Sorted versions, each with the time of the next; without those that never stood."""
    following = pl.when(_repeats(*keys).shift(-1)).then(pl.col("known").shift(-1))
    return rows.with_columns(replaced=following).filter(
        pl.col("replaced").ne_missing(pl.col("known"))
    )


def _coma_scores(versions: pl.DataFrame) -> pl.DataFrame:
    """The sum of three parts charted for one time, anew whenever one of them is saved."""
    rows = versions.filter(pl.col("concept").is_in(_GCS_PARTS)).sort("stay", "time", "known")
    row = pl.int_range(pl.len())
    opened = pl.when(~_repeats("stay", "time")).then(row).forward_fill()
    saved = [pl.when(pl.col("concept") == part).then(row).forward_fill() for part in _GCS_PARTS]
    parts = [pl.when(latest >= opened).then(latest) for latest in saved]
    totals = rows.select(
        "stay",
        "time",
        "known",
        value=pl.sum_horizontal((pl.col("value").gather(p) for p in parts), ignore_nulls=False),
        physician=pl.all_horizontal(pl.col("author").gather(p) > 0 for p in parts),
    )
    return _replaced(totals.drop_nulls("value"), "stay", "time")
