"""Weights in the table's own units: the same model without standardizing."""

import math
from itertools import product

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.base import ParameterLayout
from descentlab.core.descent.preprocessing.problem import DataProblem


@np.errstate(all="ignore")
def convert_to_original_units(
    problem: DataProblem, layout: ParameterLayout, weights: FloatArray
) -> FloatArray:
    """Return the `weights` that give the same outputs from the unstandardized features.

    Only the first layer changes. A radial function keeps its weight, since it is the same
    function of a row in either unit.
    """
    unit_count, term_count = layout.shapes[0]
    first_layer = weights[: unit_count * term_count].reshape(unit_count, term_count)
    return np.append(convert_coefficients(problem, first_layer), weights[first_layer.size :])


@np.errstate(all="ignore")
def convert_coefficients(problem: DataProblem, coefficients: FloatArray) -> FloatArray:
    """Convert `coefficients` of the design matrix's terms, along their last axis."""
    slopes = 1 / problem.encoder.scale
    intercepts = -problem.encoder.mean * slopes
    linear, powers = slice(1, 1 + len(slopes)), problem.expansion.powers
    converted = coefficients.copy()
    converted[..., 0] += coefficients[..., linear] @ intercepts
    converted[..., linear] *= slopes
    if not powers:
        return converted
    axes = range(len(powers[0]))
    columns = {(0,) * len(axes): 0}
    columns |= {tuple(int(axis == index) for axis in axes): 1 + index for index in axes}
    columns |= {monomial: column for column, monomial in enumerate(powers, linear.stop)}
    converted[..., linear.stop : linear.stop + len(powers)] = 0
    for monomial in powers:  # The binomial expansion of each (slope·a + intercept)ⁿ.
        for lower in product(*(range(power + 1) for power in monomial)):
            factor = math.prod(
                math.comb(n, k) * slopes[axis] ** k * intercepts[axis] ** (n - k)
                for axis, n, k in zip(axes, monomial, lower, strict=True)
            )
            converted[..., columns[lower]] += factor * coefficients[..., columns[monomial]]
    return converted
