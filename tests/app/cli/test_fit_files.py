import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shiboken6

from descentlab.app.cli import fit, main
from descentlab.app.descent import headless
from descentlab.data.experiments.descent_state import DescentState, ViewConfig
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import load_experiment, save_experiment
from descentlab.data.experiments.tab_layout import Camera, TabLayout
from descentlab.data.readers import read_table

FIXTURES = Path(__file__).parents[2] / "data" / "fixtures"
TABLE = "height,width,class\n" + "".join(
    f"{n * 7 % 11}.5,{n * n % 13},{'ab'[n % 2]}\n" for n in range(30)
)
QUICK_COMPARISON = "compare births.csv --models logistic"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("births.csv").write_text(TABLE)
    shutil.copy(FIXTURES / "version-1.descent", "both.descent")


def run_command(arguments):
    return main(arguments.split())


@pytest.mark.parametrize(
    "arguments",
    [
        "fit b.descent --export births.csv",
        "fit --export run.py --export births.csv",
        "fit births.csv --save link.descent",
        "fit --export missing/run.csv",
        "compare both.descent --export births.csv",
    ],
)
def test_protected_output_is_refused_before_the_run(arguments, monkeypatch):
    assert run_command("fit births.csv --save b.descent") == 0
    Path("link.descent").symlink_to("births.csv")
    monkeypatch.setattr(fit, "ProblemCache", pytest.fail)
    assert run_command(arguments) == 2
    assert Path("births.csv").read_text() == TABLE and not Path("run.py").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "fit --export out.csv",
        "fit --mode sgd --epochs 2 --optimizer adam --test-share 0.2 --export out.csv",
        "fit --optimizer momentum --data apgar_simulated --export out.csv",
        f"{QUICK_COMPARISON} --export out.csv",
        f"{QUICK_COMPARISON} --export predictions.csv",
    ],
)
def test_both_csv_formats_read_back_equal_and_can_be_exported_again(arguments):
    path, tables = Path(arguments.split()[-1]), []
    for option, separator in [("", ","), ("--csv-format semicolon", ";"), ("", ",")]:
        assert run_command(f"{arguments} --language es {option}") == 0
        tables.append(read_table(path))
        assert tables[-1].resolved_options.separator == separator
    assert tables[0].column_names == tables[1].column_names
    for expected, actual in zip(tables[0].columns, tables[1].columns, strict=True):
        assert (actual.kind, actual.labels) == (expected.kind, expected.labels)
        np.testing.assert_array_equal(actual.values, expected.values)


@pytest.mark.parametrize("arguments", ["both.descent --save copy.descent", "--save both.descent"])
def test_save_keeps_the_classifiers_tab(arguments):
    expected = load_experiment(Path("both.descent")).classifiers
    assert run_command(f"fit {arguments} --epochs 7") == 0
    actual = load_experiment(Path(arguments.split()[-1]))
    assert actual.descent.training.epochs == 7
    assert replace(actual.classifiers, table=expected.table) == expected
    assert len(actual.classifiers.table) == len(expected.table)


def test_save_over_a_painting_reports_its_backup(capsys):
    expected = Path("both.descent").read_bytes()
    assert run_command("fit --save both.descent") == 0
    assert "both.backup-1.descent" in capsys.readouterr().err
    assert Path("both.backup-1.descent").read_bytes() == expected


def test_saving_the_same_table_again_makes_no_backup():
    for features in ("height,width", "width,height"):
        assert run_command(f"fit births.csv --features {features} --save b.descent") == 0
    assert not list(Path().glob("*backup*"))


def test_standard_input_can_be_saved_and_exported_repeatedly(monkeypatch):
    for _ in range(2):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode())))
        assert run_command("fit - --save b.descent --export steps.csv") == 0
    assert len(load_experiment(Path("b.descent")).descent.source.table) == 30
    assert not list(Path().glob("*backup*"))


# The losses are those that the release which wrote these files printed.
@pytest.mark.parametrize(
    ("name", "expected_loss"),
    [
        ("table", 6.237742071565897),
        ("generated", 10.220152323243877),
        ("builtin", 84.31135645504843),
    ],
)
def test_version_1_gives_the_same_run_before_and_after_saving(name, expected_loss, capsys):
    shutil.copy(FIXTURES / f"version-1-{name}.descent", "old.descent")
    for arguments in ("old.descent --save new.descent", "new.descent"):
        assert run_command(f"fit --json {arguments}") == 0
        assert json.loads(capsys.readouterr().out)["loss"] == pytest.approx(expected_loss, 1e-9)
    assert json.loads(Path("new.descent").read_bytes())["version"] == 2


def test_exported_picture_uses_the_saved_layout():
    drawings = []
    for azimuth in (0.0, 2.0):
        layout = TabLayout(None, ("contour_panel",), Camera(azimuth, 0.4))
        state = DescentState(view=ViewConfig(is_3d=True))
        save_experiment(Experiment(state, descent_layout=layout), Path("scene.descent"))
        assert run_command("fit scene.descent --save copy.descent --export scene.svg") == 0
        assert load_experiment(Path("copy.descent")).descent_layout == layout
        drawings.append(Path("scene.svg").read_text("utf-8"))
    assert "<title>Loss contours and path</title>" in drawings[0]
    assert drawings[0].split("<polygon")[1] != drawings[1].split("<polygon")[1]


@pytest.mark.parametrize("suffix", ["gif", "png", "svg", "pdf"])
def test_picture_export_leaves_no_object_to_the_interpreter_teardown(suffix, monkeypatch):
    objects, create_tab = [], headless.DescentTab

    def record_tab(model):
        objects.extend([model, create_tab(model)])
        return objects[-1]

    monkeypatch.setattr(headless, "DescentTab", record_tab)
    assert run_command(f"fit --epochs 2 --export run.{suffix}") == 0
    assert [shiboken6.isValid(each) for each in objects] == [False, False]


def test_process_exits_cleanly_after_picture_exports():
    command = [sys.executable, "-P", "-m", "descentlab.app.cli", "fit", "--epochs", "2"]
    command += ["--export", "a.gif", "--export", "a.png"]
    result = subprocess.run(command, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
