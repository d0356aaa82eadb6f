import runpy
import subprocess
import sys
from dataclasses import replace
from itertools import product

import nbformat
import numpy as np
import pytest

from descentlab.app.export.run_code import export_code
from descentlab.core.dataset import Dataset, Feature, Task
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.losses import LOSSES, get_losses
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.descent.training.replay import Replay
from support.descent import make_compared_run, make_iris_problem, make_noisy_problem

UNSAFE_NAMES = ("<b>x", "=1+1", 'a"); print(1)#', '"""\nraise SystemExit\n# coding: rot13')
METHODS = [
    (loss, optimizer, mode)
    for loss, optimizer, mode in product(
        get_losses(Task.BINARY), OPTIMIZERS, TrainingConfig.get_specs()["mode"].choices
    )
    if optimizer != "newton" or (mode == "batch" and LOSSES[loss].kink is None)
]


def assert_script_reproduces_run(compared, directory):
    export_code(compared, directory / "run.py")
    namespace = runpy.run_path(str(directory / "run.py"))
    assert namespace["w"] == pytest.approx(compared.run.weights, rel=1e-9, abs=1e-9)
    assert namespace["losses"] == pytest.approx(compared.run.losses, rel=1e-9, abs=1e-9)
    return namespace


@pytest.mark.parametrize(("loss", "optimizer", "mode"), METHODS)
def test_script_reproduces_every_method_with_random_settings(loss, optimizer, mode, tmp_path):
    rng = np.random.default_rng(METHODS.index((loss, optimizer, mode)))
    problem = make_noisy_problem(
        23,
        int(rng.choice([2, 3])),
        expansion=str(rng.choice(["linear", "polynomial", "radial"])),
        degree=int(rng.integers(2, 5)),
        grid=3,
        test_share=float(rng.choice([0, 0.3])),
        standardize=bool(rng.integers(2)),
    )
    compared = make_compared_run(
        problem,
        loss=loss,
        optimizer=optimizer,
        mode=mode,
        rate=0.003,
        epochs=6,
        batch_size=5,
        seed=int(rng.integers(99)),
        start=tuple(rng.normal(size=problem.expansion.term_count * int(rng.integers(2))) / 9),
        schedule=str(rng.choice(list(SCHEDULES))),
        half_life=2,
        penalty=str(rng.choice(list(PENALTIES))),
        strength=0.3,
        reduction=str(rng.choice(["sum", "mean"])),
    )
    assert_script_reproduces_run(compared, tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "adam", "rate": 0.1},  # The bias's gradient is pure rounding noise.
        {"optimizer": "rmsprop", "rate": 0.5, "loss": "logistic", "epochs": 300},
        {"loss": "logistic", "rate": 3.0, "epochs": 300},
        {"loss": "perceptron", "mode": "sgd", "rate": 0.1, "epochs": 20},
        {
            "loss": "logistic",
            "optimizer": "newton",
            "rate": 1,
            "penalty": "l2",
            "reduction": "mean",
        },
        {"schedule": "cosine", "rate": 0.005, "epochs": 200, "tolerance": 1e-13},
    ],
)
def test_script_reproduces_runs_that_amplify_rounding(settings, tmp_path):
    assert_script_reproduces_run(make_compared_run(**settings), tmp_path)


def test_script_reproduces_newton_with_more_weights_than_rows(tmp_path):
    problem = make_noisy_problem(12, expansion="polynomial", degree=6)
    assert_script_reproduces_run(
        make_compared_run(problem, optimizer="newton", rate=0.5, epochs=4), tmp_path
    )


def test_script_is_short_and_standalone(tmp_path):
    compared = make_compared_run()
    export_code(compared, tmp_path / "run.py")
    text = (tmp_path / "run.py").read_text(encoding="utf-8")
    assert len(text.splitlines()) < 85
    assert not any(word in text for word in ("descentlab", "rng", "STRENGTH", "math"))
    output = subprocess.check_output([sys.executable, "-I", tmp_path / "run.py"], text=True)
    assert output.splitlines()[-1] == f"weights: {compared.run.weights.tolist()}"


@pytest.mark.parametrize("name", UNSAFE_NAMES)
def test_names_are_escaped_and_features_are_encoded(name, tmp_path, capsys):
    iris = make_iris_problem().dataset
    values = np.column_stack([iris.X, np.arange(100) % 2])
    values[3, 0] = np.nan
    features = (Feature(name), Feature("b"), Feature("c", (name, "other")))
    dataset = Dataset(name, values, features, iris.y, (name, "yes"), is_simulated=True)
    compared = make_compared_run(build_problem(dataset, PreprocessingConfig()), epochs=3)
    assert assert_script_reproduces_run(compared, tmp_path)["COLUMNS"] == [
        name,
        "b",
        f"c = {name}",
        "c = other",
    ]
    assert len(capsys.readouterr().out.splitlines()) == 3
    assert "simulated" in (tmp_path / "run.py").read_text(encoding="utf-8")


def test_notebook_is_valid_and_reproduces_the_run(tmp_path, capsys):
    compared = make_compared_run(make_iris_problem(test_share=0.3), mode="sgd", epochs=5)
    export_code(compared, tmp_path / "run.ipynb", threshold=0.4)
    notebook = nbformat.read(tmp_path / "run.ipynb", as_version=4)
    nbformat.validate(notebook)
    namespace = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    assert namespace["w"] == pytest.approx(compared.run.weights, abs=1e-9)
    accuracy = compared.run.test_objective.compute_metrics(compared.run.weights, 0.4)["accuracy"]
    assert f"test accuracy: {accuracy}" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(6))
def test_script_reproduces_pinned_runs_and_has_its_data_last(seed, tmp_path):
    rng, runs = np.random.default_rng(seed), []
    for slot in range(7):
        loss, optimizer, mode = METHODS[rng.integers(len(METHODS))]
        problem = make_iris_problem(
            test_share=float(rng.choice([0, 0.3])), standardize=bool(rng.integers(2))
        )
        compared = make_compared_run(
            problem,
            loss=loss,
            optimizer=optimizer,
            mode=mode,
            rate=1e-4 * (1 + slot),
            epochs=2 + slot,
            penalty=str(rng.choice(list(PENALTIES))),
            strength=0.1 * (1 + slot),
            schedule=str(rng.choice(list(SCHEDULES))),
        )
        runs.append(replace(compared, slot=slot))
    export_code(runs[0], tmp_path / "run.py", others=runs[1:])
    namespace = runpy.run_path(str(tmp_path / "run.py"))
    for compared in runs:
        suffix = f"_{compared.slot}" if compared.slot else ""
        assert namespace[f"w{suffix}"] == pytest.approx(compared.run.weights, abs=1e-9)
        assert namespace[f"losses{suffix}"] == pytest.approx(compared.run.losses, rel=1e-9)
    text = (tmp_path / "run.py").read_text(encoding="utf-8")
    assert text.rindex("\ndef ") < text.index("ROWS = ") and text.count(' = """') == 1


def test_unfinished_run_is_exported_up_to_its_last_epoch(tmp_path):
    compared = make_compared_run(epochs=5)
    unfinished_run = replace(compared.run, config=replace(compared.run.config, epochs=50))
    assert_script_reproduces_run(replace(compared, replay=Replay(unfinished_run)), tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"rate_changes": ((3, 0.004), (5, 1e-4))},
        {"rate_changes": ((130, 0.02),), "mode": "sgd", "schedule": "cosine", "optimizer": "adam"},
        {"line_search": True, "rate": 1.0, "epochs": 80},
        {"line_search": True, "rate": 9.0, "optimizer": "newton", "loss": "logistic"},
        {"line_search": True, "rate": 2.0, "optimizer": "adagrad", "rate_changes": ((3, 0.1),)},
        {"line_search": True, "loss": "perceptron"},
        {"proximal": True, "line_search": True, "rate": 1.0, "schedule": "inverse"},
        {"proximal": True, "mode": "minibatch", "batch_size": 30, "rate": 0.01},
        {"proximal": True, "mode": "sgd", "optimizer": "nesterov", "reduction": "mean"},
        {"proximal": True, "mode": "minibatch", "optimizer": "adam", "rate": 0.03},
    ],
)
def test_script_reproduces_rate_changes_line_search_and_proximal_steps(settings, tmp_path):
    if "proximal" in settings:
        settings = {"penalty": "l1", "strength": 20.0, "start": (0.0, 0.1, -0.1), **settings}
    compared = make_compared_run(**{"epochs": 8, **settings})
    weights = assert_script_reproduces_run(compared, tmp_path)["w"]
    assert ((weights == 0) == (compared.run.weights == 0))[1:].all()
