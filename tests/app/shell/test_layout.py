import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSplitterHandle, QToolButton, QWidget

from descentlab.app.plotting.legend import ColorBar, Legend
from descentlab.app.plotting.plot import Plot
from descentlab.app.shell.presentation import PresentationBar
from descentlab.app.widgets.controls import create_tool_button
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.panel_header import PanelHeader
from descentlab.app.widgets.wrapping import WrappingWidget
from descentlab.data.experiments.arrangement import Arrangement, create_row
from descentlab.data.experiments.tab_layout import TabLayout
from support.window import choose_file, open_window, wait_until

LEFT_BUTTON = Qt.MouseButton.LeftButton
DEFAULT_ROWS = [["data", "contour"], ["loss", "arithmetic"]]


def wait_for_layout(qtbot, window):
    for _index in range(3):  # A legend's new height resizes its plot, which can start a task.
        wait_until(qtbot, lambda: not window.workspace.descent.is_busy)
        qtbot.wait(10)


def set_appearance(qtbot, window, language="en", is_presenting=False):
    with qtbot.waitSignal(window.rebuilt):
        window.appearance.set_language(language)
    with qtbot.waitSignal(window.rebuilt):
        window.appearance.set_presentation(is_presenting)
    wait_for_layout(qtbot, window)


def list_visible(parent, widget_type):
    return [widget for widget in parent.findChildren(widget_type) if widget.isVisible()]


def get_rows(window):
    """Return the panels' keys in rows, from their geometry on screen."""
    rows = {}
    origins = {panel.key: panel.mapTo(window, QPoint()) for panel in list_visible(window, Panel)}
    for key, origin in sorted(origins.items(), key=lambda item: (item[1].y(), item[1].x())):
        rows.setdefault(origin.y(), []).append(key.removesuffix("_panel"))
    return list(rows.values())


def get_sizes(window):
    panels = sorted(list_visible(window, Panel), key=lambda panel: panel.key)
    return [size for panel in panels for size in (panel.width(), panel.height())]


def find_panel_action(window, name):
    window.panels_menu.parent().aboutToShow.emit()
    return window.panels_menu.findChildren(QAction, name)[-1]


def trigger_panel_action(qtbot, window, name):
    find_panel_action(window, name).trigger()
    wait_for_layout(qtbot, window)


def drag_widget(widget, global_end):
    QTest.mousePress(widget, LEFT_BUTTON)
    QTest.mouseMove(widget, widget.mapFromGlobal(global_end))
    QTest.mouseRelease(widget, LEFT_BUTTON, pos=widget.mapFromGlobal(global_end))


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize(("is_presenting", "min_fraction"), [(False, 0.35), (True, 0.55)])
def test_plots_cover_the_window(qtbot, window, language, is_presenting, min_fraction):
    set_appearance(qtbot, window, language, is_presenting)
    assert (window.width(), window.height()) == (1366, 768)
    boxes = [plot.view_box.geometry() for plot in list_visible(window, Plot)]
    assert len(boxes) == 3
    assert sum(box.width() * box.height() for box in boxes) >= min_fraction * 1366 * 768


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("is_presenting", [False, True])
def test_no_title_legend_or_caption_is_clipped(qtbot, window, language, is_presenting):
    def check_texts():
        wait_for_layout(qtbot, window)
        assert window.width() == 1366
        for panel in list_visible(window, Panel):
            for widget in list_visible(panel, WrappingWidget):
                assert widget.height() >= widget.measure_height(widget.width()), panel.key
            title = panel.header.title_label
            if title.width() < title.measure_width():  # It wraps only after all tools overflow.
                assert all(
                    button in (panel.maximize_button, panel.header.menu_button)
                    for button in list_visible(panel.header, QToolButton)
                )

    set_appearance(qtbot, window, language, is_presenting)
    check_texts()
    window.lessons.toggle_dock()
    check_texts()
    window.workspace.descent.session.update_view({"both_modes": True})
    check_texts()
    window.workspace.show_tab("classifiers")
    view = window.get_view("classifiers")
    for key in view.pages:
        view.show_page(key)
        check_texts()


def test_tools_overflow_into_the_menu_before_the_title_wraps(qtbot):
    panel = Panel("test", "A title of several words")
    qtbot.addWidget(panel)
    buttons = [create_tool_button(f"tool_{index}", "A wide tool", "") for index in range(3)]
    for button in buttons:
        panel.add_tool(button)
    panel.set_body(QWidget())
    panel.show()
    title, visible_counts = panel.header.title_label, []
    for width in (700, 400, 330, 230, 700):
        panel.resize(width, 200)
        qtbot.wait(5)
        assert title.width() >= title.measure_width()
        visible_counts.append(sum(button.isVisible() for button in buttons))
        assert panel.header.menu_button.isVisible() == (visible_counts[-1] < 3)
        if visible_counts[-1] == 0:
            QTest.mouseClick(panel.header.menu_button, LEFT_BUTTON)
            assert all(button.isVisible() for button in buttons)
            with qtbot.waitSignal(buttons[2].clicked):
                for key in (Qt.Key.Key_Down, Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Space):
                    QTest.keyClick(panel.header.menu.focusWidget() or panel.header.menu, key)
            assert not panel.header.menu.isVisible()
    assert visible_counts[0] == visible_counts[-1] == 3 and visible_counts[-2] == 0


@pytest.mark.parametrize("width", [150, 300, 2000])
def test_legend_has_a_separate_rectangle_for_every_item(qtbot, width):
    legend = Legend()
    qtbot.addWidget(legend)
    texts = ["Start", "A long note that is wider than a narrow legend", "x" * 80, "Loss: 1.5"]
    legend.set_items([(None, text) for text in texts], ColorBar("f", ("0", "1", "2"), None))
    rects = legend.compute_rects(width)
    assert len(rects) == 5
    for index, rect in enumerate(rects):
        assert rect.right() < width and rect.bottom() < legend.heightForWidth(width)
        assert not any(rect.intersects(other) for other in rects[:index])
    metrics = legend.fontMetrics()
    for text, rect in zip(texts, rects, strict=False):
        assert rect.width() * (rect.height() // metrics.height()) >= metrics.horizontalAdvance(text)
    assert (len({rect.top() for rect in rects}) == 1) == (width == 2000)


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (0.5, 0.5, [["loss", "contour"], ["data", "arithmetic"]]),
        (0.05, 0.5, [["contour"], ["data", "loss", "arithmetic"]]),
        (0.5, 0.95, [["contour"], ["loss", "arithmetic"], ["data"]]),
        (-0.2, 0.5, DEFAULT_ROWS),
    ],
)
def test_dragging_a_title_moves_its_panel(qtbot, window, x, y, expected):
    view = window.get_view("descent")
    target = view.panels["loss_panel"]
    end = target.mapToGlobal(QPoint(int(x * target.width()), int(y * target.height())))
    drag_widget(view.panels["data_panel"].header.title_label, end)
    wait_for_layout(qtbot, window)
    assert get_rows(window) == expected


def test_menu_hides_shows_moves_and_resets(qtbot, window):
    sizes = get_sizes(window)
    for name, expected in (
        ("show_data_panel", [["contour"], ["loss", "arithmetic"]]),
        ("show_sigmoid_panel", [["contour", "sigmoid"], ["loss", "arithmetic"]]),
        ("move_loss_panel_above_contour_panel", [["loss"], ["contour", "sigmoid"], ["arithmetic"]]),
        ("show_arithmetic_panel", [["loss"], ["contour", "sigmoid"]]),
        ("show_contour_panel", [["loss"], ["sigmoid"]]),
        ("show_loss_panel", [["sigmoid"]]),
    ):
        trigger_panel_action(qtbot, window, name)
        assert get_rows(window) == expected
    assert not find_panel_action(window, "show_sigmoid_panel").isEnabled()
    trigger_panel_action(qtbot, window, "reset_layout")
    assert get_rows(window) == DEFAULT_ROWS
    assert get_sizes(window) == pytest.approx(sizes, abs=2)


def test_layout_survives_a_rebuild_and_is_saved(qtbot, window, tmp_path):
    trigger_panel_action(qtbot, window, "show_loss_panel")
    original_sizes = get_sizes(window)
    for handle in list_visible(window, QSplitterHandle):
        drag_widget(handle, handle.mapToGlobal(handle.rect().center()) + QPoint(-90, -60))
    wait_for_layout(qtbot, window)
    rows, sizes = get_rows(window), get_sizes(window)
    assert sizes != pytest.approx(original_sizes, abs=50)
    set_appearance(qtbot, window, "es")
    assert get_rows(window) == rows and get_sizes(window) == pytest.approx(sizes, abs=3)
    path = tmp_path / "layout.descent"
    window.files.save()
    choose_file(qtbot, window, path)
    wait_until(qtbot, lambda: window.workspace.document.path == path)
    trigger_panel_action(qtbot, window, "reset_layout")
    wait_until(qtbot, window.isWindowModified)
    with open_window(qtbot, path) as reopened:
        wait_until(qtbot, lambda: reopened.workspace.document.path == path)
        wait_for_layout(qtbot, reopened)
        assert get_rows(reopened) == rows and get_sizes(reopened) == pytest.approx(sizes, abs=3)


def test_presentation_follows_the_chosen_panels_and_keeps_its_own_edits(qtbot, window):
    trigger_panel_action(qtbot, window, "show_data_panel")
    rows = get_rows(window)
    set_appearance(qtbot, window, is_presenting=True)
    assert get_rows(window) == rows
    trigger_panel_action(qtbot, window, "show_contour_panel")
    set_appearance(qtbot, window)
    assert get_rows(window) == rows
    set_appearance(qtbot, window, is_presenting=True)
    assert get_rows(window) == rows[1:]
    trigger_panel_action(qtbot, window, "reset_layout")
    assert get_rows(window) == [["data", "contour", "loss"]]


def test_hidden_outcome_stays_hidden_after_a_new_run(qtbot, window):
    view = window.get_view("descent")
    view.set_outcome_visible(False)
    window.workspace.descent.session.apply_settings({"rate": 1.0})
    wait_for_layout(qtbot, window)
    assert not (view.status_row.label.text() or view.contour_panel.legend.isVisible())
    assert not view.status_row.use_rate_button.isVisible()
    view.set_outcome_visible(True)
    assert "Diverg" in view.status_row.label.text() and view.contour_panel.legend.isVisible()


def test_hidden_outcome_removes_the_contours_loss_labels(qtbot, window):
    view = window.get_view("descent")
    plot = view.contour_panel.plot
    wait_for_layout(qtbot, window)
    for is_visible in (False, True):
        view.set_outcome_visible(is_visible)
        plot.grab()
        texts = [each.label.text for each in plot.label_layout.drawn_labels]
        assert "Start" in texts
        assert any("13.81" in text for text in texts) == is_visible


def test_hidden_outcome_removes_the_loss_curves_minimum(qtbot, window, monkeypatch):
    view, texts = window.get_view("descent"), []
    wait_for_layout(qtbot, window)
    monkeypatch.setattr(
        "descentlab.app.descent.curves.loss_plot.draw_line_labels",
        lambda _painter, _transform, labels: texts.append([label.text for label in labels]),
    )
    for is_visible in (False, True):
        view.set_outcome_visible(is_visible)
        view.panels["loss_panel"].plot.grab()
        assert ("Minimum: 13.81" in texts.pop()) == is_visible


def test_plots_cover_the_window_in_a_presented_race_of_seven(qtbot, window):
    controller = window.workspace.descent
    window.findChild(QToolButton, "race_all").click()
    qtbot.waitUntil(lambda: len(controller.snapshot.steps) == 7, timeout=60_000)
    controller.seek(3)
    for language in ("en", "es"):
        set_appearance(qtbot, window, language, is_presenting=True)
        boxes = [plot.view_box.geometry() for plot in list_visible(window, Plot)]
        assert sum(box.width() * box.height() for box in boxes) >= 0.55 * 1366 * 768


def test_unknown_panels_and_a_hidden_maximized_panel_are_ignored(qtbot, window):
    layout = TabLayout(None, ("sigmoid_panel",), None, Arrangement((create_row(1, unknown=1),)))
    window.get_view("descent").apply_layout(layout)
    wait_for_layout(qtbot, window)
    assert get_rows(window) == DEFAULT_ROWS


def test_race_table_shares_a_cell_with_the_arithmetic_until_both_are_shown(qtbot, window):
    session = window.workspace.descent.session
    assert not find_panel_action(window, "show_race_panel").isEnabled()
    session.set_pinned_runs((window.workspace.descent.state.run_config,))
    wait_for_layout(qtbot, window)
    assert get_rows(window)[1] == ["loss", "race"]
    QTest.mouseClick(window.findChild(QToolButton, "show_arithmetic"), LEFT_BUTTON)
    wait_for_layout(qtbot, window)
    assert get_rows(window) == DEFAULT_ROWS
    trigger_panel_action(qtbot, window, "show_race_panel")
    assert get_rows(window)[1] == ["loss", "arithmetic", "race"]
    session.set_pinned_runs(())
    wait_for_layout(qtbot, window)
    assert get_rows(window) == DEFAULT_ROWS


def test_hidden_panel_is_not_updated_until_it_is_shown(qtbot, window):
    controller, view = window.workspace.descent, window.get_view("descent")
    wait_for_layout(qtbot, window)
    last_caption = view.panels["data_panel"].caption.text()
    trigger_panel_action(qtbot, window, "show_data_panel")
    controller.player.seek(0)
    wait_for_layout(qtbot, window)
    assert view.panels["data_panel"].caption.text() == last_caption
    trigger_panel_action(qtbot, window, "show_data_panel")
    assert view.panels["data_panel"].caption.text() != last_caption


@pytest.mark.parametrize("tab", ["descent", "classifiers"])
def test_presentation_button_restores_the_sidebar(qtbot, window, tab):
    window.workspace.show_tab(tab)
    set_appearance(qtbot, window, is_presenting=True)
    sidebar, (bar,) = window.get_view(tab).sidebar, list_visible(window, PresentationBar)
    for expected in (False, True, False):
        assert sidebar.isVisible() == expected
        QTest.mouseClick(bar.sidebar_button, LEFT_BUTTON)


def test_restricted_view_shows_only_the_declared_tools(qtbot, window):
    view = window.get_view("descent")
    for controls in (["three_d"], ["paint", "log_loss"]):
        view.restrict_view(controls, ["data", "contours", "curve"])
        wait_for_layout(qtbot, window)
        assert not view.sidebar.isVisible() and get_rows(window) == [["data", "contour"], ["loss"]]
        for control, name in (("three_d", "three_d"), ("paint", "tool"), ("log_loss", "log_loss")):
            assert view.findChild(QWidget, name).isVisible() == (control in controls)


def test_hidden_tool_takes_no_width_from_the_title(qtbot):
    header, tools = PanelHeader("panel", "Loss by epoch"), [QToolButton(), QToolButton()]
    qtbot.addWidget(header)
    for tool in tools:
        header.add_tool(tool, None)
    tools[0].hide()
    header.show()
    title = header.title_label
    for width in range(title.measure_width() + 120, title.measure_width(), -1):
        header.resize(width, header.height())
        header.layout().activate()
        assert title.width() >= title.measure_width() or not tools[1].isVisible()
