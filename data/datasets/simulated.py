"""Simulated Apgar data. `python -m descentlab.data.datasets.simulated` prints it as CSV."""

import sys

import numpy as np

from descentlab.data.roles.apgar import SIMULATED_HOSPITAL

_SEED = 2
_ROW_COUNT = 227
_MISSING_VALUE_COUNT = 4
# Per feature: mean, standard deviation, correlation with latent distress, range and decimals.
_FEATURES = {
    "Duration": (48, 10, 0.0, (20, 90), 0),
    "Baseline": (136, 11, 0.35, (100, 180), 0),
    "Accelerations": (7, 4, -0.5, (0, 30), 1),
    "Decelerations": (4, 2.6, 0.5, (0, 20), 1),
    "LowSTV": (42, 14, 0.65, (5, 95), 1),
    "MeanSTV": (1.6, 0.5, -0.6, (0.2, 5), 2),
    "LowLTV": (18, 10, 0.5, (0, 90), 1),
    "MeanLTV": (15, 4.5, -0.4, (2, 40), 1),
}


def generate_csv() -> str:
    rng = np.random.default_rng(_SEED)
    distress = rng.normal(size=_ROW_COUNT)
    apgar_1 = np.clip(np.round(8.4 - 1.15 * distress + rng.normal(0, 0.9, _ROW_COUNT)), 1, 10)
    apgar_5 = np.clip(apgar_1 + rng.integers(0, 3, _ROW_COUNT) + (apgar_1 < 6), 1, 10)
    columns = {
        "Hospital": [SIMULATED_HOSPITAL] * _ROW_COUNT,
        "Record": [f"S{row + 1:03}" for row in range(_ROW_COUNT)],
        "Apgar 1": [f"{score:.0f}" for score in apgar_1],
        "Apgar 5": [f"{score:.0f}" for score in apgar_5],
    }
    for name, (mean, deviation, correlation, limits, decimals) in _FEATURES.items():
        noise = rng.normal(size=_ROW_COUNT)
        z_scores = correlation * distress + np.sqrt(1 - correlation**2) * noise
        values = np.clip(mean + deviation * z_scores, *limits)
        columns[name] = [f"{value:.{decimals}f}" for value in values]
    for row in rng.choice(np.arange(1, _ROW_COUNT), _MISSING_VALUE_COUNT, replace=False):
        columns[str(rng.choice(list(_FEATURES)))][row] = ""
    lines = [tuple(columns), *zip(*columns.values(), strict=True)]
    return "".join(";".join(line) + "\n" for line in lines)


if __name__ == "__main__":
    sys.stdout.write(generate_csv())
