import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, confusion_matrix

from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.data.experiments.comparison_edits import apply_settings
from descentlab.data.readers import read_table
from support.comparisons import write_three_class_table


def test_several_classes_are_on_every_page(user, tmp_path):
    user.load(read_table(write_three_class_table(tmp_path / "three.csv")))
    comparison, result = user.model.comparison, user.model.focused_result
    y, table = comparison.split.test.y, user["scores"]
    titles = [table.horizontalHeaderItem(index).text() for index in range(3, 6)]
    assert titles == ["“ill” found", "“suspect” found", "“well” found"]

    page = user.open_page("threshold")

    def get_counts():
        return np.reshape([int(cell.text()) for cell in page.matrix.cells.values()], (3, 3))

    np.testing.assert_array_equal(get_counts(), confusion_matrix(y, result.predictions))
    assert [curve.label for curve in page.roc_plot.curves] == ["Logistic regression", "Naive Bayes"]
    user.choose("threshold_class", "suspect")
    user.choose("curves", "All classes")
    assert [curve.curve for curve in page.roc_plot.curves] == list(result.curves)
    user.type("threshold", "0.1")
    assert get_counts()[:, 1].sum() == (result.scores[:, 1] >= 0.1).sum()
    recall = (result.scores[y == 1, 1] >= 0.1).mean()
    assert page.class_table.item(1, 1).text().startswith(f"{recall:.2f} (")
    assert page.roc_plot.operating_point[1] == pytest.approx(recall)
    user.click("cell_2_1")
    assert page.rows_view.table_model.rowCount() == get_counts()[2, 1] > 0
    user.choose("threshold_class", "ill")
    assert user.model.threshold is None

    features = user.open_page("features")
    assert features.histograms.distributions[0].proportions.shape[0] == 3
    user.choose("odds_class", "suspect")
    assert features.odds.axis.title == "Odds ratio (“suspect” against “well”)"
    assert all(row.error_bar[0] <= row.bar <= row.error_bar[1] for row in features.odds.rows)
    region = user.open_page("regions").plots["logistic"].region
    assert set(region.scores.argmax(axis=-1).flat) == {0, 1, 2}
    row = user.open_page("case").chart.rows[1]
    assert row.text == f"well ({row.class_shares[2]:.0%})" and sum(
        row.class_shares
    ) == pytest.approx(1)
    rows = user.open_page("table").view.table_model
    assert {rows.get_text(row, 1) for row in range(rows.rowCount())} == {"ill", "suspect", "well"}


@pytest.mark.cross_validates
def test_the_main_chart_follows_the_metric_and_the_estimate(user):
    fitted = user.model.comparison.results["logistic"]
    user.choose("metric", "AUC")
    fold_mean = user.model.comparison.validations["logistic"].scores["auc"].mean()
    row = user["chart"].rows[1]
    assert (row.bar, row.diamond) == pytest.approx((fitted.auc, fold_mean))
    user.choose("estimate", "Cross-validation")
    page, row = user.tab.pages["results"], user["chart"].rows[1]
    assert (row.bar, row.diamond) == pytest.approx((fold_mean, fitted.auc))
    assert page.chart_panel.title == "AUC in cross-validation"
    assert page.verdict_panel.answers[0].text() == "No evidence from cross-validating 223 rows."
    assert "A tie with: " in page.verdict_panel.evidence[1].text()
    assert user.model.comparison.results["logistic"] is fitted, "nothing is refitted"


@pytest.mark.cross_validates
def test_test_rows_are_shown_before_cross_validation_starts(user):
    store, states = user.model, []

    def record_state():
        if store.controller.is_current and (task := store.controller.active_task):
            states.append((task[0].kind, user["chart"].rows[-1].bar))

    store.results_changed.connect(record_state)
    store.apply_edit(apply_settings, {"seed": 5})
    user.qtbot.waitUntil(lambda: not store.is_busy)
    accuracy = store.comparison.candidates[-1].accuracy
    assert {bar for kind, bar in states if kind is TaskKind.CROSS_VALIDATION} == {accuracy}


def test_recalibration_and_a_required_sensitivity(user):
    page, y = user.open_page("calibration"), user.model.comparison.split.test.y
    before = page.chart.rows[2].bar
    user.choose("calibration", "Sigmoid (Platt)")
    scores = user.model.comparison.results["bayes"].scores[:, 1]
    assert before != page.chart.rows[2].bar == pytest.approx(brier_score_loss(y, scores))
    assert sum(each.row_count for each in page.plot.bins) == len(y)

    page = user.open_page("threshold")
    user.choose("threshold_rule", "For a sensitivity")
    user.type("min_sensitivity", "97")
    result = user.model.focused_result
    assert result.fitted.threshold.confusion.sensitivity >= 0.97
    found = result.scores[y == 1, 1] >= float(user["threshold"].text())
    assert int(user["true_positive"].text()) == found.sum()
    assert f"and {found.mean():.2f} (" in page.rule.text()
    assert "for a sensitivity of 97%" in user.open_page("results").split_caption.text()
