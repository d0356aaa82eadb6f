"""Chaotic network runs, reduced to hashes of all their digits. Run it to print them as JSON."""

import hashlib
import json
import re

from descentlab.app.runtime.kernel_cache import load_network_backend
from descentlab.core.descent.config import RunConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.run import run_optimization
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import GeneratedData, load_dataset

_SPIRAL = {"shape": "spiral"}
_COMMON = {"model": "network", "optimizer": "adam", "rate": 0.03, "mode": "minibatch", "epochs": 40}
# Together they use every activation, loss, optimizer, schedule, penalty and expansion.
CASES = {
    "tanh": (_SPIRAL, {"loss": "logistic", "epochs": 500}),
    "gelu": (_SPIRAL, {"activation": "gelu", "schedule": "cosine", "dropout": 0.1, "init": "he"}),
    "sigmoid": (
        {"shape": "spiral", "class_count": 3},
        {"activation": "sigmoid", "loss": "softmax", "expansion": "radial", "schedule": "step"},
    ),
    "relu": (
        {"shape": "wave"},
        {"activation": "relu", "loss": "huber", "optimizer": "rmsprop", "penalty": "l2"}
        | {"expansion": "chosen", "sines": True, "hidden": (64, 64), "epochs": 5},
    ),
    "leaky_relu": (
        {"shape": "circles", "class_count": 4},
        {"activation": "leaky_relu", "loss": "softmax", "optimizer": "nesterov", "rate": 0.002}
        | {"penalty": "l1", "proximal": True, "schedule": "inverse"},
    ),
    "linear": (
        {"shape": "plane"},
        {"activation": "linear", "loss": "absolute", "optimizer": "adagrad", "test_share": 0.2},
    ),
    "hinge": ({"shape": "moons"}, {"loss": "hinge", "optimizer": "momentum", "rate": 0.01}),
    "perceptron": ({"shape": "xor"}, {"loss": "perceptron", "optimizer": "plain", "mode": "sgd"}),
    "line_search": (_SPIRAL, {"optimizer": "plain", "mode": "batch", "line_search": True}),
}


def compute_digests():
    digests = {}
    for name, (data, settings) in CASES.items():
        config = RunConfig().apply_settings(_COMMON | settings)
        problem = build_problem(load_dataset(GeneratedData(**data))[0], config.preprocessing)
        risk = problem.create_objective(config.training)
        run = run_optimization(risk, config.training, load_network_backend(Progress()))
        assert run.losses[-1] < run.losses[0], name
        digests[name] = hashlib.sha256(run.path.tobytes() + run.losses.tobytes()).hexdigest()[:12]
    return digests


def list_external_functions():
    """Return the functions that the kernels call, other than Python's. They must not be cached."""
    from descentlab.core.descent.kernels.network.compiled import NETWORK_KERNELS

    kernels = NETWORK_KERNELS.run_steps, NETWORK_KERNELS.evaluate
    code = "".join(kernel.inspect_llvm(kernel.signatures[0]) for kernel in kernels)
    names = re.findall(r"^declare .*?@([\w.]+)", code, re.MULTILINE)
    return sorted({name for name in names if not re.match("_?Py|NRT_|numba_", name)})


if __name__ == "__main__":
    print(json.dumps({"digests": compute_digests(), "calls": list_external_functions()}))
