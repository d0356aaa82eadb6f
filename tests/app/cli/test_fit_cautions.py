import json
import shlex

import pytest

from descentlab.app.cli import main


@pytest.fixture
def run_fit(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(arguments):
        assert main(["fit", "--json", *shlex.split(arguments)]) == 0
        captured = capsys.readouterr()
        return json.loads(captured.out), captured.err

    return run_command


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--rate 0.013", "Diverged"),
        ("--rate 0.0128 --epochs 20", "unstable"),
        ("--tolerance 1", "tolerance stopped"),
        ("--loss logistic --positive setosa", "No optimum"),
        ("--mode sgd --rate 0.3", "Oscillating"),
        ("--race rate=0.02", "0.02: Diverged"),
        ("--data apgar_simulated", "simulated"),
        ("--loss perceptron --rate-map", "same boundary"),
        ("--rate-changes 51:0.002", "ends before step 51"),
    ],
)
def test_run_cautions_are_in_notes(run_fit, arguments, expected):
    assert any(expected in note for note in run_fit(arguments)[0]["notes"])


def test_default_run_has_no_cautions_about_the_run(run_fit):
    assert all("left out" in note for note in run_fit("")[0]["notes"])


def test_rate_change_at_the_last_step_has_no_caution(run_fit):
    result = run_fit("--rate-changes 50:0.002")[0]
    assert result["weights"] != run_fit("")[0]["weights"]
    assert not any("ends before" in note for note in result["notes"])


def test_reading_warnings_are_in_notes(run_fit, tmp_path):
    lines = [f"{row * 0.37:.2f},{row % 7}.5,{'yes' if row % 3 else 'no'}" for row in range(60)]
    lines[5] = "oops,1.5,yes"
    (tmp_path / "table.csv").write_text("\n".join(["a,b,class", *lines]))
    result, warnings = run_fit("table.csv")
    assert "oops" in warnings
    assert set(warnings.splitlines()) <= set(result["notes"])


def test_automatic_rate_lowers_the_loss_on_unscaled_features(run_fit, shared_data):
    path = shlex.quote(str(shared_data / "tables" / "Default.xlsx"))
    result, _warnings = run_fit(f"{path} --no-standardize --optimizer adam")
    assert result["loss"] < result["rows"] / 2  # The squared loss at zero weights.


@pytest.mark.parametrize(
    "arguments", ["--optimizer newton --penalty l1", "--penalty l1 --race optimizer=newton"]
)
def test_newton_with_l1_is_rejected(capsys, arguments):
    assert main(["fit", *arguments.split()]) != 0
    assert "L1 penalty has a corner" in capsys.readouterr().err


def test_format_1_experiment_with_newton_and_l1_still_runs(run_fit, tmp_path):
    settings = {"optimizer": "newton", "penalty": "l1", "strength": 10, "rate": 1}
    state = {"settings": settings, "pinned": [{"preparation": {}, "settings": settings}]}
    document = {"format": "descentlab-experiment", "version": 1, "descent": state}
    (tmp_path / "old.descent").write_text(json.dumps(document))
    result, _warnings = run_fit("old.descent")
    assert settings.items() <= result["settings"].items() and len(result["race"]) == 2
    assert result["loss"] == pytest.approx(23.49, abs=0.01)
    assert any("L1 penalty has a corner" in note for note in result["notes"])
