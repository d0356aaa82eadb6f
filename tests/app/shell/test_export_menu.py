import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QProgressDialog

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.cli import main
from descentlab.app.export import images
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.theme import get_theme
from support.window import choose_file, press_keys, wait_for_dialog, wait_until

ORIGINAL_START = ComparisonStore.start  # conftest.py replaces it with a no-op.


def trigger_export(window, label):
    menu = window.menus.export_menu
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().startswith(label)).trigger()


def open_figure_dialog(qtbot, window, **values):
    trigger_export(window, "Figure")
    dialog = wait_for_dialog(qtbot, window)
    for name, value in values.items():
        choice = getattr(dialog, f"{name}_choice")
        while choice.value() != value:
            is_below = choice.values().index(value) > choice.currentIndex()
            QTest.keyClick(choice, Qt.Key_Down if is_below else Qt.Key_Up)
    wait_until(qtbot, lambda: dialog.canvas is not None)
    return dialog


def save_figure(qtbot, window, path, **values):
    dialog = open_figure_dialog(qtbot, window, format=path.suffix, **values)
    QTest.mouseClick(dialog.save_button, Qt.LeftButton)
    choose_file(qtbot, window, path)
    wait_until(qtbot, lambda: path.exists() and not window.exports.runner.is_busy)


@pytest.mark.parametrize("is_presenting", [False, True])
def test_window_and_command_line_give_the_same_figure(qtbot, window, tmp_path, is_presenting):
    assert main(["fit", "--size", "page", "--dpi", "96", "--export", str(tmp_path / "a.png")]) == 0
    if is_presenting:
        with qtbot.waitSignal(window.rebuilt):
            window.appearance.set_presentation(True)
    window.resize(1111, 700)
    save_figure(qtbot, window, tmp_path / "b.png", size="page", dpi=96)
    with Image.open(tmp_path / "a.png") as expected, Image.open(tmp_path / "b.png") as actual:
        assert np.array_equal(np.asarray(expected), np.asarray(actual))
    assert (get_theme().scale > 1) == is_presenting and window.updatesEnabled()


def test_recording_in_presentation_mode_outlives_its_file_dialog(qtbot, window, tmp_path):
    with qtbot.waitSignal(window.rebuilt):
        window.appearance.set_presentation(True)
    trigger_export(window, "Web page")
    choose_file(qtbot, window, tmp_path / "run.html")
    wait_until(qtbot, lambda: not window.findChildren(QFileDialog))
    wait_for_dialog(qtbot, window, QProgressDialog).reject()
    assert get_theme().scale > 1 and window.updatesEnabled()


def test_dialog_previews_the_size_and_refuses_too_many_pixels(qtbot, window):
    dialog = open_figure_dialog(qtbot, window, panel="loss_panel", size="column")
    assert dialog.summary.text() == "8.5 × 7 cm, text of 8 pt, 1004 × 827 pixels"
    size = dialog.preview.pixmap().size()
    assert size.width() / size.height() == pytest.approx(8.5 / 7, abs=0.01)
    dialog.reject()
    dialog = open_figure_dialog(qtbot, window, format=".gif", dpi=600)
    assert "megapixels" in dialog.summary.text() and not dialog.save_button.isEnabled()
    dialog.reject()


def test_gif_is_recorded_at_the_selected_size(qtbot, window, tmp_path):
    window.workspace.descent.session.apply_settings({"epochs": 3})
    wait_until(qtbot, lambda: window.workspace.descent.is_run_current)
    save_figure(qtbot, window, tmp_path / "a.gif", panel="loss_panel", size="column", dpi=150)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.n_frames) == ((502, 413), 4)
    wait_until(qtbot, lambda: not window.findChildren(QProgressDialog))


def test_svg_and_pdf_contain_column_names_as_text(qtbot, window, tmp_path):
    names = ["<b>x", 'a"); print(1)#']
    rows = "".join(f"{n * 7 % 11}\t{n * n % 13}\t{n % 2}\n" for n in range(30))
    (tmp_path / "odd.tsv").write_text("\t".join([*names, "class\n"]) + rows)
    window.files.open_source(tmp_path / "odd.tsv")
    wait_until(qtbot, lambda: window.workspace.table.path and not window.workspace.descent.is_busy)
    for name in ("all.svg", "all.pdf"):
        save_figure(qtbot, window, tmp_path / name)
    text = "".join(ElementTree.parse(tmp_path / "all.svg").getroot().itertext())
    assert all(name in text for name in names)
    assert b"/Type /Font" in (tmp_path / "all.pdf").read_bytes()


def test_clipping_in_an_svg_does_not_hide_what_is_drawn(window):
    def parse_pairs(text):
        return np.array(re.findall(r"-?[\d.]+(?:e[-+]\d+)?", text), float).reshape(-1, 2)

    root = ElementTree.fromstring(images.render_svg(window.get_view("descent")))
    clips = {
        each.get("id"): parse_pairs(each[0].get("d")) for each in root.findall(".//{*}clipPath")
    }
    is_inside_clip = []
    for clipped in root.findall(".//{*}g[@clip-path]"):
        corners = clips[clipped.get("clip-path")[5:-1]]
        for group in clipped.findall("{*}g[@transform]"):
            for text in group.findall("{*}text"):
                position = np.array([text.get("x"), text.get("y"), 1], float)
                point = position @ parse_pairs(group.get("transform"))
                is_inside_clip.append(
                    ((corners.min(0) - 2 <= point) & (point <= corners.max(0) + 2)).all()
                )
    assert len(is_inside_clip) > 30
    assert np.mean(is_inside_clip) > 0.9  # A table's last row may be clipped.


def test_shortcut_copies_all_panels_to_the_clipboard(window):
    press_keys(window, "Ctrl+Shift+C")
    size = QApplication.clipboard().image().size()
    assert size.toTuple() == (4000, 2250)


def test_steps_and_script_export_the_current_run(qtbot, window, tmp_path):
    window.workspace.descent.session.apply_settings({"epochs": 7, "rate": 0.00123})
    wait_until(qtbot, lambda: window.workspace.descent.is_run_current)
    for label, name in (("Steps", "steps.csv"), ("NumPy", "run.py")):
        trigger_export(window, label)
        choose_file(qtbot, window, tmp_path / name)
        wait_until(qtbot, lambda: not window.exports.runner.is_busy)
    with (tmp_path / "steps.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file))[-1]["step"] == "7"
    assert "0.00123" in (tmp_path / "run.py").read_text("utf-8")


def test_a_comparison_is_saved_through_the_same_dialog(qtbot, window, tmp_path, monkeypatch):
    monkeypatch.setattr(ComparisonStore, "start", ORIGINAL_START)
    store = window.workspace.classifiers
    store.set_config(replace(store.state.config, models=()))
    window.workspace.show_tab("classifiers")
    wait_until(qtbot, lambda: window.workspace.classifiers.can_export)
    save_figure(qtbot, window, tmp_path / "a.svg", panel="accuracy")
    assert "Simulated data." in (tmp_path / "a.svg").read_text("utf-8")
    trigger_export(window, "Report")
    choose_file(qtbot, window, tmp_path / "seed 0.1")
    wait_until(qtbot, (tmp_path / "seed 0.1.html").exists)
    assert "67 test rows" in (tmp_path / "seed 0.1.html").read_text(encoding="utf-8")


def test_both_tabs_have_the_same_menu_structure(window):
    menu, structures = window.menus.export_menu, []
    for tab in ("descent", "classifiers"):
        window.workspace.show_tab(tab)
        menu.aboutToShow.emit()
        labels = [action.text() for action in menu.actions()]
        structures.append((labels[:3], labels.count("")))
    assert structures[0] == structures[1] and "Figure…" in structures[0][0]


def test_export_does_not_replace_the_open_table(qtbot, window, table_file):
    expected = table_file.read_bytes()
    window.files.open_source(table_file)
    wait_until(
        qtbot, lambda: window.workspace.table.path and window.workspace.descent.is_run_current
    )
    trigger_export(window, "Steps")
    wait_for_dialog(qtbot, window, QFileDialog).setOption(QFileDialog.DontConfirmOverwrite)
    choose_file(qtbot, window, table_file)
    assert "the data came from" in window.banner.text and table_file.read_bytes() == expected


@pytest.mark.parametrize(("language", "separators"), [("en", ",;;"), ("es", ";,,")])
def test_csv_format_follows_the_language_until_another_is_chosen(
    qtbot, window, tmp_path, language, separators
):
    with qtbot.waitSignal(window.rebuilt):
        window.appearance.set_language(language)
    for index, separator in enumerate(separators):
        trigger_export(window, _("Steps as CSV…"))
        if index == 1:
            dialog = wait_for_dialog(qtbot, window, QFileDialog)
            dialog.selectNameFilter(dialog.nameFilters()[1])
        choose_file(qtbot, window, tmp_path / f"{index}.csv")
        wait_until(qtbot, lambda: not window.exports.runner.is_busy)
        line = (tmp_path / f"{index}.csv").read_text("utf-8").splitlines()[2]
        assert line.startswith("1;1;0,001;" if separator == ";" else "1,1,0.001,")


def test_web_page_states_which_steps_it_omits(qtbot, window, tmp_path, monkeypatch):
    monkeypatch.setattr("descentlab.app.descent.animation._MAX_FRAMES", 3)
    trigger_export(window, _("Web page that plays the run…"))
    choose_file(qtbot, window, tmp_path / "run.html")
    wait_until(qtbot, (tmp_path / "run.html").exists)
    assert "shows 2 of the 50 steps" in (tmp_path / "run.html").read_text("utf-8")
