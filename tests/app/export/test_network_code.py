import json
import os
import re
import runpy
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.export.run_code import export_code
from descentlab.app.export.torch_code import export_torch_code
from descentlab.core.descent.activations import ACTIVATIONS
from descentlab.core.descent.analysis.sensitivity import measure_agreement
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.errors import NotInPyTorchError
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.progress import Progress
from descentlab.data.datasets.generators import generate_dataset
from support.descent import make_compared_run
from support.network import make_compared_network, make_random_problem

CASE_COUNT = 21
FIRST_ORDER_OPTIMIZERS = [key for key, each in OPTIMIZERS.items() if not each.uses_hessian]


def make_case(index):
    """Cycle through the losses, activations and optimizers, with other settings at random."""
    rng, loss = np.random.default_rng(index), list(LOSSES.values())[index % len(LOSSES)]

    def choose(*options):
        return options[rng.integers(len(options))]

    problem = make_random_problem(
        choose(*loss.tasks),
        feature_count=choose(1, 2, 3),
        test_share=choose(0, 0.3),
        **choose({}, {"expansion": "chosen", "sines": True, "squares": True, "product": True}),
    )
    return make_compared_network(
        problem,
        loss=loss.key,
        delta=0.6,
        activation=list(ACTIVATIONS)[index % len(ACTIVATIONS)],
        optimizer=FIRST_ORDER_OPTIMIZERS[index // 2 % len(FIRST_ORDER_OPTIMIZERS)],
        hidden=choose((), (3,), (4, 2), (2, 3, 2)),
        mode=choose("batch", "minibatch", "sgd"),
        schedule=choose(*SCHEDULES),
        half_life=2,
        rate_changes=choose((), ((3, 0.002),)),
        penalty=choose("none", "l1", "l2"),
        strength=0.01,
        reduction=choose("sum", "mean"),
        dropout=choose(0.0, 0.2),
        rate=0.004,
        epochs=4,
    )


@pytest.mark.parametrize("index", range(CASE_COUNT))
def test_numpy_script_reproduces_the_run(index, tmp_path, capsys):
    compared = make_case(index)
    export_code(compared, tmp_path / "run.py")
    namespace = runpy.run_path(str(tmp_path / "run.py"))
    assert namespace["w"] == pytest.approx(compared.run.weights, abs=1e-9)
    assert namespace["losses"] == pytest.approx(compared.run.losses, abs=1e-9)
    metrics = compared.run.compute_metrics(compared.run.weights, 0.0)[0]
    printed = re.search(r"^(accuracy|RMSE): (.*)", capsys.readouterr().out, re.MULTILINE)
    assert float(printed[2]) == pytest.approx(metrics[printed[1].lower()])


def test_script_has_pinned_runs_of_either_model(tmp_path):
    problem = make_random_problem("binary")
    runs = [
        make_compared_network(problem, loss="logistic", penalty="l1", proximal=True),
        make_compared_network(
            problem, hidden=(3,), activation="gelu", line_search=True, rate=1.0, epochs=5
        ),
        make_compared_run(problem, loss="logistic"),
        make_compared_network(problem, init_seed=1, dropout=0.5, penalty="l2"),
    ]
    others = [replace(each, slot=slot) for slot, each in enumerate(runs)][1:]
    export_code(runs[0], tmp_path / "run.py", others=others)
    namespace = runpy.run_path(str(tmp_path / "run.py"))
    for name, compared in zip(("w", "w_1", "w_2", "w_3"), runs, strict=True):
        assert namespace[name] == pytest.approx(compared.run.weights, abs=1e-9)


def test_script_of_a_chaotic_run_agrees_as_far_as_it_says(tmp_path):
    problem = build_problem(generate_dataset("spiral", 100), PreprocessingConfig())
    settings = {"mode": "minibatch", "optimizer": "adam", "rate": 0.1}
    compared = make_compared_network(problem, epochs=200, **settings)
    epoch, is_amplified = measure_agreement(compared.run, Progress())
    assert is_amplified and 3 < epoch < 200
    export_code(compared, tmp_path / "run.py")
    text = (tmp_path / "run.py").read_text("utf-8")
    assert f"only through epoch {epoch} of 200" in text.replace("\n# ", " ")
    namespace = {}
    exec(text.replace("EPOCHS = 200", f"EPOCHS = {epoch}"), namespace)
    assert namespace["w"] == pytest.approx(compared.run.path[10 * epoch], abs=1e-9)


def test_pytorch_script_refuses_what_pytorch_lacks(tmp_path):
    problem = make_random_problem("binary")
    for compared in (make_compared_run(), make_compared_network(problem, line_search=True)):
        with pytest.raises(NotInPyTorchError):
            export_torch_code(compared, tmp_path / "run.py")
    assert not list(tmp_path.iterdir())


def test_pytorch_scripts_reproduce_the_runs(tmp_path):
    cases = [make_case(index) for index in range(CASE_COUNT)]
    paths = [tmp_path / f"run{index}.py" for index in range(CASE_COUNT)]
    for compared, path in zip(cases, paths, strict=True):
        export_torch_code(compared, path)
        compile(path.read_text("utf-8"), path, "exec")
    if not (python := os.environ.get("DESCENTLAB_PEER_PYTHON")):
        pytest.skip("DESCENTLAB_PEER_PYTHON does not name an interpreter with PyTorch")
    code = "import runpy, sys; [runpy.run_path(path) for path in sys.argv[1:]]"
    output = subprocess.check_output([python, "-c", code, *paths], text=True)
    for compared, weights in zip(cases, re.findall("weights: (.*)", output), strict=True):
        assert json.loads(weights) == pytest.approx(compared.run.weights, abs=1e-9)
