"""The tables of AmsterdamUMCdb's two releases, and which release a download holds."""

from dataclasses import dataclass

from sepsis_dice.icu.reading.download import Download, File

REQUIRED = {
    "legacy": (
        "admissions",
        "processitems",
        "freetextitems",
        "drugitems",
        "listitems",
        "numericitems",
    ),
    "omop": ("visit_occurrence", "person", "observation", "measurement", "drug_exposure"),
}
OPTIONAL = {
    "legacy": (),
    "omop": ("provider", "death", "specimen", "procedure_occurrence", "device_exposure"),
}
READ = {release: (*REQUIRED[release], *OPTIONAL[release]) for release in REQUIRED}
# A download's files. The cohort needs no procedure orders.
FILES = {
    "legacy": [
        f"{table}.{'zip' if table == 'numericitems' else 'csv'}"
        for table in (*READ["legacy"], "procedureorderitems")
    ],
    "omop": [f"{table}.csv" for table in READ["omop"]],
}


@dataclass(frozen=True)
class Extract:
    release: str
    files: dict[str, File]


def find_extract(download: Download) -> Extract:
    release = max(REQUIRED, key=lambda release: download.share_of(REQUIRED[release]))
    download.require(REQUIRED[release], f"the tables of AmsterdamUMCdb's {release} release")
    return Extract(release, download.tables(READ[release]))
