"""A new loss or optimizer trains as itself, however and whenever it is registered."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from descentlab import app, core, data, resources
from descentlab.app.runtime import kernel_cache
from descentlab.core.dataset import Dataset, Feature, InvalidLabelError
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.optimizers import OPTIMIZERS, Optimizer, Parameter, plain
from descentlab.core.descent.training.replay import Replay
from descentlab.core.errors import UnknownChoiceError
from descentlab.core.progress import Progress
from support.descent import load_backend, make_iris_problem, make_run

# Verbatim from docs/formulas.md. Users have followed it, so it must keep working.
OPTIMIZER_RECIPE = """
def lion(g: Real, v: Real, s: Real, t: float, p: Parameters) -> Update:
    return np.sign(p[0] * v + (1 - p[0]) * g), 0.99 * v + 0.01 * g, s


OPTIMIZERS["lion"] = Optimizer(
    "Lion",
    lion,
    direction="sign(βv + (1 − β)g)",
    velocity="0.99v + 0.01g",
    parameters=(Parameter("mix", "β", 0.9),),
    usual_rate=0.02,
)
"""
LOSS_MODULE = """
import numpy as np

from descentlab.core.descent.losses.base import Loss

DELTA = 0.5


def value(output, target):
    return np.sqrt(DELTA**2 + (output - target) ** 2) - DELTA


def derivative(output, target):
    return (output - target) / np.sqrt(DELTA**2 + (output - target) ** 2)


def second_derivative(output, target):
    return DELTA**2 / (DELTA**2 + (output - target) ** 2) ** 1.5


LOSS = Loss("charbonnier", "Charbonnier", 9, value, derivative, second_derivative, "E", "e")
"""
# Runs the command line, and fails unless the compiled kernel took the steps.
COMPILED_MAIN = """
import sys
from dataclasses import replace
from descentlab.app.cli import main
from descentlab.app.runtime import kernel_cache
from descentlab.core.progress import Progress

backend, calls = kernel_cache.load_backend(Progress()), []
from descentlab.core.descent.kernels import compiled
compiled.COMPILED_BACKEND = replace(
    backend, run_linear_steps=lambda *args: calls.append(backend.run_linear_steps(*args))
)
assert main(sys.argv[1:]) == 0
assert calls and backend.run_linear_steps.signatures
"""


def compute_expected_weights(is_new_loss, is_lion, mix=0.9):
    """Take 50 batch steps at rate 0.003 on Iris: the squared or Charbonnier loss, plain or Lion."""
    split, weights, velocity = make_iris_problem().train, np.array([0.3, -0.2, 0.1]), 0.0
    for _ in range(50):
        residuals = split.design_matrix @ weights - split.targets
        gradient = (
            residuals / (np.hypot(0.5, residuals) if is_new_loss else 1) @ split.design_matrix
        )
        direction = np.sign(mix * velocity + (1 - mix) * gradient) if is_lion else gradient
        weights, velocity = weights - 0.003 * direction, 0.99 * velocity + 0.01 * gradient
    return weights


@pytest.fixture(scope="module")
def extended_package(tmp_path_factory):
    """The import path of a copy of the package with one more loss file and the manual's recipe."""
    directory = tmp_path_factory.mktemp("extended")
    for package in (app, core, data, resources):
        shutil.copytree(package.__path__[0], directory.joinpath(*package.__name__.split(".")))
    (directory / "descentlab/__init__.py").touch()
    descent_directory = directory / "descentlab/core/descent"
    (descent_directory / "losses/charbonnier.py").write_text(LOSS_MODULE, encoding="utf-8")
    with (descent_directory / "optimizers.py").open("a", encoding="utf-8") as file:
        file.write(OPTIMIZER_RECIPE)
    return directory


def test_manual_contains_the_optimizer_recipe():
    manual = Path(__file__).parents[3] / "docs/formulas.md"
    assert OPTIMIZER_RECIPE in manual.read_text(encoding="utf-8")


@pytest.mark.parametrize(("is_new_loss", "is_lion"), [(True, False), (False, True)])
def test_source_extension_reaches_fit_the_kernel_and_the_script(
    extended_package, is_new_loss, is_lion, tmp_path
):
    options = "--loss charbonnier" if is_new_loss else "--optimizer lion --mix 0.8"
    arguments = f"fit {options} --rate 0.003 --start 0.3,-0.2,0.1 --json --export run.py".split()
    environment = {"PYTHONPATH": str(extended_package), "DESCENTLAB_CACHE": str(extended_package)}
    output = subprocess.check_output(
        [sys.executable, "-P", "-c", COMPILED_MAIN, *arguments],
        cwd=tmp_path,
        env=os.environ | environment,
    )
    result, script = json.loads(output), runpy.run_path(str(tmp_path / "run.py"))
    expected = compute_expected_weights(is_new_loss, is_lion, mix=0.8)
    assert result["weights"] == pytest.approx(expected, abs=1e-12)
    assert script["w"] == pytest.approx(expected, abs=1e-12)
    assert script["losses"][-1] == pytest.approx(result["loss"])
    assert result["optimum"]["loss"] < result["loss"]
    assert script.get("MIX") == (0.8 if is_lion else None)


@pytest.mark.parametrize("replaces_builtin", [False, True])
@pytest.mark.parametrize(("is_new_loss", "is_lion"), [(True, False), (False, True), (True, True)])
def test_registration_after_compilation_trains_as_itself(
    is_new_loss, is_lion, replaces_builtin, monkeypatch
):
    load_backend()
    namespace = {"OPTIMIZERS": {}, "Optimizer": Optimizer, "Parameter": Parameter}
    exec(LOSS_MODULE + OPTIMIZER_RECIPE, namespace)
    settings = {"rate": 0.003, "start": (0.3, -0.2, 0.1)}
    if is_new_loss:
        settings["loss"] = "squared" if replaces_builtin else "charbonnier"
        monkeypatch.setitem(
            LOSSES, settings["loss"], replace(namespace["LOSS"], key=settings["loss"])
        )
    if is_lion:
        settings["optimizer"] = "plain" if replaces_builtin else "lion"
        monkeypatch.setitem(OPTIMIZERS, settings["optimizer"], namespace["OPTIMIZERS"]["lion"])
    run = make_run(**settings)
    assert run.weights == pytest.approx(compute_expected_weights(is_new_loss, is_lion), abs=1e-12)
    assert (Replay(run).get_recent_states(50, Progress()).parameters[-1] == run.weights).all()


@pytest.mark.parametrize("wrap", [float, lambda scale: np.full(2000, scale)])
def test_rules_that_differ_in_a_captured_value_do_not_share_a_cache(wrap, tmp_path, monkeypatch):
    monkeypatch.setenv("DESCENTLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")

    def get_cache_directory(scale):
        def rule(gradient, velocity, squares, _step, _parameters):
            return np.mean(scale) * gradient, velocity, squares

        monkeypatch.setattr(kernel_cache, "JITABLE_FUNCTIONS", [rule])
        return kernel_cache._configure_cache_directory()

    first, same, different = (get_cache_directory(wrap(scale)) for scale in (1, 1, 1 + 1e-12))
    assert first == same != different


@pytest.mark.parametrize("key", ["loss", "optimizer"])
def test_unregistered_key_raises(key):
    with pytest.raises(UnknownChoiceError, match=f"{key} must be one of .*'unregistered'"):
        make_run(**{key: "unregistered"})


def test_optimizer_with_four_parameters_raises():
    with pytest.raises(ValueError, match="at most 3"):
        Optimizer("Four", plain, parameters=tuple(Parameter(name, name, 0.5) for name in "abcd"))


def test_three_labels_do_not_become_two_classes():
    values, labels = np.arange(6.0)[:, None], np.arange(6) % 3
    with pytest.raises(InvalidLabelError):
        Dataset("", values, (Feature("x"),), labels, ("a", "b"))
