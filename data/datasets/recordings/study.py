"""Verify the study's files in a directory or zip archive, and convert them to a table."""

import hashlib
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from descentlab.core.progress import Progress
from descentlab.data.datasets.recordings.features import (
    DECIMALS,
    SAMPLES_PER_SECOND,
    extract_features,
)
from descentlab.data.errors import CorruptRecordingError, NoRecordingsError
from descentlab.data.files import write_atomically

CHECKSUMS_FILE, RECORDS_FILE = "SHA256SUMS.txt", "RECORDS"
_CHECKSUM_LINE = re.compile(r"^([0-9a-f]{64}) +\*?(\S+)\s*$", re.MULTILINE)
_RECORD_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_MAX_FILE_BYTES = 20_000_000  # The study's files are under 100 kB.
_SIGNAL_COUNT = 2
_UNITS_PER_BPM = 100

FileReaders = dict[str, Callable[[], bytes]]


def parse_checksums(content: bytes) -> dict[str, str]:
    return {name: digest for digest, name in _CHECKSUM_LINE.findall(content.decode("latin-1"))}


def parse_records(content: bytes) -> list[str]:
    records = content.decode("latin-1").split()
    if not records or not all(map(_RECORD_NAME.fullmatch, records)):
        raise CorruptRecordingError(RECORDS_FILE)
    return records


def write_table(source: Path, destination: Path, progress: Progress) -> Path:
    """Convert the directory or zip file `source`. Write nothing if a recording is corrupt."""
    with _open_study(source) as files:
        checksums = (
            parse_checksums(_read_file(files, CHECKSUMS_FILE)) if CHECKSUMS_FILE in files else None
        )

        def read_verified(name: str) -> bytes:
            content = _read_file(files, name)
            if checksums is not None and hashlib.sha256(content).hexdigest() != checksums.get(name):
                raise CorruptRecordingError(name)
            return content

        if RECORDS_FILE in files:
            records = parse_records(read_verified(RECORDS_FILE))
        else:
            records = sorted(name[:-4] for name in checksums or files if _is_header(name))
        if not records:
            raise CorruptRecordingError(CHECKSUMS_FILE)
        lines = [";".join(["Hospital", "Record", "Apgar 1", "Apgar 5", *DECIMALS])]
        for index, record in enumerate(records):
            progress.report(index / len(records))
            header, signals = (
                read_verified(f"{record}.hea").decode("latin-1"),
                read_verified(f"{record}.dat"),
            )
            lines.append(
                ";".join(_create_row(record, header, signals, is_verified=checksums is not None))
            )
    destination.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(destination) as temporary_path:
        temporary_path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
    return destination


def _read_file(files: FileReaders, name: str) -> bytes:
    try:
        return files[name]()
    except KeyError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
        raise CorruptRecordingError(name) from None


def _create_row(record: str, header: str, signals: bytes, is_verified: bool) -> list[str]:
    try:
        lines = [line.split() for line in header.splitlines() if line.strip()[:1] not in "#"]
        count, frequency, length = (int(field) for field in lines[0][1:4])
        header_checksum = None if is_verified else int(lines[1][6])
    except ValueError, IndexError:
        raise CorruptRecordingError(f"{record}.hea") from None
    if (count, frequency) != (_SIGNAL_COUNT, SAMPLES_PER_SECOND):
        raise CorruptRecordingError(f"{record}.hea")
    if len(signals) != 2 * _SIGNAL_COUNT * length:
        raise CorruptRecordingError(f"{record}.dat")
    heart_rate = np.frombuffer(signals, "<i2")[::_SIGNAL_COUNT]
    # Without `CHECKSUMS_FILE`, verify the header's 16-bit checksum.
    if header_checksum is not None and (int(heart_rate.sum()) - header_checksum) % 2**16:
        raise CorruptRecordingError(f"{record}.dat")
    scores = (re.search(rf"^#\s*Apgar{minute}\s+(\d+)\s*$", header, re.M) for minute in (1, 5))
    values = extract_features(heart_rate / _UNITS_PER_BPM)
    return [
        "UHB",
        record,
        *(score[1] if score else "" for score in scores),
        *(_format_rounded(values[name], decimals) for name, decimals in DECIMALS.items()),
    ]


def _format_rounded(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else str(np.round(value, decimals))


def _is_header(name: str) -> bool:
    return name.endswith(".hea") and _RECORD_NAME.fullmatch(name[:-4]) is not None


@contextmanager
def _open_study(source: Path) -> Iterator[FileReaders]:
    """Yield a reader by name for each file in the first directory of `source` with recordings."""
    if source.is_dir():
        for depth in range(5):  # wget saves them under physionet.org/files/ctu-uhb-ctgdb/1.0.0.
            headers = sorted(source.glob("*/" * depth + "*.hea"))
            if header_paths := [path for path in headers if _is_header(path.name)]:
                siblings = (path for path in header_paths[0].parent.iterdir() if path.is_file())
                yield {path.name: path.read_bytes for path in siblings}
                return
        raise NoRecordingsError(source.name)
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        raise CorruptRecordingError(source.name) from None
    with archive:
        members = {
            PurePosixPath(member.filename): member
            for member in archive.infolist()
            if member.file_size <= _MAX_FILE_BYTES
        }
        directory = min((path.parent for path in members if _is_header(path.name)), default=None)
        if directory is None:
            raise NoRecordingsError(source.name)
        yield {
            path.name: partial(archive.read, member)
            for path, member in members.items()
            if path.parent == directory
        }
