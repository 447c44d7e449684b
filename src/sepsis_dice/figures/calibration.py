"""How the study fares where the truth is known."""

from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sepsis_dice.evaluation.settings import DEFAULT_ESTIMATOR
from sepsis_dice.figures import style
from sepsis_dice.policies.catalogue import LABELS
from sepsis_dice.study.calibration_trials import QUESTIONS, TRIALS


class _Panel(NamedTuple):
    column: str
    label: str
    ideal: float | None  # what a flawless method has
    pooled: bool = False


_PANELS = (
    _Panel("difference_bias", "Bias of the difference,\nin points", 0.0),
    _Panel("difference_bias", "The same,\non pooled cohorts", 0.0, pooled=True),
    _Panel("difference_coverage", "Coverage of\nthe difference", 0.95),
    _Panel("false_verdicts", "False verdicts", 0.05),
    _Panel("true_verdicts", "Real effect found", None),
    _Panel("refused", "Not evaluable", None),
)
_BIAS_TICKS = (-100, -20, -5, -2, 0, 2, 5, 20, 100)
_POLICIES = {name: question.label for name, question in QUESTIONS.items()}
_POLICIES["ppo-evaluation"] = LABELS["ppo-evaluation"]
_Z = 1.96


def calibration_figure(summary: pl.DataFrame) -> Figure:
    """A line for each scenario and estimator. Bars are 95% ranges of the error over repeats."""
    counts = (
        pl.col("repeats").filter(pooled=pooled).max().alias(str(pooled)) for pooled in (False, True)
    )
    keys = summary.group_by("scenario", "estimator", maintain_order=True).agg(counts).rows()
    keys.sort(key=lambda key: (key[1] != DEFAULT_ESTIMATOR, list(TRIALS).index(key[0])))
    line = {(scenario, estimator): index for index, (scenario, estimator, *_) in enumerate(keys)}
    lines = [line[key] for key in summary.select("scenario", "estimator").rows()]
    place = pl.col("policy").replace_strict({name: n for n, name in enumerate(_POLICIES)})
    rank = place.rank("dense").over("line")
    summary = summary.with_columns(line=pl.Series(lines)).with_columns(
        place=place, y=pl.col("line") + 0.85 * ((rank - 0.5) / rank.max().over("line") - 0.5)
    )
    figure, grid = style.new_figure(1, len(_PANELS), panel=(2.3, 1 + 0.5 * len(keys)), sharey=True)
    for axes, panel in zip(grid[0], _PANELS, strict=True):
        _draw_panel(axes, summary.filter(pooled=panel.pooled), panel)
        for position in range(0, len(keys), 2):
            axes.axhspan(position - 0.5, position + 0.5, color="#f4f4f4", zorder=0)
    grid[0, 0].set_yticks(range(len(keys)), [_label(*key) for key in keys])
    grid[0, 0].set_ylim(len(keys) - 0.5, -0.5)
    style.shared_legend(figure, columns=5)
    return figure


def _label(scenario: str, estimator: str, single: int | None, pooled: int | None) -> str:
    below = f"cohorts: {single or 0} single, {pooled or 0} pooled"
    if estimator != DEFAULT_ESTIMATOR:
        below = style.estimator_style(estimator)["label"]
    return f"{TRIALS[scenario].label}\n{below}"


def _draw_panel(axes: Axes, summary: pl.DataFrame, panel: _Panel) -> None:
    if panel.column == "true_verdicts":
        summary = summary.filter(pl.col("true_difference") != 0)
    for (place, policy), rows in summary.sort("place").group_by(
        "place", "policy", maintain_order=True
    ):
        value = rows[panel.column].cast(pl.Float64).to_numpy()
        if panel.column == "difference_bias":
            # Pooled cohorts are few, so their own intervals say more than their spread does.
            own = rows["difference_width"] / 2 / rows["repeats"].sqrt()
            margin = own if panel.pooled else _Z * rows["difference_bias_error"]
            value, margin = 100 * value, 100 * margin.cast(pl.Float64).to_numpy()
            lower, upper = value - margin, value + margin
        else:
            lower, upper = _wilson(value, rows["repeats"].to_numpy())
        color, marker = (each[place % len(each)] for each in (style.PALETTE, style.MARKERS))
        axes.hlines(rows["y"], lower, upper, color=color, linewidth=0.6)
        axes.plot(value, rows["y"], marker, color=color, markersize=3.2, label=_POLICIES[policy])
    if panel.column == "difference_bias":
        # Linear where sound estimates differ, logarithmic where unsound ones stray.
        axes.set_xscale("symlog", linthresh=5, linscale=2)
        axes.set_xticks(_BIAS_TICKS, [f"{tick}".replace("-", "−") for tick in _BIAS_TICKS])
        axes.set_xlim(min(-7, 1.3 * axes.dataLim.x0), max(7, 1.3 * axes.dataLim.x1))
    else:
        axes.set_xlim(-0.04, 1.04)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if panel.ideal is not None:
        axes.axvline(panel.ideal, color=style.BLACK, linestyle=":", label="Nominal")
    axes.set_title(panel.label)
    axes.grid(axis="y", visible=False)


def _wilson(share: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weight = _Z**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    spread = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return centre - spread, centre + spread
