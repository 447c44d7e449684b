"""What a reviewer asks to see: overlap, the calibration of the behaviour's model, and balance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sepsis_dice.figures import style
from sepsis_dice.study.disclosure import cells_to_hide, pooled_calibration

Rows = Sequence[Mapping[str, Any]]
_PANEL = (3.7, 2.5)
_MOST_FEATURES = 15
_BALANCED = 0.1  # the customary limit of a standardised difference


def review_figure(review: Mapping[str, Any] | None, name: str) -> style.PngFigure:
    """`name` is one of `VIEWS`. A policy that never decides has nothing to show."""
    if review and review[name]:
        return VIEWS[name](review[name])
    figure, ((axes,),) = style.new_figure(panel=_PANEL)
    axes.set_axis_off()
    axes.text(0.5, 0.5, f"This comparison has no {name} to show.", ha="center")
    return figure


def _overlap(bins: Rows) -> style.PngFigure:
    figure, ((axes,),) = style.new_figure(panel=_PANEL)
    decisions = np.array([each["decisions"] for each in bins])
    hidden, shares = cells_to_hide(decisions), decisions / max(decisions.sum(), 1)
    bars = axes.bar(range(len(bins)), np.where(hidden, 0, shares), 0.9, color=style.BLUE)
    axes.bar_label(bars, np.where(hidden, "withheld", ""), rotation=90, padding=3, fontsize=7.5)
    edges = [*(each["lower"] for each in bins), bins[-1]["upper"]]
    ticks = range(0, len(edges), 1 + len(edges) // 13)
    axes.set_xticks([tick - 0.5 for tick in ticks], [f"{100 * edges[at]:.3g}" for at in ticks])
    axes.set(xlabel="Chance of the policy's choice in practice, %", ylabel="Share of decisions")
    axes.set_title("Overlap", loc="left")
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x", visible=False)
    return figure


def _calibration(bins: Rows) -> style.PngFigure:
    figure, ((axes,),) = style.new_figure(panel=_PANEL)
    shown = pooled_calibration(bins)
    axes.axline((0, 0), slope=1, color=style.GREY, lw=0.8)
    axes.plot(*([each[side] for each in shown] for side in ("predicted", "observed")), "o-")
    axes.set(xlabel="Predicted chance of treatment", ylabel="Share treated")
    axes.set_title("Calibration", loc="left")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _balance(features: Rows) -> style.PngFigure:
    known = [each for each in features if None not in (each["before"], each["after"])]
    worst = sorted(known, key=lambda each: -max(abs(each["before"]), abs(each["after"])))
    shown = worst[:_MOST_FEATURES]
    figure, ((axes,),) = style.new_figure(panel=(4.6, 1.1 + 0.17 * len(shown)))
    axes.axvspan(-_BALANCED, _BALANCED, color=style.GREY, alpha=0.15, lw=0)
    for when, look in (("before", {"color": style.GREY, "mfc": "white"}), ("after", {})):
        values = [each[when] for each in shown]
        axes.plot(values, range(len(shown)), "o", ms=5, label=f"{when.title()} weighting", **look)
    axes.set_yticks(range(len(shown)), [style.short(each["feature"]) for each in shown])
    axes.invert_yaxis()
    axes.set_xlabel("Standardised difference")
    some = f": the {len(shown)} largest of {len(known)}" if len(known) > len(shown) else ""
    axes.set_title(f"Balance{some}", loc="left")
    style.shared_legend(figure)
    return figure


VIEWS = {"overlap": _overlap, "calibration": _calibration, "balance": _balance}
