"""What `sepsis_dice.evaluate` returns: the documented dict, with views for notebooks."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

lazy import matplotlib as mpl
lazy import pandas as pd
lazy import polars as pl
lazy from matplotlib.figure import Figure

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.report.wording import Wording
lazy from sepsis_dice.figures import forest, style
lazy from sepsis_dice.report.page import check_report_path, evaluation_page, notebook_view
lazy from sepsis_dice.report.terminal import summary
lazy from sepsis_dice.study.estimates import result_rows


class Result(dict[str, Any]):
    """Equal to the plain dict, and saved as JSON like it. Each view imports what it needs."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        settings: Settings | None = None,
        source: str = "A data frame",
        influence: pl.DataFrame | None = None,
    ) -> None:
        super().__init__(fields)
        self.settings, self.source, self._influence = settings or Settings(), source, influence

    @property
    def wording(self) -> Wording:
        return Wording.of(self.settings, self)

    def frame(self) -> pd.DataFrame:
        """A row for each estimator: its value, its difference, and their 95% intervals."""
        ends = ["value", "lower", "upper", "difference", "difference_lower", "difference_upper"]
        columns = ["estimator", *ends, "unsupported", "failure"]
        return pd.DataFrame(result_rows(self), columns=columns).astype(dict.fromkeys(ends, float))

    def influence(self) -> pd.DataFrame:
        """A row for each patient, with their influence on the difference, largest first."""
        if self._influence is None:
            raise InputError("This result has no difference with an interval, and so no influence.")
        influence = self._influence["influence"]
        return self._influence[influence.abs().arg_sort(descending=True)].to_pandas()

    def plot(self) -> Figure:
        """A forest plot of the estimates."""
        words = self.wording
        with mpl.rc_context():  # our style must not reach the caller's own plots
            figure = forest.estimator_forest(self, words.quantity, words.baseline, words.percent)
            return style.with_source(figure, self.source)

    def report(self, path: str | PathLike[str] = "report.html") -> Path:
        """Write the self-contained page that `--report` writes."""
        file = Path(path).expanduser()
        check_report_path(file)
        page = evaluation_page(self, self.settings, self.source)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page, encoding="utf-8")
        return file

    def _repr_html_(self) -> str:
        return notebook_view(self, self.wording, self.source)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        return summary(self, self.settings)
