"""Back-references, so that scenes with the same table or painting do not repeat it in the file."""

from collections.abc import Callable
from typing import Protocol

from descentlab.core.dataset import Dataset
from descentlab.data.experiments.errors import InvalidEntryError
from descentlab.data.table import Table


class _Decodable[T](Protocol):
    def decode(self) -> T: ...


class DataPool:
    """One file's tables and paintings, in file order. A repeated one is saved as its index."""

    def __init__(self) -> None:
        self._items: list[Table | Dataset] = []

    def encode[T: (Table, Dataset), S](self, item: T, encode_item: Callable[[T], S]) -> S | int:
        if item in self._items:
            return self._items.index(item)
        self._items.append(item)
        return encode_item(item)

    def decode[T: (Table, Dataset)](self, saved: _Decodable[T] | int, item_type: type[T]) -> T:
        if not isinstance(saved, int):
            self._items.append(decoded := saved.decode())
            return decoded
        item = self._items[saved] if 0 <= saved < len(self._items) else None
        if not isinstance(item, item_type):
            raise InvalidEntryError(item_type.__name__.lower())
        return item
