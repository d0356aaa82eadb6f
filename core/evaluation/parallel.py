"""A thread pool for functions that release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from descentlab.core.progress import Progress


def map_in_threads[T, R](
    function: Callable[[T], R], items: Iterable[T], progress: Progress
) -> Iterator[R]:
    """Like `map`. Once `progress` is cancelled, no further call starts."""
    from joblib import cpu_count  # Too slow to import before the window's first frame.

    def call_unless_cancelled(item: T) -> R:
        progress.check_cancelled()
        return function(item)

    with ThreadPoolExecutor(cpu_count()) as pool:
        try:
            yield from pool.map(call_unless_cancelled, items)
        except KeyboardInterrupt:
            progress.is_cancelled = True  # The pool waits for the running calls.
            raise
