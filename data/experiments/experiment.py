"""An experiment: the state and layout of both tabs, and the scenes captured from them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from descentlab.core.dataset import Dataset
from descentlab.core.errors import check_range
from descentlab.data.experiments.descent_state import (
    DescentState,
    PaintedData,
    TableData,
)
from descentlab.data.experiments.errors import (
    InvalidEntryError,
)
from descentlab.data.experiments.tab_layout import TabLayout

if TYPE_CHECKING:
    from descentlab.data.experiments.comparison_state import ComparisonState

TABS = ("descent", "classifiers")
MAX_SCENES = 200
MAX_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Scene:
    """A captured view. Its `experiment` has no scenes of its own."""

    title: str
    experiment: Experiment


@dataclass(frozen=True)
class Experiment:
    """The state of both tabs. Opening it leaves a tab whose state is None unchanged."""

    descent: DescentState | None = None
    classifiers: ComparisonState | None = None
    tab: str = "descent"  # The current tab.
    descent_layout: TabLayout = field(default_factory=TabLayout)
    classifiers_layout: TabLayout = field(default_factory=TabLayout)
    scenes: tuple[Scene, ...] = ()

    def __post_init__(self) -> None:
        if self.tab not in TABS or self.get_tab(self.tab)[0] is None:
            raise InvalidEntryError("tab")
        check_range("scenes", len(self.scenes), 0, MAX_SCENES)

    @property
    def parts(self) -> list[Experiment]:
        """This experiment, then that of each scene."""
        return [self, *(scene.experiment for scene in self.scenes)]

    def get_tab(self, tab: str) -> tuple[DescentState | ComparisonState | None, TabLayout]:
        if tab == "descent":
            return self.descent, self.descent_layout
        return self.classifiers, self.classifiers_layout

    def extract_current_tab(self) -> Experiment:
        """Return an experiment with only the state and layout of `tab`."""
        if self.tab == "descent":
            return Experiment(self.descent, descent_layout=self.descent_layout)
        layout = self.classifiers_layout
        return Experiment(None, self.classifiers, self.tab, classifiers_layout=layout)

    @property
    def painting(self) -> Dataset | None:
        source = self.descent.source if self.descent else None
        return source.dataset if isinstance(source, PaintedData) else None

    @property
    def paintings(self) -> list[Dataset]:
        """The distinct paintings, including those of the scenes."""
        return list(dict.fromkeys(filter(None, (part.painting for part in self.parts))))

    @property
    def user_table_states(self) -> list[TableData | ComparisonState]:
        """The table and selection of each tab and scene whose table is not built in."""
        states: list[TableData | ComparisonState] = []
        for part in self.parts:
            if part.descent and isinstance(part.descent.source, TableData):
                states.append(part.descent.source)
            if part.classifiers:
                states.append(part.classifiers)
        return [state for state in states if not state.table.builtin]

    @property
    def test_table_states(self) -> list[ComparisonState]:
        """The Classifiers tab of the experiment and of each scene, if it has a test table."""
        states = (part.classifiers for part in self.parts)
        return [state for state in states if state and state.test_table is not None]

    @property
    def user_data_names(self) -> list[str]:
        """The names of the user's data that saving writes out. A new painting is named ""."""
        names = [painting.name for painting in self.paintings]
        names += [state.table.name for state in self.user_table_states]
        names += [state.test_table.name for state in self.test_table_states if state.test_table]
        return list(dict.fromkeys(names))
