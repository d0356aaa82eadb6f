"""The loss curve's y-axis: the loss, its logarithm, or the logarithm of its optimality gap."""

import numpy as np
from numpy.typing import ArrayLike

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.run_comparison import ComparedRun
from descentlab.core.arrays import FloatArray

# Multiples of the initial loss. Without clipping, one diverging run would flatten all others.
_CLIP_THRESHOLD_RATIO, _CLIPPED_RANGE_RATIO = 20, 3
_MAX_DECADES = 16
_ROUNDING_ERROR = 1e-14  # Relative to the minimum. A smaller gap cannot be measured.


class LossScale:
    """Each run's gap is measured from the minimum of its own objective."""

    def __init__(self, snapshot: PlaybackSnapshot) -> None:
        view, runs = snapshot.state.view, snapshot.comparison.runs
        known = [
            (each.run.objective, each.analysis.optimum.loss)
            for each in runs
            if each.analysis and each.analysis.optimum
        ]
        self._minima = {
            each.slot: loss for each in runs for risk, loss in known if risk == each.run.objective
        }
        self.shows_gap = view.shows_loss_gap and len(self._minima) == len(runs)
        self.has_negative_loss = any(each.run.losses.min() < 0 for each in runs)
        requests_log = view.uses_log_scale or view.shows_loss_gap
        self.is_logarithmic = requests_log and not self.has_negative_loss
        initial_loss = max(each.run.losses[0] for each in runs)
        self.min_gap = max(
            _ROUNDING_ERROR * max(self._minima.values(), default=0.0),
            10.0**-_MAX_DECADES * min(initial_loss, 1e300),
            1e-300,
        )
        curves = [
            self.to_values(each, losses) for each in runs for losses in self.list_curves(each)
        ]
        minimum = [snapshot.optimum.loss] if snapshot.optimum and not self.shows_gap else []
        values = np.concatenate([*curves, minimum])
        self.reaches_min_gap = self.shows_gap and bool((values <= self.min_gap).any())
        self.is_clipped = False
        self.range = self._compute_range(
            values[np.abs(values) < 1e300], max(each[0] for each in curves)
        )

    def list_curves(self, compared: ComparedRun) -> list[FloatArray]:
        """Return the training losses, then any test losses. The latter have no gap."""
        run = compared.run
        if run.test_losses is None or self.shows_gap:
            return [run.losses]
        return [run.losses, run.test_losses]

    def to_values(self, compared: ComparedRun, losses: ArrayLike) -> FloatArray:
        values = np.asarray(losses, dtype=float)
        if self.shows_gap:
            values = np.maximum(values - self._minima[compared.slot], self.min_gap)
        return values

    @np.errstate(divide="ignore", invalid="ignore")
    def to_coordinates(self, values: ArrayLike) -> FloatArray:
        return np.asarray(np.log10(values) if self.is_logarithmic else values, dtype=float)

    def _compute_range(self, values: FloatArray, initial_value: float) -> tuple[float, float]:
        highest = float(values.max(initial=0.0))
        if self.is_logarithmic:
            positive = values[values > 0]
            low, high = np.log10([positive.min(), highest]) if len(positive) else (-1.0, 0.0)
            low = max(low, np.log10(min(initial_value, highest) or 1) - _MAX_DECADES)
            margin = max(0.06 * (high - low), 0.01)
            return float(low - margin), float(min(high + margin, 307))
        if self.has_negative_loss and len(values):
            low, high = float(values.min()), float(values.max())
            margin = max(0.06 * (high - low), 1e-9 * abs(low), 1e-140)
            return low - margin, high + margin
        if 0 < _CLIP_THRESHOLD_RATIO * initial_value < highest:
            self.is_clipped, highest = True, _CLIPPED_RANGE_RATIO * initial_value
        top = max(highest, 1e-140) if highest else 1.0
        return -0.03 * top, 1.06 * top
