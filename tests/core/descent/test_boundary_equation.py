import numpy as np
import pytest

from descentlab.core.descent.analysis.boundary_equation import compute_equation_terms
from descentlab.core.descent.analysis.decision_region import PlanePoints, scale_points
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.data.experiments.descent_state import GeneratedData, load_dataset


def evaluate_symbol(symbol, point):
    factors = symbol.replace("x", "a").split("a")[1:]
    return np.prod(
        [point["₁₂".index(each[0])] ** " ₁²³⁴".index(each[1:] or "₁") for each in factors]
    )


@pytest.mark.parametrize("uses_original_units", [False, True])
@pytest.mark.parametrize("options", [{}, {"expansion": "polynomial", "degree": 4}])
def test_terms_sum_to_the_output(options, uses_original_units):
    dataset = load_dataset(GeneratedData(shape="badly_scaled"))[0]
    problem = build_problem(dataset, PreprocessingConfig(standardize=True, **options))
    weights = np.random.default_rng(0).normal(size=problem.expansion.term_count)
    terms = compute_equation_terms(problem, weights, uses_original_units)
    points = dataset.X[:5]
    expected = PlanePoints(problem, LinearModel(len(weights)), points).compute_outputs(weights)[
        :, 0
    ]
    actual = [
        sum(term.coefficient * evaluate_symbol(term.symbol, point) for term in terms)
        for point in (points if uses_original_units else scale_points(problem, points))
    ]
    assert actual == pytest.approx(expected, rel=1e-6)
