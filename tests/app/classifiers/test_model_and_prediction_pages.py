"""Editing and tuning a model, and using a second table, with mouse and key events."""

import csv

from descentlab.app.classifiers.store import TableRole
from descentlab.app.export.text import CsvFormat
from descentlab.data.readers import read_table


def write_table(path, start, row_count, blank_rows=()):
    lines = [
        f"zz{index},{(index * 37 % 101) / 10},{index * 53 % 89},"
        + ("" if index in blank_rows else "yes" if index * 37 % 101 > 45 else "no")
        for index in range(start, start + row_count)
    ]
    path.write_text("\n".join(["patient_id,dose,age,outcome", *lines]))
    return read_table(path)


def test_tree_is_edited_tuned_and_drawn(user, tmp_path):
    user.load(write_table(tmp_path / "a.csv", 0, 80), models=("logistic", "tree"))
    page = user.open_page("model")
    assert not page.tree_panel.isVisible()
    user.choose("model_focus", "Decision tree")
    user.type("tree_max_depth", "1")
    assert page.tree_panel.isVisible() and len(page.tree_view.nodes) == 3
    assert page.tree_view.accessibleDescription().startswith("dose ≤ 4.")
    assert page.validation_plot.curves is None and page.learning_plot.curves is not None
    user.click("tree_max_depth_tune")
    curves, fitted = page.validation_plot.curves, user.model.focused_result.fitted
    assert curves.x_values[curves.chosen_index] == fitted.estimator.max_depth
    assert user["tree_max_depth"].text() == str(fitted.estimator.max_depth)
    user.click("model_reset")
    assert user.model.state.config.model_values == () and user["tree_max_depth"].text() == "3"


def test_blank_rows_and_a_new_table_are_predicted_and_saved(user, tmp_path, qtbot):
    user.load(write_table(tmp_path / "a.csv", 0, 80, blank_rows=(2, 9)))
    page = user.open_page("predict")
    cells = [[page.view.get_text(row, column) for column in (0, 1)] for row in (0, 1)]
    assert cells == [["zz2", "yes"], ["zz9", "no"]] and page.view.model().rowCount() == 2
    with page.redact():
        assert page.view.get_text(0, 0) == "yes"
    with qtbot.waitSignal(user.tab.second_table_requested) as request:
        user.click("predict_open")
    user.model.load_second_table(write_table(tmp_path / "b.csv", 100, 7), *request.args)
    user.wait()
    assert page.summary.text().startswith("7 rows of b.csv are predicted")
    user.model.export_prediction(user.model.table_prediction, tmp_path / "out.csv", CsvFormat.COMMA)
    user.wait()
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["prediction"] for row in rows] == [page.view.get_text(row, 2) for row in range(7)]


def test_test_table_reaches_the_pages_and_is_undone(user, tmp_path):
    user.load(write_table(tmp_path / "a.csv", 0, 60))
    user.click("protocol_fold")
    user.model.load_second_table(write_table(tmp_path / "b.csv", 60, 25), TableRole.TEST)
    user.wait()
    split = user.model.comparison.split
    assert (len(split.train), len(split.test)) == (60, 25)
    assert user["test_table"].currentText() == "b.csv"
    view = user.open_page("table").view.table_model
    assert [view.get_text(60, column) for column in (0, 2)] == ["test", "zz60"]
    user.choose("test_table", "Held-out rows")
    assert len(user.model.comparison.split.test) == 18
