"""The self-contained HTML page of one evaluation, which the study's page extends."""

import base64
import platform
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import yaml

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.figures import style
from sepsis_dice.figures.forest import estimator_forest
from sepsis_dice.figures.review import VIEWS, review_figure
from sepsis_dice.report.findings import is_withheld, result_tables
from sepsis_dice.report.methods import adjusted_for, analysis, methods_paragraph
from sepsis_dice.report.table import Row, Table
from sepsis_dice.report.wording import Result, Wording, capital
from sepsis_dice.study.disclosure import SMALLEST_CELL, count

PACKAGES = ("sepsis-dice", "snakemake", "numpy", "scipy", "polars", "scikit-learn", "torch")
# Named here, so that the workflow reruns when one changes.
_TEMPLATES = ("page.html", "study.html", "policy.html", "macros.html", "style.css")


@mpl.rc_context()  # our style must not reach a Python caller's own plots
def evaluation_page(result: Result, settings: Settings, source: str) -> str:
    wording, figures = Wording.of(settings, result), {}
    tables = list(result_tables(result, wording))
    if not is_withheld(result):
        tables.append(_protocol(result, wording))
        if review := result.get("review"):
            figures = {f"review_{name}": review_figure(review, name) for name in VIEWS}
        figures["forest"] = estimator_forest(
            result, wording.quantity, capital(wording.baseline), wording.percent
        )
    return render(
        "page.html",
        result,
        wording,
        tables,
        images={name: style.with_source(figure, source).png() for name, figure in figures.items()},
        config=asdict(settings),
        source=source,
        methods=methods_paragraph(result, wording),
    )


def notebook_view(result: Result, wording: Wording, source: str) -> str:
    tables = {each.name: each for each in result_tables(result, wording)}
    names = ["lacking", "difference", "subgroups"]
    if result["estimates"][1:] or "difference" not in tables:
        names.append("estimators")
    shown = {name: tables[name] for name in names if name in tables}
    template = _environment().get_template("notebook.html")
    return template.render(result=result, wording=wording, source=source, tables=shown, download="")


def check_report_path(report: Path) -> None:
    """`--report days.csv` is an easy slip, and would destroy data."""
    if report.is_dir() or (report.exists() and report.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"{report} exists and is no report. Name a file FILE.html.")


def render(
    template: str,
    result: Result,
    wording: Wording,
    tables: Iterable[Table],
    *,
    images: Mapping[str, bytes],
    config: Mapping[str, Any],
    source: str,
    **context: Any,
) -> str:
    return (
        _environment()
        .get_template(template)
        .render(
            result=result,
            wording=wording,
            source=source,
            tables={table.name: table for table in tables},
            images={name: _data_url("image/png", image) for name, image in images.items()},
            download=lambda table: _data_url("text/csv", table.csv(source)),
            adjusted_for=adjusted_for(result),
            smallest_cell=SMALLEST_CELL,
            withheld=is_withheld(result),
            config=yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True),
            seed=config["seed"],
            versions={"Python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            **context,
        )
    )


def _protocol(result: Result, wording: Wording) -> Table:
    support = result["support"]
    sizes = [count(support[name]) for name in ("patients", "episodes", "transitions")]
    components = {
        "Population": "The table's {} patients, with {} episodes and {} decisions.".format(*sizes),
        "Strategies": f"{capital(wording.policy)}, against {wording.baseline}.",
        "Assignment": "Each choice is taken to be as good as random, given what was recorded "
        "before it.",
        "Follow-up": "From each episode's first row to its last.",
        "Outcome": f"{wording.quantity}.",
        "Contrast": "The per-protocol effect, as a difference.",
        "Analysis": analysis(result, wording),
    }
    rows = [Row(component) for component in components.items()]
    return Table("protocol", "What was compared", ["Component", "In these records"], rows)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["css_text"] = lambda text: "".join(f"\\{ord(sign):x} " for sign in text)
    return environment


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
