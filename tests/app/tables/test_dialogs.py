import pytest

from descentlab.app.runtime.executor import wait_for_executors
from descentlab.app.tables.loader import LoadingBar, TableLoader, needs_preview
from descentlab.app.tables.preview import PreviewDialog
from descentlab.app.tables.recordings import RecordingsDialog
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.read_options import ColumnRole, PastedText
from support.recordings import serve_directory, write_study
from support.tables import ROWS, format_table, get_rows, parse_table, select_option


def show_dialog(qtbot, dialog):
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def click_for_table(qtbot, dialog, button):
    with qtbot.waitSignal(dialog.table_selected) as signal:
        button.click()
    return signal.args[0]


def test_the_loader_reads_fails_and_cancels(qtbot, tmp_path):
    loader = TableLoader()
    bar = LoadingBar(loader)
    qtbot.addWidget(bar)
    with qtbot.waitSignal(loader.loaded) as signal:
        loader.read_table(PastedText(format_table("\t")))
        assert bar.isVisible()
    assert get_rows(signal.args[0]) == ROWS
    assert not (bar.isVisible() or needs_preview(signal.args[0]))
    with qtbot.waitSignal(loader.failed) as signal:
        loader.read_table(tmp_path / "absent.csv")
    assert isinstance(signal.args[1], FileNotFoundError)
    with qtbot.assertNotEmitted(loader.loaded, wait=20):
        loader.read_table(PastedText(format_table()))
        bar.cancel_button.click()
        wait_for_executors(10)


def test_an_ambiguous_file_is_corrected_in_the_preview(qtbot):
    dialog = show_dialog(qtbot, PreviewDialog(PastedText("x;y\n1.234;a\n2.000;b\n")))
    qtbot.waitUntil(lambda: "ambiguous" in dialog.messages.toPlainText())
    assert not dialog.use_button.isEnabled()
    assert dialog.lines_view.get_text(1, 0) == "1.234"
    select_option(dialog.option_combos["decimal"], ",")
    qtbot.waitUntil(dialog.use_button.isEnabled)
    assert dialog.rows_view.get_text(0, 0) == "1234"
    assert get_rows(click_for_table(qtbot, dialog, dialog.use_button)) == [[1234, "a"], [2000, "b"]]


def test_missing_codes_and_letter_case_are_corrected_in_the_preview(qtbot):
    table = parse_table("x,gene\n" + "-999,AA\n1,Aa\n2,aa\n" * 4)
    assert needs_preview(table)
    dialog = show_dialog(qtbot, PreviewDialog(table))
    for key, value in (("missing_values", ()), ("case_sensitive", False)):
        assert dialog.option_combos[key].isVisible()
        select_option(dialog.option_combos[key], value)
        qtbot.waitUntil(dialog.use_button.isEnabled)
    table = click_for_table(qtbot, dialog, dialog.use_button)
    assert (table.get_column("x").missing_count, len(table.get_column("gene").labels)) == (0, 1)


def test_roles_and_header_are_kept_with_the_table(qtbot):
    dialog = show_dialog(qtbot, PreviewDialog(parse_table("7,8,3\n1,2,0\n5,4,1\n6,9,1\n")))
    select_option(dialog.option_combos["header"], 1)
    qtbot.waitUntil(dialog.use_button.isEnabled)
    for row, role in ((0, ColumnRole.TARGET), (1, ColumnRole.IGNORED)):
        dialog.columns_view.selectRow(row)
        select_option(dialog.role_combo, role)
        qtbot.waitUntil(dialog.use_button.isEnabled)
    assert [dialog.columns_view.get_text(row, 2) for row in range(3)] == [
        "target",
        "left out: your choice",
        "feature",
    ]
    reopened_dialog = show_dialog(
        qtbot, PreviewDialog(click_for_table(qtbot, dialog, dialog.use_button))
    )
    assert (
        reopened_dialog.option_combos["header"].value(),
        reopened_dialog.role_combo.value(),
    ) == (
        1,
        ColumnRole.TARGET,
    )


def test_cancellation_restores_the_previous_option(qtbot):
    dialog = show_dialog(qtbot, PreviewDialog(parse_table(format_table())))
    select_option(dialog.option_combos["separator"], ";")
    dialog.loader.cancel()
    assert wait_for_executors(10)
    assert dialog.option_combos["separator"].value() is None
    assert dialog.use_button.isEnabled()


def test_builtin_table_preview_is_read_only(qtbot):
    dialog = show_dialog(qtbot, PreviewDialog(load_builtin("iris")))
    assert dialog.heading.text() == "Iris: 150 rows, 5 columns"
    assert not any(
        widget.isVisible()
        for widget in (dialog.use_button, dialog.role_combo, *dialog.option_combos.values())
    )


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_directory(write_study(tmp_path / "study")) as http_server:
        yield http_server


def test_recordings_fail_resume_and_are_cached(qtbot, server, short_retry_delay):
    dialog = show_dialog(qtbot, RecordingsDialog(url=server.address))
    assert not server.requested_files
    server.faults["1003.dat"] = 500
    dialog.download_button.click()
    qtbot.waitUntil(lambda: "error 500" in dialog.status_label.text())
    assert dialog.download_button.text() == "Resume"
    server.faults.clear()
    assert len(click_for_table(qtbot, dialog, dialog.download_button)) == 3
    server.requested_files.clear()
    dialog = show_dialog(qtbot, RecordingsDialog(url=server.address))
    assert click_for_table(qtbot, dialog, dialog.download_button).apgar is not None
    assert not server.requested_files


def test_cancel_does_not_block_on_a_stalled_server(qtbot, server):
    server.is_responsive.clear()
    dialog = show_dialog(qtbot, RecordingsDialog(url=server.address))
    dialog.download_button.click()
    qtbot.waitUntil(lambda: bool(server.requested_files))
    dialog.cancel_button.click()
    assert dialog.isVisible() and dialog.download_button.isEnabled()


def test_local_import_is_not_cached_as_a_download(qtbot, server, tmp_path):
    dialog = show_dialog(qtbot, RecordingsDialog(url=server.address))
    with qtbot.waitSignal(dialog.table_selected):
        dialog.load_source(tmp_path / "study")
    assert dialog.download_button.text() == "Download"
