"""The Classifiers tab."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.api.comparison_planning import collect_goal_metrics
from descentlab.app.classifiers.calibration_page import CalibrationPage
from descentlab.app.classifiers.case_page import CasePage
from descentlab.app.classifiers.features_page import FeaturesPage
from descentlab.app.classifiers.model_page import ModelPage
from descentlab.app.classifiers.page import SPACING, Page
from descentlab.app.classifiers.prediction_page import PredictionPage
from descentlab.app.classifiers.regions_page import RegionsPage
from descentlab.app.classifiers.results_page import ResultsPage
from descentlab.app.classifiers.search_page import SearchPage
from descentlab.app.classifiers.sidebar import Sidebar
from descentlab.app.classifiers.stability_page import StabilityPage
from descentlab.app.classifiers.status import ErrorBanner, StatusRow
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.table_page import TablePage
from descentlab.app.classifiers.threshold_page import ThresholdPage
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.drawing import with_alpha
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.panel import get_maximized_panels, set_maximized_panels
from descentlab.core.hyperparameters import SettingValue
from descentlab.data.experiments.tab_layout import TabLayout

_OVERLAY_DELAY_MS = 120  # Most results arrive sooner, and must not flicker.

PAGE_TYPES: dict[str, type[Page]] = {
    "results": ResultsPage,
    "threshold": ThresholdPage,
    "calibration": CalibrationPage,
    "model": ModelPage,
    "search": SearchPage,
    "stability": StabilityPage,
    "features": FeaturesPage,
    "regions": RegionsPage,
    "case": CasePage,
    "predict": PredictionPage,
    "table": TablePage,
}


class _StaleOverlay(QWidget):
    """Dims results that were computed from an earlier state."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        parent.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), with_alpha(theme.get_theme().window, 0.5))


class ClassifiersTab(QWidget):
    open_requested = Signal()
    preview_requested = Signal()
    recordings_requested = Signal()
    second_table_requested = Signal(object)  # A `TableRole`.
    prediction_export_requested = Signal()

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__()
        self.model = model
        self.sidebar = Sidebar(model)
        self.banner = ErrorBanner(model)
        self.tab_widget = QTabWidget()
        self.tab_widget.setObjectName("compare_pages")
        tip = _("The results, and closer looks at them.")
        init_widget(self.tab_widget.tabBar(), "compare_page_bar", _("Views"), tip)
        self.tab_widget.setDocumentMode(True)
        self.pages: dict[str, Page] = {}
        self._add_pages()
        results = self.pages["results"]
        assert isinstance(results, ResultsPage)
        results.change_split_button.clicked.connect(self.sidebar.show_split_controls)
        self.status_row = StatusRow(model)

        main_column = QVBoxLayout()
        main_column.setSpacing(SPACING - 2)
        main_column.addWidget(self.banner)
        main_column.addWidget(self.tab_widget, 1)
        main_column.addWidget(self.status_row)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(SPACING, SPACING, SPACING, SPACING - 2)
        layout.setSpacing(2)
        layout.addWidget(self.sidebar)
        layout.addLayout(main_column, 1)

        self.stale_overlay = _StaleOverlay(self.tab_widget)
        self._overlay_timer = QTimer(self, singleShot=True, interval=_OVERLAY_DELAY_MS)
        self._overlay_timer.timeout.connect(self.stale_overlay.show)
        self.sidebar.open_button.clicked.connect(self.open_requested)
        self.sidebar.preview_button.clicked.connect(self.preview_requested)
        self.sidebar.recordings_button.clicked.connect(self.recordings_requested)
        model.second_table_requested.connect(self.second_table_requested)
        model.prediction_export_requested.connect(self.prediction_export_requested)
        model.progressed.connect(self._update_view)
        self._update_view()
        self.banner.update_view()
        self.status_row.update_view()

    def _add_pages(self) -> None:
        for key, title, tip in (
            ("results", _("Results"), _("The verdict and each model's accuracy.")),
            (
                "threshold",
                _("Threshold"),
                _("Trade one kind of error for the other."),
            ),
            ("calibration", _("Calibration"), _("Whether the probabilities can be trusted.")),
            (
                "model",
                _("Model"),
                _("Edit or tune one model, and see whether more rows would help."),
            ),
            ("search", _("SVM search"), _("How C and gamma were chosen.")),
            ("stability", _("Stability"), _("The same comparison on other splits.")),
            ("features", _("Features"), _("Which features matter, and how.")),
            ("regions", _("Regions"), _("Each model's boundary on two features.")),
            ("case", _("New case"), _("Type in a case and see each model's answer.")),
            ("predict", _("Predict"), _("Predict a new table, or the rows whose target is blank.")),
            ("table", _("Table"), _("Every row, and what it is used for.")),
        ):
            self.pages[key] = PAGE_TYPES[key](self.model)
            self.tab_widget.setTabToolTip(self.tab_widget.addTab(self.pages[key], title), tip)

    def show_page(self, key: str) -> None:
        self.tab_widget.setCurrentWidget(self.pages[key])

    @property
    def current_page_key(self) -> str:
        return list(self.pages)[self.tab_widget.currentIndex()]

    def get_layout(self) -> TabLayout:
        return TabLayout(self.current_page_key, get_maximized_panels(self))

    def get_metrics(self) -> dict[str, SettingValue] | None:
        """Return the results that a lesson can check, or None until all are current."""
        comparison, focused = self.model.comparison, self.model.focused_result
        if not (
            self.model.controller.is_current and comparison and comparison.is_complete and focused
        ):
            return None
        metrics = collect_goal_metrics(comparison, focused, self.model.threshold)
        return metrics | {"page": self.current_page_key}

    def restrict_view(self, controls: Collection[str], page_keys: Sequence[str]) -> None:
        """Offer only `controls` and `page_keys`, by their lesson keys. Show the first page."""
        for index, (key, page) in enumerate(self.pages.items()):
            self.tab_widget.setTabVisible(index, key in page_keys)
            page.restrict_controls(controls)
        set_maximized_panels(self, ())
        self.show_page(page_keys[0])
        self.sidebar.hide()  # The lesson shows the step's controls beside its text.

    def showEvent(self, event: QShowEvent) -> None:
        self.model.start()

    def _update_view(self) -> None:
        if self.model.controller.is_current or self.model.controller.snapshot is None:
            self._overlay_timer.stop()
            self.stale_overlay.hide()
        elif not self._overlay_timer.isActive():
            self._overlay_timer.start()
