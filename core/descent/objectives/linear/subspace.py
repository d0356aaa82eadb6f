"""A linear model on an affine subspace of its parameters is again linear, with offsets."""

from dataclasses import replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk


@np.errstate(all="ignore")
def restrict_linear_risk[RiskT: EmpiricalRisk](
    risk: RiskT, origin: FloatArray, basis: FloatArray
) -> RiskT:
    """Implement `Objective.restrict` for a `risk` whose model is linear."""
    data = risk.full_batch
    offsets = risk.compute_outputs(origin, data)[:, 0]
    return replace(
        risk,
        model=LinearModel(basis.shape[1]),
        penalty=risk.penalty.restrict(origin, basis),
        data=DataSplit(data.design_matrix @ basis, data.targets, offsets),
    )


def compute_margins(risk: EmpiricalRisk, parameters: FloatArray) -> FloatArray:
    """Return each sample's margin y·f at `parameters`, in shape (sample_count,)."""
    return risk.data.targets * risk.compute_outputs(parameters, risk.data)[:, 0]
