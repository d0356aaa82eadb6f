import json
import runpy
import shlex
import subprocess
import sys

import numpy as np
import pytest

from descentlab.app.cli import main
from support.descent import make_run


@pytest.fixture
def run_fit(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(arguments=""):
        status = main(["fit", "--json", *shlex.split(arguments)])
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return json.loads(captured.out, parse_constant=pytest.fail)

    return run_command


@pytest.fixture
def table_file(tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"{'abc'[row % 3]},{a:.3f},{1000 * b:.1f},{c:.3f},{'yes' if a + b + d > 0 else 'no'}"
        for row, (a, b, c, d) in enumerate(rng.normal(size=(3000, 4)))
    ]
    (tmp_path / "t.csv").write_text("\n".join(["site,a,b,c,class", *lines]))


def test_no_arguments_give_the_default_run(run_fit):
    result = run_fit()
    assert result["weights"] == pytest.approx(
        [0, -0.1714914008617147, 0.896801008966315], abs=1e-13
    )
    assert result["loss"] == pytest.approx(13.991817474317997, rel=1e-13)
    assert result["optimum"]["loss"] == pytest.approx(13.807017685761714, rel=1e-13)
    assert (result["accuracy"], result["steps"], result["status"]) == (0.95, 50, "descending")


def test_options_configure_the_run(run_fit):
    result = run_fit(
        "--loss hinge --batch-size 7 --optimizer adam --beta2 0,9 --rate 0.02 --epochs 9 --seed 4"
        " --start=-1,5,2 --reduction mean --schedule step --half-life 3 --penalty l1 --strength 0.1"
    )
    run = make_run(
        loss="hinge",
        mode="minibatch",
        batch_size=7,
        optimizer="adam",
        parameters=(0.9, 0.9, 1e-8),
        rate=0.02,
        epochs=9,
        seed=4,
        start=(-1, 5, 2),
        reduction="mean",
        schedule="step",
        half_life=3,
        penalty="l1",
        strength=0.1,
    )
    assert (result["weights"], result["steps"]) == (run.weights.tolist(), 9 * 15)


def test_overflow_and_a_missing_optimum_are_null(run_fit):
    result = run_fit("--rate 0.02 --epochs 500 --hessian")
    assert (result["status"], result["loss"], result["working_rate"]) == ("diverged", None, 0.005)
    result = run_fit("--loss logistic --positive setosa")
    assert (result["status"], result["optimum"]) == ("no_optimum", None)


def test_compared_runs_rate_sweep_and_hessian(run_fit):
    result = run_fit("--hessian --rate-map --race optimizer=newton --race 'start=0,-1,2,mode=sgd'")
    assert result["hessian"]["eigenvalues"] == pytest.approx([43.37974609, 100, 156.62025391])
    index = result["rate_map"]["rates"].index(0.001)
    assert result["rate_map"]["losses"][index] == pytest.approx(result["loss"])
    _main, newton, sgd = result["race"]
    assert (newton["settings"]["rate"], newton["epochs_to_optimum"]) == (1, 1)
    assert sgd["weights"] == make_run(mode="sgd", start=(0, -1, 2)).weights.tolist()


def test_generated_data_with_polynomial_terms_and_a_test_split(run_fit):
    result = run_fit(
        "--data circles --rows 80 --noise 0.1 --degree 2 --test-share 0.25 --epochs 200"
    )
    assert result["terms"] == ["1", "x₁", "x₂", "x₁²", "x₁x₂", "x₂²"]
    assert (result["test"]["rows"], result["test"]["accuracy"]) == (20, 1)
    assert run_fit("--threshold 99")["accuracy"] == 0.5
    assert len(run_fit("--all-features")["weights"]) == 5
    assert run_fit("--data apgar_simulated")["simulated"]


@pytest.mark.usefixtures("table_file")
def test_file_defaults_to_two_numeric_features_and_a_stable_rate(run_fit):
    result = run_fit("t.csv")
    assert (result["features"], result["status"]) == (["a", "b"], "converged")
    assert run_fit("t.csv --no-standardize")["status"] != "diverged"
    assert run_fit("t.csv --features c,a,b")["features"] == ["c", "a", "b"]
    assert len(run_fit("t.csv --all-features")["weights"]) == 7


@pytest.mark.usefixtures("table_file")
def test_saving_and_exporting_give_the_same_run(run_fit, tmp_path):
    first = run_fit(
        "t.csv --epochs 4 --race loss=hinge --save x.descent --export x.py --export x.csv"
    )
    (tmp_path / "t.csv").unlink()
    assert run_fit("x.descent")["race"] == first["race"]
    assert run_fit("x.descent --epochs 9")["settings"] == first["settings"] | {"epochs": 9}
    assert (tmp_path / "x.csv").read_text().splitlines()[-1].endswith(repr(first["weights"][-1]))
    assert runpy.run_path("x.py")["w"] == pytest.approx(first["weights"], abs=1e-9)


def test_png_is_exported(run_fit, tmp_path):
    run_fit("--export x.png")
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("run_fit", "table_file")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--rate -1", "rate must be between"),
        ("--rate nan", "--rate"),
        ("--start=1,2", "needs 3 weights"),
        ("--optimizer newton --mode sgd", "batch mode"),
        ("--optimizer newton --loss hinge", "flat pieces"),
        ("--momentum 0.5", "--optimizer momentum|nesterov"),
        ("--strength 2", "--penalty l1|l2"),
        ("--rows 10", "generated data"),
        ("--data moons --target x", "only to a table"),
        ("t.csv --data moons", "FILE"),
        ("t.csv --features site", "numeric"),
        ("t.csv --export t.csv", "the data came from"),
        ("missing.csv", "missing.csv"),
        ("--export x.doc", ".ipynb"),
        ("--race speed=3", "speed"),
        ("--race '--rate \"1'", "--race"),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, expected, capsys):
    assert main(["fit", *shlex.split(arguments)]) == 2
    captured = capsys.readouterr()
    assert (captured.out, len(captured.err.splitlines())) == ("", 1)
    assert expected in captured.err


def test_text_report_has_every_section(capsys):
    assert main(["fit", "--test-share", "0.2", "--hessian", "--rate-map", "--race", "rate=1"]) == 0
    text = capsys.readouterr().out
    for expected in ("petal width", "Baseline", "Test", "Diverged", "Condition number", "by rate"):
        assert expected in text


def test_small_run_imports_no_large_library():
    code = (
        "import sys; from descentlab.app.cli import main; main(['fit']);"
        "sys.exit(str({'numba', 'PySide6', 'pandas', 'scipy', 'sklearn'} & {*sys.modules}))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True).stderr.strip() == b"set()"
    )
