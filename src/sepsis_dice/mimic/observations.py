"""Rows of chartevents, labevents and outputevents as observations in the shared units."""

from collections.abc import Callable

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import HOUR
from sepsis_dice.icu.reading.csv_rows import trimmed
from sepsis_dice.icu.tally import Tally
from sepsis_dice.icu.windows import moment
from sepsis_dice.mimic import scales
from sepsis_dice.mimic.items import Items
from sepsis_dice.mimic.sifting import placed, sift
from sepsis_dice.mimic.stays import by_patient, by_stay, during_stay

COLUMNS = ("stay", "concept", "time", "known", "value")
_TIMES = {"time": "charttime", "known": "storetime"}
_IRRIGANT_IN, _IRRIGANT_OUT = 227488, 227489
# Feed that is put back, and what was lost before admission or in theatre, whose intake is left out.
_NO_OUTPUT = [227510, *range(226626, 226634)]
_MOST_OUTPUT = 10_000  # ml in one row
_CONCEPT, _VALUE = pl.col("concept"), pl.col("value")


class Observations:
    """Converts batches, and holds back the few rows that only make sense together."""

    def __init__(
        self, items: Items, stays: pl.DataFrame, tally: Tally, emit: Callable[[pl.DataFrame], None]
    ) -> None:
        self._items = {t: items.frame(t) for t in ("chartevents", "labevents", "outputevents")}
        self._stays, self._tally, self._emit = stays, tally, emit
        self.results_in_stays = 0

    def chart(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Emit a batch's numbers, and return the rows that `scales` and the weight need."""
        rows = self._with_items(by_stay(rows, self._stays, **_TIMES), "chartevents")
        textual = rows["concept"].is_in(scales.TEXTUAL).arg_true()
        scored = scales.score(rows["concept", "text", "value"][textual])
        rows = rows.with_columns(
            value=rows["value"].scatter(textual, scored["value"]),
            state=scored["state"].clear(len(rows)).scatter(textual, scored["state"]),
        )
        rows = self._checked(rows, "state")
        # The shared scale of devices is for patients who breathe by themselves.
        tube = (_CONCEPT == "o2_device") & pl.col("state").eq_missing(scales.INTUBATED)
        self._emit(rows.filter(~tube, ~_CONCEPT.is_in(["ventilator_setting", "admission_weight"])))
        needed = [*scales.GCS_PARTS, *scales.BREATHING, "admission_weight"]
        return rows.filter(_CONCEPT.is_in(needed))

    def laboratory(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Emit a batch's results, and return its blood gases, for `arterial`."""
        # Most results are from the wards, and one near two stays counts for both.
        rows = by_patient(rows, self._stays, **_TIMES).filter(during_stay("time"))
        rows = self._with_items(rows, "labevents")
        self.results_in_stays += len(rows)
        is_arterial = pl.col("text").str.contains(r"(?i)^\s*art").fill_null(False).cast(float)
        rows = rows.with_columns(
            value=pl.when(concept="specimen").then(is_arterial).otherwise(_VALUE)
        )
        rows = self._checked(rows, "kind", "specimen_id")
        gas = (pl.col("kind") == "arterial") | _CONCEPT.is_in(["specimen", "fio2_gas"])
        self._emit(rows.filter(~gas))
        return rows.filter(gas).select(*COLUMNS, "specimen_id")

    def arterial(self, gases: pl.DataFrame) -> None:
        """One item serves all vessels, and another row of the specimen tells which it was."""
        specimens = gases.filter(concept="specimen", value=1)["specimen_id"]
        results = gases.filter(_CONCEPT != "specimen")
        kept = pl.col("specimen_id").is_in(specimens.implode()).fill_null(False)
        for concept, count in results.filter(~kept)["concept"].value_counts().iter_rows():
            self._tally.set_aside(concept, count)
        self._emit(results.filter(kept))

    def output(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Emit a batch, and return its urine. That is net of irrigant, so a row can be negative."""
        rows = by_stay(rows, self._stays, **_TIMES)
        rows = rows.join(self._items["outputevents"], "itemid", "left", maintain_order="left")
        item = pl.col("itemid")
        counted = _CONCEPT.is_not_null()
        rows = rows.with_columns(
            _CONCEPT.fill_null("fluid_out"),
            value=_VALUE * pl.col("factor").fill_null(1),
            plausible=item.is_in([_IRRIGANT_IN, _IRRIGANT_OUT])
            | _VALUE.is_between(0, pl.col("high").fill_null(_MOST_OUTPUT)),
            counts=counted | ~item.is_in(_NO_OUTPUT),
        )
        checks = placed("time") | {
            fates.SET_ASIDE: pl.col("counts"),
            fates.NO_VALUE: _VALUE.is_not_null(),
            fates.OUT_OF_RANGE: pl.col("plausible"),
        }
        rows = sift(rows, checks, self._tally, *COLUMNS)
        self._emit(rows.filter(_CONCEPT != "fluid_out"))
        self._emit(rows.with_columns(concept=pl.lit("fluid_out", rows.schema["concept"])))
        return rows.filter(concept="urine")

    def _with_items(self, rows: pl.DataFrame, table: str) -> pl.DataFrame:
        """The text `value` is often masked as `___` where `valuenum` has the number."""
        rows = rows.rename({"value": "text"}).join(
            self._items[table], "itemid", maintain_order="left"
        )
        value = (pl.col("valuenum") - pl.col("zero")) * pl.col("factor")
        fraction = _CONCEPT.is_in(["fio2", "fio2_gas"]) & (value <= 1)
        return rows.with_columns(
            value=pl.when(fraction).then(100 * value).otherwise(value), stated_unit="valueuom"
        )

    def _checked(self, rows: pl.DataFrame, *more: str) -> pl.DataFrame:
        checks = placed("time") | {
            fates.NO_VALUE: _VALUE.is_not_null(),
            fates.UNKNOWN_UNIT: _in_expected_unit(rows),
            fates.OUT_OF_RANGE: _VALUE.is_between("low", "high"),
        }
        return sift(rows, checks, self._tally, *COLUMNS, *more)


def daily_urine(urine: pl.DataFrame) -> pl.DataFrame:
    """mimic-code's rule: at each charting, the last 23 hours' rows scaled to a day.

    A row stands for the time since the one before, and together they must span 22 to 30 hours.
    """
    stay, time, window = pl.col("stay"), pl.col("time"), f"{23 * HOUR + 1}i"
    rows = urine.group_by("stay", "time").agg(_VALUE.sum(), pl.max("known")).sort("stay", "time")
    rows = rows.with_columns(
        since=pl.when(stay.diff() == 0).then(time.diff()).otherwise(time),
        moment=moment(rows["stay"].rle_id().to_numpy(), rows["time"].to_numpy()),
    )
    hours = pl.col("since").rolling_sum_by("moment", window) / HOUR
    total = _VALUE.rolling_sum_by("moment", window)
    return rows.select(
        "stay",
        "time",
        concept=pl.lit("urine_daily", urine.schema["concept"]),
        known=pl.max_horizontal("time", "known").rolling_max_by("moment", window),
        value=pl.when(hours.is_between(22, 30)).then(total * 24 / hours),
    ).drop_nulls("value")


def _in_expected_unit(rows: pl.DataFrame) -> pl.Expr:
    """Spellings such as `mm Hg` and `mmHg` are one unit. A row that states none passes."""

    def plain(column: str) -> pl.Expr:
        return trimmed(column).str.to_lowercase().str.replace_all(" ", "", literal=True)

    differing = rows["itemid", "unit", "stated_unit"].filter(rows["unit"] != rows["stated_unit"])
    odd = differing.unique().filter(plain("unit") != plain("stated_unit"))
    pairs = (
        (pl.col("itemid") == item) & pl.col("stated_unit").eq_missing(unit)
        for item, _, unit in odd.iter_rows()
    )
    return ~pl.any_horizontal(pl.col("itemid").is_null(), *pairs)
