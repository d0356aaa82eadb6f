"""The gallery, the check of a dropped or pasted run, and rate changes, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descentlab.app.api.run_check import resembles_run
from descentlab.app.api.run_comparison import CHECKED_SLOT
from descentlab.app.shell.preset_gallery import PresetGallery
from descentlab.app.shell.run_checking import CheckDialog
from support.descent import make_run
from support.descent_tab import DescentDriver
from support.student_code import print_history
from support.window import choose_file, find_action, press_keys, wait_for_dialog, wait_until

LEFT = Qt.MouseButton.LeftButton


def drop_file(window, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    modifiers = Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(600, 300), Qt.DropAction.CopyAction, mime, LEFT, modifiers))


def test_gallery_opens_presets_whose_live_numbers_follow_the_run(window, qtbot, tmp_path):
    driver, controller = DescentDriver(window.get_view("descent")), window.workspace.descent

    def open_preset(key):
        press_keys(window, "Ctrl+T")
        cards = {
            card.preset.key: card for card in wait_for_dialog(qtbot, window, PresetGallery).cards
        }
        wait_until(qtbot, lambda: cards["lab-batch"].thumbnail)
        assert not cards["lab-line"].grab().isNull()
        QTest.mouseClick(cards[key], LEFT)

    def read_live_values():
        driver.wait_until_idle()
        return [label.text() for label in window.get_view("descent").preset_strip.live_labels]

    open_preset("d2l-bowl")
    wait_until(qtbot, lambda: controller.snapshot.state.preset == "d2l-bowl")
    assert read_live_values() == ["−0.057646 ✓", "−0.000073 ✓"]
    assert window.minimumSizeHint().width() <= 1366
    driver.click("first")
    assert read_live_values() == ["−5.000000", "−2.000000"]

    (tmp_path / "other.txt").write_text("1,2,3\n4,5,6\n7,8,8\n")
    open_preset("ng-profit")
    choose_file(qtbot, window, tmp_path / "other.txt")
    wait_until(qtbot, lambda: "is not the course's ex1data1.txt" in window.banner.text)
    driver.click("close_preset")
    assert not window.get_view("descent").preset_strip.isVisible()


def test_dropped_and_pasted_runs_are_checked_live(window, qtbot, tmp_path):
    tab, controller = window.get_view("descent"), window.workspace.descent
    driver, path = DescentDriver(tab), make_run(reduction="mean").path
    np.savetxt(tmp_path / "weights.csv", path, delimiter=",")
    drop_file(window, tmp_path / "weights.csv")
    wait_until(qtbot, lambda: controller.snapshot.comparison.check)
    panel, printed = tab.panels["check_panel"], controller.snapshot.comparison.runs[-1]
    assert panel.isVisible() and "mean instead of sum" in panel.causes.text()
    assert printed.slot == CHECKED_SLOT and (printed.run.path == path).all()
    driver.click("seek_mismatch")
    driver.wait_until_idle()
    assert [step.step for step in controller.snapshot.steps] == [1, 1]
    expected, actual = controller.snapshot.steps
    assert panel.table.get_row(2)[4::2] == pytest.approx([expected.weights[2], actual.weights[2]])

    driver.select_option("reduction", "mean")
    wait_until(qtbot, lambda: panel.verdict.text().startswith("Your run matches"))

    QApplication.clipboard().setText("[0.1 0.2 0.3 -0.4]")
    window.files.paste_table()
    wait_until(qtbot, lambda: "has 4 numbers" in panel.verdict.text())
    driver.click("remove_check")
    driver.wait_until_idle()
    assert "check_panel" not in tab.panels

    find_action(window, "check_run").trigger()
    dialog = wait_for_dialog(qtbot, window, CheckDialog)
    dialog.editor.setPlainText(str(path[-1]))
    QTest.mouseClick(dialog.check_button, LEFT)
    wait_until(qtbot, lambda: getattr(controller.snapshot.comparison.check, "matches", False))


def test_rate_change_inside_an_epoch_is_added_edited_removed_and_undone(window):
    driver, controller = DescentDriver(window.get_view("descent")), window.workspace.descent
    controller.session.apply_settings({"mode": "sgd", "epochs": 2})
    driver.wait_until_idle()
    original = driver.snapshot.run
    controller.player.seek(37)
    driver.click("change_rate")
    driver.type_text("rate_change_0", "0,02")
    driver.wait_until_idle()
    changed = driver.snapshot.run
    assert changed.config.rate_changes == ((38, 0.02),)
    assert (changed.path[:38] == original.path[:38]).all()
    assert np.diff(changed.path, axis=0)[37] == pytest.approx(
        20 * np.diff(original.path, axis=0)[37]
    )
    driver.click("remove_rate_change_0")
    assert controller.state.training == original.config
    controller.session.undo()
    assert controller.state.training == changed.config
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    controller.session.apply_settings({"rate_changes": ((9, 0.1), (38, 0.02))})
    (field := driver.find_control("rate_change_1")).setFocus()
    QTest.keyClicks(field, "5")
    controller.session.apply_settings({"rate_changes": ((9, 0.1),)})  # With the edit uncommitted.
    assert controller.state.training.rate_changes == ((9, 0.1),)


@pytest.mark.parametrize(
    "text",
    [
        "0,0,0\n0.5,1.2,1\n1.5,0.3,0\n2.5,2.2,1",
        "x1\tx2\ty\n0\t0\t0\n0.5\t1.2\t0.7\n1.5\t0.3\t0.2",
        "\n".join(f"{t / 10},{t**2 / 7:.2f},{t**0.5:.2f}" for t in range(30)),
        "\n".join(f"{1990 + t},{40 * 1.02**t:.1f},{3 * 1.05**t:.2f}" for t in range(30)),
        "\n".join(f"{150 * 1.01**t:.1f},{50 * 1.02**t:.1f},{20 + t**0.5:.2f}" for t in range(30)),
    ],
    ids=["labels_from_origin", "tab_header", "time_from_origin", "years", "sorted_rows"],
)
def test_smooth_tables_and_tables_from_the_origin_do_not_resemble_runs(text):
    assert not resembles_run(text, make_run())


def test_tables_do_not_resemble_runs():
    run, rng = make_run(), np.random.default_rng(0)
    table = np.column_stack(
        [np.sort(rng.normal(size=40)), rng.normal(size=40), np.arange(40) // 20]
    )
    tables = print_history(table, "%.3f"), "0,0,0\n0,1,1\n1,0,1\n1,1,0", "a,b,y\n0,0,0\n0.5,1,1"
    assert not any(resembles_run(text, run) for text in (*tables, "x [cm],y [kg]\n1,2\n3,4"))
    runs = print_history(run.path[1:], "%.4f"), "w0,w1,w2\n1,2,3", str(run.path[-1])
    assert all(resembles_run(text, run) for text in runs)
