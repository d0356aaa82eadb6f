"""The regression and logistic numbers that courses publish, reproduced through `fit`."""

import json
import runpy

import numpy as np
import pytest

from descentlab.app.cli import main

COURSE_SETUP = "--no-standardize --reduction mean"
ANSCOMBE_X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE_SETS = [
    (ANSCOMBE_X, [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]),
    (ANSCOMBE_X, [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74]),
    (ANSCOMBE_X, [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73]),
    ([8] * 7 + [19, 8, 8, 8], [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89]),
]
# PyTorch 2.16 in float64: 30 batch steps at the rate 0.05, with the mean loss and raw features.
PYTORCH_COLUMNS = [
    [0.11, -0.8, 1.21, -0.19, -0.58, -0.07, -0.26, -1.43, -1.0, -0.9, -0.45, 2.43],
    [-0.08, -2.15, -0.48, -0.88, -1.05, 0.11, 0.6, 0.91, -0.41, -0.53, 0.46, -1.02],
    [0.09, 2.79, 1.94, 0.92, 1.39, -0.11, -0.53, 1.13, 1.41, 1.34, -0.26, 6.92],
]
PYTORCH_RUNS = [
    (
        "squared",
        "plain",
        [-0.1, -1.45, -0.08],
        [0.8341013576181693, 0.47312537125848064, -1.0924581755667524],
        0.8987619151107045,
    ),
    (
        "absolute",
        "plain",
        [0.12, 0.87, 1.02],
        [0.6200000000000003, 0.7962499999999998, 0.18249999999999958],
        1.4885447916666665,
    ),
    (
        "huber",
        "momentum",
        [0.93, 0.15, 0.34],
        [0.5558599054874949, 0.8421846932644818, -1.3858113991247738],
        0.5453417491755258,
    ),
]


@pytest.fixture
def run_fit(capsys, tmp_path):
    def run_command(table, options=""):
        """`table` is a path, or the columns of a file without a header."""
        if isinstance(table, list | tuple):
            np.savetxt(tmp_path / "table.txt", np.transpose(table), "%.17g", ",")
            table = tmp_path / "table.txt"
        status = main(["fit", str(table), "--json", *options.split()])
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return json.loads(captured.out)

    return run_command


def approximate(*values, decimals=6):
    return pytest.approx(list(values), abs=0.5 * 10**-decimals, rel=0)


def test_ng_population_and_profit(run_fit, shared_data):
    path = shared_data / "courses" / "ex1data1.txt"
    result = run_fit(path, f"{COURSE_SETUP} --rate 0.01 --epochs 1500")
    assert (result["task"], result["classes"]) == ("regression", [])
    assert result["weights"] == result["original_unit_weights"] == approximate(-3.630291, 1.166362)
    assert result["optimum"]["weights"] == approximate(-3.895781, 1.193034)
    assert [result["stable_rate_limit"]] == approximate(0.02432, decimals=5)
    start = run_fit(path, f"{COURSE_SETUP} --rate 1e-300 --epochs 1")
    assert [start["loss"]] == approximate(32.0727, decimals=4)
    default = run_fit(path)
    assert default["status"] == "converged"
    assert default["original_unit_weights"] == approximate(-3.8958, 1.1930, decimals=3)


def test_ng_two_points(run_fit):
    options = f"--task regression {COURSE_SETUP} --rate 0.01 --epochs 10000"
    result = run_fit([[1, 2], [300, 500]], options)
    assert result["weights"] == approximate(100.0116, 199.9929, decimals=4)
    assert result["status"] == "converged"


def test_ng_six_points(run_fit):
    columns = [[0.5, 1, 1.5, 3, 2, 1], [1.5, 1, 0.5, 0.5, 2, 2.5], [0, 0, 0, 1, 1, 1]]
    result = run_fit(columns, f"--loss logistic {COURSE_SETUP} --rate 0.1 --epochs 10000")
    assert result["weights"] == approximate(-14.222410, 5.281230, 5.078156)


def test_ng_microchips(run_fit, shared_data):
    options = "--loss logistic --no-standardize --degree 6 --penalty l2 --optimizer newton"
    result = run_fit(shared_data / "courses" / "ex2data2.txt", options)
    assert [result["accuracy"]] == approximate(0.831, decimals=3)


def test_cs229_house_prices(run_fit, shared_data):
    result = run_fit(shared_data / "courses" / "ex1data2.txt", "--features 0")
    intercept, slope = np.divide(result["optimum"]["original_unit_weights"], 1000)
    assert (round(intercept, 2), round(slope, 4)) == (71.27, 0.1345)


def test_islr_advertising(run_fit, shared_data):
    result = run_fit(shared_data / "courses" / "Advertising.csv", "--target Sales --features TV")
    assert result["optimum"]["original_unit_weights"] == approximate(7.032594, 0.047537)


def test_islr_default(run_fit, shared_data):
    options = "--target default --features balance --loss logistic"
    result = run_fit(shared_data / "tables" / "Default.xlsx", options)
    assert result["optimum"]["original_unit_weights"] == approximate(-10.651331, 0.005499)


@pytest.mark.parametrize("scaling", ["--standardize", "--no-standardize"])
def test_nist_longley(run_fit, shared_data, scaling):
    options = f"--target TOTEMP --features GNPDEFL,GNP,UNEMP,ARMED,POP,YEAR {scaling}"
    weights = run_fit(shared_data / "courses" / "longley.csv", options)["optimum"]
    expected = [-3482258.63459582, 1829.15146461355]
    assert weights["original_unit_weights"][::6] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("columns", ANSCOMBE_SETS)
def test_anscombe(run_fit, columns):
    result = run_fit(columns, "--epochs 200")
    intercept, slope = result["original_unit_weights"]
    assert (round(intercept, 2), round(slope, 3)) == (3, 0.5)
    metrics = result["metrics"]
    assert (round(metrics["r_squared"], 2), round(metrics["baseline_r_squared"], 9)) == (0.67, 0)
    assert metrics["baseline_rmse"] == pytest.approx(np.std(columns[1]))
    residuals = np.polyval([slope, intercept], columns[0]) - columns[1]
    assert metrics["rmse"] == pytest.approx(np.sqrt(np.mean(residuals**2)))


def test_geron_linear(run_fit):
    rng = np.random.RandomState(42)
    x = 2 * rng.rand(100)
    result = run_fit([x, 4 + 3 * x + rng.randn(100)], f"{COURSE_SETUP} --rate 0.2 --epochs 1000")
    assert result["weights"] == approximate(4.21509616, 2.77011339, decimals=8)


@pytest.mark.parametrize(("loss", "optimizer", "start", "weights", "final_loss"), PYTORCH_RUNS)
def test_pytorch_runs(run_fit, loss, optimizer, start, weights, final_loss):
    options = f"--loss {loss} --optimizer {optimizer} --start={','.join(map(str, start))}"
    result = run_fit(PYTORCH_COLUMNS, f"{options} {COURSE_SETUP} --rate 0.05 --epochs 30")
    assert [*result["weights"], result["loss"]] == pytest.approx([*weights, final_loss], abs=1e-13)


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber"])
@pytest.mark.parametrize("optimizer", ["plain", "adam"])
def test_default_rate_fits_targets_of_any_size(run_fit, shared_data, loss, optimizer):
    options = f"--loss {loss} --optimizer {optimizer}"
    result = run_fit(shared_data / "courses" / "ex1data2.txt", options)
    assert result["metrics"]["r_squared"] > 0.6  # The optimum has 0.73.


def test_large_mean_of_the_target_does_not_count_as_convergence(run_fit):
    x = np.linspace(-1, 1, 20)
    result = run_fit([x, 1e4 + x + np.cos(9 * x)], "--start 10000,0 --rate 1e-6 --epochs 10")
    assert result["status"] == "descending"


@pytest.mark.parametrize(
    "options",
    [
        "--loss huber --delta 0.3 --mode minibatch --degree 4 --penalty l1 --test-share 0.25",
        "--loss absolute --optimizer adam --expansion radial",
        "--optimizer newton --degree 3 --penalty l2",
    ],
)
def test_exported_script_and_saved_experiment_repeat_the_run(run_fit, tmp_path, capsys, options):
    script, experiment = tmp_path / "run.py", tmp_path / "run.descent"
    options += f" --export {script} --export {tmp_path / 'steps.csv'} --save {experiment}"
    result = run_fit(PYTORCH_COLUMNS[::2], options)
    assert run_fit(experiment)["weights"] == result["weights"]
    np.testing.assert_allclose(runpy.run_path(str(script))["w"], result["weights"], rtol=1e-9)
    printed = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert float(printed["RMSE"]) == pytest.approx(result["metrics"]["rmse"])
    assert float(printed["R2"]) == pytest.approx(result["metrics"]["r_squared"])


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ("--task regression", "target of numbers"),
        ("--data line --loss hinge", "Regression"),
        ("--data line --threshold 1", "two classes"),
        ("--data line --task binary", "--task"),
        ("--data line --loss huber --optimizer newton", "curvature"),
        ("--data line --degree 16", "15"),
    ],
)
def test_option_that_does_not_suit_the_task_is_refused(capsys, options, expected_text):
    assert main(["fit", *options.split()]) == 2
    assert expected_text in capsys.readouterr().err


def test_error_names_a_target_that_is_too_large(capsys, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "".join(f"{row / 7},{row + 1}e120\n" for row in range(30)))
    assert main(["fit", str(path), "--task", "regression"]) == 2
    assert "The target reaches 3e121" in capsys.readouterr().err
