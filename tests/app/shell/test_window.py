import os
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QListWidget, QMessageBox, QPlainTextEdit, QPushButton

from descentlab.app import about
from descentlab.app.runtime import log
from descentlab.app.shell import file_association
from descentlab.app.shell.crash import CrashReporter
from descentlab.app.tables.preview import PreviewDialog
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import NumberField
from descentlab.app.widgets.panel import Panel
from descentlab.data.datasets.builtin import SIMULATED_FILE
from support.window import (
    choose_file,
    find_action,
    open_window,
    press_keys,
    wait_for_dialog,
    wait_until,
)


def drop_url(window, url):
    mime = QMimeData()
    mime.setUrls([url])
    arguments = (Qt.CopyAction | Qt.MoveAction, mime, Qt.LeftButton, Qt.ShiftModifier)
    enter, release = (
        QDragEnterEvent(QPointF(9, 9), *arguments),
        QDropEvent(QPointF(9, 9), *arguments),
    )
    QApplication.sendEvent(window, enter)
    if enter.isAccepted():
        QApplication.sendEvent(window, release)
        assert release.dropAction() == Qt.CopyAction
    return enter.isAccepted()


def test_open_shows_a_table_and_the_next_launch_reopens_it(qtbot, table_file):
    with open_window(qtbot) as window:
        press_keys(window, "Ctrl+O")
        choose_file(qtbot, window, table_file)
        wait_until(qtbot, lambda: window.workspace.table.path == table_file)
        assert window.workspace.tab == "descent"
    with open_window(qtbot) as window:
        wait_until(qtbot, lambda: window.workspace.classifiers.state.table.path == table_file)
        assert window.workspace.table.builtin == "iris"
        window.menus.recent_menu.parent().aboutToShow.emit()
        window.menus.recent_menu.actions()[0].trigger()
        wait_until(qtbot, lambda: window.workspace.table.path == table_file)
    table_file.unlink()
    with open_window(qtbot) as window:
        wait_until(qtbot, lambda: table_file.name in window.banner.text)


def test_table_with_warnings_is_previewed_before_use(qtbot, window, table_file):
    table_file.write_text(table_file.read_text().replace("P003,10,", "P003,ten,"))
    window.files.open_source(table_file)
    dialog = wait_for_dialog(qtbot, window, PreviewDialog)
    assert window.workspace.table.builtin == "iris"
    button = next(
        each for each in dialog.findChildren(QPushButton) if each.text().startswith("Use")
    )
    wait_until(qtbot, button.isEnabled)
    button.click()
    wait_until(qtbot, lambda: window.workspace.table.path == table_file)


def test_a_dropped_apgar_table_opens_on_the_classifiers_tab(qtbot, window):
    assert not drop_url(window, QUrl("https://example.invalid/table.csv"))
    assert drop_url(window, QUrl.fromLocalFile(SIMULATED_FILE))
    wait_until(qtbot, lambda: window.tabs.currentIndex() == 1)
    assert window.workspace.table.path == SIMULATED_FILE


def test_pasted_cells_become_a_table_and_other_text_is_refused(qtbot, window, table_file):
    QApplication.clipboard().setText("hello")
    press_keys(window, "Ctrl+V")
    assert "no table" in window.banner.text
    QApplication.clipboard().setText(table_file.read_text().replace(",", "\t"))
    press_keys(window, "Ctrl+V")
    wait_until(qtbot, lambda: len(window.workspace.table) == 30)
    assert not window.banner.isVisible()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids < in a file name")
@pytest.mark.parametrize("name", ["<b>empty.csv", "<b>empty.descent"])
def test_unreadable_file_is_reported_and_state_is_unchanged(qtbot, window, tmp_path, name):
    before = window.workspace.experiment
    window.files.open_source(tmp_path / name)
    wait_until(qtbot, window.banner.isVisible)
    assert name in window.banner.text
    assert window.banner.label.textFormat() == Qt.PlainText
    assert window.workspace.experiment == before


def test_undo_shortcut_works_in_a_committed_field(window):
    before = window.workspace.descent.state.training
    field = window.findChild(NumberField, "rate")
    field.setFocus()
    press_keys(window, "Ctrl+A")
    QTest.keyClicks(field, "0,002\r")
    assert window.workspace.descent.state.training.learning_rate == 0.002
    press_keys(window, "Ctrl+Z")
    assert window.workspace.descent.state.training == before
    press_keys(window, "Ctrl+Y")
    assert window.workspace.descent.state.training.learning_rate == 0.002


def test_appearance_change_preserves_state_layout_and_shortcuts(qtbot, window):
    window.workspace.descent.session.apply_settings({"epochs": 7})
    old_view = window.get_view("descent")
    panel = old_view.panels["loss_panel"]
    panel.maximize_button.click()
    key, state = panel.key, window.workspace.descent.state
    with qtbot.waitSignal(window.rebuilt):
        find_action(window, "theme_dark").trigger()
    with qtbot.waitSignal(window.rebuilt):
        press_keys(window, "F5")
    assert theme.get_theme().is_dark and theme.get_theme().scale > 1
    assert window.get_view("descent") is not old_view
    assert window.get_view("descent").findChild(Panel, key).maximize_button.isChecked()
    assert window.workspace.descent.state == state
    press_keys(window, "Ctrl+2")
    assert window.tabs.currentIndex() == 1


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"geometry": "zz01", "theme": 3, "recent": [4], "last_table": {"path": 1}}'],
)
def test_window_opens_with_corrupt_preferences(qtbot, text):
    Path(os.environ["DESCENTLAB_HOME"], "preferences.json").write_text(text)
    with open_window(qtbot) as window:
        assert window.workspace.descent.is_run_current
        assert window.workspace.preferences.get_recent_files() == []


def test_about_gives_the_version_credits_and_licenses(qtbot, window):
    find_action(window, "about").trigger()
    dialog = wait_for_dialog(qtbot, window)
    assert "Fisher" in dialog.findChild(QPlainTextEdit, "credits").toPlainText()
    titles = dialog.findChild(QListWidget)
    assert titles.item(0).text() == f"descentlab {about.VERSION}"
    for title, expected in (("numpy", "Redistribution"), ("LGPL", "LESSER GENERAL PUBLIC")):
        titles.setCurrentItem(titles.findItems(title, Qt.MatchStartsWith)[0])
        assert expected in dialog.findChild(QPlainTextEdit, "license_text").toPlainText()


def test_an_unexpected_exception_gets_a_dialog_and_one_log_entry(qtbot, window, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    CrashReporter(window)
    for _repeat in range(2):
        try:
            raise ZeroDivisionError("injected")
        except ZeroDivisionError:
            sys.excepthook(*sys.exc_info())
    assert str(log.get_log_path()) in wait_for_dialog(qtbot, window, QMessageBox).text()
    assert log.get_log_path().read_text().count("ZeroDivisionError: injected") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries are specific to Linux")
def test_file_type_registration_writes_the_desktop_files(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/my año/100% $x/descentlab")
    file_association.register_file_type()
    entry = (tmp_path / "applications" / "descentlab.desktop").read_text("utf-8")
    assert r'Exec="/my año/100%% \\$x/descentlab" %f' in entry
    assert "*.descent" in (tmp_path / "mime" / "packages" / "descentlab.xml").read_text("utf-8")
