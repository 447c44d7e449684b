"""The baseline table: who the patients were at their first decision."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from sepsis_dice.cohort.split import development, evaluated
from sepsis_dice.policies.saved import development_rows
from sepsis_dice.study.disclosure import (
    HIDDEN,
    SMALLEST_CELL,
    WITHHELD,
    cells_to_hide,
    hidden_count,
    is_small,
)
from sepsis_dice.study.question import OutcomeWords, Question

Row = list[str]
Groups = Sequence[pl.DataFrame]
DIFFERENCE = "standardised difference"


def study_baseline(
    question: Question, steps: pl.DataFrame, features: Mapping[str, str]
) -> pl.DataFrame:
    """The evaluated patients, beside those that the policy was developed on, if there are any."""
    ours = evaluated(steps, question.population)
    theirs = development_rows(question.saved[0]) if question.saved else None
    if theirs is not None:
        shared = {name: label for name, label in features.items() if name in theirs.columns}
        # Its outcome may be another, so only ours is tabled, below both.
        table = baseline_table({"other study": theirs, "this study": ours}, shared, None)
        outcomes = baseline_table({"this study": ours}, {}, question.outcome)
        added = outcomes.join(table, on="characteristic", how="anti", maintain_order="left")
        return pl.concat([table, added], how="diagonal").fill_null("")
    if question.population == "all":
        return baseline_table({"all": ours}, features, question.outcome)
    populations = {"development": development(steps), "test": ours}
    return baseline_table(populations, features, question.outcome)


def baseline_table(
    populations: Mapping[str, pl.DataFrame],
    features: Mapping[str, str],
    outcome: OutcomeWords | None,
) -> pl.DataFrame:
    """Text that is safe to share: a column for each population's steps, and for two, how far the
    second lies from the first. They share no patient, so that no column follows from others."""
    groups = [_stays(steps, features) for steps in populations.values()]
    sizes = [group["patient"].n_unique() for group in groups]
    totals: dict[str, Sequence[float]] = {
        "Patients": sizes,
        "Stays": [len(group) for group in groups],
        "Decisions": [int(group["decisions"].sum()) for group in groups],
    }
    rows = [
        [
            title,
            *(HIDDEN if is_small(n) else f"{x:,}" for n, x in zip(sizes, each, strict=True)),
            "",
        ]
        for title, each in totals.items()
    ]
    for name, label in features.items():
        rows += _feature_rows(groups, name, label)
    rows += _shares("Treated at any decision", groups, pl.col("treated"), only="true")
    if outcome:
        rows += _shares("", groups, _ending(groups, outcome), pooled=False)
    table = pl.DataFrame(rows, schema=["characteristic", *populations, DIFFERENCE], orient="row")
    return table if len(groups) == 2 else table.drop(DIFFERENCE)


def _stays(steps: pl.DataFrame, features: Mapping[str, str]) -> pl.DataFrame:
    return (
        steps.sort("episode", "step")
        .group_by("episode", maintain_order=True)
        .agg(
            pl.col("patient", *features).first(),
            decisions=(pl.col("terminal") | (pl.col("step") < pl.col("step").max())).sum(),
            survived=pl.when(pl.col("terminal").last()).then(pl.col("reward").last() > 0),
            treated=(pl.col("action") > 0).any(),
        )
    )


def _ending(groups: Groups, outcome: OutcomeWords) -> pl.Expr:
    """A few cut-off stays join the survivors, since hiding them would hide the deaths too."""
    survived, cut_off = outcome.survived, "Cut off, outcome unknown"
    unknown = (group.filter(pl.col("survived").is_null())["patient"].n_unique() for group in groups)
    if any(map(is_small, unknown)):
        survived = cut_off = f"{outcome.survived}, or cut off"
    names = {True: survived, False: outcome.died}
    return pl.col("survived").replace_strict(names, default=cut_off, return_dtype=pl.String)


def _feature_rows(groups: Groups, name: str, label: str) -> list[Row]:
    if not all(group[name].dtype.is_numeric() for group in groups):
        level = pl.col(name).cast(pl.String).fill_null("unknown")
        return list(_shares(f"{label}: ", groups, level))
    value = pl.col(name).cast(pl.Float64).fill_nan(None)
    known = [group.select("patient", value=value).drop_nulls() for group in groups]
    values = [group["value"].to_numpy() for group in known]
    if (pooled := np.concatenate(values)).size and np.isin(pooled, (0, 1)).all():
        rows = list(_shares(label, groups, value.eq_missing(1), only="true"))
    else:
        cells = list(map(_quartiles, known))
        rows = [[f"{label}, median [quartiles]", *cells, _distance(values, cells)]]
    if len(pooled) < sum(map(len, groups)):
        rows += _shares(f"{label}: not recorded", groups, value.is_null(), only="true")
    return rows


def _quartiles(group: pl.DataFrame) -> str:
    if group["patient"].n_unique() < SMALLEST_CELL:
        return HIDDEN if len(group) else ""
    low, middle, high = (
        np.format_float_positional(quartile, 3, fractional=False, trim="-")
        for quartile in np.quantile(group["value"].to_numpy(), [0.25, 0.5, 0.75])
    )
    return f"{middle} [{low}, {high}]"


def _shares(
    title: str, groups: Groups, level: pl.Expr, only: str = "", pooled: bool = True
) -> Iterator[Row]:
    """A row for each level, or for the `only` one.

    Levels that few patients have are `pooled`: one could be a name.
    """
    groups = [group.select("patient", level=level.cast(pl.String)) for group in groups]
    if pooled and not only:
        sizes = [group.group_by("level").agg(pl.col("patient").n_unique()) for group in groups]
        common = pl.concat(sizes).filter(pl.col("patient") >= SMALLEST_CELL)["level"]
        kept = pl.when(pl.col("level").is_in(common.implode())).then("level")
        groups = [group.with_columns(kept.otherwise(pl.lit("Other"))) for group in groups]
    levels = sorted({*filter(None, [only]), *(x for group in groups for x in group["level"])})
    columns = [_cells(group, levels) for group in groups]
    for each, *cells in zip(levels, *columns, strict=True):
        if only in ("", each):
            if only:
                cells = [f"all but {HIDDEN}" if cell == WITHHELD else cell for cell in cells]
            flags = [(group["level"] == each).to_numpy() for group in groups]
            yield [f"{title}{'' if only else each}, stays (%)", *cells, _distance(flags, cells)]


def _cells(group: pl.DataFrame, levels: Sequence[str]) -> list[str]:
    cells = [group.filter(level=each) for each in levels]
    patients = [cell["patient"].n_unique() for cell in cells]
    return [
        hidden_count(size) if hide else f"{len(cell):,} ({len(cell) / len(group):.1%})"
        for cell, size, hide in zip(cells, patients, cells_to_hide(patients), strict=True)
    ]


def _distance(values: Sequence[np.ndarray], cells: Sequence[str]) -> str:
    """The second mean less the first, in pooled standard deviations, where both cells are shown."""
    if len(values) != 2 or not all(cell.endswith((")", "]")) for cell in cells):
        return ""
    first, second = values
    spread = np.sqrt((first.var() + second.var()) / 2)
    if not spread:
        return ""
    return f"{(second.mean() - first.mean()) / spread:.2f}".replace("-0.00", "0.00")
