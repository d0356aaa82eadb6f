"""Work that another core does while a kernel takes steps."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_executor = ThreadPoolExecutor(2, "training")  # Starts no thread until it is used.


class BackgroundTask[ResultT]:
    """A call of `function` that starts on another thread."""

    def __init__(self, function: Callable[[], ResultT]) -> None:
        self._function, self._future = function, _executor.submit(function)

    def get_result(self) -> ResultT:
        """Wait for the call, or make it on this thread if it has not started."""
        return self._function() if self._future.cancel() else self._future.result()
