"""A network's run has the same digits on every processor, which a saved experiment relies on."""

import json
import os
import re
import subprocess
import sys

import numpy as np

from descentlab.core.descent.kernels.network import steps
from descentlab.core.descent.objectives.network import risk as network_risk
from support import network_digests
from support.network import make_network_run, make_random_problem

# Changing a sum's order or a polynomial changes these, and with them every saved network run.
EXPECTED_DIGESTS = {
    "tanh": "df934b750d2e",
    "gelu": "ad55be4978bf",
    "sigmoid": "a52cea101c01",
    "relu": "f8ec7687ce44",
    "leaky_relu": "23fbc37f880f",
    "linear": "b8aa6998c9cb",
    "hinge": "d3046d213a7f",
    "perceptron": "e997fb2f9390",
    "line_search": "78e0133eb6b3",
}
ROUNDED_FUNCTIONS = re.compile(r"(llvm\.)?(exp|log|pow|tanh|erf|sin|cos|fma|fmuladd)")


def test_runs_have_their_pinned_digits():
    assert network_digests.compute_digests() == EXPECTED_DIGESTS


def test_generic_processor_gives_the_same_digits_without_the_system_library(tmp_path):
    features = " ".join(np._core._multiarray_umath.__cpu_dispatch__)
    environment = os.environ | {
        "DESCENTLAB_CACHE": str(tmp_path),
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": features,
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F",
        "OPENBLAS_CORETYPE": "Nehalem",
    }
    command = [sys.executable, "-P", network_digests.__file__]
    result = json.loads(subprocess.check_output(command, env=environment))
    assert result["digests"] == EXPECTED_DIGESTS
    assert any("sqrt" in name for name in result["calls"])
    assert not list(filter(ROUNDED_FUNCTIONS.match, result["calls"]))


def test_uncompiled_kernel_gives_the_same_digits(monkeypatch):
    problem = make_random_problem("binary", 11)
    settings = {"hidden": (5, 2), "loss": "logistic", "optimizer": "adam", "dropout": 0.2}
    settings |= {"mode": "minibatch", "batch_size": 6, "epochs": 2, "rate": 0.1}
    compiled = make_network_run(problem, **settings)
    kernels = steps.NetworkKernels(
        steps.run_network_steps, steps.evaluate_network, compiled.backend
    )
    monkeypatch.setattr(network_risk, "get_network_kernels", lambda: kernels)
    interpreted = make_network_run(problem, **settings)
    assert np.array_equal(interpreted.path, compiled.path)
    assert np.array_equal(interpreted.losses, compiled.losses)
