"""The table, with each row's role in the split."""

import numpy as np

from descentlab.app.classifiers.page import Page, create_caption
from descentlab.app.classifiers.rows_view import RowsView
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_class_names
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


class TablePage(Page):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self._shown_division: object = None
        self.view = init_widget(
            RowsView(all_columns=True),
            "compare_table",
            _("Table"),
            _("Every row, and what it is used for."),
        )
        panel = Panel("table", _("Table"))
        panel.set_body(self.view, create_caption(_("Gray columns are not in use.")))
        self.main_layout.addWidget(panel)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        split, table_rows = snapshot.comparison.split, snapshot.prepared.row_indices
        if split is self._shown_division:
            return
        self._shown_division = split
        role_codes, class_codes = np.zeros((2, len(snapshot.state.table)), dtype=np.int8)
        role_codes[table_rows[split.train.indices]], role_codes[table_rows[split.test.indices]] = (
            1,
            2,
        )
        class_codes[table_rows] = 1 + split.full.y
        roles = (_("left out"), _("training"), _("test"))
        classes = ("", *format_class_names(snapshot.comparison.dataset))
        extras = [
            (_("Used for"), lambda row: roles[role_codes[row]]),
            (_("Class"), lambda row: classes[class_codes[row]]),
        ]
        self.view.show_rows(snapshot.state, np.arange(len(role_codes)), extras)
