import csv
import json
import threading

import pytest
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from descentlab.app.cli import main
from descentlab.app.lessons.record_dialog import RecordDialog
from descentlab.data.lessons.record import save_record
from support.window import choose_file, wait_for_dialog, wait_until

LESSON = """
version = 2
title = "Long steps"
[[step]]
controls = ["epochs"]
text = "Look."
question = { text = "Up or down?", choices = ["Up", "Down"], answer = 2 }
writing = "Why?"
hint = "Think."
[[step.goal]]
text = "Take 7 epochs."
epochs = 7
"""


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def record_path(qtbot, driver, tmp_path):
    """The record of a student who first answers wrongly, finishes, and restarts the lesson."""
    window = driver.window
    (tmp_path / "steps.lesson").write_text(LESSON)
    assert not window.findChild(QAction, "hand_in").isEnabled()
    window.files.open_source(tmp_path / "steps.lesson")
    driver.find_control("lesson_choice_1")
    assert not driver.find_visible("lesson_writing")
    driver.submit_answer(1)
    QTest.keyClicks(driver.find_control("lesson_writing"), "=1+1, I think")
    driver.type_text("epochs", 7)
    wait_until(qtbot, lambda: driver.controller.current_step.has_met_goals)
    driver.submit_answer(2)
    driver.controller.start_lesson(driver.controller.lesson)
    driver.submit_answer(2)
    driver.type_text("epochs", 9)
    driver.wait_until_idle()
    assert window.menus.findChild(QAction, "hand_in").isEnabled()
    driver.click("lesson_record")
    wait_for_dialog(qtbot, window, RecordDialog)
    driver.type_text("record_name", "@Student")
    path = tmp_path / "class" / "upload 1" / "steps.record"
    path.parent.mkdir(parents=True)
    choose_file(qtbot, window, path)
    wait_until(qtbot, lambda: path.exists() and not driver.find_visible("record_name"))
    return path


def test_records_become_a_table_and_open(qtbot, driver, record_path, tmp_path, capsys):
    window = driver.window
    directory, table_path = tmp_path / "class", tmp_path / "class.csv"
    (directory / "cut.RECORD").write_bytes(record_path.read_bytes()[:99])
    for _attempt in range(2):  # The second replaces the first table.
        assert main(["collect", str(directory), "--export", str(table_path)]) == 0
    assert "cut.RECORD is not a lesson record" in capsys.readouterr().out
    damaged, row = read_rows(table_path)
    assert damaged["file"] == "cut.RECORD" and damaged["problem"] and not damaged["student"]
    expected = {
        "file": "upload 1/steps.record",
        "student": "'@Student",
        "steps_done": "1",
        "first_answers_correct": "0",
        "step_1_first_answer": "Up",
        "step_1_hint": "False",
        "step_1_written_answer": "'=1+1, I think",
        "final_status": "descending",
    }
    assert expected.items() <= row.items() and float(row["final_epochs"]) == 9
    drafts = window.workspace.preferences.get("written_answers", {})
    assert list(drafts.values()) == ["=1+1, I think"]

    window.menus.findChild(QAction, "collect").trigger()
    choose_file(qtbot, window, directory)
    wait_for_dialog(qtbot, window, QFileDialog)
    choose_file(qtbot, window, tmp_path / "menu.csv")
    wait_until(qtbot, lambda: "cut.RECORD" in window.banner.text)
    assert read_rows(tmp_path / "menu.csv") == [damaged, row]

    window.files.open_source(record_path)
    wait_until(
        qtbot, lambda: window.lessons.lesson_tab is None and not window.files.read_runner.is_busy
    )
    assert window.workspace.descent.state.training.epochs == 9 and window.files.path is None
    assert json.loads(record_path.read_text())["version"] == 1


def test_directory_without_records_is_named(tmp_path, capsys):
    assert main(["collect", str(tmp_path)]) == 2
    assert f"no .record file in {tmp_path}" in capsys.readouterr().err


def test_record_is_saved_if_its_dialog_closes_first(qtbot, driver, record_path, monkeypatch):
    window, can_write, messages = driver.window, threading.Event(), []

    def save_when_released(record, path):
        can_write.wait(30)
        save_record(record, path)

    monkeypatch.setattr("descentlab.app.shell.records.save_record", save_when_released)
    window.workspace.info_posted.connect(messages.append)
    wait_until(qtbot, lambda: not window.findChild(RecordDialog))
    driver.click("lesson_record")
    wait_for_dialog(qtbot, window, RecordDialog)
    driver.type_text("record_name", "Student")
    path = record_path.with_name("second.record")
    choose_file(qtbot, window, path)
    window.findChild(RecordDialog).reject()
    wait_until(qtbot, lambda: not window.findChild(RecordDialog))
    with qtbot.capture_exceptions() as exceptions:
        can_write.set()
        wait_until(qtbot, lambda: "Saved second.record." in messages)
    assert not exceptions and json.loads(path.read_text())["student"] == "Student"
