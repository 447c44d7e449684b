"""What both releases' writers share: the names behind ids, and CSV files that grow by chunks."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading.vocabulary import DIED
from sepsis_dice.icu.reading.parquet import writing

# Real items that no concept may count.
_DECOYS = {
    8671: "Thoraxdrain1 Stand",
    8268: "SDD drank (4 x dgs)",
    10582: "Prednisolon oogdruppels",
    10628: "Fludrocortison (Florinef)",
}


@cache
def _item_names() -> dict[int, str]:
    concepts = load_concepts().all()
    return _DECOYS | {i: item.name for _, concept in concepts for i, item in concept.items.items()}


def item_name() -> pl.Expr:
    invented = pl.format("Synthetic {}", "item")
    return pl.col("item").replace_strict(_item_names(), default=invented)


def unit_name() -> pl.Expr:
    return pl.col("unit").replace_strict(load_concepts().units, default=None)


def category_name() -> pl.Expr:
    names = {i: category.name for i, category in load_concepts().categories.items()}
    return pl.col("category").replace_strict(names, default=None)


def choice_text() -> pl.Expr:
    texts = {
        1000 * item_id + choice: text
        for scale in load_concepts().scales.values()
        for item_id, item in scale.items.items()
        for choice, (text, _) in item.choices.items()
    }
    return (1000 * pl.col("item") + pl.col("choice")).replace_strict(texts, default=pl.col("text"))


def destination() -> pl.Expr:
    return pl.col("died").replace_strict({True: DIED, False: "15"}, default=None)


def append(path: Path, frame: pl.DataFrame, columns: Sequence[str], encoding: str) -> None:
    """Add rows to a CSV file, with a header if it is new. Columns that `frame` lacks are empty."""
    rows = frame.select(
        pl.col(name) if name in frame.columns else pl.lit(None, pl.String).alias(name)
        for name in columns
    ).with_columns(pl.col(pl.Boolean).cast(pl.Int8))
    text = rows.write_csv(include_header=not path.exists(), datetime_format="%Y-%m-%d %H:%M:%S")
    with writing(path), path.open("ab") as file:
        file.write(text.encode(encoding))
