import math

import numpy as np
import pytest

from descentlab.core import portable_math

RNG = np.random.default_rng(0)
SIZES = np.concatenate([10 ** RNG.uniform(-300, 0, 500), RNG.uniform(0, 25, 3000)])
SIGNED = np.concatenate([SIZES, -SIZES, [0.0]])


@pytest.mark.parametrize(
    ("name", "arguments", "relative", "absolute"),
    [
        ("exp", np.append(SIGNED, RNG.uniform(-708, 709, 2000)), 5e-16, 0),
        ("tanh", np.append(SIGNED, [1e300, -1e300]), 1e-15, 0),
        ("log1p", np.concatenate([SIZES, -SIZES[SIZES < 1], np.exp(SIZES * 28)]), 5e-16, 0),
        ("erf", SIGNED, 0, 1e-15),
        ("sin", SIGNED, 0, 1.2e-15),
        ("cos", SIGNED, 0, 1.2e-15),
    ],
)
def test_function_agrees_with_the_system_library(name, arguments, relative, absolute):
    function, expected = getattr(portable_math, name), list(map(getattr(math, name), arguments))
    np.testing.assert_allclose(function(arguments), expected, rtol=relative, atol=absolute)
    assert [function(x) for x in arguments[::97].tolist()] == function(arguments[::97]).tolist()


@np.errstate(all="ignore")
def test_limits_and_nan():
    extremes = np.array([-np.inf, -1e4, 1e4, np.inf, np.nan])
    np.testing.assert_array_equal(portable_math.exp(extremes), [0, 0, np.inf, np.inf, np.nan])
    for function in (portable_math.tanh, portable_math.erf):
        np.testing.assert_array_equal(function(extremes), [-1, -1, 1, 1, np.nan])
    np.testing.assert_array_equal(portable_math.log1p(extremes[3:]), extremes[3:])


def test_power_agrees_with_the_system_library():
    steps = np.array([0.0, 1, 2, 3, 100, 12_345, 10**9])
    for base in (0.0, 0.5, 0.9, 0.999):
        np.testing.assert_allclose(portable_math.power(base, steps), base**steps, rtol=1e-12)
