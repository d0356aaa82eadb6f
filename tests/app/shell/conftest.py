import pytest
from PySide6.QtCore import QCoreApplication, Qt

from descentlab.app.classifiers.store import ComparisonStore
from support.window import open_window


@pytest.fixture(autouse=True)
def disable_comparisons_and_native_dialogs(monkeypatch):
    monkeypatch.setattr(ComparisonStore, "start", lambda _model: None)
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture
def window(qtbot):
    with open_window(qtbot) as opened:
        yield opened


@pytest.fixture
def table_file(tmp_path):
    rows = "".join(f"P{n:03},{n * 7 % 11},{n * n % 13 / 4},{'ab'[n % 2]}\n" for n in range(30))
    path = tmp_path / "plants & años.csv"
    path.write_text("patient,height,width,class\n" + rows)
    return path
