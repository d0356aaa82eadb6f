import csv
import json

import pytest

from descentlab.app.cli import main
from descentlab.app.cli.setting_options import format_option
from support.network import load_network_backend


@pytest.fixture
def fit(capsys):
    load_network_backend()

    def run_fit(options):
        assert main(["fit", *options.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_fit


@pytest.mark.parametrize("data", ["xor", "circles", "spiral", "spiral --classes 3 --noise 0.2"])
def test_default_network_solves_the_shape(fit, data):
    result = fit(f"--data {data} --model network")
    assert result["accuracy"] >= 0.97 and result["failure"] is None


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_automatic_rate_suits_a_target_of_any_size(fit, scale, tmp_path):
    rows = [(x / 7, x * 37 % 50, scale * (3 + abs(x / 25 - 1))) for x in range(50)]
    (tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in rows))
    result = fit(f"{tmp_path / 't.csv'} --target y --task regression --hidden 8,8")
    assert result["loss"] < 1e-3 * 50 * max(3.5 * scale, 1) ** 2 / 2


def test_given_rate_keeps_the_defaults_of_the_other_options(fit):
    settings = fit("--hidden 3 --rate 0.001")["settings"]
    assert [settings[key] for key in ("optimizer", "loss", "epochs")] == ["plain", "squared", 50]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--init zeros", "symmetry"),
        ("--init zeros --activation sigmoid", "symmetry"),
        ("--activation linear", "linear_layers"),
        ("--activation relu --optimizer adam --rate 2 --epochs 200", "dead_units"),
        ("--model network --optimizer adam --rate 5 --epochs 200", "saturation"),
        ("--init small --hidden 6,6,6 --optimizer plain", "vanishing_gradients"),
        (
            "--activation sigmoid --hidden 4,4,4,4,4 --rate 0.002 --epochs 200",
            "vanishing_gradients",
        ),
        ("--activation relu --hidden 8,8,8 --rate 0.1", "exploding_gradients"),
        ("--hidden 8 --penalty l2 --reduction mean", "strong_penalty"),
    ],
)
def test_failure_is_named_and_its_remedy_gives_the_quoted_loss(fit, options, cause, tmp_path):
    result = fit(f"--data xor {options} --save {tmp_path / 'a.descent'}")
    remedy = result["failure"]["remedy"]
    assert result["failure"]["cause"] == cause and result["notes"][0] in result["sentence"]
    assert "best possible" not in result["sentence"]
    changes = " ".join(f"{format_option(key)} {value}" for key, value in remedy["settings"].items())
    assert (
        fit(f"{tmp_path / 'a.descent'} {changes}")["loss"] == remedy["loss"] < 0.9 * result["loss"]
    )


def test_noisy_data_is_not_blamed_on_the_network(fit):
    assert fit("--data overlapping --model network")["failure"] is None


def test_seed_race_gives_the_lines_between_solutions_and_reopens_exactly(fit, tmp_path):
    result = fit(f"--data xor --dropout 0.1 --race seeds --save {tmp_path / 'a.descent'}")
    assert [run["settings"]["init_seed"] for run in result["race"]] == [0, 1, 2, 3, 4]
    for line in result["solution_lines"]:
        losses = dict(zip(line["fractions"], line["losses"], strict=True))
        assert (losses[0], losses[1]) == (result["loss"], result["race"][line["run"]]["loss"])
    assert fit(str(tmp_path / "a.descent"))["race"] == result["race"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--hidden 65", "from 1 to 64 units, not 65"),
        ("--hidden 1,1,1,1,1,1,1", "up to 6 hidden layers, not 7"),
        ("--hidden 2.5", "not a list of whole numbers"),
        ("--hidden 4 --optimizer newton", "Use another optimizer"),
        ("--hidden 2 --start 1,2,3", "needs 9 weights"),
        ("--race seeds", "needs a network"),
        ("--torch --export {directory}/a.py", "only for a neural network"),
    ],
)
def test_invalid_network_is_refused(options, expected, capsys, tmp_path):
    assert main(["fit", *options.format(directory=tmp_path).split()]) != 0
    assert expected in capsys.readouterr().err


def test_steps_csv_has_a_column_for_each_weight(fit, tmp_path):
    result = fit(f"--hidden 2 --epochs 3 --export {tmp_path / 'a.csv'}")
    last = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))[-1]
    assert [float(last[key]) for key in last if key[0] == "w"] == result["weights"]
    assert float(last["w2_1_2"]) == result["weights"][-1] and "s2_1_2" in last


def test_hessian_without_hidden_layers_is_the_linear_models(fit):
    eigenvalues = fit("--hidden= --loss squared --hessian")["hessian"]["eigenvalues"]
    assert eigenvalues == pytest.approx([43.37974609, 100, 156.62025391], rel=1e-7)


def test_line_search_keeps_an_optimizer_that_it_applies_to(fit):
    assert fit("--hidden 3 --line-search --epochs 3")["settings"]["optimizer"] == "plain"


@pytest.mark.parametrize(
    "options", [["--optimizer", "adam"], ["--test-share", "0.2", "--mode", "sgd"]]
)
def test_exported_steps_can_be_replaced(tmp_path, options):
    path = tmp_path / "steps.csv"
    arguments = [
        "fit",
        "--data",
        "xor",
        "--rows",
        "20",
        "--hidden",
        "2",
        "--rate",
        "0.01",
        *options,
    ]
    assert main([*arguments, "--epochs", "1", "--export", str(path)]) == 0
    first_size = path.stat().st_size
    assert main([*arguments, "--epochs", "2", "--export", str(path)]) == 0
    assert path.stat().st_size > first_size
