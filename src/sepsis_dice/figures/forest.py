"""Forest plots: estimates and their intervals, one to a row."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from sepsis_dice.figures import style
from sepsis_dice.study.disclosure import SMALLEST_CELL
from sepsis_dice.study.results import comparator_names

_ROW_HEIGHT = 0.23
_FARTHEST = 4  # median interval widths from the median value; beyond, an arrow stands in


class _Row(NamedTuple):
    label: str
    value: float | None
    lower: float | None
    upper: float | None
    primary: bool = False
    refused: bool = False
    clustered: bool = False


def estimator_forest(
    result: Mapping[str, Any],
    quantity: str = "Expected return",
    against: str = "the logged behaviour",
    percent: bool = False,
) -> style.PngFigure:
    """Every estimate in a result, beside the value of what it is compared with."""
    rows = _estimator_rows(result)
    figure, axes = style.new_figure(panel=(6.5, 1.0 + _ROW_HEIGHT * len(rows)))
    _draw_estimators(axes[0, 0], rows, result, against, percent)
    axes[0, 0].set_xlabel(style.literal(quantity))
    style.shared_legend(figure, columns=2)
    return figure


def study_forest(result: Mapping[str, Any], comparators: pl.DataFrame) -> Figure:
    """Above, the primary comparison by every estimator; below, every policy by the default one."""
    policies = _policy_rows(comparators, comparator_names(comparators, result))
    estimators = [
        row._replace(clustered=estimate["estimator"].startswith("tabular"))
        for row, estimate in zip(_estimator_rows(result), result["estimates"], strict=True)
    ]
    sizes = [len(estimators), len(policies)]
    panel = (7.5, 0.9 + _ROW_HEIGHT * sum(sizes) / 2)
    figure, ((above,), (below,)) = style.new_figure(2, panel=panel, height_ratios=sizes)

    _draw_estimators(above, estimators, result, result.get("against_label", "Clinicians"), True)
    above.set_xlabel(
        style.literal(f"Estimated {result.get('outcome', 'survival')}, with 95% interval")
    )
    above.set_title(f"{style.short(result['policy_label'])}: every estimator", loc="left")

    _draw_differences(below, policies)
    below.set_xlabel("Difference in points, with 95% interval")
    below.set_title("Each policy against the clinicians", loc="left")
    style.shared_legend(figure, columns=2)
    return figure


def subgroup_forest(result: Mapping[str, Any]) -> Figure:
    """The difference among all patients, and in both halves of each subgroup."""
    groups = {"All": result["difference"]}
    for group in result["subgroups"]:
        halves = {
            f"{group['name']}: yes": group["inside"],
            f"{group['name']}: no": group["outside"],
        }
        if min(half["patients"] for half in halves.values()) >= SMALLEST_CELL:
            groups |= halves
    refused = result["verdict"] == "not evaluable"
    rows = [
        _Row(name, each["value"], each["lower"], each["upper"], name == "All", refused)
        for name, each in groups.items()
    ]
    figure, ((axes,),) = style.new_figure(panel=(6.0, 0.9 + _ROW_HEIGHT * len(rows)))
    _draw_differences(axes, rows)
    axes.set_xlabel(style.literal(f"Difference in {result['outcome']}, points, with 95% interval"))
    sides = (style.short(result[side]) for side in ("policy_label", "against_label"))
    axes.set_title(" minus ".join(sides), loc="left")
    style.shared_legend(figure, columns=2)
    return figure


def _draw_differences(axes: Axes, rows: Sequence[_Row]) -> None:
    _draw_rows(axes, rows, 0.0, percent=True)
    axes.axvline(0, color=style.GREY, zorder=1)
    axes.xaxis.set_major_formatter(FuncFormatter(_points))


def _points(difference: float, _: int) -> str:
    return f"{round(100 * difference, 6):+g}".replace("-", "−") if abs(difference) > 1e-9 else "0"


def _estimator_rows(result: Mapping[str, Any]) -> list[_Row]:
    return [
        _Row(
            style.estimator_style(each["estimator"])["label"],
            each["value"],
            each["lower"],
            each["upper"],
            primary=index == 0,
            refused=result["verdict"] == "not evaluable",
        )
        for index, each in enumerate(result["estimates"])
    ]


def _policy_rows(comparators: pl.DataFrame, names: Sequence[str]) -> list[_Row]:
    return [
        _Row(
            name,
            row["difference"],
            row["difference_lower"],
            row["difference_upper"],
            primary=row["primary"],
            refused=row["verdict"] == "not evaluable",
        )
        for name, row in zip(names, comparators.iter_rows(named=True), strict=True)
    ]


def _draw_estimators(
    axes: Axes, rows: Sequence[_Row], result: Mapping[str, Any], against: str, percent: bool
) -> None:
    logged, label = result.get("against") or result["logged"], style.short(against)
    if logged and logged["value"] is not None:
        axes.axvline(logged["value"], color=style.GREY, label=label, zorder=1)
        if logged["lower"] is not None:
            axes.axvspan(logged["lower"], logged["upper"], color=style.GREY, alpha=0.15, lw=0)
    _draw_rows(axes, rows, logged["value"] if logged else None, percent)
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _limits(rows: Sequence[_Row], reference: float | None) -> tuple[float, float]:
    """Room for the first row, and for all that does not stray so far as to flatten the rest."""
    ends = np.array([row[1:4] for row in rows], dtype=float)
    widths = ends[:, 2] - ends[:, 1]
    kept = np.isfinite(ends)
    if (widths > 0).any():
        reach = _FARTHEST * np.median(widths[widths > 0])
        kept[1:] &= np.abs(ends[1:] - np.nanmedian(ends[:, 0])) <= reach
    points = [*ends[kept], *([] if reference is None else [reference])] or [0.0]
    margin = 0.12 * np.ptp(points) or 0.01 * max(abs(points[0]), 1)
    return min(points) - margin, max(points) + margin


def _draw_rows(axes: Axes, rows: Sequence[_Row], reference: float | None, percent: bool) -> None:
    axes.set_xlim(_limits(rows, reference))
    for position, row in enumerate(rows):
        if row.value is None:
            _note(axes, position, "the fit failed", on_left=True)
            continue
        color = style.BLACK if row.primary else style.BLUE
        kind = "Primary comparison" if row.primary else "Exploratory"
        kind += ", not evaluable" * row.refused
        if row.clustered:
            color, kind = style.ORANGE, "Sees only clusters: a check, not evidence"
        if row.lower is not None and row.upper is not None:
            dashes = ":" if row.refused else "-"
            axes.plot([row.lower, row.upper], [position, position], dashes, color=color)
        _mark_overflow(axes, row, position, color, percent)
        axes.plot(
            row.value,
            position,
            "D" if row.primary else "s" if row.clustered else "o",
            markersize=5.5,
            color=color,
            markerfacecolor="white" if row.refused else color,
            label=kind,
        )
    some_interval = any(row.lower is not None for row in rows)
    bare = [some_interval and row.value is not None and row.lower is None for row in rows]
    labels = [row.label + " (no interval)" * lacks for row, lacks in zip(rows, bare, strict=True)]
    axes.set_yticks(range(len(rows)), [style.short(label, 48) for label in labels])
    for label, row in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_fontweight("bold" if row.primary else "normal")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)


def _mark_overflow(axes: Axes, row: _Row, position: int, color: str, percent: bool) -> None:
    left, right = axes.get_xlim()
    ends = [end for end in row[1:4] if end is not None]
    for beyond, edge, arrow in ((min(ends) < left, left, "<"), (max(ends) > right, right, ">")):
        if beyond:
            axes.plot(edge, position, arrow, color=color, clip_on=False)
    if not left <= ends[0] <= right:
        value = format(ends[0], ".1%" if percent else ".3g")
        _note(axes, position, f"off the axis: {value}", on_left=ends[0] < left)


def _note(axes: Axes, position: int, text: str, on_left: bool) -> None:
    axes.text(
        0.02 if on_left else 0.98,
        position,
        text,
        transform=axes.get_yaxis_transform(),
        ha="left" if on_left else "right",
        va="center",
        size=7.5,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )
