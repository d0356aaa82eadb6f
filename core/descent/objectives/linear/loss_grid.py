"""A linear risk's loss over a grid, in far less time than samples × points."""

from functools import cached_property

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.base import MarginPlane
from descentlab.core.descent.objectives.base import (
    LossGrid,
    Optimum,
    create_grid_points,
    find_grid_minimum,
)
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.linear.loss_approximation import (
    MarginClusters,
    SoftplusSamples,
    create_initial_clusters,
)
from descentlab.core.descent.objectives.linear.smooth_grid import interpolate_loss_grid
from descentlab.core.descent.objectives.linear.subspace import compute_margins
from descentlab.core.progress import Progress

_PROBE_TOLERANCE = 0.001  # Relative; leaves room for 0.5% between the probes.
_DIFFERENCE_STEP = 1e-4
_MIN_CLUSTER_COUNT = 24
_CORNERS = create_grid_points(np.array([-1.0, 1.0]), np.array([-1.0, 1.0]))


class LossGridBuilder:
    """Computes the grids of a two-parameter `risk`. Unit points span [−1, 1]² over the grid."""

    @np.errstate(all="ignore")
    def __init__(
        self, risk: EmpiricalRisk, xs: FloatArray, ys: FloatArray, progress: Progress
    ) -> None:
        self._risk, self._xs, self._ys, self._progress = risk, xs, ys, progress
        ends = np.array([xs[[0, -1]], ys[[0, -1]]])
        self._center, self._radius = ends.mean(axis=1), np.ptp(ends, axis=1) / 2
        self._smooth_grid = interpolate_loss_grid(risk, xs, ys, progress)
        self._clusters = None if self._smooth_grid else self._create_clusters()

    @cached_property
    def _nodes(self) -> FloatArray:
        return create_grid_points(*(np.linspace(-1, 1, len(axis)) for axis in (self._xs, self._ys)))

    @np.errstate(all="ignore")
    def compute_preview(self) -> LossGrid | None:
        """Return an approximate grid, or None where the final one is quick."""
        if self._clusters is None:
            return None
        losses = self._approximate(self._clusters, self._nodes).reshape(len(self._ys), -1)
        return LossGrid(losses, find_grid_minimum(losses, self._xs, self._ys), is_final=False)

    @np.errstate(all="ignore")
    def compute_final(self) -> LossGrid:
        """Return a grid within 0.5% of the true loss; all infinite if a corner overflows."""
        if self._smooth_grid:
            return self._smooth_grid
        shape = len(self._ys), len(self._xs)
        if not self._compute_true_losses(_CORNERS).max() < 1e300:
            return LossGrid(np.full(shape, np.inf), Optimum(None, np.inf, is_unique=False))
        minimum, losses = self._risk.find_global_minimum(self._progress), None
        assert minimum is not None
        if self._clusters is not None and self._risk.loss.kink is None:
            losses = self._refine(self._clusters, self._find_lowest_point(self._clusters, minimum))
        return LossGrid(
            (self._compute_exact() if losses is None else losses).reshape(shape), minimum
        )

    def _compute_true_losses(self, unit_points: FloatArray) -> FloatArray:
        return self._risk.compute_losses(self._center + self._radius * unit_points, self._progress)

    def _approximate(self, clusters: MarginClusters, unit_points: FloatArray) -> FloatArray:
        penalties = self._risk.penalty.compute_values(self._center + self._radius * unit_points)
        return clusters.compute_losses(unit_points, self._progress) + penalties

    def _compute_exact(self) -> FloatArray:
        risk, points = self._risk, create_grid_points(self._xs, self._ys)
        if risk.loss.fast_grid is not None:
            slopes = risk.data.targets * risk.data.design_matrix.T
            margins = MarginPlane(slopes[0], slopes[1], compute_margins(risk, np.zeros(2)))
            sums = risk.loss.fast_grid.sum_losses(margins, self._xs, self._ys, self._progress)
            if sums is not None:
                return risk.sample_weight * sums.ravel() + risk.penalty.compute_values(points)
        return risk.compute_losses(points, self._progress)

    def _create_clusters(self) -> MarginClusters | None:
        risk, data, fast_grid = self._risk, self._risk.data, self._risk.loss.fast_grid
        if fast_grid is None or len(data) <= fast_grid.exact_sample_limit:
            return None
        slopes = data.design_matrix.T * self._radius[:, None] * data.targets
        coefficients = np.vstack([slopes, compute_margins(risk, self._center)])
        if not np.abs(coefficients).max() < 1e100:  # Their products would overflow.
            return None
        kink, width = risk.loss.kink or 0.0, fast_grid.softplus_width
        samples = SoftplusSamples(coefficients, risk.sample_weight, kink, width)
        clusters = create_initial_clusters(samples)
        for _ in range(4):  # Outliers leave most samples in a few clusters.
            if len(clusters) < _MIN_CLUSTER_COUNT:
                clusters = clusters.refine(_CORNERS, np.ones(len(_CORNERS)))
        return clusters

    def _find_lowest_point(self, clusters: MarginClusters, minimum: Optimum) -> FloatArray:
        if minimum.point is not None:
            point = (minimum.point - self._center) / self._radius
            if np.abs(point).max() <= 1:
                return np.asarray(point)
        edge = self._nodes[np.abs(self._nodes).max(axis=1) == 1]
        return np.asarray(edge[self._approximate(clusters, edge).argmin()])

    def _refine(self, clusters: MarginClusters, anchor: FloatArray) -> FloatArray | None:
        """Split `clusters` until they match the true loss at probe points; None if too many result.

        An affine correction may match the value and gradient at `anchor`, the lowest point in view.
        """
        ticks, angles = np.linspace(-1, 1, 6), np.arange(25) * 2.4
        spiral = (np.geomspace(0.008, 1, 25) * np.array([np.cos(angles), np.sin(angles)])).T
        stencil = _DIFFERENCE_STEP * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
        probes = np.vstack(
            [anchor + stencil, np.clip(anchor + spiral, -1, 1), create_grid_points(ticks, ticks)]
        )
        expected = self._compute_true_losses(probes)
        ranks = np.unique(np.geomspace(1, len(self._nodes) / 2, 48).astype(int)) - 1
        while len(clusters) < self._risk.sample_count / 3:
            # When zoomed in, the whole view spans under 0.5%, and its contours must still be right.
            local = 0.04 * (expected - expected.min()) + 5e-4 * np.ptp(expected) + 1e-13 * expected
            tolerances = np.minimum(_PROBE_TOLERANCE * expected, local) + 1e-300
            errors = expected - self._approximate(clusters, probes)
            error_slope = (errors[1:3] - errors[3:5]) / (2 * _DIFFERENCE_STEP)
            corrected = np.abs(errors - errors[0] - (probes - anchor) @ error_slope) / tolerances
            ratios = min(np.abs(errors) / tolerances, corrected, key=np.max)
            if ratios.max() <= 1:
                losses = self._approximate(clusters, self._nodes)
                if ratios is corrected:
                    losses += errors[0] + (self._nodes - anchor) @ error_slope
                # A narrow valley can pass between the probes, so check the lowest nodes too.
                lowest = np.argsort(losses)[ranks]
                actual = self._compute_true_losses(self._nodes[lowest])
                if (
                    np.abs(losses[lowest] - actual) <= 2 * _PROBE_TOLERANCE * actual + 1e-300
                ).all():
                    return losses
                probes = np.vstack([probes, self._nodes[lowest]])
                expected = np.append(expected, actual)
            else:
                is_failing = ~(ratios < 0.5)
                refined = clusters.refine(probes[is_failing], tolerances[is_failing])
                if len(refined) == len(clusters):
                    break
                clusters = refined
        return None
