import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QLabel,
    QLineEdit,
    QSlider,
    QWidget,
)
from sklearn.metrics import confusion_matrix

from descentlab.app.classifiers import selftest
from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.app.export.images import list_panels, render_image, render_svg
from descentlab.app.widgets import theme
from descentlab.core.evaluation import comparison as evaluation
from descentlab.core.evaluation.comparison import compare_models
from descentlab.core.evaluation.config import LAB_SPLIT, EvaluationConfig, SplitConfig
from descentlab.core.evaluation.results import FittedModel
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.evaluation.svm_search import FoldPredictor
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.read_options import PastedText
from descentlab.data.readers import read_table
from descentlab.data.selection import ThresholdRule, prepare_dataset
from support.comparisons import INJECTION_NAMES, write_injection_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LEFT = Qt.MouseButton.LeftButton


def get_shown_scores(user, key="scores"):
    table = user[key]
    columns = range(table.columnCount())
    headings = [table.horizontalHeaderItem(index).text().replace("\n", " ") for index in columns]
    rows = ([table.item(row, index).text() for index in columns] for row in range(table.rowCount()))
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def assert_matches_fresh_comparison(user):
    state = user.model.state
    reference = compare_models(prepare_dataset(state.table, state.selection).dataset, state.config)
    expected = [f"{result.accuracy:.1%}" for result in reference.results.values()]
    assert [row["Accuracy"] for row in get_shown_scores(user).values()] == expected
    scores = [each.metrics[reference.main_metric] for each in reference.performances.values()]
    bars = [(row.bar, row.error_bar) for row in user["chart"].rows]
    assert bars == [(score.value, score.interval) for score in scores]


def get_visible_text(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def get_shown_counts(user):
    cells = ("true_negative", "false_positive", "false_negative", "true_positive")
    return [int(user[cell].text()) for cell in cells]


@pytest.fixture
def blocked_search(monkeypatch):
    """Block the search at its last gamma until the returned event is set."""
    release, predict_path = threading.Event(), FoldPredictor.predict_path

    def predict_path_after_release(predictor, c_values, parameters, progress):
        if parameters["gamma"] == 1:
            release.wait(30)
        return predict_path(predictor, c_values, parameters, progress)

    monkeypatch.setattr(FoldPredictor, "predict_path", predict_path_after_release)
    yield release
    release.set()


def test_initial_view_shows_verdict_and_scores(user):
    assert_matches_fresh_comparison(user)
    shown = get_visible_text(user.tab)
    for expected in ("Simulated data", "No evidence with these 67 test rows", "Yes: Logistic regr"):
        assert expected in shown
    assert shown.count("not for clinical decisions") == 1
    assert "4 rows with missing values are left out" in shown
    assert get_shown_scores(user)["Majority baseline"]["“low score” found"] == "0 of 13"
    assert "Precision (“normal”)" not in get_shown_scores(user)["Naive Bayes"]
    user.click("all_metrics")
    assert {"Training accuracy", "Precision (“normal”)", "F1 (“normal”)"} < set(
        get_shown_scores(user, "extra_scores")["Naive Bayes"]
    )


def test_ctu_uhb_metrics_name_their_class(user, shared_data):
    user.load(read_table(shared_data / "ctu-uhb-apgar.csv"))
    row = get_shown_scores(user)["Logistic regression"]
    assert (row["“normal” found"], row["“low score” found"]) == ("140 of 142", "0 of 24")
    assert get_visible_text(user.tab).count("No evidence with these 166 test rows") == 2
    assert "Simulated" not in get_visible_text(user.tab)
    assert (
        "0 of 24 “low score” test rows are found by: Logistic regression. No"
        in get_visible_text(user.tab)
    )
    user.click("all_metrics")
    row = get_shown_scores(user, "extra_scores")["Logistic regression"]
    assert row["Sensitivity (“normal” found)"] == "0.99 (0.95–1.00)"
    assert row["Specificity (“low score” found)"] == "0.00 (0.00–0.14)"
    page = user.open_page("threshold")
    assert page.roc_plot.labels == (
        "1 − specificity (“low score” missed)",
        "Sensitivity (“normal” found)",
    )
    assert page.pr_plot.labels == ("Sensitivity (“normal” found)", "Precision (“normal”)")
    assert user.open_page("features").odds.axis.title == "Odds ratio (“normal”)"


def test_protocol_edits_apply_and_undo(user):
    initial, first = user.model.state, user.model.comparison.results["logistic"]
    user.click("protocol_fold")
    user.type("test_size", "42,5")
    user.type("seed", "3")
    for key in ("stratify", "standardize", "balanced"):
        user.click(key)
    user.choose("score", "5 minutes")
    user.choose("cut_off", "> 6 (clinical)")
    state = user.model.state
    assert state.config.split == SplitConfig(0.425, 3, stratify=True, group_duplicates=True)
    assert (state.config.standardize, state.config.balance_classes) == (False, True)
    assert (state.selection.target, state.selection.positive) == ("Apgar 5", ThresholdRule(">", 6))
    assert "Apgar 1" not in state.selection.features
    assert_matches_fresh_comparison(user)

    while user.model.can_undo:
        user.model.undo()
    assert user.model.state == initial and user["seed"].text() == "0"
    assert user.model.comparison.results["logistic"] is first
    user.model.redo()
    assert user["test_size"].text() == "42.5"


def test_notebook_button_applies_the_lab_recipe(user):
    user.click("protocol_fold")
    user.choose("cut_off", "> 6 (clinical)")
    user.click("notebook", wait=False)
    assert user.model.state.config == EvaluationConfig(LAB_SPLIT, standardize=False)
    assert user.model.state.selection.positive == ThresholdRule(">", 7)


def test_edit_recomputes_only_invalidated_tasks(user, monkeypatch, blocked_search):
    fitted, fit_model = [], evaluation.fit_model
    monkeypatch.setattr(
        evaluation,
        "fit_model",
        lambda *arguments: fitted.append(arguments[0]) or fit_model(*arguments),
    )
    user.click("models_fold")
    user.click("model_svm", wait=False)
    user.qtbot.waitUntil(
        lambda: (
            user.model.controller.search is not None
            and user.model.controller.search.best_index is not None
        )
    )
    costs = user.model.controller.search.c_values
    user.click("model_forest", wait=False)
    user.qtbot.waitUntil(lambda: "forest" in user.model.comparison.results)
    assert user.model.controller.search.c_values is costs, "the search began again"
    assert get_shown_scores(user)["SVM (RBF)"]["Accuracy"] == "Computing…"
    blocked_search.set()
    user.wait()
    assert fitted == ["svm", "forest"]

    user.open_page("search")
    user.type("c_highest", "100")
    assert fitted == ["svm", "forest", "svm"]


def test_heat_map_shows_partial_results_and_cancel_keeps_finished_ones(user, blocked_search):
    page = user.open_page("search")
    assert "not among the models" in page.summary.text()
    user.model.set_config(replace(user.model.state.config, models=("logistic", "svm")))
    user.qtbot.waitUntil(
        lambda: page.heat_map.search is not None and page.heat_map.search.best_index is not None
    )
    assert not page.heat_map.search.is_complete and page.legend.items[0][1] == "best so far"
    assert not user.model.can_export
    user.click("cancel")
    assert list(user.model.comparison.results) == ["baseline", "logistic"]
    assert len(user.open_page("features").importance.rows) == 8
    user.open_page("results")
    assert get_shown_scores(user)["SVM (RBF)"]["Accuracy"] == "Cancelled"
    user.open_page("search")
    blocked_search.set()
    user.click("resume")
    assert user.model.comparison.is_complete and page.heat_map.search.is_complete
    assert "Best: C = " in page.summary.text()

    user.type("c_lowest", "5000")  # Above the highest, so the bounds are swapped.
    user.type("c_steps", "2")
    assert user.model.state.config.grid.c_range == LogRange(1000, 5000, 2)
    assert "edge" in page.summary.text()
    user.click("grid_reset", wait=False)
    assert user.model.state.config.grid == SearchGrid()


def test_one_threshold_drives_curves_matrix_and_rows(user):
    page, verdict = user.open_page("threshold"), user.model.comparison.significance
    result, truth = user.model.focused_result, user.model.comparison.split.test.y

    def assert_linked():
        predicted = result.scores[:, 1] >= float(user["threshold"].text())
        (true_negatives, false_positives), (false_negatives, true_positives) = confusion_matrix(
            truth, predicted
        )
        assert get_shown_counts(user) == [
            true_negatives,
            false_positives,
            false_negatives,
            true_positives,
        ]
        assert page.roc_plot.operating_point == pytest.approx(
            [false_positives / 13, true_positives / 54]
        )
        assert page.pr_plot.operating_point == pytest.approx(
            [true_positives / 54, true_positives / predicted.sum()]
        )
        assert user["threshold_slider"].value() == (~predicted).sum()

    def to_pixel(point):
        return QPoint(*page.roc_plot.view_transform.to_pixels(np.array(point)).round().astype(int))

    initial = get_shown_counts(user)
    user.qtbot.mousePress(
        page.roc_plot.viewport(), LEFT, pos=to_pixel(page.roc_plot.operating_point)
    )
    user.qtbot.mouseMove(page.roc_plot.viewport(), to_pixel([0.0, 0.3]))
    user.qtbot.mouseRelease(page.roc_plot.viewport(), LEFT, pos=to_pixel([0.0, 0.3]))
    assert page.roc_plot.operating_point == pytest.approx([0, 0.3], abs=0.02)
    assert_linked()
    user.qtbot.keyClick(user["threshold_slider"], Qt.Key.Key_Left)
    assert page.roc_plot.operating_point[1] == pytest.approx(17 / 54)
    assert_linked()
    user.type("threshold", "0,7")
    assert_linked()
    assert user.model.comparison.significance == verdict and "optimistic" in page.rule.text()

    assert len(page.controls.scale.labels) == 7
    for position, label in page.controls.scale.labels.items():
        user["threshold_slider"].setValue(position)
        assert user.model.threshold == pytest.approx(float(label.replace("−", "-")), rel=0.005)
    user.type("threshold", "0,7")

    user.click("false_negative")
    listed, scores = (
        page.rows_view.table_model.rows,
        user.model.state.table.get_column("Apgar 1").values,
    )
    assert len(listed) == get_shown_counts(user)[2] and (scores[listed] > 7).all()
    assert all(
        float(page.rows_view.table_model.get_text(row, 0)) < 0.7 for row in range(len(listed))
    )

    user.type("threshold", "2")
    assert page.class_table.item(0, 2).text() == "PPV –"
    assert "no row is predicted as “normal”" in page.class_caption.text()
    user.click("threshold_reset")
    assert get_shown_counts(user) == initial
    user.choose("focus", "Majority baseline")
    assert get_shown_counts(user) == [0, 13, 0, 54]


def test_inspection_pages_show_their_results(user):
    stability = user.open_page("stability")
    assert [len(row.dots) for row in stability.chart.rows] == [25, 25, 25]
    user.choose("stability_metric", "AUC")
    assert stability.chart.rows[0].text == "0.50, first in 0 of 25"

    features = user.open_page("features")
    assert len(features.histograms.distributions) == len(features.odds.rows) == 8
    assert features.odds.rows[0].label.startswith("LowSTV, per +12")
    logistic = features.importance.rows
    user.choose("importance_model", "Naive Bayes")
    assert len(features.importance.rows) == 8 and features.importance.rows != logistic

    table = user.open_page("table").view.table_model
    uses = [table.get_text(row, 0) for row in range(table.rowCount())]
    assert [uses.count(use) for use in ("training", "test", "left out")] == [156, 67, 4]


def test_regions_and_sending_their_features_to_the_descent_tab(user):
    page = user.open_page("regions")
    assert "LowSTV" in page.plots["bayes"].labels, "it opens on the strongest features"
    user.choose("pair_x", "LowSTV")
    user.choose("pair_y", "MeanSTV")
    user.choose("pair_y", "LowSTV")
    plot, mean_stv = (
        page.plots["bayes"],
        user.model.state.table.get_column("MeanSTV").values,
    )
    assert plot.labels == ("MeanSTV", "LowSTV") and "refitted" in page.note.text()
    assert np.isin(plot.region.points[:, 0], mean_stv).all()
    with user.qtbot.waitSignal(user.model.descent_requested) as sent:
        user.click("send")
    expected = replace(user.model.state.selection, features=("MeanSTV", "LowSTV"))
    assert sent.args == [user.model.state.table, expected]


def test_a_typed_test_row_gets_that_rows_predictions(user):
    page, comparison = user.open_page("case"), user.model.comparison
    for index, value in enumerate(comparison.split.test.X[5]):
        user.type(f"case_{index}", str(value))
    expected = [result.scores[5, 1] for result in comparison.results.values()]
    assert [row.bar for row in page.chart.rows] == pytest.approx(expected)
    assert page.warning.text() == ""
    user.type("case_1", "900")
    assert page.warning.text().endswith("Baseline.")
    user.click("case_reset")
    assert float(user["case_1"].text()) == np.median(comparison.split.train.X[:, 1])


def test_feature_list_toggles_features_and_shows_exclusion_reasons(user):
    user.click("features_fold")
    features = user["features"]
    labels = [features.item(row).text() for row in range(features.count())]
    assert {"Hospital (constant)", "Apgar 5 (an Apgar score)"} < set(labels)
    box = features.visualItemRect(features.item(labels.index("LowSTV")))
    user.qtbot.mouseClick(features.viewport(), LEFT, pos=QPoint(box.left() + 8, box.center().y()))
    for key in (Qt.Key.Key_Home, Qt.Key.Key_End, Qt.Key.Key_Space):
        user.qtbot.keyClick(features, key)
    user.wait()
    assert not {"LowSTV", "MeanLTV"} & set(user.model.state.selection.features)
    assert user["features_fold"].text() == "Features (6 of 11)"
    assert_matches_fresh_comparison(user)


def test_imputation_keeps_incomplete_rows(user):
    user.choose("missing", "Fill in")
    assert len(user.model.comparison.dataset) > 223 and "filled in" in get_visible_text(user.tab)
    assert_matches_fresh_comparison(user)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,class\n1,a\n2,a\n3,a\n", "only one class"),
        ("x,class\n1,a\n2,a\n3,a\n4,b\n", "Too few rows of class “b”"),
        ("x,class\n1,a\ninf,a\n3,b\n4,b\n", "infinite"),
    ],
)
def test_an_unusable_table_names_the_cause_and_the_results_stay(user, text, cause):
    before = get_shown_scores(user)
    user.load(read_table(PastedText(text)))
    assert cause in user["error"].text() and "of apgar-simulated.csv" in user["error"].text()
    assert get_shown_scores(user) == before and not user.model.can_export
    user.qtbot.waitUntil(user.tab.stale_overlay.isVisible)
    for key in user.tab.pages:
        user.open_page(key)
    user.choose("data", "Apgar (simulated)")
    assert user.model.controller.is_current and not (
        user.tab.banner.isVisible() or user.tab.stale_overlay.isVisible()
    )


def test_markup_in_names_stays_text_on_every_page(user, tmp_path):
    name = "b.csv" if sys.platform == "win32" else "<b>.csv"  # Windows forbids < in a file name.
    user.load(read_table(write_injection_table(tmp_path / name)))
    assert user.model.state.config.split == SplitConfig()
    for key in user.tab.pages:
        page = user.open_page(key)
        assert "<b>" not in render_svg(page) and not render_image(page).isNull()
    assert [user["table"].table_model.get_heading(index) for index in (2, 3, 4)] == list(
        INJECTION_NAMES
    )
    for label in user.tab.findChildren(QLabel):
        assert "<" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    tips = " ".join(widget.toolTip() for widget in user.tab.findChildren(QWidget))
    assert "&lt;b&gt;x" in tips and "<b>" not in tips


def test_export_reports_its_result(user, tmp_path):
    user.model.export_comparison("report", tmp_path / "mine.html")
    user.wait()
    assert "No evidence with these 67" in (tmp_path / "mine.html").read_text(encoding="utf-8")
    assert "mine.html" in user.tab.status_row.label.text()

    user.model.export_comparison("results", tmp_path / "absent" / "x.csv")
    user.wait()
    assert "absent" in user["error"].text() and user.model.controller.is_current


@pytest.mark.parametrize("key", ["open", "preview", "recordings"])
def test_table_buttons_emit_requests(user, key):
    with user.qtbot.waitSignal(getattr(user.tab, f"{key}_requested")):
        user.click(key)


def test_every_control_has_object_name_accessible_name_tooltip_and_tab_focus(user):
    user.open_page("case")
    kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider, QAbstractScrollArea)
    controls = [
        each
        for each in user.tab.findChildren(QWidget)
        if isinstance(each, kinds) and (each.objectName() or not isinstance(each, kinds[-1]))
        if not each.objectName().startswith(("qt_", "Scroll"))
        if each.metaObject().className() != "QTableCornerButton"
    ]
    assert len({each.objectName() for each in controls}) == len(controls) > 80
    for each in controls:
        assert each.accessibleName() and len(each.toolTip()) > 20, each.objectName()
        assert each.focusPolicy() & Qt.FocusPolicy.TabFocus, each.objectName()


def test_a_rebuilt_view_shows_the_same_results_and_fits_when_presenting(user, qapp):
    before, results = get_shown_scores(user), dict(user.model.comparison.results)
    theme.apply_theme(qapp, dark=True, presentation=True)
    user.tab = ClassifiersTab(user.model)
    user.qtbot.addWidget(user.tab)
    user.tab.show()
    assert get_shown_scores(user) == before and user.model.comparison.results == results
    user.tab.resize(1366, 690)
    user.click("all_metrics")
    user.qtbot.wait(20)
    chart, note = user["chart"], user.tab.pages["results"].split_caption
    assert chart.geometry().bottom() < note.geometry().top()
    assert chart.verticalScrollBar().maximum() == 0
    assert user.tab.minimumSizeHint().width() <= 1366 and user.tab.minimumSizeHint().height() <= 690


def test_the_self_check_passes_and_can_fail(user, monkeypatch):
    def wait(ready, seconds):
        user.qtbot.waitUntil(ready, timeout=1000 * seconds)
        return True

    assert selftest.check_tab(user.tab, wait) == []
    monkeypatch.setattr(
        FittedModel,
        "_predict_batch",
        lambda _self, rows: (np.full((len(rows), 2), 0.5), 1 * (rows[:, 0] < 0)),
    )
    assert "The check of SVM (RBF) failed." in selftest.check_tab(user.tab, wait)


def test_a_picture_says_when_its_data_are_simulated(user):
    for key in ("results", "threshold"):
        assert "Simulated data." in render_svg(user.open_page(key))
    user.model.set_table(replace(user.model.state.table, is_simulated=False))
    user.wait()
    for key in ("threshold", "results"):
        assert "Simulated data." not in render_svg(user.open_page(key))


def test_long_title_is_elided_before_the_simulated_remark(user):
    panel = list_panels(user.open_page("threshold"))[0]
    panel.title = "A long title " * 20
    assert "Simulated data." in render_svg(panel)


def test_a_picture_of_the_threshold_page_holds_no_unused_column(user):
    picture = render_svg(user.open_page("threshold"))
    assert user["cell_rows"].table_model.rowCount() > 0
    assert "Duration" in picture and "Record" not in picture
    assert "Record" not in render_svg(user.open_page("table"))
    assert user["table"].table_model.get_heading(3) == "Record"


def test_uncommitted_case_value_is_discarded_with_its_form(user, qtbot):
    user.open_page("case")
    user.tab.activateWindow()
    user["case_7"].setFocus()
    qtbot.waitUntil(user["case_7"].hasFocus)
    user["case_7"].selectAll()
    qtbot.keyClicks(user["case_7"], "777")
    user.load(load_builtin("iris"))
    assert user.model.comparison is not None and not user.model.controller.case_overrides
