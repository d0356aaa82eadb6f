"""Tables that are drawn from known populations, with two or more classes.

Features and a latent outcome are standard normal. The classes are fixed ranges of that outcome.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm

from descentlab.core.dataset import Dataset, Feature

FEATURE_COUNT = 3
EVEN, LAB, RARE = (0.5, 0.5), (0.2, 0.8), (0.97, 0.03)
THREE, FETAL, TEN = (1 / 3,) * 3, (0.78, 0.14, 0.08), (0.1,) * 10


def create_dataset(draws, shares, correlation, **fields):
    """`draws` has the outcome's noise, then the features. The first two features carry signal."""
    values, signal = draws[:, 1:], draws[:, 1:3].sum(axis=1) / np.sqrt(2)
    latent = correlation * signal + np.sqrt(1 - correlation**2) * draws[:, 0]
    y = np.searchsorted(norm.ppf(np.cumsum(shares)[:-1]), latent)
    features = tuple(Feature(f"x{index}") for index in range(values.shape[1]))
    return Dataset("test", values, features, y, tuple("abcdefghij"[: len(shares)]), **fields)


def draw_independent(rng, *, row_count, shares, correlation):
    draws = rng.normal(size=(row_count, FEATURE_COUNT + 1))
    return create_dataset(draws, shares, correlation, is_time_disabled=True)


def draw_groups(rng, *, group_count, shares, correlation, size=None, icc=0.7):
    """`icc` is the correlation within a group. Without a `size`, groups are of unequal size."""
    sizes = size or np.ceil(rng.lognormal(1.2, 0.8, group_count)).astype(int)
    groups = np.repeat(np.arange(group_count), sizes)
    centers = rng.normal(size=(group_count, FEATURE_COUNT + 1))[groups]
    draws = np.sqrt(icc) * centers + np.sqrt(1 - icc) * rng.normal(size=centers.shape)
    return create_dataset(draws, shares, correlation, groups=groups, group_name="patient")


def draw_series(rng, *, row_count, shares, correlation, coefficient, is_dated=True):
    """Stationary AR(1) columns. Without dates, the split must find the dependence itself."""
    noise = rng.normal(size=(row_count + 200, FEATURE_COUNT + 1))
    draws = lfilter([np.sqrt(1 - coefficient**2)], [1, -coefficient], noise, axis=0)[200:]
    dataset = create_dataset(draws, shares, correlation)
    if not is_dated:
        return dataset
    times = np.arange(len(draws), dtype=float)
    return replace(dataset, timestamps=times, time_name="date", is_time_requested=True)


POPULATIONS = {
    "223 rows, 80:20": partial(draw_independent, row_count=223, shares=LAB),
    "80 rows, 50:50": partial(draw_independent, row_count=80, shares=EVEN),
    "1,000 rows, 97:3": partial(draw_independent, row_count=1000, shares=RARE),
    "300 rows, 78:14:8": partial(draw_independent, row_count=300, shares=FETAL),
    "300 rows, 10 classes": partial(draw_independent, row_count=300, shares=TEN),
    "60 groups of 5, 50:50": partial(draw_groups, group_count=60, size=5, shares=EVEN),
    "80 unequal groups, 80:20": partial(draw_groups, group_count=80, shares=LAB),
    "80 unequal groups, 3 classes": partial(draw_groups, group_count=80, shares=THREE),
    "AR(1) 0.5, 300 rows, 50:50": partial(draw_series, row_count=300, shares=EVEN, coefficient=0.5),
    "AR(1) 0.9, 600 rows, 80:20": partial(draw_series, row_count=600, shares=LAB, coefficient=0.9),
    "AR(1) 0.8, 600 rows, 3 classes": partial(
        draw_series, row_count=600, shares=THREE, coefficient=0.8
    ),
    "blocks of AR(1) 0.8, 1,000 rows, 78:14:8": partial(
        draw_series, row_count=1000, shares=FETAL, coefficient=0.8, is_dated=False
    ),
}
