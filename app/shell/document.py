"""The open experiment file, and whether the workspace has changed since it was saved."""

from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.core.dataset import Dataset
from descentlab.data.datasets.painting import is_blank_dataset
from descentlab.data.experiments.descent_state import DescentState, PaintedData
from descentlab.data.experiments.experiment import TABS, Experiment, Scene
from descentlab.data.experiments.tab_layout import TabLayout


class Document(QObject):
    """The file state of one pair of tab models. Lessons have a separate instance."""

    layout_changed = Signal()
    layouts_restored = Signal()
    scenes_changed = Signal()  # `scenes` or `scene_index`.

    def __init__(self, controller: DescentController) -> None:
        super().__init__(controller)
        self.path: Path | None = None
        self.is_modified = False
        self.data_names: list[str] = []  # The user's data that the file holds.
        self.layouts = dict.fromkeys(TABS, TabLayout())
        self.scenes: tuple[Scene, ...] = ()
        self.scene_index: int | None = None  # Of the scene that was last shown or captured.
        self._controller = controller
        self._baseline: Experiment | None = None
        self._is_camera_rotated = False
        self._saved_painting: Dataset | None = None
        self._painting: Dataset | None = None
        # Maps each painting to a token that all its edited versions share.
        self._painting_ids: WeakKeyDictionary[Dataset, object] = WeakKeyDictionary()
        controller.state_changed.connect(self._track_painting)

    def set_file(self, path: Path, contents: Experiment, baseline: Experiment) -> None:
        """`baseline` is the unmodified workspace: `contents`, plus any tab that the file lacks."""
        self.path, self.data_names = path, contents.user_data_names
        self._baseline, self._saved_painting = baseline, contents.painting
        self._is_camera_rotated = False

    def clear_file(self) -> None:
        self.path = self._baseline = self._saved_painting = None
        self.is_modified = False

    def update_modified(self, experiment: Experiment) -> None:
        """The playhead, the current tab and page, and an automatic camera are not changes."""
        if self._baseline is None:
            self.is_modified = bool(self.scenes)
        else:
            self.is_modified = self._is_camera_rotated or _has_edits(experiment, self._baseline)

    def set_scenes(self, scenes: tuple[Scene, ...], index: int | None = None) -> None:
        self.scenes, self.scene_index = scenes, index
        self.scenes_changed.emit()

    def get_edited_painting(self, experiment: Experiment) -> Dataset | None:
        """Return the file's painting if the one in `experiment` is an edited version of it."""
        saved, current = self._saved_painting, experiment.painting
        if saved is None or current is None:
            return None
        painting_id = self._painting_ids.get(saved)
        return saved if painting_id and painting_id is self._painting_ids.get(current) else None

    def set_layout(self, tab: str, layout: TabLayout, is_camera_rotated: bool = False) -> None:
        self.layouts[tab] = layout
        self._is_camera_rotated |= is_camera_rotated
        self.layout_changed.emit()

    def restore_layouts(self, experiment: Experiment) -> None:
        if experiment.descent is not None:
            self.layouts["descent"] = experiment.descent_layout
        if experiment.classifiers is not None:
            self.layouts["classifiers"] = experiment.classifiers_layout
        self.layouts_restored.emit()

    def _track_painting(self) -> None:
        source = self._controller.state.source
        previous = self._painting
        self._painting = source.dataset if isinstance(source, PaintedData) else None
        if self._painting is not None and self._painting not in self._painting_ids:
            # An edit replaces the previous version in `paintings`; a new painting is appended.
            if previous is not None and not (
                is_blank_dataset(previous) or previous in self._controller.session.paintings
            ):
                self._painting_ids[self._painting] = self._painting_ids[previous]
            else:
                self._painting_ids[self._painting] = object()


def _has_edits(experiment: Experiment, baseline: Experiment) -> bool:
    """A tab that shows one of the saved scenes is not edited."""
    return experiment.scenes != baseline.scenes or not all(
        _get_edit_key(experiment, tab) in (_get_edit_key(part, tab) for part in baseline.parts)
        for tab in TABS
    )


def _get_edit_key(experiment: Experiment, tab: str) -> object:
    state, layout = experiment.get_tab(tab)
    if isinstance(state, DescentState):
        state = replace(state, epoch=None)
    return state, set(layout.maximized_panels), layout.arrangement, layout.presentation_arrangement
