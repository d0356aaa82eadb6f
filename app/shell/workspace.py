"""The window's non-visual state: both tabs' models, the open document, and table loading."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.session import DescentSession
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell.document import Document
from descentlab.app.shell.preferences import Preferences
from descentlab.app.tables.loader import TableLoader, needs_preview
from descentlab.core.errors import DescentLabError
from descentlab.data.errors import ReadOptionsError
from descentlab.data.experiments.descent_state import DescentState, TableData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.read_options import ReadOptions, TableSource, get_source_name
from descentlab.data.selection import Selection
from descentlab.data.table import Table

if TYPE_CHECKING:
    from descentlab.app.classifiers.store import ComparisonStore


class Workspace(QObject):
    changed = Signal()
    tab_changed = Signal()
    warning_posted = Signal(str)  # Shown until dismissed. An empty text clears it.
    info_posted = Signal(str)  # Shown briefly.
    preview_requested = Signal(object, object)  # A table or its source, and the target tab.
    models_swapped = Signal()
    document_changed = Signal()  # Its path or `is_modified`.
    user_models_requested = Signal()  # A running lesson must swap them back synchronously.

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.tab = "descent"
        self.descent = DescentController()
        self.descent.state_changed.connect(self.changed)
        self._classifiers: ComparisonStore | None = None
        self.document = self.user_document = self._create_document(self.descent)
        self._inactive: tuple[DescentController, ComparisonStore | None, Document] | None = None
        self.changed.connect(self._update_modified)
        self._target_tab: str | None = None
        self.loader, self._last_table_loader = TableLoader(self), TableLoader(self)
        self.loader.loaded.connect(self._handle_table_loaded)
        self.loader.failed.connect(self._handle_load_error)
        self._last_table_loader.loaded.connect(self._handle_table_reopened)
        self._last_table_loader.failed.connect(self._handle_reopen_error)

    @property
    def classifiers(self) -> ComparisonStore:
        """Created on first use, so that the first frame does not wait for it."""
        if self._classifiers is None:
            from descentlab.app.classifiers.store import ComparisonStore

            self._classifiers = ComparisonStore()
            self._classifiers.state_changed.connect(self.changed)
            self._classifiers.descent_requested.connect(self._send_to_descent)
        return self._classifiers

    @property
    def editor(self) -> DescentSession | ComparisonStore:
        """The current tab's state and undo history."""
        return self.descent.session if self.tab == "descent" else self.classifiers

    @property
    def model(self) -> DescentController | ComparisonStore:
        """The current tab's controller."""
        return self.descent if self.tab == "descent" else self.classifiers

    @property
    def table(self) -> Table | None:
        """The current tab's table."""
        if self.tab == "classifiers":
            return self.classifiers.state.table
        source = self.descent.state.source
        return source.table if isinstance(source, TableData) else None

    @property
    def experiment(self) -> Experiment:
        layouts = self.document.layouts
        return Experiment(
            self.descent.state,
            self.classifiers.state,
            self.tab,
            layouts["descent"],
            layouts["classifiers"],
            self.document.scenes,
        )

    @property
    def open_tables(self) -> list[Table]:
        """The user's tables that either tab shows or lists."""
        editors = (
            model.session if isinstance(model, DescentController) else model
            for model in self._get_models()
        )
        return [table for editor in editors for table in editor.tables]

    def set_file(
        self, document: Document, path: Path, contents: Experiment, baseline: Experiment
    ) -> None:
        document.set_file(path, contents, baseline)
        self.preferences.add_recent_file(path)
        self._update_modified()
        self.document_changed.emit()

    def show_tab(self, tab: str) -> None:
        if tab != self.tab:
            self.tab = tab
            self.descent.player.pause()
            self.tab_changed.emit()
            self.changed.emit()

    def swap_models(self, tab: str) -> None:
        """Swap the user's models with the lessons', which have their own state and undo history."""
        self.descent.player.pause()
        if self._inactive is None:
            model = DescentController()
            model.start()
            model.state_changed.connect(self.changed)
            self._inactive = model, None, self._create_document(model)
        current = self.descent, self._classifiers, self.document
        (self.descent, self._classifiers, self.document), self._inactive = self._inactive, current
        if self.document is not self.user_document:
            self.document.clear_file()
        self.tab = tab
        self.models_swapped.emit()
        self.document_changed.emit()

    def restore_experiment(self, experiment: Experiment) -> None:
        self.user_models_requested.emit()
        self.loader.cancel()
        if experiment.descent is not None:
            self.descent.restore_state(experiment.descent)
        if experiment.classifiers is not None:
            self._last_table_loader.cancel()
            self.classifiers.restore_state(experiment.classifiers)
        self.document.restore_layouts(experiment)
        self.show_tab(experiment.tab)

    def reset_experiment(self) -> None:
        """Restore both tabs' defaults, without a file or scenes."""
        from descentlab.data.experiments.comparison_state import create_initial_state

        self.restore_experiment(Experiment(DescentState(), create_initial_state()))
        self.document.clear_file()
        self.document.set_scenes(())
        self.warning_posted.emit("")
        self.document_changed.emit()

    def read_table(self, source: TableSource, target_tab: str | None = None) -> None:
        """By default, an Apgar table opens on Classifiers and any other on the current tab."""
        self._target_tab = target_tab
        self.loader.read_table(source)

    def use_previewed_table(self, table: Table, target_tab: str | None = None) -> None:
        self._use_table(table, table.resolved_options, target_tab)

    def reopen_last_table(self) -> None:
        preference: dict[str, object] = self.preferences.get("last_table", {})
        if preference:
            from descentlab.data.experiments.table_schemas import LastTableSchema, from_json

            with suppress(DescentLabError):
                schema = from_json(preference, LastTableSchema)
                self._last_table_loader.read_table(Path(schema.path), schema.options.decode())

    def clear_recent_files(self) -> None:
        self.preferences.set("last_table", None)
        self.preferences.set("recent", [])

    def shutdown(self) -> None:
        self.loader.cancel()
        self._last_table_loader.cancel()
        for model in self._get_models():
            model.shutdown()

    def _get_models(self) -> list[DescentController | ComparisonStore]:
        inactive_models = self._inactive[:2] if self._inactive else ()
        return [model for model in (self.descent, self._classifiers, *inactive_models) if model]

    def _create_document(self, model: DescentController) -> Document:
        document = Document(model)
        document.layout_changed.connect(self._update_modified)
        document.scenes_changed.connect(self._update_modified)
        return document

    def _update_modified(self) -> None:
        document, was_modified = self.document, self.document.is_modified
        if document.path is not None or document.scenes or was_modified:
            document.update_modified(self.experiment)
        if document.is_modified != was_modified:
            self.document_changed.emit()

    def _handle_table_loaded(self, table: Table) -> None:
        if needs_preview(table):
            self.preview_requested.emit(table, self._target_tab)
        else:
            self._use_table(table, ReadOptions(), self._target_tab)

    def _handle_load_error(self, source: TableSource, error: Exception) -> None:
        self.warning_posted.emit(
            _("{name} was not opened. {cause}").format(
                name=get_source_name(source), cause=format_message(error)
            )
        )
        if isinstance(error, ReadOptionsError):
            self.preview_requested.emit(source, self._target_tab)

    def _use_table(self, table: Table, options: ReadOptions, target_tab: str | None) -> None:
        self.user_models_requested.emit()
        self._last_table_loader.cancel()
        self.warning_posted.emit("")
        tab = target_tab or ("classifiers" if table.apgar else self.tab)
        self.classifiers.set_table(table)
        if tab == "descent":
            self.descent.load_table(table)
        else:
            self.descent.session.add_table(table)
        self.show_tab(tab)
        if table.path is not None:
            from descentlab.data.experiments import table_schemas as schemas

            last_table = schemas.LastTableSchema(
                str(table.path), schemas.ReadOptionsSchema.encode(options)
            )
            self.preferences.add_recent_file(table.path)
            self.preferences.set("last_table", schemas.to_json(last_table))

    def _handle_table_reopened(self, table: Table) -> None:
        self.descent.session.add_table(table)
        if self.classifiers.can_undo:  # Keep the edits that the user has already made.
            self.classifiers.add_table(table)
        else:
            self.classifiers.set_table(table)

    def _handle_reopen_error(self, source: TableSource, error: Exception) -> None:
        self.preferences.set("last_table", None)
        self.warning_posted.emit(
            _("{name}, your last table, was not reopened. {cause}").format(
                name=get_source_name(source), cause=format_message(error)
            )
        )

    def _send_to_descent(self, table: Table, selection: Selection) -> None:
        self.descent.load_table(table, selection)
        self.show_tab("descent")
