"""All that lessons require of the window and its tabs."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtWidgets import QWidget

from descentlab.data.lessons.lesson import TabState


class TabModel(Protocol):
    @property
    def state(self) -> TabState: ...

    @property
    def error(self) -> Exception | None: ...


class TabView(Protocol):
    @property
    def model(self) -> TabModel: ...

    def restrict_view(self, controls: Collection[str], panels: Sequence[str], /) -> None:
        """Show only `controls` and `panels`, by the keys of the tab's `TabSchema`."""

    def get_metrics(self) -> Mapping[str, object] | None:
        """Return the results on screen by key, or None while they lag behind the state."""


class PreferenceStore(Protocol):
    def get[T](self, key: str, default: T) -> T: ...

    def set(self, key: str, value: object) -> None: ...


class LessonHost(Protocol):
    @property
    def preferences(self) -> PreferenceStore: ...

    def get_view(self, tab: str, /) -> TabView: ...

    def enter_lesson_mode(self, tab: str) -> None:
        """Set the user's work aside, and show `tab` with a separate state and undo history."""

    def exit_lesson_mode(self) -> None: ...

    def show_state(self, tab: str, state: TabState) -> None: ...

    def open_lesson(self, path: Path) -> None:
        """Load the lesson at `path` in the background, and start it or report the error."""

    def create_controls(self, tab: str, keys: Collection[str]) -> QWidget:
        """Return the sidebar controls among `keys` as one widget, which may be empty."""

    def set_start_draggable(self, is_draggable: bool) -> None: ...

    def set_outcome_visible(self, is_visible: bool) -> None:
        """Show or hide what states a result in advance, such as the status line."""
