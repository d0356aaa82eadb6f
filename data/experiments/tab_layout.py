"""The arrangement of a tab's panels. It is saved with an experiment and is not undoable."""

import math
from dataclasses import dataclass

from descentlab.core.errors import check_range
from descentlab.data.experiments.arrangement import Arrangement

ELEVATION_RANGE = (0.1, 1.5)


@dataclass(frozen=True)
class Camera:
    """The viewing direction of the 3-D surface, in radians."""

    azimuth: float
    elevation: float

    def __post_init__(self) -> None:
        check_range("azimuth", self.azimuth, -math.tau, math.tau)
        check_range("elevation", self.elevation, *ELEVATION_RANGE)


@dataclass(frozen=True)
class TabLayout:
    """Unknown page and panel keys are ignored."""

    page: str | None = None  # None keeps the current page.
    maximized_panels: tuple[str, ...] = ()  # At most one on each page.
    camera: Camera | None = None  # None faces the run's start.
    arrangement: Arrangement | None = None  # None is the default.
    presentation_arrangement: Arrangement | None = None  # None derives it from `arrangement`.
