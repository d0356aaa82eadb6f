"""Sends seeded random clicks, drags, keys and commands to the real window."""

import random
import time
from collections import Counter, deque

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QProgressDialog,
    QSlider,
    QTabBar,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from descentlab.app.descent.arithmetic.equation_view import EquationView
from descentlab.app.descent.contours.surface_view import SurfaceView
from descentlab.app.descent.controls.rate_control import RateSweepView
from descentlab.app.plotting.plot import Plot
from descentlab.core.evaluation import summary_config
from descentlab.core.evaluation.estimators.settings import TREE_COUNT
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.data.read_options import PastedText
from support.descent_tab import LEFT, NO_BUTTON, NO_MODIFIER, send_mouse
from support.diagram import click_point
from support.input_files import write_input_files
from support.window import find_action, iter_visible_widgets

TYPED_VALUES = ["0", "1", "2", "3", "5", "12", "40", "300", "0,01", "0.3", "0.002"]
TYPED_VALUES += ["-1", "-0.5", "x", "", "4,3", "2 2 2"]
EXTREME_VALUES = ["1e-12", "1e6", "1e300", "1e-300", "1e100", "1000000", "5000"]
FORMULAS = ["x^2", "ln x + y", "1/x", "-e^(x y)", "f(x, y) = 0", "|w| - b^3", "sqrt(-1 - x^2)"]
FORMULAS += ["x +", "x^2 + y^2 + z^2", "sin(1000 x) y", "max(x, y)", "1e300 x^2", "tan x", "x^y"]
TEXTS = ["", "<b>a</b> {0} %s", "=1+1", "[0 0 0]\n[0.1 0.2 0.3]", "loss 3\nloss 2\nloss nan"]
KEYS = ["Space", "Left", "Right", "Home", "End", "PgUp", "PgDown", "+", "-", "Tab", "Return"]
KEYS += ["Ctrl+Left", "Ctrl+Up", "Ctrl+Shift+Right", "Ctrl++", "Up", "Down", "Ctrl+C", "Escape"]
KEYS += ["Delete", "Alt+Left", "Alt+Right"]
# Qt logs this when a table, previewed in a wrong encoding, has a script that no font here covers.
MISSING_FONT = "OpenType support missing"
FREQUENT_COMMANDS = ["undo"] * 14 + ["redo"] * 5 + ["show_descent"] * 6 + ["show_classifiers"] * 3
FREQUENT_COMMANDS += ["presets"]
EXCLUDED_COMMANDS = ("quit", "associate")
_PLOT_TYPES = (Plot, SurfaceView, RateSweepView, EquationView)
_WAIT_SECONDS = 0.6


def shrink_default_comparison(monkeypatch):
    """Otherwise the default search, forest and cross-validation take most of a run's time."""
    grid = LogRange(1.0, 100.0, 3), LogRange(0.01, 1.0, 3), 3, False
    monkeypatch.setattr(SearchGrid.__init__, "__defaults__", grid)
    monkeypatch.setitem(vars(TREE_COUNT), "default", 10)
    monkeypatch.setattr(summary_config, "MAX_SMALL_TABLE_ROW_COUNT", 0)


def get_label(target):
    """Return the name under which a widget or an action is logged and counted."""
    if target.objectName().startswith("move_") and target.objectName().endswith("_panel"):
        return "move_panel"  # There is an action for each pair of panels and each side.
    has_text = hasattr(target, "triggered") or isinstance(target, QAbstractButton)
    return target.objectName() or (target.text() if has_text else "") or type(target).__name__


class RandomInputDriver:
    """Prefers the widgets and commands that it has used least, so that rare ones are reached."""

    def __init__(self, window, directory, seed):
        self.window, self._directory, self._random = window, directory, random.Random(seed)
        self._files = write_input_files(directory)
        window.workspace.preferences.set("folder", str(directory))
        self.log = deque(maxlen=12)
        self.opened_menus, self.opened_dialogs = set(), set()
        self.offered_commands, self.command_counts = set(), Counter()
        self.offered_widgets, self.widget_counts = set(), Counter()

    def perform_action(self):
        action_weights = self._get_action_weights()
        (action,) = self._random.choices(list(action_weights), list(action_weights.values()))
        self.log.append([action.__name__])
        action()
        self.process_events()

    def _get_action_weights(self):
        widget_weights = {
            self._click_widget: 28,
            self._select_option: 22,
            self._type_value: 14,
            self._drag_mouse: 14,
            self._press_key: 8,
        }
        if (dialog := self._find_dialog()) is not None:
            self.opened_dialogs.add(type(dialog).__name__)
            if isinstance(dialog, QFileDialog):
                return {self._choose_file: 9, self._dismiss_dialog: 1}
            if dialog.objectName() == "recordings":  # Its default button uses the network.
                return {self._dismiss_dialog: 1}
            if isinstance(dialog, QProgressDialog):
                return {self._wait_for_dialog: 2, self._dismiss_dialog: 1}
            return widget_weights | {self._click_widget: 60, self._dismiss_dialog: 16}
        if QApplication.activePopupWidget() is not None:
            return widget_weights | {self._run_popup_command: 20, self._close_popup: 60}
        return widget_weights | {
            self._scroll_wheel: 3,
            self._click_diagram: 10 * self.window.workspace.descent.state.training.is_network,
            self._select_source_or_page: 7,
            self._run_frequent_command: 6,
            self._run_menu_command: 5,
            self._load_file: 1.5,
            self._paste_run: 0.7,
            self._resize_window: 0.2,
        }

    def process_events(self):
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_at_random(self):
        """With probability 0.5, wait until the tab is idle. Undo an edit that takes too long."""
        workspace = self.window.workspace
        if self._random.random() < 0.5 or self._wait_while(lambda: workspace.model.is_busy):
            return
        if self._find_dialog() is None:
            find_action(self.window, "undo").trigger()

    def _wait_while(self, condition):
        deadline = time.monotonic() + _WAIT_SECONDS
        while condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.004)
            self.process_events()
        return True

    def _wait_for_dialog(self):
        self._wait_while(lambda: isinstance(self._find_dialog(), QProgressDialog))

    def dismiss_dialogs(self):
        self._close_popup()
        while (dialog := self._find_dialog()) is not None:
            dialog.reject()

    def _find_dialog(self):
        # Not `findChildren`, whose wrappers PySide keeps for as long as the window lives.
        dialogs = (
            each
            for each in QApplication.topLevelWidgets()
            if isinstance(each, QDialog) and each.isVisible()
        )
        return QApplication.activeModalWidget() or next(dialogs, None)

    def _get_active_window(self):
        return self._find_dialog() or QApplication.activePopupWidget() or self.window

    def _choose_rare(self, targets, offered_labels, counts):
        """Choose a widget or an action, with a weight that falls with its entry in `counts`."""
        if not targets:
            return None
        labels = list(map(get_label, targets))
        offered_labels.update(labels)
        duplicate_counts = Counter(labels)
        # Entering or leaving a lesson rebuilds the window, which takes as long as 20 other actions.
        weights = [
            (0.3 if label.startswith("lesson") else 1)
            / (1 + counts[label])
            / duplicate_counts[label]
            for label in labels
        ]
        (index,) = self._random.choices(range(len(targets)), weights)
        counts[labels[index]] += 1
        self.log[-1].append(labels[index])
        return targets[index]

    def _choose_widget(self, *widget_types, names=None):
        candidates = [
            widget
            for widget in iter_visible_widgets(self._get_active_window())
            if isinstance(widget, widget_types)
            and widget.isEnabled()
            and (names is None or widget.objectName() in names)
        ]
        return self._choose_rare(candidates, self.offered_widgets, self.widget_counts)

    def _choose_and_log(self, options):
        self.log[-1].append(self._random.choice(options))
        return self.log[-1][-1]

    def _sample_pixel(self, widget):
        return self._random.uniform(0, widget.width()), self._random.uniform(0, widget.height())

    def _dismiss_dialog(self):
        self._find_dialog().reject()

    def _close_popup(self):
        while (popup := QApplication.activePopupWidget()) is not None:
            popup.close()

    def _choose_file(self):
        dialog = self._find_dialog()
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            path = self._directory / f"output.{dialog.defaultSuffix()}"
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        elif dialog.fileMode() == QFileDialog.FileMode.Directory:
            path = self._directory
        else:
            patterns = dialog.selectedNameFilter()
            paths = [each for each in self._files if each.exists()]
            path = self._random.choice([each for each in paths if each.suffix in patterns] or paths)
        self.log[-1].append(path.name)
        dialog.findChild(QWidget, "listView").clearSelection()  # It overrides the typed name.
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def _select_source_or_page(self):
        """Use the few widgets on which most others depend."""
        if self.window.workspace.tab == "descent":
            self._select_option(("data", "model"))
        else:
            self._click_widget(("compare_page_bar",))

    def _click_widget(self, names=None):
        widget = self._choose_widget(QAbstractButton, QTabBar, names=names)
        if isinstance(widget, QTabBar):
            tab = widget.tabRect(self._choose_and_log(range(widget.count())))
            QTest.mouseClick(widget, LEFT, pos=tab.center())
        elif isinstance(widget, QToolButton) and widget.menu() is not None:
            self._open_menu(widget.menu())  # A click would block in the menu's event loop.
        elif widget is not None:
            QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))

    def _select_option(self, names=None):
        if (choice := self._choose_widget(QComboBox, names=names)) is not None and choice.count():
            index = self._random.randrange(choice.count())
            self.log[-1].append(choice.itemText(index))
            if choice.model().index(index, 0).flags() & Qt.ItemFlag.ItemIsEnabled:
                choice.setCurrentIndex(index)
                choice.activated.emit(index)

    def _type_value(self):
        if (field := self._choose_widget(QLineEdit, QPlainTextEdit)) is None:
            return
        field.setFocus()
        if not isValid(field):  # The field that lost the focus has committed its edit.
            return
        field.selectAll()
        if isinstance(field, QPlainTextEdit):
            field.insertPlainText(self._choose_and_log(TEXTS))
            return
        values = EXTREME_VALUES if self._random.random() < 0.15 else TYPED_VALUES
        values = FORMULAS if field.objectName() == "formula" else values
        QTest.keyClicks(field, self._choose_and_log(values))
        if self._choose_and_log((True, True, False)):  # Otherwise the edit stays uncommitted.
            QTest.keyClick(field, Qt.Key.Key_Return)

    def _drag_mouse(self):
        if (widget := self._choose_widget(QAbstractScrollArea, QSlider, *_PLOT_TYPES)) is None:
            return
        pixel = self._sample_pixel(widget)
        is_double_click = self._choose_and_log([False] * 9 + [True])
        press = QEvent.Type.MouseButtonDblClick if is_double_click else QEvent.Type.MouseButtonPress
        send_mouse(widget, press, pixel)
        for _ in range(self._choose_and_log(range(4))):
            pixel = self._sample_pixel(widget)
            send_mouse(widget, QEvent.Type.MouseMove, pixel)
            QApplication.processEvents()
            # A result may have replaced the panel. Qt sends a hidden widget no mouse events.
            if not (isValid(widget) and widget.isVisible()):
                return
        send_mouse(widget, QEvent.Type.MouseButtonRelease, pixel)
        if not widget.isVisible():
            return
        hover = QPointF(*self._sample_pixel(widget)).toPoint()
        QTest.mouseMove(widget.viewport() if hasattr(widget, "viewport") else widget, hover)

    def _click_diagram(self):
        """Aim at the diagram's buttons, units and weights, which random pixels rarely hit."""
        plot = self.window.findChild(QWidget, "network_plot")
        if plot is not None and plot.isVisible():
            diagram = plot.diagram
            index = self._random.randrange(diagram.network.layout.parameter_count)
            tile = self._random.choice(self._random.choice(diagram.columns).tiles)
            rects = [tile, *(button.rect for button in plot.buttons)]
            points = [diagram.locate_weight(index), self._random.choice(rects).center()]
            click_point(plot, self._choose_and_log(points))

    def _scroll_wheel(self):
        if (widget := self._choose_widget(QAbstractScrollArea, *_PLOT_TYPES)) is not None:
            point = QPointF(*self._sample_pixel(widget))
            delta = QPoint(0, self._choose_and_log([-3000, -120, 120, 3000]))
            phase = Qt.ScrollPhase.NoScrollPhase
            event = QWheelEvent(point, point, QPoint(), delta, NO_BUTTON, NO_MODIFIER, phase, False)
            target = widget.viewport() if hasattr(widget, "viewport") else widget
            QApplication.sendEvent(target, event)

    def _press_key(self):
        root = self._get_active_window()
        root.activateWindow()
        focused = root.focusWidget() or root
        if not (isinstance(focused, QToolButton) and focused.menu() is not None):
            QTest.keySequence(focused, QKeySequence(self._choose_and_log(KEYS)))

    def _resize_window(self):
        self.window.resize(*self._choose_and_log([(1366, 768), (1366, 768), (900, 500)]))

    def _open_menu(self, menu):
        menu.popup(self.window.mapToGlobal(QPoint()))
        assert menu.isVisible()
        self.opened_menus.add(menu.objectName() or menu.title() or menu.parent().objectName())

    def list_commands(self, menu):
        """Return the enabled actions of `menu` and of its submenus, which fill as they open."""
        if menu is not QApplication.activePopupWidget():
            self._open_menu(menu)
        commands = []
        for action in menu.actions():
            if action.isEnabled() and action.isVisible() and action.text():
                submenu = QMenu.menuInAction(action)
                commands += [action] if submenu is None else self.list_commands(submenu)
        menu.close()
        return [each for each in commands if each.objectName() not in EXCLUDED_COMMANDS]

    def _trigger_rare_command(self, commands):
        if command := self._choose_rare(commands, self.offered_commands, self.command_counts):
            command.trigger()

    def _run_menu_command(self):
        menu = QMenu.menuInAction(self._random.choice(self.window.menus.actions()))
        self._trigger_rare_command(self.list_commands(menu))

    def _run_popup_command(self):
        if isinstance(popup := QApplication.activePopupWidget(), QMenu):
            self._trigger_rare_command(self.list_commands(popup))

    def _run_frequent_command(self):
        find_action(self.window, self._choose_and_log(FREQUENT_COMMANDS)).trigger()

    def _paste_run(self):
        path = self.window.workspace.descent.snapshot.run.path[:20]
        variants = [path, path[::-1] / 2, path[-1], path[:, :1], path.clip(-1, 1) * 1e300]
        values = variants[self._choose_and_log(range(len(variants)))]
        self.window.files.open_dropped_source(PastedText(str(values.tolist())))

    def _load_file(self):
        self.window.files.open_dropped_source(
            self._choose_and_log([*self._files, PastedText("a\tb\ty\n1\t2\tu\n2\t1\tv\n")])
        )
