"""What became of an extract's rows and stays, from the data-quality table."""

import textwrap

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sepsis_dice.figures.style import BLUE, GREY, ORANGE, SKY, VERMILION, literal, new_figure
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.feature_sets import THESIS_16
from sepsis_dice.study.disclosure import cells_to_hide, printable_flow

_DROPPED = {
    "Out of range": (VERMILION, [fates.OUT_OF_RANGE]),
    "Unknown unit": (ORANGE, [fates.UNKNOWN_UNIT]),
    "Set aside by rule": (SKY, [fates.SET_ASIDE]),
    "No value or time": (GREY, [fates.NO_VALUE, fates.NO_TIME]),
}
# An exact number of stays or patients could undo the flow's hiding of small counts.
_COUNT_PEOPLE = ("admissions", "visit_occurrence", "person", "death", "icustays", "patients")
_BARS = 16


def data_quality(quality: pl.DataFrame, flow: pl.DataFrame) -> Figure:
    """`flow` is the report's own, so that no hidden count can be had by comparing the two."""

    def section(name: str) -> pl.DataFrame:
        return quality.filter(section=name).pivot("measure", index="name", values="value")

    figure, axes = new_figure(2, 3, panel=(4.6, 3.5))
    concepts = section("concept")
    _rows_read(axes[0, 0], concepts)
    _rows_dropped(axes[0, 1], concepts)
    _missing(axes[0, 2], section("missing"))
    _flow(axes[1, 0], flow)
    _doses(axes[1, 1], section("dose"))
    _notes(axes[1, 2], quality, concepts)
    return figure


def _label_bars(axes: Axes, names: pl.Series, title: str, unit: str) -> None:
    axes.set_yticks(range(len(names)), [literal(name) for name in names], fontsize=8)
    axes.set(title=title, xlabel=unit, ylim=(max(len(names), 1) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)


def _rows_read(axes: Axes, concepts: pl.DataFrame) -> None:
    top = concepts.sort("read", "name", descending=[True, False]).head(_BARS)
    axes.barh(range(len(top)), top["read"] / 1000, color=BLUE)
    _label_bars(axes, top["name"], "Concepts with the most rows", "Rows read (thousands)")


def _rows_dropped(axes: Axes, concepts: pl.DataFrame) -> None:
    # A hospital's laboratory table is mostly about the wards.
    inside = pl.col("read") - pl.col(fates.NO_STAY) - pl.col(fates.OUTSIDE)
    top = (
        concepts.with_columns(read=inside)
        .filter(pl.col("read") > pl.col(fates.USED))
        .sort(pl.col(fates.USED) / pl.col("read"), "name")
        .head(_BARS)
    )
    left = np.zeros(len(top))
    for label, (colour, columns) in _DROPPED.items():
        share = (100 * top.select(columns).sum_horizontal() / top["read"]).to_numpy()
        axes.barh(range(len(top)), share, left=left, color=colour, label=label)
        left = left + share
    _label_bars(
        axes, top["name"], "Concepts that lost the largest share", "Rows within stays dropped (%)"
    )
    if len(top):
        axes.legend(loc="lower right", fontsize=8, frameon=True, framealpha=0.9)


def _missing(axes: Axes, missing: pl.DataFrame) -> None:
    share = "share of decisions"
    shown = missing.filter(pl.col("name").is_in(THESIS_16))
    shown = shown.sort(share, "name", descending=[True, False])
    axes.barh(range(len(shown)), 100 * shown[share], color=BLUE)
    overall = f"(all {len(missing)} features: {missing[share].to_numpy().mean():.0%})"
    names = shown["name"].str.strip_prefix("x_")
    _label_bars(axes, names, "The thesis' 16 features", f"Missing at a decision (%)\n{overall}")
    axes.set_xlim(left=0)


def _flow(axes: Axes, flow: pl.DataFrame) -> None:
    shown = printable_flow(flow)
    first, *losses = shown.rows(named=True)
    labels = [first["remaining"], *(f"{row['remaining']} ({row['stays']} lost)" for row in losses)]
    # From the printed counts, or the bars' lengths would give away one that the labels hide.
    lengths = shown["remaining"].str.replace_all(",", "").str.extract(r"(\d+)").cast(pl.Int64)
    axes.barh(range(len(shown)), lengths, color=SKY)
    for row, label in enumerate(labels):
        axes.annotate(label, (0, row), (4, 0), textcoords="offset points", va="center", fontsize=8)
    reasons = pl.Series([textwrap.fill(reason, 22) for reason in shown["reason"]])
    _label_bars(axes, reasons, "Cohort flow", "Stays remaining")


def _doses(axes: Axes, doses: pl.DataFrame) -> None:
    """Each name is a drug and one of its levels."""
    doses = doses.with_row_index().with_columns(drug=pl.col("name").str.extract(r"^(.*): "))
    for levels, colour in zip(doses.partition_by("drug"), (BLUE, SKY), strict=False):
        hidden = cells_to_hide(levels["patients"].to_numpy())
        share = np.where(hidden, 0, 100 * levels["decisions"] / max(levels["decisions"].sum(), 1))
        labels = ["hidden" if hide else f"{s:.0f}%" for s, hide in zip(share, hidden, strict=True)]
        axes.bar_label(
            axes.barh(levels["index"], share, color=colour), labels, padding=2, fontsize=8
        )
    names = doses["name"].str.replace(": ", "\n" if doses["drug"].n_unique() > 1 else ": ")
    _label_bars(axes, names, "Doses set", "Decisions (%)")
    axes.margins(x=0.15)


def _notes(axes: Axes, quality: pl.DataFrame, concepts: pl.DataFrame) -> None:
    def listed(title: str, entries: list[str]) -> str:
        text = ", ".join(entries) or "none"
        return textwrap.fill(f"{title} ({len(entries)}): {text}", 58, max_lines=4)

    unmatched = concepts.filter(pl.col(fates.USED) == 0)["name"].to_list()
    units = quality.filter(section="unknown unit").sort(
        "value", descending=True, maintain_order=True
    )
    lines = [
        listed("Unknown units", [f"{n} in {u}" for n, u in units.select("name", "measure").rows()]),
        "",
    ]
    published = quality.filter(section="published")
    if len(published):
        lines.append(f"{'':34}{'Ours':>12}{'Published':>12}")
        for name, ours, theirs in published.pivot("measure", index="name", values="value").rows():
            lines.append(f"{name:34.34}{ours:>12,.10g}{theirs:>12,.10g}")
    else:
        charted = ~pl.col("name").is_in(_COUNT_PEOPLE)
        files = quality.filter(charted, section="file").select("name", "value").rows()
        lines += ["Rows read", *(f"  {name:24}{count:>14,.0f}" for name, count in files)]
    axes.set_axis_off()
    style = {"va": "top", "family": "monospace", "fontsize": 7.5, "in_layout": False}
    warning = listed("Concepts without a usable row", unmatched)
    axes.text(-0.25, 1.05, literal(warning), style, color=VERMILION if unmatched else "black")
    below = "\n" * (warning.count("\n") + 1)
    axes.text(-0.25, 1.05, literal(below + "\n".join(lines)), style)
