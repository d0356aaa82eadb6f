import shutil
import socket
import ssl
import sys

import numpy as np
import pandas as pd
import pytest
import trustme

from descentlab.core.progress import CancelledError, Progress
from descentlab.data import errors
from descentlab.data.datasets.recordings import errors as download_errors
from descentlab.data.datasets.recordings import find_cached_table
from descentlab.data.datasets.recordings.download import download_table
from descentlab.data.datasets.recordings.features import extract_features
from descentlab.data.datasets.recordings.study import write_table
from descentlab.data.readers import read_table
from support.recordings import SAMPLES_PER_MINUTE, serve_directory, write_study
from support.tables import get_cells


@pytest.fixture(autouse=True)
def disable_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def study_directory(tmp_path):
    return write_study(tmp_path / "copy" / "ctu-uhb" / "1.0.0")


@pytest.fixture
def server(study_directory):
    with serve_directory(study_directory) as http_server:
        yield http_server


def test_features_match_closed_form_values():
    bpm = np.full(32 * SAMPLES_PER_MINUTE, 140.0)
    bpm[5 * SAMPLES_PER_MINUTE :][:60] = 155  # Exactly the acceleration threshold: 15 bpm for 15 s.
    bpm[10 * SAMPLES_PER_MINUTE :][:45] = 170  # Too short.
    bpm[15 * SAMPLES_PER_MINUTE :][:120] = 120
    bpm[20 * SAMPLES_PER_MINUTE :][:120] = 120
    bpm[30 * SAMPLES_PER_MINUTE :][:SAMPLES_PER_MINUTE], bpm[31 * SAMPLES_PER_MINUTE :] = (
        0,
        230,
    )  # Both count as lost signal.
    assert extract_features(bpm) == pytest.approx(
        {
            "Duration": 30,
            "Baseline": 140,
            "Accelerations": 2,
            "Decelerations": 4,
            "LowSTV": 100 * (479 - 8) / 479,
            "MeanSTV": 2 * (15 + 30 + 20 + 20) / 479,
            "LowLTV": 100 * 26 / 30,
            "MeanLTV": (15 + 30 + 20 + 20) / 30,
        }
    )


@pytest.mark.parametrize("bpm", [np.zeros(0), np.zeros(500), np.full(10, 140.0)])
def test_short_or_lost_signal_gives_nan(bpm):
    assert np.isnan(extract_features(bpm)["MeanLTV"])


def test_real_recordings_match_the_reference_table(shared_data, tmp_path):
    table_path = write_table(shared_data / "ctu-uhb", tmp_path / "table.csv", Progress())
    expected = pd.read_csv(shared_data / "ctu-uhb-apgar.csv", sep=";")
    pd.testing.assert_frame_equal(pd.read_csv(table_path, sep=";"), expected, check_exact=True)


@pytest.mark.parametrize("zipped", [False, True])
def test_recordings_are_found_in_nested_directories(study_directory, tmp_path, zipped):
    source = tmp_path / "copy"
    if zipped:
        source = tmp_path / shutil.make_archive(source, "zip", source)
    table = read_table(write_table(source, tmp_path / "table.csv", Progress()))
    assert table.apgar.names == ("Apgar 1", "Apgar 5")
    assert not table.is_simulated
    assert get_cells(table.get_column("Apgar 1")) == [6, 7, 8]
    assert get_cells(table.get_column("Baseline")) == [120, 121, 122]


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("corruption", ["changed", "truncated", "missing"])
def test_corrupt_recording_raises_and_writes_no_table(
    study_directory, tmp_path, has_checksums, corruption
):
    if not has_checksums:
        (study_directory / "SHA256SUMS.txt").unlink()
        assert (
            len(read_table(write_table(study_directory, tmp_path / "valid.csv", Progress()))) == 3
        )
    path = study_directory / "1002.dat"
    path.write_bytes((b"\x01" if corruption == "changed" else b"") + path.read_bytes()[1:])
    if corruption == "missing":
        path.unlink()
    with pytest.raises(errors.CorruptRecordingError) as exc_info:
        write_table(study_directory, tmp_path / "table.csv", Progress())
    assert exc_info.value.file == "1002.dat"
    assert not (tmp_path / "table.csv").exists()


def test_directory_without_recordings_raises(tmp_path):
    with pytest.raises(errors.NoRecordingsError):
        write_table(tmp_path, tmp_path / "table.csv", Progress())


def test_download_is_cached(server, tmp_path):
    fractions = []
    progress = Progress(lambda fraction, _partial: fractions.append(fraction))
    path = download_table(server.address, tmp_path / "cache", progress)
    assert len(read_table(path)) == 3
    assert fractions == sorted(fractions) and len(fractions) > 6
    server.requested_files.clear()
    assert download_table(server.address, tmp_path / "cache", Progress()) == path
    assert not server.requested_files


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (503, download_errors.HttpStatusError),
        ((5, b"wrong"), errors.ChecksumError),
        ((1920, b"cut off"), download_errors.ConnectionDroppedError),
        ((6, b"<html>"), download_errors.CaptivePortalError),
        (511, download_errors.CaptivePortalError),
        (407, download_errors.ProxyError),
    ],
)
def test_failed_download_resumes(server, tmp_path, short_retry_delay, fault, error):
    server.faults["1003.dat"] = fault
    with pytest.raises(error):
        download_table(server.address, tmp_path / "cache", Progress())
    assert find_cached_table(tmp_path / "cache") is None
    (tmp_path / "cache" / "files" / "1001.hea").write_text("damaged since")
    server.faults.clear()
    server.requested_files.clear()
    assert len(read_table(download_table(server.address, tmp_path / "cache", Progress()))) == 3
    assert sorted(server.requested_files) == ["1001.hea", "1003.dat", "SHA256SUMS.txt"]


def test_transient_faults_are_retried_on_few_connections(tmp_path, short_retry_delay):
    with serve_directory(write_study(tmp_path / "study", record_count=30)) as server:
        server.faults |= {"RECORDS": [503, 429], "1007.dat": [(1920, b"cut off")]}
        assert len(read_table(download_table(server.address, tmp_path / "cache", Progress()))) == 30
    assert len(server.requested_files) == 62 + 3
    assert len(server.clients) <= 4 + 3  # The server closes a connection after each fault.


def test_missing_file_is_not_retried(server, tmp_path):
    server.faults["RECORDS"] = 404
    with pytest.raises(download_errors.HttpStatusError):
        download_table(server.address, tmp_path / "cache", Progress())
    assert server.requested_files.count("RECORDS") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="SSL_CERT_FILE sets the system's store")
def test_system_certificates_are_trusted(study_directory, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with serve_directory(study_directory, context) as server:
        with pytest.raises(download_errors.CertificateError):
            download_table(server.address, tmp_path / "cache", Progress())
        authority.cert_pem.write_to_path(tmp_path / "campus.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "campus.pem"))
        assert len(read_table(download_table(server.address, tmp_path / "cache", Progress()))) == 3


def test_refused_connection_raises_server_unreachable(tmp_path, monkeypatch, short_retry_delay):
    monkeypatch.setattr(
        "descentlab.data.datasets.recordings.http_client._TIMEOUT_SECONDS", 0.2
    )  # Only Linux refuses at once.
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))  # It does not listen.
        address = f"http://127.0.0.1:{bound_socket.getsockname()[1]}/"
        with pytest.raises(download_errors.ServerUnreachableError):
            download_table(address, tmp_path / "cache", Progress())


def test_cancellation_stops_the_download(tmp_path):
    def cancel_job(_fraction, _partial):
        progress.is_cancelled = True

    progress = Progress(cancel_job)
    with serve_directory(write_study(tmp_path / "study", record_count=40)) as server:
        with pytest.raises(CancelledError):
            download_table(server.address, tmp_path / "cache", progress)
        assert len(server.requested_files) < 80
    assert find_cached_table(tmp_path / "cache") is None
