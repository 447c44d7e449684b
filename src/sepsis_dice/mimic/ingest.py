"""From a download of MIMIC-IV to the shared events, in Parquet."""

import json
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import ADMINISTRATIONS, OBSERVATIONS, STAYS, conform
from sepsis_dice.icu.reading.download import look_into
from sepsis_dice.icu.reading.parquet import Tables, writing
from sepsis_dice.icu.reading.reader import Reader
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic import infection, inputs, scales
from sepsis_dice.mimic.files import LAYOUTS, MANIFEST, OPTIONAL, READ, find_files
from sepsis_dice.mimic.items import HELPERS, Items, check_labels
from sepsis_dice.mimic.medicines import wanted_orders
from sepsis_dice.mimic.observations import Observations, daily_urine
from sepsis_dice.mimic.stays import read_stays
from sepsis_dice.mimic.steroids import read_steroids

logger = logging.getLogger(__name__)

Emit = Callable[[pl.DataFrame], None]


def ingest(raw: Path, folder: Path, items: Items) -> dict[str, int]:
    """Read the download at `raw` into the new `folder`, and return each file's number of rows."""
    files = find_files(look_into(raw, READ, quick=False))
    if absent := [f"{name}.csv" for name in OPTIONAL if name not in files]:
        logger.warning("The download has no %s, so steroid goes by orders.", " or ".join(absent))
    concepts, tally = items.used_concepts(), Tally()
    names = pl.Enum(list(concepts))
    with Reader(files, LAYOUTS) as reader, Tables(folder, "all") as tables:

        def store(table: str, rows: pl.DataFrame) -> None:
            schema = {"observations": OBSERVATIONS, "administrations": ADMINISTRATIONS}[table]
            rows = conform({**schema, "concept": names}, rows)
            tables.write(table, rows.with_columns(pl.col("concept").to_physical()))

        _check_dictionaries(reader, items)
        stays = read_stays(reader)
        with writing(folder):
            folder.mkdir(parents=True)
        administer = partial(store, "administrations")
        patients = {"subject_id": stays["patient"].unique()}

        orders = reader.load("prescriptions", wanted_orders, only=patients)
        cultures = reader.load("microbiologyevents", pl.DataFrame.unique, only=patients)
        tables.write("suspicions", infection.suspicions(orders, cultures, stays))
        administer(infection.courses(orders, stays, names, tally))
        steroids = read_steroids(reader, orders, stays, names, tally)
        administer(steroids.doses)

        ordered_weights = _read_inputs(reader, items, stays, tally, administer)
        observations = Observations(items, stays, tally, partial(store, "observations"))
        store("observations", daily_urine(reader.load("outputevents", observations.output)))
        charted = _read_observations(reader, items, observations, patients, tally)
        store("observations", scales.coma_scores(charted))
        administer(scales.ventilation(charted))

        stays = _with_weight(stays, charted, ordered_weights)
        recorded = stays["stay"].is_in(steroids.recorded.implode())
        tables.write("stays", conform(STAYS, stays).with_columns(doses_recorded=recorded))
    manifest = {
        "database": "mimic-iv",
        "rows": reader.rows,
        "concepts": {name: concept.model_dump() for name, concept in concepts.items()},
        "fates": [[*key, count] for key, count in tally.rows.items() if key[0] not in HELPERS],
        "units": [[*key, count] for key, count in tally.units.items() if key[0] not in HELPERS],
    }
    with writing(folder / MANIFEST):
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    logger.info("Rows read from MIMIC-IV: %s", reader.rows)
    return reader.rows


def _check_dictionaries(reader: Reader, items: Items) -> None:
    for name, tables in {
        "d_items": ("chartevents", "outputevents", "inputevents", "procedureevents"),
        "d_labitems": ("labevents",),
    }.items():
        check_labels(items, reader.load(name), reader.files[name].name, *tables)


def _read_inputs(
    reader: Reader, items: Items, stays: pl.DataFrame, tally: Tally, administer: Emit
) -> pl.DataFrame:
    """Store drugs, fluids and procedures, and return the weights that the orders state."""
    drugs, processes = items.frame("inputevents"), items.frame("procedureevents")

    rates = [name for name, concept in items.used_concepts().items() if concept.kind == "rate"]
    pumps = []

    def use(rows: pl.DataFrame) -> pl.DataFrame:
        given = inputs.infusions(rows, drugs, stays, tally)
        pumps.append(given.filter(pl.col("concept").is_in(rates)))
        administer(given.filter(~pl.col("concept").is_in(rates)).drop("drug"))
        return _first_weights(rows.select(stay="stay_id", time="starttime", value="patientweight"))

    reader.stream(
        "procedureevents", lambda rows: administer(inputs.procedures(rows, processes, stays, tally))
    )
    weights = reader.load("inputevents", use)
    administer(inputs.without_restarts(pl.concat(pumps)).drop("drug"))
    return weights


def _read_observations(
    reader: Reader,
    items: Items,
    observations: Observations,
    patients: dict[str, pl.Series],
    tally: Tally,
) -> pl.DataFrame:
    """Store every observation, and return the chart rows from which others are derived."""
    wanted = {"itemid": pl.Series(list(items.labevents), dtype=pl.Int64), **patients}
    observations.arterial(reader.load("labevents", observations.laboratory, only=wanted))
    wanted = {"itemid": pl.Series(list(items.chartevents), dtype=pl.Int64)}
    charted = reader.load("chartevents", observations.chart, only=wanted)
    unused = {
        "labevents, or not in a stay": reader.rows["labevents"] - observations.results_in_stays,
        "chartevents": reader.rows["chartevents"] - reader.kept["chartevents"],
    }
    tally.rows.update({(fates.NO_CONCEPT, name): max(count, 0) for name, count in unused.items()})
    return charted


def _first_weights(rows: pl.DataFrame) -> pl.DataFrame:
    plausible = rows.filter(pl.col("value").is_between(*HELPERS["admission_weight"].range))
    return plausible.sort("time", "value").unique("stay", keep="first")


def _with_weight(stays: pl.DataFrame, charted: pl.DataFrame, ordered: pl.DataFrame) -> pl.DataFrame:
    """The weight at admission, or else that of the first order."""
    for name, rows in (
        ("charted", charted.filter(concept="admission_weight")),
        ("ordered", ordered),
    ):
        weights = _first_weights(rows).select("stay", pl.col("value").alias(name))
        stays = stays.join(weights, "stay", "left", maintain_order="left")
    return stays.with_columns(weight=pl.coalesce("charted", "ordered"))
