"""Each epoch's sample order: successive calls of `default_rng(seed).permutation(sample_count)`."""

from functools import partial

import numpy as np

from descentlab.core.arrays import IntArray
from descentlab.core.descent.kernels.backend import KernelBackend
from descentlab.core.descent.kernels.permutations import GeneratorState, create_generator_state
from descentlab.core.descent.training.background import BackgroundTask

_MIN_PREFETCH_ELEMENTS = 20_000

type _Orders = tuple[IntArray, GeneratorState]  # With the state after them.


class Shuffler:
    """`state`, which is replaced and never modified, determines all following orders."""

    def __init__(self, backend: KernelBackend, seed: int, sample_count: int) -> None:
        self._backend, self._seed, self._sample_count = backend, seed, sample_count
        self.state: GeneratorState | None = None  # None before the first order.
        self._prefetched: tuple[GeneratorState, int, BackgroundTask[_Orders]] | None = None

    def generate_orders(self, epoch_count: int, next_epoch_count: int = 0) -> IntArray:
        """Return the next orders, in shape (`epoch_count`, sample_count).

        If they are many, another thread starts on the following `next_epoch_count` orders.
        """
        prefetched, self._prefetched = self._prefetched, None
        if prefetched and prefetched[0] is self.state and prefetched[1] == epoch_count:
            orders, state = prefetched[2].get_result()
        else:
            orders, state = self._permute(self.state, epoch_count)
        if next_epoch_count * self._sample_count >= _MIN_PREFETCH_ELEMENTS:
            task = BackgroundTask(partial(self._permute, state, next_epoch_count))
            self._prefetched = state, next_epoch_count, task
        self.state = state
        return orders

    @np.errstate(over="ignore")
    def _permute(self, state: GeneratorState | None, epoch_count: int) -> _Orders:
        state = (create_generator_state(self._seed) if state is None else state).copy()
        orders = np.empty((epoch_count, self._sample_count), dtype=np.int64)
        self._backend.write_permutations(state, np.empty(self._sample_count, np.int64), orders)
        return orders, state
