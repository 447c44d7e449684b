"""What is charted as text: the coma score, ventilation and limits on treatment.

The coma score and ventilation follow mimic-code (Johnson et al. 2018, doi:10.1093/jamia/ocx084).
"""

import polars as pl

from sepsis_dice.icu.events import HOUR
from sepsis_dice.icu.reading.csv_rows import trimmed

GCS_PARTS = {"gcs_eyes": 4, "gcs_verbal": 5, "gcs_motor": 6}  # with the normal score of each
BREATHING = ("o2_device", "ventilator_setting")
TEXTUAL = ("gcs_verbal", "treatment_limit", *BREATHING)
# Of two states that are charted at one time, the higher holds.
UNSUPPORTED, NONINVASIVE, INVASIVE, INTUBATED, TRACHEOSTOMY = range(5)
_PARTS_HOLD_FOR = 6 * HOUR
_STATE_HOLDS_FOR = 14 * HOUR

# The shared score (0 room air, 1 nasal, 2 mask, 3 reservoir), and the state of ventilation.
_DEVICES = {
    "none": (0, UNSUPPORTED),
    **dict.fromkeys(["nasal cannula", "oxymizer"], (1, UNSUPPORTED)),
    **dict.fromkeys(
        ["face tent", "aerosol-cool", "venti mask", "medium conc mask", "high flow neb"],
        (2, UNSUPPORTED),
    ),
    **dict.fromkeys(["ultrasonic neb", "vapomist"], (2, UNSUPPORTED)),
    **dict.fromkeys(["non-rebreather", "high flow nasal cannula"], (3, UNSUPPORTED)),
    **dict.fromkeys(["bipap mask", "cpap mask"], (3, NONINVASIVE)),
    "endotracheal tube": (3, INTUBATED),
    **dict.fromkeys(["tracheostomy tube", "trach mask"], (3, TRACHEOSTOMY)),
}
# Any other mode needs a tube. These are used with a mask too, or say nothing.
_MODES = {
    **dict.fromkeys(["niv", "niv-st", "duopap"], NONINVASIVE),
    **dict.fromkeys(["cpap", "cpap/psv", "ncpap-ps", "spont", "standby"], None),
}
_LIMITS = {"^full": 0, "^dn[ri]": 1, "^comfort": 2}
_CONCEPT, _STATE, _TIME = pl.col("concept"), pl.col("state"), pl.col("time")


def score(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of the `TEXTUAL` concepts with a `value` and a `state`, as far as their text has any."""
    text = pl.col("text")

    def device(field: int) -> pl.Expr:
        return text.replace_strict({k: v[field] for k, v in _DEVICES.items()}, default=None)

    limit = pl.coalesce(pl.when(text.str.contains(p)).then(v) for p, v in _LIMITS.items())
    mode = pl.when(text.is_not_null()).then(text.replace_strict(_MODES, default=INVASIVE))
    return rows.with_columns(trimmed("text").str.to_lowercase()).with_columns(
        value=pl.when(concept="o2_device")
        .then(device(0))
        .when(concept="treatment_limit")
        .then(limit)
        .when(concept="ventilator_setting")
        .then(mode)
        .otherwise("value"),
        state=pl.when(concept="o2_device")
        .then(device(1))
        .when(concept="ventilator_setting")
        .then(mode)
        .when(text == "no response-ett")
        .then(INTUBATED)
        .cast(pl.Int8),
    )


def coma_scores(rows: pl.DataFrame) -> pl.DataFrame:
    """Totals: 15 while intubated. A missing part is the one before, or else normal."""
    parts = rows.filter(_CONCEPT.is_in(list(GCS_PARTS))).with_columns(
        *(pl.when(concept=part).then("value").alias(part) for part in GCS_PARTS),
        intubated=pl.when(concept="gcs_verbal").then(_STATE.is_not_null()),
    )
    forms = parts.group_by("stay", "time").agg(pl.max(*GCS_PARTS, "intubated", "known"))
    recent = (pl.col("stay").diff() == 0) & (_TIME.diff() < _PARTS_HOLD_FOR)
    was_intubated = (recent & pl.col("intubated").shift()).fill_null(False)
    # A score under sedation says nothing of the patient who has woken since.
    earlier = pl.when(recent & ~was_intubated)
    total = pl.sum_horizontal(
        pl.coalesce(part, earlier.then(pl.col(part).shift()), normal)
        for part, normal in GCS_PARTS.items()
    )
    borrows = recent & pl.any_horizontal(pl.col(*GCS_PARTS).is_null())
    return forms.sort("stay", "time").select(
        "stay",
        "time",
        concept=pl.lit("gcs", rows.schema["concept"]),
        known=pl.max_horizontal("known", pl.when(borrows).then(pl.col("known").shift())),
        value=pl.when(pl.col("intubated").fill_null(was_intubated)).then(15).otherwise(total),
    )


def ventilation(rows: pl.DataFrame) -> pl.DataFrame:
    """Intervals of the three processes. A charted state holds until the next, or for 14 hours."""
    charted = rows.filter(_CONCEPT.is_in(BREATHING)).group_by("stay", "time").agg(_STATE.max())
    following = pl.when(pl.col("stay").diff(-1) == 0).then(_TIME.shift(-1))
    spans = charted.sort("stay", "time").select(
        "stay", "state", start=_TIME, stop=pl.min_horizontal(following, _TIME + _STATE_HOLDS_FOR)
    )
    processes = {
        "ventilation": [INVASIVE, INTUBATED],
        "ventilation_noninvasive": [NONINVASIVE],
        "tube": [INVASIVE, INTUBATED, TRACHEOSTOMY],
    }
    begins = (pl.col("stay").diff() != 0) | (pl.col("start") != pl.col("stop").shift())
    return pl.concat(
        spans.filter(_STATE.is_in(states))
        .group_by("stay", begins.fill_null(True).cum_sum().alias("run"), maintain_order=True)
        .agg(pl.col("start").min(), pl.col("stop").max())
        .with_columns(concept=pl.lit(name, rows.schema["concept"]), value=1.0)
        for name, states in processes.items()
    )
