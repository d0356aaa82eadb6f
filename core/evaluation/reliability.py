"""The points of a calibration plot."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray
from descentlab.core.evaluation.estimates import Estimate
from descentlab.core.evaluation.sampling import SamplingDesign

_BIN_COUNT_BOUNDS = (3, 10)
_MIN_ROWS_PER_BIN = 15


@dataclass(frozen=True)
class CalibrationBin:
    mean_probability: float
    observed_share: Estimate
    row_count: int


def compute_calibration_bins(
    design: SamplingDesign, probabilities: FloatArray, positive: BoolArray
) -> list[CalibrationBin]:
    """Return the bins of scikit-learn's `calibration_curve(strategy="quantile")`."""
    bin_count = int(np.clip(len(positive) // _MIN_ROWS_PER_BIN, *_BIN_COUNT_BOUNDS))
    edges = np.percentile(probabilities, np.linspace(0, 1, bin_count + 1) * 100)
    bin_indices = np.searchsorted(edges[1:-1], probabilities)
    return [
        CalibrationBin(
            float(probabilities[mask].mean()),
            design.estimate_proportion(positive, mask),
            int(mask.sum()),
        )
        for mask in (bin_indices == index for index in np.unique(bin_indices))
    ]
