"""Which panels a tab shows, in rows, and the edits that hide, show and move them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

from descentlab.core.errors import check_range

MAX_SIZE = 100_000
Placement = Literal["swap", "left", "right", "above", "below"]


@dataclass(frozen=True)
class PanelCell:
    key: str
    width: int  # Relative to the other cells of the row.

    def __post_init__(self) -> None:
        check_range("width", self.width, 1, MAX_SIZE)


@dataclass(frozen=True)
class PanelRow:
    cells: tuple[PanelCell, ...]
    height: int  # Relative to the other rows.

    def __post_init__(self) -> None:
        check_range("height", self.height, 1, MAX_SIZE)

    def insert_panel(self, index: int, key: str) -> Self:
        """Return a copy with the panel `key` at `index`, at the cells' mean width."""
        cell = PanelCell(key, sum(cell.width for cell in self.cells) // len(self.cells))
        return replace(self, cells=(*self.cells[:index], cell, *self.cells[index:]))


@dataclass(frozen=True)
class Arrangement:
    """A panel that is in no row is hidden."""

    rows: tuple[PanelRow, ...]

    @property
    def keys(self) -> list[str]:
        return [cell.key for row in self.rows for cell in row.cells]

    def filter_panels(self, keys: Collection[str]) -> Arrangement:
        """Return a copy with only the first cell of each of `keys`, and no empty row."""
        remaining_keys, rows = set(keys), []
        for row in self.rows:
            cells = []
            for cell in row.cells:
                if cell.key in remaining_keys:
                    remaining_keys.remove(cell.key)
                    cells.append(cell)
            if cells:
                rows.append(replace(row, cells=tuple(cells)))
        return Arrangement(tuple(rows))

    def rename_panels(self, new_keys: Mapping[str, str]) -> Arrangement:
        def rename_cell(cell: PanelCell) -> PanelCell:
            return replace(cell, key=new_keys.get(cell.key, cell.key))

        rows = (replace(row, cells=tuple(map(rename_cell, row.cells))) for row in self.rows)
        return Arrangement(tuple(rows))

    def hide_panel(self, key: str) -> Arrangement:
        return self.filter_panels(set(self.keys) - {key})

    def show_panel(self, key: str) -> Arrangement:
        """Append `key` to the last of the shortest rows, or below a single row of two or more."""
        if key in self.keys:
            return self
        row = min(reversed(self.rows), key=lambda row: len(row.cells))
        needs_row = len(row.cells) >= (2 if len(self.rows) == 1 else 3)
        return self.move_panel(key, row.cells[-1].key, "below" if needs_row else "right")

    def move_panel(self, key: str, target: str, placement: Placement) -> Arrangement:
        """Move `key` relative to the panel `target`. "above" and "below" start a new row."""
        if key == target:
            return self
        if placement == "swap":
            return self.rename_panels({key: target, target: key})
        rows = list(self.hide_panel(key).rows)
        row_index, cell_index = next(
            (row_index, cell_index)
            for row_index, row in enumerate(rows)
            for cell_index, cell in enumerate(row.cells)
            if cell.key == target
        )
        if placement in ("left", "right"):
            rows[row_index] = rows[row_index].insert_panel(cell_index + (placement == "right"), key)
        else:
            height = sum(row.height for row in rows) // len(rows)
            rows.insert(row_index + (placement == "below"), PanelRow((PanelCell(key, 50),), height))
        return Arrangement(tuple(rows))


def create_row(height: int, **widths: int) -> PanelRow:
    """Create a row from the relative width of each panel, by key."""
    return PanelRow(tuple(PanelCell(key, width) for key, width in widths.items()), height)
