"""From a source's events to one row per decision, with every exclusion counted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.icu import moments, sofa
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.events import DAY, HOUR, LONGEST_STAY, STAYS, Source, conform
from sepsis_dice.icu.feature_sets import PLACEBO_SIGNALS, THESIS_16, THESIS_50
from sepsis_dice.icu.outcomes import OUTCOME_COLUMNS, check_outcome, outcomes
from sepsis_dice.icu.regimens import Habits, doses_of, habits_of
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.shelves import read_charts
from sepsis_dice.icu.state import days, features_of, states, summarised_states
from sepsis_dice.icu.treatment import Treatment, bin_actions, treatment_of
from sepsis_dice.icu.windows import stay_of, time_of


@dataclass(frozen=True)
class Cohort:
    stays: pl.DataFrame  # one row per decision; open dose edges are those of all its patients
    actions: pl.DataFrame
    flow: pl.DataFrame  # reason, stays (lost to it; in the first row, all), remaining
    onsets: pl.DataFrame  # episode, onset: the ms after admission at which sepsis was known
    unmatched: list[str]  # concepts without a usable row


def build_cohort(
    source: Source,
    settings: CohortSettings,
    treatment: Treatment | None = None,
    scratch: Path | None = None,
) -> Cohort:
    """A source too large for memory is sorted in a temporary folder under `scratch`."""
    treatment = treatment or treatment_of("steroid", settings)
    check_outcome(source, settings.outcome)
    if lacking := [f.concept for f in treatment.factors if f.concept not in source.concepts]:
        raise InputError(f"Setting treatment: {source.name} has no concept {lacking[0]}.")
    stays = conform(STAYS, source.stays).sort("stay")
    length = (stays["discharged"] - stays["admitted"]).fill_null(-1)
    stays, everyone = stays.filter(length.is_between(0, LONGEST_STAY)), len(stays)
    remaining = Counter({"Stays in the extract": everyone})
    remaining["Admission or discharge time unusable"] = len(stays)
    _flow(remaining)

    parts, onsets, met = [], [], set()
    with read_charts(source, stays, scratch) as charts:
        drugs = charts.of_drugs(treatment.courses)
        habits = {name: habits_of(doses_of(drugs.given(name))) for name in treatment.courses}
        for chart in charts:
            onset = _onsets(chart, source, settings, remaining)
            parts.append(_decisions(chart, onset, treatment, habits, settings))
            onsets.append(pl.DataFrame({"episode": chart.ids, "onset": onset}))
            met |= {name for name in source.concepts if chart.observed(name) or chart.given(name)}
    rows = pl.concat(parts)
    remaining["Left before the first decision"] = rows["episode"].n_unique()
    flow = _flow(remaining)

    named = {name for name, concept in source.concepts.items() if concept.kind != "auxiliary"}
    met |= {name for name, concept in source.concepts.items() if concept.fallback in met}
    unmatched = [name for name in source.concepts if name in named - met]
    # Null, where a zero would say that the drug was not given.
    unknown = features_of(unmatched) & {*rows.columns} | {*THESIS_16, *THESIS_50} - {*rows.columns}
    rows = rows.with_columns(pl.lit(None, pl.Float32).alias(name) for name in sorted(unknown))
    entered = pl.concat(onsets).join(rows, "episode", "semi", maintain_order="left")
    return Cohort(
        *bin_actions(rows, treatment, rows), flow, entered.cast({"onset": pl.Int64}), unmatched
    )


def feature_names(concepts: Mapping[str, Concept], treatment: Treatment) -> list[str]:
    """The `x_*` columns that a source with these concepts gives, under either cut."""
    nobody = Chart(pl.DataFrame(schema=STAYS), None, None, concepts)
    none = np.empty(0, np.int64)
    matched = states(nobody, none, none, treatment.step_hours, treatment.courses)
    summarised = summarised_states(nobody, none, treatment.step_hours)
    return list(dict.fromkeys([*matched.columns, *summarised.columns, *THESIS_16, *THESIS_50]))


def _flow(remaining: Counter[str]) -> pl.DataFrame:
    counts = list(remaining.values())
    lost = [counts[0], *-np.diff(counts)]
    if not counts[-1]:
        reasons = zip(list(remaining)[1:], lost[1:], strict=True)
        why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons if count)
        raise InputError(f"None of the {counts[0]:,} stays enters the cohort. {why}.")
    return pl.DataFrame({"reason": list(remaining), "stays": np.array(lost), "remaining": counts})


def _onsets(
    chart: Chart, source: Source, settings: CohortSettings, remaining: Counter[str]
) -> np.ndarray:
    """When each stay's sepsis was known, or NaN if it is excluded. Counts into `remaining`."""
    onset = source.sepsis_known(chart)
    rules = {"Stay under 1 hour": chart.length >= HOUR}
    if fewest := source.fewest_sofa_components:
        rules[f"Fewer than {fewest} SOFA components on day 0"] = sofa.components(chart) >= fewest
    if not settings.medium_care:
        rules["Medium care only"] = ~chart.stays["medium_care"].fill_null(False).to_numpy()
    rules["No Sepsis-3"] = ~np.isnan(onset)
    kept = np.ones(len(onset), bool)
    for reason, passes in rules.items():
        kept &= passes
        remaining[reason] += int(kept.sum())
    return np.where(kept, onset, np.nan)


def _decisions(
    chart: Chart,
    onset: np.ndarray,
    treatment: Treatment,
    habits: dict[str, Habits],
    settings: CohortSettings,
) -> pl.DataFrame:
    if treatment.cut == "thesis":
        found = moments.on_a_grid(chart, onset, treatment)
    elif treatment.dosing == "courses":
        found = moments.in_courses(chart, onset, treatment, habits)
    else:
        found = moments.titrated(chart, onset, treatment)
    doses = [factor.column for factor in treatment.factors]
    rows = chart.stays[stay_of(found.moments)].with_columns(
        *(pl.Series(name, dose) for name, dose in zip(doses, found.doses, strict=True)),
        moment=found.moments,
        undosed_until=found.undosed_until,
        x_day=pl.Series(days(found.dated), dtype=pl.Float32),
        time=pl.col("admitted") + time_of(found.moments),
    )
    rows = _ended(rows, doses, settings)
    at = rows["moment"].to_numpy()
    if treatment.cut == "thesis":
        state = summarised_states(chart, at, treatment.step_hours)
    else:
        state = states(chart, stay_of(at), time_of(at), treatment.step_hours, treatment.courses)
    unseen = _unseen(chart, at + (treatment.cut == "matched"), rows["undosed_until"].to_numpy())
    keys = rows.select(pl.col("stay").alias("episode"), "patient", "step", "time")
    results = rows.select("action", "reward", "terminal", *doses, *OUTCOME_COLUMNS)
    if treatment.cut == "thesis":
        gone = time_of(rows["undosed_until"].to_numpy()) >= chart.length[stay_of(at)]
        died = rows["died"].fill_null(False)
        unseen = unseen.with_columns(
            placebo_death=died & pl.Series(gone), placebo_discharge=~died & pl.Series(gone)
        )
    return keys.hstack(state.with_columns(rows["x_day"])).hstack(results).hstack(unseen)


def _ended(rows: pl.DataFrame, doses: list[str], settings: CohortSettings) -> pl.DataFrame:
    """The last decision carries the outcome. Where that is unknown, the stay is cut off there."""
    rows = rows.with_columns(
        step=pl.int_range(pl.len()).over("stay"), first=pl.col("time").min().over("stay")
    ).with_columns(outcomes(settings))
    if isinstance(settings.outcome, int):
        rows = rows.filter(pl.col("time") < pl.col("first") + settings.outcome * DAY)
    step, limit = pl.col("step"), settings.max_steps or np.inf
    last = step == step.max().over("stay")
    decided = (step < limit) & ~(last & pl.col("survived").is_null())
    return rows.with_columns(
        *(pl.when(decided).then(dose) for dose in doses),
        action=pl.lit(None, pl.Int64),
        reward=pl.when(decided).then(last & pl.col("survived")).cast(pl.Float64),
        terminal=last & decided,
    ).filter(step <= limit)


def _unseen(chart: Chart, closes: np.ndarray, undosed_until: np.ndarray) -> pl.DataFrame:
    """The placebo outcomes: values from before the dose that were not yet in the state."""
    columns = {}
    for name in PLACEBO_SIGNALS:
        series = chart.observed(name)
        by_sample = np.append(np.argsort(series.sampled, kind="stable"), -1)
        row = by_sample[np.searchsorted(series.sampled[by_sample[:-1]], undosed_until, "right") - 1]
        columns[f"placebo_{name}"] = series.at(row, since=closes)
    return pl.DataFrame(columns, nan_to_null=True).cast(pl.Float32)
