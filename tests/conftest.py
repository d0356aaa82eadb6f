import importlib.resources
import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Tests never open real windows or touch the user's own settings.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # The offscreen plugin finds no fonts by itself, and takes an arbitrary one of the system's.
    # This directory holds only DejaVu Sans, with which the layouts are tested on Linux.
    os.environ.setdefault("QT_QPA_FONTDIR", str(importlib.resources.files("ziafont.fonts")))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the app does, before NumPy loads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("DESCENTLAB_CACHE", str(Path(tempfile.gettempdir()) / "descentlab-tests"))

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolate_state_directory(tmp_path_factory, monkeypatch):
    from descentlab.app.messages import i18n

    monkeypatch.setenv("DESCENTLAB_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("LANGUAGE", "en")
    i18n.set_language("en")


@pytest.fixture
def short_retry_delay(monkeypatch):
    monkeypatch.setattr(
        "descentlab.data.datasets.recordings.http_client._FIRST_DELAY_SECONDS", 0.001
    )


@pytest.fixture(autouse=True)
def skip_automatic_cross_validation(request, monkeypatch):
    """It fits every model 25 more times. A test that needs it has the mark `cross_validates`."""
    if request.node.get_closest_marker("cross_validates") is None:
        monkeypatch.setattr(
            "descentlab.core.evaluation.summary_config.MAX_SMALL_TABLE_ROW_COUNT", 0
        )


def pytest_configure(config):
    config.addinivalue_line("markers", "cross_validates: small tables are cross-validated unasked")


@pytest.fixture(scope="session")
def shared_data():
    directory = os.environ.get("DESCENTLAB_TEST_DATA")
    if not directory:
        pytest.skip("DESCENTLAB_TEST_DATA does not name a directory of real tables")
    return Path(directory)
