"""The loss between the current network's solution and that of each pinned run like it."""

from descentlab.app.api.run_comparison import CURRENT_SLOT, RunComparison
from descentlab.core.descent.analysis.interpolation import Interpolation, interpolate_solutions
from descentlab.core.descent.config import RunConfig
from descentlab.core.progress import Progress


def has_same_network(first: RunConfig, second: RunConfig) -> bool:
    """Return whether both are networks in which each weight has the same meaning."""
    keys = {
        (
            each.preprocessing,
            each.training.model,
            each.training.hidden_sizes,
            each.training.activation,
        )
        for each in (first, second)
    }
    return first.training.is_network and len(keys) == 1


def compute_solution_lines(
    comparison: RunComparison, progress: Progress
) -> dict[int, Interpolation]:
    """Return the current run's loss along each line, by the other run's slot."""
    current = comparison.current
    return {
        other.slot: interpolate_solutions(
            current.run.objective, current.run.weights, other.run.weights, progress
        )
        for other in comparison.runs
        if other.slot != CURRENT_SLOT and has_same_network(current.config, other.config)
    }
