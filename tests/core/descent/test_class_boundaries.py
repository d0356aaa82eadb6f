import numpy as np
import pytest

from descentlab.core.descent.analysis.class_boundaries import find_class_boundaries
from descentlab.core.descent.analysis.decision_region import PlanePoints
from descentlab.core.descent.models.linear import LinearModel
from support.multiclass import load_multiclass_problem

MESH = np.meshgrid(np.linspace(-2, 2, 48), np.linspace(2, -2, 32))


def compute_outputs(weights, xs, ys):
    return np.stack([np.ones_like(xs), xs, ys], axis=-1) @ weights.T


@pytest.mark.parametrize("class_count", [3, 5, 10])
@pytest.mark.parametrize("seed", range(4))
def test_the_two_largest_outputs_tie_at_every_vertex(class_count, seed):
    weights = np.random.default_rng(seed).normal(size=(class_count, 3)) * [0.3, 1, 1]
    points = np.vstack(find_class_boundaries(MESH, compute_outputs(weights, *MESH)))
    ranked = np.sort(compute_outputs(weights, *points.T))
    assert ranked[:, -1] == pytest.approx(ranked[:, -2], abs=1e-12)


def test_three_boundaries_run_from_their_junction_to_the_edge():
    slopes = np.array([[1.0, 0.2], [-0.7, 1.0], [-0.1, -1.3]])
    junction = np.array([0.31, -0.47])
    weights = np.column_stack([-slopes @ junction, slopes])
    lines = find_class_boundaries(MESH, compute_outputs(weights, *MESH))
    assert len(lines) == 3
    for line in lines:
        inner, outer = sorted(line[[0, -1]], key=lambda point: np.abs(point).max())
        assert inner == pytest.approx(junction) and np.abs(outer).max() == pytest.approx(2)


def test_zero_weights_have_no_boundary():
    assert find_class_boundaries(MESH, np.zeros((32, 48, 4))) == []


def test_hidden_inputs_are_at_their_means_for_every_class():
    problem = load_multiclass_problem("wine", (0, 1, 2, 3), standardize=False)
    weights, point = np.random.default_rng(0).normal(size=(3, 5)), np.array([[13.0, 2.0]])
    outputs = PlanePoints(problem, LinearModel(5, 3), point).compute_outputs(weights.ravel())
    assert outputs[0] == pytest.approx(weights @ [1, 13, 2, *problem.dataset.X[:, 2:].mean(axis=0)])
