"""Three or more classes in the Descent tab, with real mouse and key events."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from scipy import special

from descentlab.app.descent.points import data_tools as tools
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.colors import blend_class_colors
from descentlab.app.widgets.theme import DARK, LIGHT
from descentlab.core.dataset import Task


def test_three_iris_species_can_be_checked_by_hand(driver):
    driver.select_option("task", Task.MULTICLASS)
    assert driver.find_control("loss").values() == ["softmax"]
    assert driver.status.startswith("No optimum") and "13.7" in driver.status
    driver.select_option("weight_across", 7)
    assert driver.contour_plot.plane.axis_names == ("w₂,₁ (virginica)", "w₀,₂ (setosa)")

    driver.select_option("mode", "sgd")
    snapshot, panel = driver.snapshot, driver.tab.panels["arithmetic_panel"]
    trace, train = snapshot.current.trace, snapshot.problem.train
    (row,), weights = trace.sample_indices, trace.before.parameters.reshape(3, 3)
    probabilities = special.softmax(weights @ train.design_matrix[row])
    error = probabilities[1] - (train.targets[row] == 1)
    for _ in range(3):
        driver.press_keys("Down", panel.equations)
    lines = panel.equations.text.splitlines()[2:]
    expected = {"g₁,₁": error * train.design_matrix[row, 1], "e₁": error, "p₁": probabilities[1]}
    results = {line.split(" = ")[0]: line.split(" = ")[-1] for line in lines}
    assert results.items() >= {(name, format_number(value, 6)) for name, value in expected.items()}

    driver.click("step_table")
    cells = driver.read_table_row(panel.tables.rows_table, 0)
    assert [cells[name] for name in ("f₀", "f₁", "f₂")] == pytest.approx(
        weights @ train.design_matrix[row]
    )
    assert cells["E"] == pytest.approx(-np.log(probabilities[int(cells["y"])]))
    assert panel.tables.weights_table.get_row(8)[:2] == ["w₂,₂", "x₂"]

    driver.click("fan")
    snapshot = driver.snapshot
    assert snapshot.sample_gradients.sum(axis=0) == pytest.approx(snapshot.current.gradient)


def test_painting_adds_a_class_in_one_undo_step(driver):
    driver.select_option("tool", tools.ADD_TOOLS[2])
    driver.drag_on_plot(driver.data_plot, (-2.5, 1.8), (-2.0, 1.8), (-1.5, 1.8))
    snapshot = driver.snapshot
    assert snapshot.problem.dataset.class_names == ("versicolor", "virginica", "C")
    assert snapshot.problem.dataset.y[100:].tolist() == [2, 2, 2]
    assert snapshot.run.config.loss == "softmax" and snapshot.parameter_count == 9
    assert driver.find_control("tool").currentText() == "Add C"
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert driver.snapshot.run.config.loss == "squared" and driver.snapshot.parameter_count == 3
    assert driver.find_control("tool").currentText() == "New class"


@pytest.mark.parametrize(("theme", "opacity"), [(LIGHT, 0.4), (DARK, 0.3)], ids=["light", "dark"])
def test_shading_grows_with_the_lead_and_vanishes_at_a_tie(theme, opacity):
    probabilities = np.array([[0.45, 0.1, 0.45], [0.3, 0.1, 0.6], [0, 0, 1], [np.nan] * 3])
    pixels = blend_class_colors(probabilities, theme)
    surface, full = (np.array(QColor(c).getRgb()[:3]) for c in (theme.surface, theme.classes[2]))
    tints = (pixels[:, None] >> np.array([16, 8, 0]) & 255) - surface
    assert tints == pytest.approx(opacity * np.outer([0, 0.3, 1, 0], full - surface), abs=1.5)
