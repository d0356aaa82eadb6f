"""`fit --function`: published numbers, reports, errors, saved experiments and exports."""

import csv
import json
import runpy

import numpy as np
import pytest

from descentlab.app.cli import main
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.data.datasets.functions import NAMED_FUNCTIONS


@pytest.fixture
def fit(capsys):
    def run_fit(*arguments):
        assert main(["fit", "--json", *map(str, arguments)]) == 0
        return json.loads(capsys.readouterr().out)

    return run_fit


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("x² + 2y²", "--start -5,-2 --rate 0.1 --epochs 20", (-0.057646, -0.000073)),
        ("0.1x² + 2y²", "--start -5,-2 --rate 0.6 --epochs 20", (-0.387814, -1673.365109)),
        (
            "0.1*x**2 + 2*y**2",
            "--start -5,-2 --rate 0.6 --epochs 20 --optimizer momentum --momentum 0.5",
            (0.007188, 0.002553),
        ),
        ("(x·eʸ − 2y·e⁻ˣ)²", "--start 1,1 --rate 0.1 --epochs 10", (0.044736, 0.023959)),
    ],
    ids=["d2l", "d2l-unstable", "d2l-momentum", "caltech"],
)
def test_published_numbers(fit, formula, options, expected):
    result = fit("--function", formula, *options.split())
    assert result["weights"] == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("name", NAMED_FUNCTIONS)
def test_named_function_descends_by_default_and_claims_no_best_loss(fit, name):
    result = fit("--function", name)
    assert result["loss"] < fit("--function", name, "--epochs", 1)["loss"]
    assert (result["task"], result["optimum"]) == ("function", None)
    assert "best" not in result["sentence"]
    assert result["status"] == name or name not in ("saddle", "plateau")


def test_report_has_the_derivative_and_accepts_a_leading_minus(fit, capsys):
    result = fit("--function", "-w^2", "--start", 3, "--rate", 0.5, "--epochs", 1)
    assert [result[key] for key in ("variables", "derivatives", "weights", "gradient")] == [
        ["w"],
        ["-2*w"],
        [6.0],
        [-12.0],
    ]
    assert main(["fit", "--function", "himmelblau", "--race", "all"]) == 0
    text = capsys.readouterr().out
    assert "∂f/∂y = 2*(x^2 + y - 11) + 4*y*(x + y^2 - 7)" in text
    assert all(each.title in text for each in OPTIMIZERS.values()) and "Best" not in text


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--function", "x^2 + sinn(y)"], "“sinn” at position 7"),
        (["--function", "x^2 +"], "missing at position 6"),
        (["--function", "x\x1b[2J"], "at position 2"),
        (["--function", "bowl", "--mode", "sgd"], "--mode applies only to data"),
        (["--function", "bowl", "--race", "loss=hinge"], "--loss applies only to data"),
        (["--function", "bowl", "--data", "moons"], "--data applies only to data"),
        (["--function", "bowl", "--start", "1"], "one number for each variable: x, y"),
        (["--gradient-noise", "1"], "applies only to a function"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(capsys, arguments, expected):
    assert main(["fit", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected in line and line.isprintable()


def test_formula_is_never_run(tmp_path):
    path = tmp_path / "created"
    assert main(["fit", "--function", f"x + len(open({str(path)!r}, 'w').name)"]) == 2
    assert not path.exists()


def test_noise_has_its_documented_values_and_survives_saving(fit, tmp_path):
    path = tmp_path / "noise.descent"
    options = [
        "--start",
        "1,1",
        "--rate",
        "0.1",
        "--epochs",
        "30",
        "--gradient-noise",
        "0.5",
        "--seed",
        "7",
    ]
    result, point = fit("--function", "bowl", *options, "--save", path), np.ones(2)
    for step in range(1, 31):
        point -= 0.1 * (2 * point + 0.5 * np.random.default_rng([7, step]).standard_normal(2))
    assert result["weights"] == point.tolist()
    assert fit(path) == result
    assert fit(path, "--seed", 8)["weights"] != result["weights"]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("rastrigin", "--rate 0.02 --gradient-noise 1"),  # It is chaotic.
        ("f(if) = |if - 1|^3 + sigmoid(if)/3", "--optimizer adam --schedule cosine"),
        ("θ_0 θ_1 + θ_1^4", "--optimizer newton --rate 0.5"),
        ("rosenbrock", "--line-search --rate 1"),
    ],
)
def test_exports_repeat_the_run_and_its_race(fit, tmp_path, capsys, formula, options):
    script, table = tmp_path / "run.py", tmp_path / "steps.csv"
    exports = ["--export", script, "--export", table, "--race", "optimizer=rmsprop"]
    fit("--function", formula, *exports)  # The second export must be allowed to replace this one.
    result = fit("--function", formula, *options.split(), *exports)
    names = runpy.run_path(str(script))
    assert [names["w"].tolist(), names["w_1"].tolist()] == [
        run["weights"] for run in result["race"]
    ]
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert float(rows[-1][f"w0 ({result['variables'][0]})"]) == result["weights"][0]
