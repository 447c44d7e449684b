import polars as pl

from sepsis_dice.amsterdam.reading.ingest import ingest
from sepsis_dice.amsterdam.source import open_source
from sepsis_dice.figures.data_quality import data_quality
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.quality import quality_table
from sepsis_dice.icu.settings import CohortSettings


def texts(figure):
    return "\n".join(text.get_text() for axes in figure.axes for text in axes.texts)


def test_every_row_of_the_files_is_accounted_for(legacy_files, tmp_path):
    rows = ingest(legacy_files, tmp_path / "records")
    source = open_source(tmp_path / "records", CohortSettings())
    cohort = build_cohort(source, CohortSettings())
    quality = quality_table(cohort, source, rows)
    assert quality.filter(measure="read")["value"].sum() == sum(rows.values()) - rows["admissions"]
    doses = quality.filter(section="dose", measure="decisions")["value"]
    assert doses.sum() == cohort.stays["action"].count()
    assert quality.filter(section="published").is_empty()


def test_the_real_row_counts_bring_the_published_figures(icu):
    icu.septic(destination="Overleden").pump(7229, 2, 0.9).number(10053, 3, 4)
    rows = {"admissions": 23_106, "numericitems": 12}
    cohort = icu.septic().septic(location="MC").scored(patientid=1).cohort(rows)
    quality = quality_table(cohort, icu.source, rows)
    beside = quality.filter(section="published").pivot("measure", index="name", values="value")
    assert beside.select(pl.exclude("name")).rows()[1:] == [
        (12, 977_625_612),
        (1, 2_288),
        (3, 18_221),
        (2, 16_408),
        (2, 6_312),
        (2, 4_911),
        (50, 30.2),
        (3, 3_051),
    ]
    shown = texts(data_quality(quality, cohort.flow))
    assert "977,625,612" in shown
    assert "Concepts without a usable row" in shown and "abp_systolic" in shown
    assert "<10 (<10 lost)" in shown and "hidden" in shown
