"""The Hessian of a softmax risk, block by block."""

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.losses.softmax import softmax
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk

_BLOCK_SIZE = 1 << 17  # Elements that fit in the processor's cache.
_MIN_BLOCK_ROWS = 512


@np.errstate(all="ignore")
def compute_softmax_hessian(risk: EmpiricalRisk, parameters: FloatArray) -> FloatArray:
    """Return the Hessian of `risk` without its penalty: Σ (diag(p) − ppᵀ) ⊗ xxᵀ."""
    ((class_count, input_count),) = risk.model.layout.shapes
    hessian = np.zeros((len(parameters), len(parameters)))
    row_count = max(_MIN_BLOCK_ROWS, _BLOCK_SIZE // len(parameters))
    for begin in range(0, risk.sample_count, row_count):
        batch = risk.data[begin : begin + row_count]
        probabilities = softmax(risk.compute_outputs(parameters, batch).T)
        weighted = (probabilities[:, None] * batch.design_matrix.T).reshape(len(parameters), -1)
        hessian -= weighted @ weighted.T
    # Each row of blocks sums to zero, which gives the diagonal ones without cancellation.
    blocks, classes = hessian.reshape(2 * (class_count, input_count)), np.arange(class_count)
    blocks[classes, :, classes] = 0.0
    blocks[classes, :, classes] = -blocks.sum(axis=2)
    return risk.sample_weight * hessian
