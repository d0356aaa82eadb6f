"""The model's output as an expression in the plotted features."""

from typing import NamedTuple

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.descent.preprocessing.units import convert_coefficients


class EquationTerm(NamedTuple):
    weight_index: int
    coefficient: float
    symbol: str  # Empty for the constant.


@np.errstate(all="ignore")
def compute_equation_terms(
    problem: DataProblem, weights: FloatArray, uses_original_units: bool
) -> list[EquationTerm]:
    """Return the terms of f in the first two inputs, where other inputs are at their means.

    With `uses_original_units`, polynomial terms are in a₁ and a₂, where x = (a − mean) / scale.
    """
    expansion, coefficients = problem.expansion, weights.copy()
    nonlinear_start = 1 + expansion.input_count
    coefficients[0] += problem.input_means[2:] @ weights[3:nonlinear_start]
    coefficients[3:nonlinear_start] = 0
    indices = [*range(min(3, nonlinear_start)), *range(nonlinear_start, expansion.term_count)]
    symbols = ["", *expansion.symbols[1:]]
    if uses_original_units:
        coefficients = convert_coefficients(problem, coefficients)
        symbols = [symbol.replace("x", "a") for symbol in symbols]
    return [EquationTerm(index, float(coefficients[index]), symbols[index]) for index in indices]
