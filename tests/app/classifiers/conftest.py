from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.data.experiments.comparison_state import create_initial_state
from support.comparisons import QUICK_MODELS, SMALL_GRID, load_search_kernel


class TabDriver:
    """Sends mouse and key events to the tab, and waits until the model is idle."""

    def __init__(self, qtbot, tab):
        self.qtbot, self.tab, self.model = qtbot, tab, tab.model

    def __getitem__(self, key):
        widget = self.tab.findChild(QWidget, f"compare_{key}")
        assert widget is not None and widget.isVisible(), f"{key} is not on screen"
        return widget

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.model.is_busy, timeout=60_000)
        self.qtbot.wait(1)

    def click(self, key, wait=True):
        widget = self[key]
        position = QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else QPoint()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position)
        if wait:
            self.wait()

    def type(self, key, text, wait=True):
        self.qtbot.keyClick(self[key], "a", Qt.KeyboardModifier.ControlModifier)
        self.qtbot.keyClicks(self[key], text)
        self.qtbot.keyClick(self[key], Qt.Key.Key_Return)
        if wait:
            self.wait()

    def choose(self, key, text):
        choice = self[key]
        option_index = choice.findText(text)
        assert option_index >= 0, f"{key} does not offer {text}"
        self.qtbot.mouseClick(choice, Qt.MouseButton.LeftButton)
        for key in [Qt.Key.Key_Home, *[Qt.Key.Key_Down] * option_index, Qt.Key.Key_Return]:
            self.qtbot.keyClick(choice.view(), key)
        self.wait()

    def open_page(self, key):
        bar, index = self["page_bar"], list(self.tab.pages).index(key)
        self.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())
        self.wait()
        return self.tab.pages[key]

    def load(self, table, **config):
        self.model.set_table(table)
        changes = {"models": QUICK_MODELS, "grid": SMALL_GRID, **config}
        self.model.set_config(replace(self.model.state.config, **changes))
        self.wait()


@pytest.fixture
def user(qtbot):
    load_search_kernel()
    state = create_initial_state()
    config = replace(state.config, grid=SMALL_GRID, models=QUICK_MODELS)
    model = ComparisonStore(replace(state, config=config))
    tab = ClassifiersTab(model)
    qtbot.addWidget(tab)
    tab.resize(1366, 690)
    tab.show()
    user = TabDriver(qtbot, tab)
    user.wait()
    yield user
    model.shutdown()
