import base64
import itertools

import pytest
from PySide6.QtCore import QCoreApplication, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QTextDocument
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QMessageBox, QWidget

from descentlab import resources
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS
from descentlab.app.lessons.user_lessons import UserLessons
from descentlab.app.runtime.directories import get_state_directory
from descentlab.app.shell.preferences import Preferences
from descentlab.data.datasets.painting import create_blank_dataset
from descentlab.data.experiments.descent_state import PaintedData
from descentlab.data.experiments.experiment_file import load_experiment
from descentlab.data.lessons.settings import SETTING_TYPES
from support.lessons import LessonDriver
from support.window import choose_file, find_action, open_window, wait_for_dialog, wait_until

HTML = "<b>x</b> <img src='a.png'> {answer} &amp;"
CUSTOM_LESSON = f"""
title.es = "{HTML}"
[[step]]
text = "{HTML}"
controls = ["epochs"]
question = {{ text = "?", choices = ["{HTML}", "no"], answer = 1 }}
goal = [{{ text = "Seven", epochs = 7 }}]
"""

FIRST_USER_LESSON = 1 + len(list((resources.DIRECTORY / "lessons").glob("*.lesson")))


@pytest.fixture(autouse=True)
def disable_native_dialogs():
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture
def disable_classifier_fits(monkeypatch):
    monkeypatch.setattr(ComparisonStore, "start", lambda _model: None)


def drop_file(window, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(QPointF(9, 9), Qt.CopyAction, mime, Qt.LeftButton, Qt.NoModifier)
        QApplication.sendEvent(window, event)


def drag_first_point(driver):
    driver.drag("data_plot", driver.view.model.snapshot.problem.inputs[0], (2, -1.2), (2, -1.5))
    driver.wait_until_idle()


def paint_before_and_during_lesson(driver, directory):
    points = create_blank_dataset()
    driver.window.workspace.descent.session.set_source(PaintedData(points))
    path = directory / "paint.lesson"
    path.write_text('title = "T"\n[[step]]\ntext = "x"\ncontrols = ["paint"]')
    drop_file(driver.window, path)
    driver.find_control("lesson_next")
    driver.wait_until_idle()
    drag_first_point(driver)
    assert isinstance(driver.view.model.state.source, PaintedData)
    return points


def test_exit_restores_both_tabs_and_undo_history(driver, disable_classifier_fits, tmp_path):
    workspace = driver.window.workspace
    store = workspace.classifiers
    store.set_config(store.state.config.apply_settings({"seed": 9}))
    driver.click("schedule_options")
    driver.type_text("epochs", 77)
    points = paint_before_and_during_lesson(driver, tmp_path)
    driver.click("lesson_leave")
    driver.click("lesson_10")
    assert workspace.classifiers.state.config.split.seed == 0
    driver.click("lesson_close")

    assert workspace.tab == "descent" and workspace.descent.state.source.dataset is points
    assert workspace.classifiers.state.config.split.seed == 9
    assert driver.find_control("epochs").text() == "77" and driver.find_visible("optimizer")
    assert (
        driver.find_visible("lessons")
        and find_action(driver.window, "show_classifiers").isEnabled()
    )
    driver.press_keys("Ctrl+Z")
    assert workspace.descent.state.source.table.builtin == "iris"


def test_painted_points_are_protected_from_crash_and_close_during_lesson(driver, qtbot, tmp_path):
    points = paint_before_and_during_lesson(driver, tmp_path)
    directory = get_state_directory() / "recovery"
    wait_until(qtbot, lambda: list(directory.glob("[!.]*.descent")))
    (recovery_file,) = directory.glob("[!.]*.descent")
    assert (load_experiment(recovery_file).descent.source.dataset.X == points.X).all()

    driver.window.close()
    wait_for_dialog(qtbot, driver.window, QMessageBox).button(QMessageBox.Cancel).click()
    assert driver.window.isVisible() and driver.view.model.state.source.dataset is points


def test_saving_in_lesson_does_not_overwrite_user_file(driver, qtbot, tmp_path):
    files, user_path = driver.window.files, tmp_path / "custom.descent"
    files.write_experiment(driver.window.workspace.experiment, user_path)
    wait_until(qtbot, lambda: files.path == user_path)
    before = user_path.read_bytes()
    driver.start_lesson(1)
    driver.press_keys("Ctrl+S")
    choose_file(qtbot, driver.window, tmp_path / "lesson.descent")
    wait_until(qtbot, lambda: files.path)
    assert load_experiment(tmp_path / "lesson.descent").descent.training.initial_weights == (
        0,
        1,
        0,
    )
    driver.click("lesson_leave")
    assert files.path == user_path and user_path.read_bytes() == before


def test_opening_table_exits_lesson_and_loads_into_user_state(driver, qtbot, tmp_path):
    user_controller, path = driver.window.workspace.descent, tmp_path / "t.csv"
    path.write_text(
        "a,b,class\n" + "".join(f"{n % 7}.5,{n % 5}.1,{'xy'[n % 2]}\n" for n in range(30))
    )
    driver.start_lesson(1)
    drop_file(driver.window, path)
    wait_until(qtbot, lambda: user_controller.state.source.table.name == "t.csv")
    assert driver.controller.lesson is None and driver.view.model is user_controller


def test_disallowed_change_blocks_goal_until_reset(driver):
    driver.start_lesson(4)
    driver.submit_answer(3)
    driver.view.model.session.apply_settings({"epochs": 7})
    driver.type_text("rate", 0.0001)
    driver.wait_until_idle()
    assert "Reset step" in driver.read_text("lesson_warning") and not driver.can_continue
    driver.click("lesson_reset")
    driver.type_text("rate", 0.0001)
    driver.wait_until_idle()
    assert driver.can_continue and not driver.read_text("lesson_warning")
    assert driver.window.focusWidget() is driver.find_control("rate"), (
        "checking must not take the focus"
    )


def test_stray_click_does_not_block_goal_and_user_can_drag_after_lesson(driver):
    driver.start_lesson(4)
    driver.submit_answer(3)
    driver.drag("contour_plot", (0.2, 0.1))
    driver.type_text("rate", 0.0001)
    driver.wait_until_idle()
    assert driver.can_continue and not driver.read_text("lesson_warning")
    assert driver.window.lessons.dock.isAncestorOf(driver.find_control("rate"))
    driver.click("lesson_close")
    driver.drag("contour_plot", (0.2, 0.1))
    assert any(driver.view.model.state.training.initial_weights) and driver.read_text("status")


@pytest.mark.parametrize(("version", "is_met_at_start"), [(1, True), (2, False)])
def test_goal_that_setup_meets_needs_action_in_format_2(driver, tmp_path, version, is_met_at_start):
    path = tmp_path / "met.lesson"
    path.write_text(
        f'version = {version}\ntitle = "T"\n[[step]]\ntext = "x"\ncontrols = ["epochs"]\n'
        'goal = [{ text = "g", accuracy.min = 0.5 }]'
    )
    drop_file(driver.window, path)
    driver.find_control("lesson_next")
    driver.wait_until_idle()
    assert driver.can_continue == is_met_at_start
    driver.type_text("epochs", 70)
    driver.wait_until_idle()
    assert driver.can_continue


def test_format_2_shows_formulas_and_lists_but_no_html(driver, tmp_path):
    path = tmp_path / "rich.lesson"
    text = f"**Bold** $x^2$ {HTML} [a](b) ![c](d)\n\n- one\n- two"
    path.write_text(f'version = 2\ntitle = "T"\n[[step]]\ntext = """{text}"""')
    drop_file(driver.window, path)
    document = QTextDocument()
    document.setHtml(driver.find_control("lesson_text").text())
    assert document.toPlainText() == f"Bold \ufffc {HTML} [a](b) ![c](d)\none\ntwo"
    assert document.find("Bold").charFormat().font().bold() and document.lastBlock().textList()
    url = document.find("\ufffc").charFormat().toImageFormat().name()
    image = QImage.fromData(base64.b64decode(url.removeprefix("data:image/png;base64,")))
    pixels = itertools.product(range(image.width()), range(image.height()))
    assert {0, 1} == {image.pixelColor(*pixel).alpha() // 128 for pixel in pixels}


def test_user_lessons_persist_and_missing_file_can_be_removed(qtbot, tmp_path):
    paths = [tmp_path / "first.lesson", tmp_path / "second.lesson"]
    with open_window(qtbot) as window:
        driver = LessonDriver(qtbot, window)
        for path in (*paths, paths[0]):
            path.write_text(f'title = "{path.stem}"\n[[step]]\ntext = "x"')
            drop_file(window, path)
            driver.click("lesson_leave")
    paths[0].unlink()
    with open_window(qtbot) as window:
        driver = LessonDriver(qtbot, window)
        driver.click("lessons")
        assert (
            driver.read_text(f"lesson_missing_{FIRST_USER_LESSON}")
            == "The file first.lesson is missing."
        )
        assert not driver.find_visible(
            f"lesson_missing_{FIRST_USER_LESSON + 1}"
        ) and not driver.find_visible(f"lesson_{FIRST_USER_LESSON + 2}")
        driver.click(f"lesson_{FIRST_USER_LESSON}")
        wait_until(qtbot, lambda: "first.lesson" in window.banner.text)
        driver.click(f"lesson_remove_{FIRST_USER_LESSON}")
        driver.click(f"lesson_{FIRST_USER_LESSON}")
        assert driver.find_control("lesson_title").text() == "second"
    assert len(UserLessons(Preferences()).list_entries()) == 1


def test_unfinished_step_must_meet_goal_again(driver):
    driver.start_lesson(4)
    driver.submit_answer(1)
    driver.type_text("rate", 0.0001)
    driver.wait_until_idle()
    assert driver.read_text("lesson_verdict").startswith("✗")
    driver.press_keys("Alt+Right")
    driver.click("lesson_back")
    driver.wait_until_idle()
    assert not driver.read_text("lesson_goal_1").startswith("✓")


def test_points_are_read_only_without_paint_control(driver):
    driver.start_lesson(1)
    drag_first_point(driver)
    assert not isinstance(driver.view.model.state.source, PaintedData)


def test_step_is_restored_after_window_rebuild(driver, qtbot):
    driver.start_lesson(1)
    driver.submit_answer(2)
    for action in ("language_es", "theme_dark", "presentation"):
        with qtbot.waitSignal(driver.window.rebuilt):
            find_action(driver.window, action).trigger()
        assert driver.find_control("start_0") and not driver.find_visible("rate")
        assert not driver.find_visible("contour_panel")
    assert driver.read_text("lesson_title") == "Una recta que clasifica"
    driver.type_start(0, 0, 1)
    driver.wait_until_idle()
    assert "Una horizontal" in driver.read_text("lesson_verdict")
    assert driver.controller.current_step.is_done and driver.window.width() == 1366


def test_keyboard_navigation_and_skipped_lesson_stays_unfinished(driver):
    for keys in ("Ctrl+L", "Tab", "Return"):
        driver.press_keys(keys)
    assert driver.read_text("lesson_title").startswith("Loss")
    for keys in ("x", "Return"):
        driver.press_keys(keys)
    assert driver.read_text("lesson_input_error") and driver.controller.current_step.needs_answer
    for keys in ("Backspace", "4", ".", "6", "5", "Return", "Alt+Right", "Space", "Return"):
        driver.press_keys(keys)
    assert driver.read_text("lesson_verdict") == "Your prediction: Go down"
    dock = driver.window.lessons.dock
    for control in (*dock.findChildren(QAbstractButton), *dock.findChildren(QLineEdit)):
        assert control.isHidden() or (control.accessibleName() and control.toolTip())
    for keys in ("Alt+Right", "Alt+Right", "Alt+Right", "Ctrl+L", "Ctrl+L"):
        driver.press_keys(keys)
    assert "finished" not in driver.find_control("lesson_2").accessibleName()
    driver.click("lesson_2")
    assert driver.read_text("lesson_position") == "Step 2 of 4"


def test_custom_lesson_opens_from_menu_and_shows_plain_text(driver, qtbot, tmp_path):
    path = tmp_path / "custom.lesson"
    path.write_text(CUSTOM_LESSON, encoding="utf-8")
    find_action(driver.window, "open_lesson").trigger()
    choose_file(qtbot, driver.window, path)
    driver.submit_answer(1)
    for key in ("lesson_title", "lesson_text", "lesson_verdict"):
        assert driver.read_text(key).endswith(HTML)
        assert driver.find_control(key).textFormat() == Qt.TextFormat.PlainText

    path.write_text(CUSTOM_LESSON.replace("epochs = 7", "epocs = 7"), encoding="utf-8")
    drop_file(driver.window, path)
    wait_until(qtbot, lambda: "step[1].goal[1].epocs" in driver.window.banner.text)
    driver.type_text("epochs", 7)
    driver.wait_until_idle()
    assert driver.can_continue
    driver.click("lesson_next")
    assert "&lt;b&gt;" in driver.find_control(f"lesson_{FIRST_USER_LESSON}").toolTip()


def test_failing_setup_shows_error(driver, qtbot, tmp_path):
    path = tmp_path / "few.lesson"
    setup = 'setup = { data = "xor", rows = 4, test_share = 0.9 }'
    path.write_text(f'title = "T"\n[[step]]\ntext = "x"\npanels = ["data"]\n{setup}')
    drop_file(driver.window, path)
    assert "at least 2 rows" in driver.find_control("lesson_warning").text()


@pytest.mark.parametrize("tab", TAB_SCHEMAS)
def test_tab_provides_every_key_of_its_schema(driver, qtbot, tmp_path, tab):
    schema, path = TAB_SCHEMAS[tab], tmp_path / "all.lesson"

    def drop_lesson(setup):
        path.write_text(
            f'title = "T"\ntab = "{tab}"\n[[step]]\ntext = "x"\nsetup.{setup}\n'
            f"controls = {list(schema.controls)}\npanels = {list(schema.panels)}"
        )
        with qtbot.waitSignal(driver.controller.step_changed):
            drop_file(driver.window, path)
        driver.wait_until_idle()

    drop_lesson("models = []" if tab == "classifiers" else "data = 'iris'")
    assert {*SETTING_TYPES[tab], *schema.metrics} <= driver.controller.goal_values.keys()
    if tab == "descent":
        clicked_keys = {"paint", "stage", "traced_unit", "selected_weight"}  # Set on a plot.
        missing_keys = set(schema.controls) - driver.view.sidebar.keys - clicked_keys
        for setup in ("data = 'iris'", "model = 'network'", "data = 'line'", "function = 'bowl'"):
            drop_lesson(setup)
            missing_keys -= {widget.objectName() for widget in driver.view.findChildren(QWidget)}
        assert missing_keys == set()
    else:
        assert set(schema.panels) == driver.view.pages.keys()
