"""Scenes: captured views that a lecturer reorders and steps through."""

from dataclasses import replace
from itertools import count

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from descentlab.app.messages.i18n import _
from descentlab.app.shell.workspace import Workspace
from descentlab.data.experiments.experiment import MAX_SCENES, MAX_TITLE_LENGTH, Scene

_OFFSETS_BY_KEY: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}


class SceneController:
    """Edits and shows the scenes of the user's document."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.document = workspace, workspace.user_document

    @property
    def is_enabled(self) -> bool:
        """False during a lesson, which has its own document."""
        return self._workspace.document is self.document

    def capture_scene(self) -> None:
        scenes = self.document.scenes
        if len(scenes) == MAX_SCENES:
            message = _("A file holds at most {count} scenes.").format(count=MAX_SCENES)
            self._workspace.warning_posted.emit(message)
            return
        titles = (_("Scene {number}").format(number=number) for number in count(len(scenes) + 1))
        title = next(each for each in titles if all(each != scene.title for scene in scenes))
        scene = Scene(title, self._workspace.experiment.extract_current_tab())
        self.document.set_scenes((*scenes, scene), len(scenes))
        self._workspace.info_posted.emit(_("Captured as “{title}”.").format(title=title))

    def recapture_scene(self, index: int) -> None:
        experiment = self._workspace.experiment.extract_current_tab()
        self._replace_scene(index, replace(self.document.scenes[index], experiment=experiment))

    def rename_scene(self, index: int, title: str) -> None:
        """A blank `title` keeps the current one."""
        scene = self.document.scenes[index]
        title = title.strip()[:MAX_TITLE_LENGTH] or scene.title
        self._replace_scene(index, replace(scene, title=title))

    def move_scene(self, index: int, new_index: int) -> None:
        scenes = list(self.document.scenes)
        scenes.insert(new_index, scenes.pop(index))
        self.document.set_scenes(tuple(scenes), new_index)

    def remove_scene(self, index: int) -> None:
        scenes = self.document.scenes
        self.document.set_scenes((*scenes[:index], *scenes[index + 1 :]))

    def show_scene(self, index: int) -> None:
        """The view that it replaces remains in the tab's undo history."""
        scenes = self.document.scenes
        self._workspace.restore_experiment(scenes[index].experiment)
        self.document.set_scenes(scenes, index)
        position = _("{number} of {count}").format(number=index + 1, count=len(scenes))
        self._workspace.info_posted.emit(f"{scenes[index].title} ({position})")

    def get_adjacent_index(self, offset: int) -> int | None:
        """Return the index `offset` from the current scene, or None if it is out of range."""
        current = self.document.scene_index
        index = (-1 if current is None else current) + offset
        return index if 0 <= index < len(self.document.scenes) else None

    def step_scene(self, offset: int) -> None:
        if (index := self.get_adjacent_index(offset)) is not None:
            self.show_scene(index)

    def _replace_scene(self, index: int, scene: Scene) -> None:
        scenes = self.document.scenes
        self.document.set_scenes((*scenes[:index], scene, *scenes[index + 1 :]), index)


class PresenterKeyFilter(QObject):
    """Steps through the scenes on Page Up and Page Down, which presentation remotes send.

    Install it on the `QWindow`, which receives a key before the playback shortcuts do.
    """

    def __init__(self, scenes: SceneController, parent: QObject) -> None:
        super().__init__(parent)
        self._scenes = scenes

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() not in _OFFSETS_BY_KEY:
            return False
        scenes = self._scenes
        if event.modifiers() or not (scenes.is_enabled and scenes.document.scenes):
            return False
        if event.type() == QEvent.Type.KeyPress:
            scenes.step_scene(_OFFSETS_BY_KEY[event.key()])
        event.accept()
        return True
