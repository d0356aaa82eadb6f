"""NumPy's `Generator.permutation` on PCG64, without the branches that a processor mispredicts.

All arithmetic is on unsigned 64-bit integers, and wraps around.
"""

from functools import lru_cache

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from descentlab.core.arrays import IntArray
from descentlab.core.descent.kernels.dispatch import jitable

# The high and low halves of PCG64's state and of its increment; 1 if the upper half of the last
# output is still unused; and that half.
type GeneratorState = NDArray[np.uint64]

_MULTIPLIER_HIGH, _MULTIPLIER_LOW = uint64(0x2360ED051FC65DA4), uint64(0x4385DF649FCCF645)


@lru_cache(maxsize=8)
def create_generator_state(seed: int) -> GeneratorState:
    """Return the initial state of `numpy.random.default_rng(seed)`. It must not be modified."""
    values = np.random.PCG64(seed).state["state"]
    return np.array([*divmod(values["state"], 2**64), *divmod(values["inc"], 2**64), 0, 0], uint64)


def multiply_high(x: uint64, y: uint64) -> uint64:
    """Return the upper half of the 128-bit product. Compiled, it is one instruction."""
    return uint64(int(x) * int(y) >> 64)


@jitable
def _advance_generator(
    high: uint64, low: uint64, increment_high: uint64, increment_low: uint64
) -> tuple[uint64, uint64, uint64]:
    """Return the halves of PCG64's next state, and its output."""
    high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + multiply_high(low, _MULTIPLIER_LOW)
    low = low * _MULTIPLIER_LOW + increment_low
    high += increment_high + uint64(low < increment_low)
    bits, rotation = high ^ low, high >> uint64(58)
    return high, low, bits >> rotation | bits << (-rotation & uint64(63))


def write_permutations(state: GeneratorState, swaps: IntArray, orders: IntArray) -> None:
    """Fill each row of `orders` with the permutation that NumPy draws, and advance `state`.

    `swaps` is a buffer of one row's length. Unsigned indices avoid a test for negative ones.
    """
    high, low, increment_high, increment_low = state[0], state[1], state[2], state[3]
    has_spare, spare, one = state[4] > 0, state[5], uint64(1)
    for epoch in range(len(orders)):
        order = orders[epoch]
        last, mask = uint64(len(order) - 1), uint64(0)
        while mask < last:
            mask = mask << one | one
        while mask:
            while last > mask >> one:
                draw = spare
                if not has_spare:
                    high, low, draw = _advance_generator(high, low, increment_high, increment_low)
                    spare = draw >> uint64(32)
                has_spare = not has_spare
                swaps[last] = draw & mask
                last -= uint64(draw & mask <= last)  # A larger value is rejected, and drawn again.
            mask >>= one
        for index in range(len(order)):
            order[index] = index
        for index in range(len(order) - 1, 0, -1):
            last = uint64(index)
            swap = uint64(swaps[last])
            order[last], order[swap] = order[swap], order[last]
    state[0], state[1], state[4], state[5] = high, low, has_spare, spare
