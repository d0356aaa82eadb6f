"""The orders in which a program may take the rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from descentlab.core.arrays import IntArray

type RowOrder = Callable[[], Iterator[IntArray]]  # Yields each epoch's sample indices.


def list_usual_orders(seed: int, sample_count: int) -> list[RowOrder]:
    """Return the app's order, the file's, and those of NumPy's other ways to shuffle by `seed`."""

    def shuffle_rows(
        create_generator: Callable[[int], np.random.Generator | np.random.RandomState],
        is_in_place: bool,
    ) -> Iterator[IntArray]:
        generator, order = create_generator(seed), np.arange(sample_count)
        while True:
            permutation = generator.permutation(sample_count)
            yield (order := order[permutation] if is_in_place else permutation)

    first, *others = (
        partial(shuffle_rows, create_generator, is_in_place)
        for create_generator in (np.random.default_rng, np.random.RandomState)
        for is_in_place in (False, True)
    )
    return [first, partial(repeat, np.arange(sample_count)), *others]


def list_random_orders(count: int, sample_count: int, with_replacement: bool) -> list[RowOrder]:
    def draw(index: int) -> Iterator[IntArray]:
        generator = np.random.default_rng([index, count])
        while True:
            yield generator.choice(sample_count, sample_count, with_replacement)

    return [partial(draw, index) for index in range(count)]


def create_fixed_order(samples: Sequence[int], sample_count: int) -> RowOrder:
    """Return the order that begins with `samples`. Any later step takes the first row."""
    padded = np.append(samples, np.zeros(-len(samples) % sample_count)).astype(np.int64)

    def iterate_orders() -> Iterator[IntArray]:
        yield from padded.reshape(-1, sample_count)
        yield from repeat(np.zeros(sample_count, np.int64))

    return iterate_orders
