"""All that the window and the command line report about a finished run."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.descent.analysis.convergence import Diagnosis, diagnose_run
from descentlab.core.descent.analysis.local_diagnosis import diagnose_locally
from descentlab.core.descent.analysis.network_failures import NetworkFailure, diagnose_failure
from descentlab.core.descent.analysis.rate_estimates import compute_stable_rate_limit
from descentlab.core.descent.analysis.rate_search import find_stable_learning_rate
from descentlab.core.descent.metrics import Metrics
from descentlab.core.descent.objectives.base import Optimum
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress


@dataclass(frozen=True, eq=False)
class RunAnalysis:
    run: Run
    optimum: Optimum | None  # None if the global minimum is unknown.
    diagnosis: Diagnosis
    stable_rate_limit: float | None
    stable_learning_rate: float | None  # Searched for only after a divergence.
    gradient_scale: float  # The gradient's largest element at the start or at zero weights.
    metrics: tuple[Metrics, Metrics]  # Of the final weights, on training and on test rows.
    failure: NetworkFailure | None = None


def analyze_run(run: Run, progress: Progress, optimum: Optimum | None = None) -> RunAnalysis:
    """Analyze the finished `run`. Pass its objective's `optimum` if that is already known."""
    risk, start = run.objective, run.path[0]
    optimum = optimum or risk.find_global_minimum(progress)
    diagnosis = diagnose_run(run, optimum) if optimum else diagnose_locally(run, progress)
    gradients = np.abs([risk.compute_gradient(weights) for weights in (start, 0 * start)])
    has_diverged, failure = diagnosis.status == "diverged", None
    if isinstance(risk, NetworkRisk):
        failure = diagnose_failure(run, risk, has_diverged, progress)
    return RunAnalysis(
        run,
        optimum,
        diagnosis,
        compute_stable_rate_limit(risk, run.config),
        find_stable_learning_rate(run, progress) if has_diverged else None,
        float(gradients.max(initial=0.0, where=~np.isnan(gradients))),
        run.compute_metrics(run.weights, 0.0),
        failure,
    )
