"""The clinicians' and the policies' treatments side by side, by severity."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sepsis_dice.figures import style

_COLORS = {"clinicians": style.GREY, "policy": style.BLUE, "against": style.ORANGE}


def dose_figure(doses: pl.DataFrame, labels: Mapping[str, str]) -> Figure:
    """Bars, or for two drugs a grid, of each column in `labels`. A withheld share is marked."""
    strata = doses.partition_by("severity", maintain_order=True)
    factors = [name for name in doses.columns if name.startswith("label_")]
    return _grids(strata, labels, factors) if len(factors) == 2 else _bars(strata, labels)


def _bars(strata: list[pl.DataFrame], labels: Mapping[str, str]) -> Figure:
    panel = (2.6, 1.3 + 0.18 * len(labels) * min(len(strata[0]), 40))
    figure, (row,) = style.new_figure(1, len(strata), panel=panel, sharex=True, sharey=True)
    height = 0.8 / len(labels)
    for axes, stratum in zip(row, strata, strict=True):
        for place, (column, label) in enumerate(labels.items()):
            shares = stratum[column].to_numpy()
            positions = np.arange(len(stratum)) - 0.4 + height * (place + 0.5)
            look = {"color": _COLORS[column], "label": style.short(label)}
            drawn = axes.barh(positions, np.nan_to_num(shares), 0.95 * height, **look)
            texts = ["withheld" if np.isnan(share) else f"{share:.0%}" for share in shares]
            axes.bar_label(drawn, texts, padding=2, fontsize=7.5)
        axes.set_title(_title(stratum))
        axes.set_xlabel("Share of decisions")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", visible=False)
        axes.margins(x=0.15)
    row[0].set_yticks(range(len(strata[0])), map(style.short, strata[0]["action"]))
    row[0].set_ylabel("Treatment")
    row[0].invert_yaxis()
    style.shared_legend(figure)
    return figure


def _grids(strata: list[pl.DataFrame], labels: Mapping[str, str], factors: list[str]) -> Figure:
    figure, panels = style.new_figure(
        len(labels), len(strata), panel=(2.9, 2.6), sharex=True, sharey=True
    )
    (down_title, down), (across_title, across) = (_axis(strata[0][name]) for name in factors)
    for row, (column, label) in zip(panels, labels.items(), strict=True):
        for axes, stratum in zip(row, strata, strict=True):
            _grid(axes, stratum[column].to_numpy().reshape(len(down), len(across)))
            axes.set_title(f"{style.short(label, 24)}\n{_title(stratum, ', ')}", size=8.5)
            axes.set_xticks(range(len(across)), across, rotation=40, ha="right")
        row[0].set_yticks(range(len(down)), down)
        row[0].set_ylabel(down_title)
    for axes in panels[-1]:
        axes.set_xlabel(across_title)
    figure.suptitle("Share of decisions, %; a dot is withheld", size=9)
    return figure


def _axis(labels: pl.Series) -> tuple[str, list[str]]:
    """One drug's title and levels. A unit that all levels end in moves to the title."""
    title, levels = (
        labels.name.removeprefix("label_").capitalize(),
        labels.unique(maintain_order=True),
    )
    if levels.str.ends_with(unit := " " + levels[0].rpartition(" ")[2]).all():
        title, levels = f"{title},{unit}", levels.str.strip_suffix(unit)
    return style.short(title), list(map(style.short, levels))


def _grid(axes: Axes, shares: np.ndarray) -> None:
    axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), origin="lower", aspect="auto")
    axes.grid(visible=False)
    for (down, across), share in np.ndenumerate(shares):
        text = "·" if np.isnan(share) else "<1" if 0 < share < 0.005 else f"{100 * share:.0f}"
        color = "white" if share > 0.4 else style.BLACK
        axes.text(across, down, text, ha="center", va="center", size=8, color=color)


def _title(stratum: pl.DataFrame, separator: str = "\n") -> str:
    patients = stratum["patients"][0]
    size = "too few patients" if patients is None else f"{patients:,} patients"
    return f"{style.short(stratum['severity'][0])}{separator}{size}"
