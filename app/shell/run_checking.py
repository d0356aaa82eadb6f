"""How the user's own run reaches the Descent tab: through a dialog, a drop or a paste."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from descentlab.app.api.run_check import resembles_run
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell.dialogs import FileChooser
from descentlab.app.shell.workspace import Workspace
from descentlab.app.widgets.controls import create_label, init_widget
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.training.run import Run
from descentlab.core.errors import DescentLabError
from descentlab.data.printed_run import read_run_file
from descentlab.data.read_options import PastedText, TableSource

_MAX_SNIFFED_BYTES = 5_000_000
_MAX_EDITED_CHARACTERS = 200_000
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".out")
_EXAMPLE = "[[ 0.          0.          0.        ]\n [ 0.          0.03080798  0.08281293]\n …"


def read_if_run(source: TableSource, run: Run) -> str | None:
    """Return the text of `source` if it holds weights for a model like `run`'s, not a table."""
    if isinstance(source, PastedText):
        return source.text if resembles_run(source.text, run) else None
    if not isinstance(source, Path):
        return None
    if source.suffix.lower() == ".npy":
        return read_run_file(source)
    try:
        is_text = source.suffix.lower() in _TEXT_SUFFIXES
        text = (
            read_run_file(source) if is_text and source.stat().st_size <= _MAX_SNIFFED_BYTES else ""
        )
    except DescentLabError, OSError:  # The table reader explains these.
        return None
    return text if resembles_run(text, run) else None


def show_check(workspace: Workspace, text: str) -> None:
    workspace.user_models_requested.emit()
    workspace.warning_posted.emit("")
    workspace.descent.session.apply_settings({"checked_run": text})
    workspace.show_tab("descent")


class CheckDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check my run"))
        self._workspace = workspace
        introduction = _(
            "Paste what your own code printed: the weights after each step, the final weights, or"
            " the losses. They are compared with the data and the settings of the Descent tab."
            " Only numbers are read; your code is never run."
        )
        self.editor = init_widget(QPlainTextEdit(), "checked_run", _("Your run"), "")
        self.editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.editor.setPlaceholderText(_EXAMPLE)
        self.editor.setTabChangesFocus(True)
        if len(text := workspace.descent.state.checked_run) <= _MAX_EDITED_CHARACTERS:
            self.editor.setPlainText(text)
            self.editor.selectAll()
        self._error = create_label(color=get_theme().error, wrap=True)
        self._error.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        roles = QDialogButtonBox.ButtonRole
        self.check_button = buttons.addButton(_("Check"), roles.AcceptRole)
        chooser = FileChooser(self, workspace.preferences)
        filters = [_("Weights or losses") + " (*.npy *.csv *.txt)"]
        open_button = buttons.addButton(_("Open a file…"), roles.ActionRole)
        open_button.clicked.connect(partial(chooser.ask_open_path, filters, self._check_file, ""))
        buttons.accepted.connect(lambda: self._check_text(self.editor.toPlainText()))
        buttons.rejected.connect(self.reject)
        self.editor.textChanged.connect(self._update_button)
        self._update_button()
        column = QVBoxLayout(self)
        for widget in (create_label(introduction, wrap=True), self.editor, self._error, buttons):
            column.addWidget(widget)
        self.check_button.setDefault(True)  # Takes effect only once it is in the dialog.
        self.resize(round(560 * get_theme().scale), round(380 * get_theme().scale))

    def _update_button(self) -> None:
        self.check_button.setEnabled(not self.editor.document().isEmpty())

    def _check_file(self, path: Path) -> None:
        try:
            self._check_text(read_run_file(path) or " ")
        except (DescentLabError, OSError) as error:
            self._error.setText(format_message(error))
            self._error.show()

    def _check_text(self, text: str) -> None:
        self.accept()
        show_check(self._workspace, text)
