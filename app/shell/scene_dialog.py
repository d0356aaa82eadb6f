"""The list in which scenes are shown, renamed, reordered and removed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs
from descentlab.app.shell.scenes import SceneController
from descentlab.app.widgets.controls import create_label, init_widget
from descentlab.app.widgets.theme import get_theme

_Button = QMessageBox.StandardButton


class SceneDialog(QDialog):
    """Not modal, so that the user can change the view between captures."""

    def __init__(
        self, scenes: SceneController, open_exercises: Callable[[int], None], parent: QWidget
    ) -> None:
        """`open_exercises` receives the selected scene's number, from 1."""
        super().__init__(parent)
        self.setWindowTitle(_("Scenes"))
        self._scenes = scenes
        self._is_updating = False
        hint = _("Click a scene to show it, double-click to rename it, and drag to move it.")
        self.scene_list = init_widget(QListWidget(), "scenes", _("Scenes"), hint)
        self.scene_list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.scene_list.currentRowChanged.connect(self._update_buttons)
        self.scene_list.itemClicked.connect(self._show_scene)
        self.scene_list.itemChanged.connect(self._rename_scene)
        self.scene_list.model().rowsMoved.connect(self._on_rows_moved)
        self._button_column = QVBoxLayout()
        self._add_button("capture_scene", _("Capture this view"), scenes.capture_scene)
        self._show_button = self._add_button("show_scene", _("Show"), self._show_scene)
        self._show_button.setDefault(True)
        self._up_button = self._add_button("move_up", _("Move up"), partial(self._move_scene, -1))
        move_down = partial(self._move_scene, 1)
        self._down_button = self._add_button("move_down", _("Move down"), move_down)
        self._edit_buttons = [
            self._add_button("recapture_scene", _("Replace with this view…"), self._ask_replace),
            self._add_button("remove_scene", _("Remove…"), self._ask_remove),
            self._add_button(
                "scene_exercises",
                _("Exercises…"),
                lambda: open_exercises(self.scene_list.currentRow() + 1),
            ),
        ]
        self._button_column.addStretch()
        self._add_button("close", _("Close"), self.reject)
        row = QHBoxLayout()
        row.addWidget(self.scene_list, 1)
        row.addLayout(self._button_column)
        column = QVBoxLayout(self)
        column.addLayout(row, 1)
        column.addWidget(create_label(hint, get_theme().muted, wrap=True))
        scenes.document.scenes_changed.connect(self._update_list)
        self._update_list()

    def _add_button(self, key: str, text: str, command: Callable[[], object]) -> QPushButton:
        button = init_widget(QPushButton(text, autoDefault=False), key, text, "")
        button.clicked.connect(lambda: command())
        self._button_column.addWidget(button)
        return button

    def _update_list(self) -> None:
        """Reuse the items: this can run inside a signal of one of them."""
        document, scene_list = self._scenes.document, self.scene_list
        self._is_updating = True
        while scene_list.count() > len(document.scenes):
            scene_list.takeItem(0)
        while scene_list.count() < len(document.scenes):
            item = QListWidgetItem(scene_list)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for index, scene in enumerate(document.scenes):
            scene_list.item(index).setText(scene.title)
        scene_list.setCurrentRow(-1 if document.scene_index is None else document.scene_index)
        self._is_updating = False
        self._update_buttons()

    def _update_buttons(self) -> None:
        index = self.scene_list.currentRow()
        for button in (self._show_button, *self._edit_buttons):
            button.setEnabled(index >= 0)
        self._up_button.setEnabled(index > 0)
        self._down_button.setEnabled(0 <= index < self.scene_list.count() - 1)

    def _show_scene(self) -> None:
        self._scenes.show_scene(self.scene_list.currentRow())

    def _rename_scene(self, item: QListWidgetItem) -> None:
        if not self._is_updating:
            self._scenes.rename_scene(self.scene_list.row(item), item.text())

    def _move_scene(self, offset: int) -> None:
        index = self.scene_list.currentRow()
        self._scenes.move_scene(index, index + offset)

    def _on_rows_moved(
        self, _parent: QModelIndex, index: int, _end: int, _target: QModelIndex, target_row: int
    ) -> None:
        self._scenes.move_scene(index, target_row - (target_row > index))

    def _ask_replace(self) -> None:
        self._confirm(_("Replace “{title}” with the current view?"), self._scenes.recapture_scene)

    def _ask_remove(self) -> None:
        self._confirm(_("Remove “{title}”?"), self._scenes.remove_scene)

    def _confirm(self, question: str, command: Callable[[int], None]) -> None:
        index = self.scene_list.currentRow()
        text = question.format(title=self._scenes.document.scenes[index].title)
        box = dialogs.create_question(self, text, _Button.Yes | _Button.Cancel)
        box.accepted.connect(partial(command, index))
        dialogs.open_dialog(box)
