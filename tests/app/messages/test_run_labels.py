from dataclasses import replace

import pytest

from descentlab.app.messages.descent_labels import format_run_label
from descentlab.core.descent.config import PreprocessingConfig, RunConfig, TrainingConfig

VALUES = {
    "loss": ("squared", "logistic", "hinge"),
    "mode": ("batch", "minibatch", "sgd"),
    "rate": (0.001, 0.0010001, 0.0010000000001),
    "epochs": (2, 3),
    "batch_size": (10, 11),
    "seed": (0, 1, 2),
    "reduction": ("sum", "mean"),
    "start": ((), (0, 1, 1), (0, 1, 1.0001)),
    "optimizer": ("plain", "momentum", "nesterov"),
    "parameters": ((), (0.900001,), (0.900002,)),
    "schedule": ("constant", "inverse", "step", "cosine"),
    "half_life": (10, 11),
    "tolerance": (0, 1e-9, 1.00001e-9),
    "penalty": ("none", "l1", "l2"),
    "strength": (1, 1.00001),
    "standardize": (True, False),
    "expansion": ("linear", "polynomial", "radial"),
    "degree": (2, 3),
    "grid": (2, 3),
    "test_share": (0, 0.2, 0.2001),
    "split_seed": (0, 1, 2),
    "rate_changes": ((), ((5, 0.1),), ((6, 0.1),), ((5, 0.100001),), ((5, 0.1), (7, 0.1))),
    **dict.fromkeys(("line_search", "proximal", "squares", "product", "sines"), (False, True)),
    **dict.fromkeys(("backtracking_factor", "sufficient_decrease", "dropout"), (0.2, 0.3)),
    "delta": (1, 2),
    "gradient_noise": (0, 0.5, 0.50001),
    "model": ("linear", "network"),
    "hidden": ((8,), (8, 8), (8, 4)),
    "activation": ("tanh", "relu"),
    "init": ("xavier", "he"),
    "init_seed": (0, 1),
}
BASES = [
    {},
    {"mode": "minibatch", "schedule": "step", "penalty": "l2", "test_share": 0.3},
    {"expansion": "polynomial", "schedule": "inverse"},
    {"expansion": "radial", "schedule": "cosine"},
]


def create_run(**values):
    return RunConfig().apply_settings({"optimizer": "momentum"} | values)


def format_labels(configs):
    return [format_run_label(config, configs) for config in configs]


@pytest.mark.parametrize("name", [*TrainingConfig.get_specs(), *PreprocessingConfig.get_specs()])
def test_runs_that_differ_in_one_field_have_different_labels(name):
    for base in BASES:
        runs = [create_run(**base | {name: value}) for value in VALUES[name]]
        unrelated = create_run(optimizer="adam", rate=0.5)
        for compared in (runs, [*runs, unrelated]):
            labels = format_labels(compared)
            assert all(labels) and len(set(labels)) == len(compared), labels


def test_label_names_only_the_differences():
    runs = [create_run(schedule="step", half_life=half_life) for half_life in (5, 20)]
    assert format_labels(runs) == ["Step decay half-life 5", "Step decay half-life 20"]
    runs = [create_run(optimizer="plain", half_life=5), create_run()]
    assert format_labels(runs) == ["Gradient descent", "Momentum"]
    assert len(set(format_labels([runs[0], replace(runs[0])]))) == 1
