"""The look that every figure shares, and the one way to save them."""

import io
import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#777777"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY)
DPI = 170
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

# Name, colour and marker: an estimator looks the same in every figure.
_ESTIMATORS = {
    "tabular-vafe": ("Tabular VAFE", SKY, "s"),
    "tabular-dice": ("Tabular DICE", PURPLE, "D"),
    "tabular-dual-dice": ("Tabular DualDICE", BLUE, "o"),
    "tabular-gradient-dice": ("Tabular GradientDICE", VERMILION, "^"),
    "tabular-coin-dice": ("Tabular CoinDICE", ORANGE, "P"),
    "neural-dual-dice": ("Neural DualDICE", BLUE, "o"),
    "neural-gen-dice": ("Neural GenDICE", GREEN, "v"),
    "neural-gradient-dice": ("Neural GradientDICE", VERMILION, "^"),
    "neural-coin-dice": ("Neural CoinDICE", ORANGE, "P"),
    "fqe": ("Fitted Q evaluation", SKY, "s"),
    "sis": ("Simple importance sampling", PURPLE, "X"),
    "wis": ("Weighted importance sampling", PURPLE, "D"),
    "doubly-robust": ("Doubly robust", BLACK, "o"),
    "training-simulator": ("Its training simulator", GREY, "*"),
    "monte-carlo": ("Monte Carlo", GREY, "."),
    "logged": ("Observed", GREY, "."),
    "exact": ("Exact", BLACK, ""),
}

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class PngFigure(Figure):
    """Shows itself in a notebook, which a figure made without pyplot otherwise does not."""

    def png(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=DPI)
        return file.getvalue()

    _repr_png_ = png


def estimator_style(name: str) -> dict[str, Any]:
    """`label`, `color` and `marker` for `Axes.plot` or `Axes.errorbar`."""
    return dict(zip(("label", "color", "marker"), _ESTIMATORS[name], strict=True))


def literal(text: object) -> str:
    """Users' text for a label: Matplotlib would read what stands between two $ as a formula."""
    return str(text).replace("$", r"\$")


def short(text: object, width: int = 32) -> str:
    """A literal label that leaves room for the plot beside it."""
    text = str(text)
    return literal(text if len(text) <= width else f"{text[: width - 1]}…")


def new_figure(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = (3.4, 2.8), **subplots: Any
) -> tuple[PngFigure, np.ndarray]:
    """A figure and its (rows, columns) array of axes, each `panel` inches wide and high."""
    mpl.rcParams.update(_STYLE)
    figure = PngFigure(figsize=(panel[0] * columns, panel[1] * rows + 0.5), layout="constrained")
    FigureCanvasAgg(figure)  # one renderer for all measuring of text
    return figure, figure.subplots(rows, columns, squeeze=False, **subplots)


def shared_legend(figure: Figure, columns: int = 4) -> None:
    """One legend below all panels, with each label once."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        found, labels = axes.get_legend_handles_labels()
        handles.update(zip(labels, found, strict=True))
    figure.legend([*handles.values()], [*handles], loc="outside lower center", ncols=columns)


def with_source[Drawn: Figure](figure: Drawn, source: str) -> Drawn:
    """Finish the figure, with the data source at its foot."""
    lines = textwrap.wrap(f"Data: {source}", int(16 * figure.get_figwidth()))
    strip = (0.08 + 0.13 * len(lines)) / figure.get_figheight()
    above_strip = (0, strip, 1, 1 - strip)
    # Solve the layout once for both files. It leaves room for a legend only until that is moved.
    ConstrainedLayoutEngine(rect=above_strip).execute(figure)
    figure.set_layout_engine("none")
    for legend in figure.legends:
        legend.set_bbox_to_anchor(above_strip)
    figure.text(0.005, 0.004, literal("\n".join(lines)), va="bottom", size=7.5, color="#444444")
    return figure


def save(figure: Figure, path: str | Path, source: str) -> None:
    """Write the figure as PNG and as PDF beside each other, with the data source at its foot."""
    with_source(figure, source)
    stem = Path(path)
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(stem.with_suffix(".png"), dpi=DPI)
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
