"""Eight simple features of a fetal heart rate signal. They are not a clinical standard."""

import numpy as np
import pandas as pd

from descentlab.core.arrays import BoolArray, FloatArray

SAMPLES_PER_SECOND = 4
DECIMALS = {
    "Duration": 1,
    "Baseline": 1,
    "Accelerations": 1,
    "Decelerations": 1,
    "LowSTV": 1,
    "MeanSTV": 2,
    "LowLTV": 1,
    "MeanLTV": 1,
}
_VALID_BPM_RANGE = (50, 210)
_SAMPLES_PER_MINUTE = 60 * SAMPLES_PER_SECOND
_BASELINE_WINDOW = 10 * _SAMPLES_PER_MINUTE
_EPISODE_BPM = 15
_EPISODE_SAMPLES = 15 * SAMPLES_PER_SECOND
_SAMPLES_PER_BLOCK = 15
_BLOCKS_PER_MINUTE = 16
_LOW_STV, _LOW_LTV = 1, 10


def extract_features(bpm: FloatArray) -> dict[str, float]:
    """Return the features named in `DECIMALS` for `bpm`, shape (n,). Undefined ones are NaN."""
    valid = (bpm >= _VALID_BPM_RANGE[0]) & (bpm <= _VALID_BPM_RANGE[1])
    if not valid.any():
        return dict.fromkeys(DECIMALS, np.nan) | {"Duration": 0.0}
    rate = np.where(valid, bpm, np.nan)
    minutes = valid.sum() / _SAMPLES_PER_MINUTE
    rolling = pd.Series(rate).rolling(_BASELINE_WINDOW, center=True, min_periods=1)
    excursion = rate - rolling.median().to_numpy()
    blocks = _split_into_blocks(rate, _SAMPLES_PER_BLOCK).mean(axis=1)
    low_stv, mean_stv = _compute_low_percent_and_mean(np.abs(np.diff(blocks)), _LOW_STV)
    ranges = np.ptp(_split_into_blocks(blocks, _BLOCKS_PER_MINUTE), axis=1)
    low_ltv, mean_ltv = _compute_low_percent_and_mean(ranges, _LOW_LTV)
    return {
        "Duration": minutes,
        "Baseline": float(np.median(bpm[valid])),
        "Accelerations": _count_episodes(excursion >= _EPISODE_BPM) / (minutes / 60),
        "Decelerations": _count_episodes(excursion <= -_EPISODE_BPM) / (minutes / 60),
        "LowSTV": low_stv,
        "MeanSTV": mean_stv,
        "LowLTV": low_ltv,
        "MeanLTV": mean_ltv,
    }


def _split_into_blocks(values: FloatArray, size: int) -> FloatArray:
    return values[: len(values) // size * size].reshape(-1, size)


def _count_episodes(mask: BoolArray) -> int:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return int(np.count_nonzero(edges[1::2] - edges[::2] >= _EPISODE_SAMPLES))


def _compute_low_percent_and_mean(values: FloatArray, threshold: float) -> tuple[float, float]:
    valid_values = values[~np.isnan(values)]
    if not len(valid_values):
        return np.nan, np.nan
    return 100 * float(np.mean(valid_values < threshold)), float(valid_values.mean())
