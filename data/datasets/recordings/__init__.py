"""The CTU-UHB study's recordings, turned into one row per birth in the Apgar lab's layout."""

from pathlib import Path

BASE_URL = "https://physionet.org/files/ctu-uhb-ctgdb/1.0.0/"
RECORD_COUNT = 552
SIZE_MB = 40
TABLE_NAME = "ctu-uhb-apgar.csv"
CITATIONS = (
    "Chudáček, Spilka, Burša, Janků, Hruban, Huptych and Lhotská, “Open access intrapartum CTG "
    "database”, BMC Pregnancy and Childbirth 14:16, 2014.",
    "PhysioNet: Goldberger et al., Circulation 101(23), 2000. DOI 10.13026/C22013.",
)


def find_cached_table(directory: Path) -> Path | None:
    """Return the table of a completed download in `directory`, or None."""
    path = directory / TABLE_NAME
    return path if path.is_file() else None
