"""The table and the target in one line, for when the sidebar is hidden."""

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_name, get_simulated_notice
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import get_source_title
from descentlab.app.widgets.single_line_label import SingleLineLabel


class SelectionLabel(SingleLineLabel):
    def __init__(self, store: ComparisonStore) -> None:
        super().__init__(line_count=2, small=False)
        self._store = store
        store.state_changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        table, selection = self._store.state.table, self._store.state.selection
        name = get_source_title(table.builtin) if table.builtin else format_name(table.name)
        text = _("Data: {table}. Target: {target}.").format(
            table=name, target=format_name(selection.target)
        )
        self.setText(f"{text} {get_simulated_notice()}" if table.is_simulated else text)
        self.reset_height()
