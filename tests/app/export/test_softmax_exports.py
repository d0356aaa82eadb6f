import csv
import runpy
from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.export.run_code import export_code
from descentlab.app.export.run_steps import export_steps
from descentlab.core.descent.optimizers import OPTIMIZERS
from support.descent import make_compared_run
from support.multiclass import load_multiclass_problem, make_cluster_problem

METHODS = [
    *((key, "batch" if key == "newton" else "minibatch", "l2") for key in OPTIMIZERS),
    ("newton", "batch", "none"),
    ("plain", "sgd", "l1"),
    ("adam", "batch", "none"),
]


@pytest.mark.parametrize(("optimizer", "mode", "penalty"), METHODS)
def test_script_reproduces_the_run(optimizer, mode, penalty, tmp_path, capsys):
    seed = METHODS.index((optimizer, mode, penalty))
    expansion = ("linear", "polynomial")[seed % 2]
    problem = make_cluster_problem(30, 3 + seed % 4, seed=seed, expansion=expansion, test_share=0.2)
    settings = {"optimizer": optimizer, "mode": mode, "penalty": penalty, "epochs": 4, "rate": 0.05}
    reduction = ("sum", "mean", "sum")[seed % 3]
    compared = make_compared_run(problem, loss="softmax", reduction=reduction, **settings)
    export_code(compared, tmp_path / "run.py")
    script, run = runpy.run_path(str(tmp_path / "run.py")), compared.run
    assert script["w"] == pytest.approx(run.weights, rel=1e-9, abs=1e-9)
    assert script["losses"] == pytest.approx(run.losses, rel=1e-9)
    expected = run.test_objective.compute_metrics(run.weights)["accuracy"]
    assert f"test accuracy: {expected}\n" in capsys.readouterr().out


def test_script_of_a_race_reproduces_every_run(tmp_path):
    problem = load_multiclass_problem()
    first = make_compared_run(problem, loss="softmax", epochs=3)
    second = make_compared_run(problem, loss="softmax", epochs=3, optimizer="newton", rate=1.0)
    export_code(first, tmp_path / "run.py", others=[replace(second, slot=1)])
    script = runpy.run_path(str(tmp_path / "run.py"))
    assert script["w"] == pytest.approx(first.run.weights, abs=1e-12)
    assert script["w_1"] == pytest.approx(second.run.weights, abs=1e-12)


def test_step_table_names_each_weight_by_class(tmp_path):
    compared = make_compared_run(load_multiclass_problem(), loss="softmax", optimizer="momentum")
    export_steps(compared, tmp_path / "steps.csv")
    with (tmp_path / "steps.csv").open(encoding="utf-8-sig") as file:
        *_, last = csv.DictReader(file)
    assert float(last["w2_1 (C: c0)"]) == np.reshape(compared.run.weights, (3, 3))[2, 1]
    assert list(last)[-1] == "v2_2"
