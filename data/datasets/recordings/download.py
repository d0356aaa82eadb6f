"""Downloads the study. Files that already match their checksums are not downloaded again."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from descentlab.core.progress import Progress
from descentlab.data.datasets.recordings import TABLE_NAME, find_cached_table
from descentlab.data.datasets.recordings.http_client import HttpClient
from descentlab.data.datasets.recordings.study import (
    CHECKSUMS_FILE,
    RECORDS_FILE,
    parse_checksums,
    parse_records,
    write_table,
)
from descentlab.data.errors import ChecksumError

_CONNECTION_COUNT = 4
_DOWNLOAD_FRACTION = 0.85


def download_table(base_url: str, directory: Path, progress: Progress) -> Path:
    if cached_path := find_cached_table(directory):
        return cached_path

    def report_download(fraction: float, _partial: object) -> None:
        progress.report(_DOWNLOAD_FRACTION * fraction)

    def report_conversion(fraction: float, _partial: object) -> None:
        progress.report(_DOWNLOAD_FRACTION + (1 - _DOWNLOAD_FRACTION) * fraction)

    files_directory = directory / "files"
    files_directory.mkdir(parents=True, exist_ok=True)
    download_progress = progress.create_child(report_download)
    with HttpClient(base_url, download_progress) as client:
        _download_files(client, files_directory, download_progress)
    conversion_progress = progress.create_child(report_conversion)
    return write_table(files_directory, directory / TABLE_NAME, conversion_progress)


def _download_files(client: HttpClient, directory: Path, progress: Progress) -> None:
    checksum_list = client.fetch_file(CHECKSUMS_FILE)  # A cached copy cannot be verified.
    checksums = parse_checksums(checksum_list)
    (directory / CHECKSUMS_FILE).write_bytes(checksum_list)

    def download_verified(name: str) -> bytes:
        """A file that a crash has cut short fails its checksum, so no write need be atomic."""
        if name not in checksums:
            raise ChecksumError(CHECKSUMS_FILE)
        path = directory / name
        if path.exists() and sha256(content := path.read_bytes()).hexdigest() == checksums[name]:
            return content
        if sha256(content := client.fetch_file(name)).hexdigest() != checksums[name]:
            raise ChecksumError(name)
        path.write_bytes(content)
        return content

    records = parse_records(download_verified(RECORDS_FILE))
    names = [record + suffix for record in records for suffix in (".hea", ".dat")]
    pool = ThreadPoolExecutor(_CONNECTION_COUNT)
    try:
        for file_count, _content in enumerate(pool.map(download_verified, names), 1):
            progress.report(file_count / len(names))
    finally:
        pool.shutdown(cancel_futures=True)
