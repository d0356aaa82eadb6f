"""The user's settings for hyperparameter searches."""

from dataclasses import dataclass, replace

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.core.errors import check_range
from descentlab.core.hyperparameters import Config, hyperparameter
from descentlab.core.i18n import N_

GRID_VALUE_BOUNDS = (1e-9, 1e6)
GRID_SIZE_BOUNDS = (1, 50)
FULL_SEARCH_ROWS = 1000  # With more training rows, a search uses a subsample and a coarse grid.
COARSE_SEARCH_ROWS = 400  # The same limit inside cross-validation and decision regions.
_COARSE_SIZE = 7
_COARSE_FOLD_COUNT = 5


@dataclass(frozen=True)
class LogRange(Config):
    """Values evenly spaced on a logarithmic scale. Labels take the hyperparameter's name."""

    minimum: float = hyperparameter(
        "lowest",
        1.0,
        label=N_("Lowest {setting}"),
        help=N_("The smallest value to try."),
        bounds=GRID_VALUE_BOUNDS,
    )
    maximum: float = hyperparameter(
        "highest",
        1.0,
        label=N_("Highest {setting}"),
        help=N_("The largest value to try."),
        bounds=GRID_VALUE_BOUNDS,
    )
    size: int = hyperparameter(
        "steps",
        1,
        label=N_("Values of {setting}"),
        help=N_("How many values to try, evenly spaced on a logarithmic scale."),
        bounds=GRID_SIZE_BOUNDS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("highest", self.maximum, self.minimum, GRID_VALUE_BOUNDS[1])

    def to_array(self) -> FloatArray:
        return np.unique(np.logspace(np.log10(self.minimum), np.log10(self.maximum), self.size))


@dataclass(frozen=True)
class SearchGrid(Config):
    """The defaults are the Apgar lab's."""

    c_range: LogRange = LogRange(10.0, 1e4, 25)
    gamma_range: LogRange = LogRange(1e-4, 10.0, 25)
    fold_count: int = hyperparameter(
        "folds",
        10,
        label=N_("Folds"),
        help=N_("Into how many parts the training rows are divided to score each cell."),
        group="search",
        bounds=(2, 20),
    )
    is_exhaustive: bool = hyperparameter(
        "exhaustive",
        False,
        label=N_("Search large tables in full"),
        help=N_(
            "Above 1000 training rows, use the whole grid and every row, which can take hours."
        ),
        group="search",
    )


def coarsen_grid(grid: SearchGrid) -> SearchGrid:
    """Return a grid over the same ranges, with fewer values and folds."""
    c_range, gamma_range = (
        replace(log_range, size=min(log_range.size, _COARSE_SIZE))
        for log_range in (grid.c_range, grid.gamma_range)
    )
    return SearchGrid(c_range, gamma_range, min(grid.fold_count, _COARSE_FOLD_COUNT))
