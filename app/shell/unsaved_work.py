"""The prompts to save or discard modified documents and unsaved paintings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QMessageBox, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs
from descentlab.app.shell.document import Document
from descentlab.app.shell.recovery import CrashRecovery
from descentlab.app.shell.workspace import Workspace
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.experiment import Experiment

type Callback = Callable[[], object]
_Button = QMessageBox.StandardButton


def create_save_prompt(
    window: QWidget, text: str, save: Callback, discard: Callback
) -> QMessageBox:
    """Return a Save, Discard and Cancel message box that calls `save` or `discard`."""

    def handle_answer(button: int) -> None:
        if button == _Button.Save:
            save()
        elif button == _Button.Discard:
            discard()

    box = dialogs.create_question(window, text, _Button.Save | _Button.Discard | _Button.Cancel)
    box.setDefaultButton(_Button.Save)
    box.finished.connect(handle_answer)
    return box


@dataclass(frozen=True)
class UnsavedWorkPrompt:
    window: QWidget
    workspace: Workspace
    recovery: CrashRecovery
    save: Callable[[Callback], None]  # Both call their callback after a successful save.
    save_as: Callable[[Experiment, Callback, str], None]

    @property
    def is_needed(self) -> bool:
        return bool(self._get_modified_documents() or self.recovery.unsaved_states)

    def confirm(self, callback: Callback, discarded: tuple[Document, ...] = ()) -> None:
        """Call `callback` once all changes and paintings are saved or discarded.

        `discarded` are the documents for which the user has already chosen Discard.
        """
        for document in self._get_modified_documents():
            if document not in discarded:
                self._confirm_document(document, callback, discarded)
                return
        states = self.recovery.unsaved_states
        document = self.workspace.user_document
        # The prompt for a document without a path names only its scenes, not the painting.
        if document in discarded and document.path is not None:
            source = self.workspace.descent.state.source
            states = [state for state in states if state.source != source]
        if states:
            self._confirm_paintings(states, callback, discarded)
        else:
            self._discard_paintings(callback)

    def _get_modified_documents(self) -> list[Document]:
        documents = dict.fromkeys((self.workspace.document, self.workspace.user_document))
        return [document for document in documents if document.is_modified]

    def _confirm_document(
        self, document: Document, callback: Callback, discarded: tuple[Document, ...]
    ) -> None:
        if document is self.workspace.user_document:
            self.workspace.user_models_requested.emit()
        if document.path is None:
            text = _("The scenes you captured are not saved. Save them in an experiment file?")
        else:
            text = _("{name} has unsaved changes. Save them?").format(name=document.path.name)
        save = partial(self.save, partial(self.confirm, callback, discarded))
        discard = partial(self.confirm, callback, (*discarded, document))
        dialogs.open_dialog(create_save_prompt(self.window, text, save, discard))

    def _confirm_paintings(
        self, states: list[DescentState], callback: Callback, discarded: tuple[Document, ...]
    ) -> None:
        self.workspace.user_models_requested.emit()

        def save_painting() -> None:
            experiment = replace(self.workspace.experiment, descent=states[-1])
            is_on_screen = states[-1].source == self.workspace.descent.state.source
            # The open file's name is suggested only for the painting on screen.
            name = "" if is_on_screen else f"{_('My painted points')} {len(states)}"
            self.save_as(experiment, partial(self.confirm, callback, discarded), name)

        text = _("The points you painted are not saved. Save them in an experiment file?")
        discard = partial(self._discard_paintings, callback)
        box = create_save_prompt(self.window, text, save_painting, discard)
        if len(states) > 1:
            details = _("There are {sets} sets. Each is saved in turn; Discard drops them all.")
            box.setInformativeText(details.format(sets=len(states)))
        dialogs.open_dialog(box)

    def _discard_paintings(self, callback: Callback) -> None:
        states = self.recovery.unsaved_states
        self.recovery.mark_saved(filter(None, (Experiment(state).painting for state in states)))
        callback()
