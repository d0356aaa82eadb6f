import itertools

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent
from PySide6.QtWidgets import QApplication

from descentlab.app.api.slice_plane import compute_penalty_outline
from descentlab.app.descent.contours.surface_axes import compute_axes
from descentlab.app.descent.contours.surface_projection import SurfaceProjection
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.plotting.trajectory import PathStyle, Trajectory
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.data.experiments.tab_layout import Camera
from support.descent_tab import NO_BUTTON, NO_MODIFIER


def get_labels(plot):
    plot.grab()
    return {each.label.text.replace("\xa0", " "): each for each in plot.label_layout.drawn_labels}


def apply_settings(driver, **settings):
    driver.controller.session.apply_settings(settings)
    driver.wait_until_idle()


def hover(plot, pixel):
    """Move the pointer to `pixel`, and return the cursor's shape."""
    point = QPointF(*pixel)
    event = QMouseEvent(QEvent.Type.MouseMove, point, point, NO_BUTTON, NO_BUTTON, NO_MODIFIER)
    QApplication.sendEvent(plot.viewport(), event)
    return plot.viewport().cursor().shape()


def test_click_on_a_dot_seeks_and_keeps_the_start(driver):
    plot = driver.contour_plot
    pixel = plot.to_pixels(driver.snapshot.run.path[3]) + np.array([2, 0])
    assert hover(plot, pixel) == Qt.CursorShape.PointingHandCursor
    assert plot.get_hover_text(pixel) == "Go to step 3"
    driver.drag(plot, pixel)
    assert driver.snapshot.current.step == 3 and not driver.snapshot.run.path[0].any()


def test_click_on_a_dot_seeks_in_3d(driver):
    driver.click("three_d")
    view = driver.tab.contour_panel.surface_view
    view.grab()
    (trajectory,) = view.paths.trajectories.values()
    driver.drag(view, trajectory.dot_pixels[1])
    assert driver.snapshot.current.step == 2


@pytest.mark.parametrize(
    ("xs", "stride", "expected"),
    [
        ([0, 40, 60, 70, 72, 73], 1, [1, 2]),
        ([0, 40, 60, 70], 2, []),
        ([0, 40, 80, 41, 20], 1, [2, 4]),
    ],
    ids=["converging", "thinned", "revisited"],
)
def test_dots_mark_only_separate_consecutive_steps(xs, stride, expected):
    transform = ViewTransform(0, 0, 100, 100, (0, 1, 0, 1))
    pixels = np.column_stack([xs, np.full(len(xs), 50.0)])
    trajectory = Trajectory(transform, pixels, stride * np.arange(len(xs)), PathStyle("red", 2))
    assert trajectory.dot_steps.tolist() == expected


def test_handle_moves_the_start_by_the_pointer_offset(driver):
    plot = driver.contour_plot
    start = plot.to_pixels(np.zeros(3))
    pixel, offset = start + np.array([6, 6]), np.array([40, -20])
    assert hover(plot, pixel) == Qt.CursorShape.OpenHandCursor
    driver.drag(plot, pixel)
    assert not driver.controller.session.can_undo
    expected = plot.view_transform.to_data(start + offset)
    driver.drag(plot, pixel, pixel + offset)
    assert driver.snapshot.run.path[0, 1:] == pytest.approx(expected, abs=0.002)


def test_locked_start_has_no_handle(driver):
    plot = driver.contour_plot
    image = plot.grab().toImage()
    driver.controller.session.is_start_draggable = False
    assert plot.grab().toImage() != image
    assert hover(plot, plot.to_pixels(np.zeros(3))) == Qt.CursorShape.CrossCursor


def test_slice_minimum_is_omitted_at_the_optimum(driver):
    assert {*get_labels(driver.contour_plot)} - {"Downhill: −∇L"} == {"Start", "Optimum: 13.81"}


def test_race_labels_name_each_run_without_overlap(driver):
    for rate in (0.002, 0.004, 0.008):
        driver.click("pin")
        apply_settings(driver, rate=rate)
    labels = get_labels(driver.contour_plot)
    assert {"1 · η 0.001", "2 · η 0.002", "3 · η 0.004", "η 0.008"} <= {*labels}
    pairs = itertools.combinations(labels.values(), 2)
    assert not any(first.rect.intersects(second.rect) for first, second in pairs)
    assert driver.tab.contour_panel.legend.items[0][1].startswith("η\xa00.008")


@pytest.mark.parametrize(("penalty", "order"), [("l1", 1), ("l2", 2)])
def test_penalty_outline_is_the_level_set_through_the_optimum(driver, penalty, order):
    apply_settings(driver, penalty=penalty)
    plot, optimum = driver.contour_plot, driver.snapshot.optimum.point
    outline = compute_penalty_outline(driver.snapshot, plot.plane, optimum)
    assert np.linalg.norm(outline, order, axis=1) == pytest.approx(
        np.linalg.norm(optimum[1:], order)
    )
    assert plot.view_transform.contains(plot.view_transform.to_pixels(outline)).all()
    assert f"Equal {penalty.upper()} penalty" in get_labels(plot)
    driver.select_option("weight_across", 0)
    outline = compute_penalty_outline(driver.snapshot, plot.plane, optimum)
    assert np.abs(outline[np.abs(outline[:, 0]) < 100, 1]) == pytest.approx(abs(optimum[2]))


def test_highlight_marks_a_weight_a_term_and_a_row(driver):
    plot, highlight = driver.contour_plot, driver.controller.highlight
    driver.controller.seek(1)
    highlight.set_target(HighlightTarget(weight_index=2))
    assert any(text.startswith("w₂ = ") for text in get_labels(plot))
    highlight.set_target(HighlightTarget(term="before"))
    assert get_labels(plot)["before"].label.anchors == pytest.approx(plot.to_pixels(np.zeros(3)))
    highlight.set_target(HighlightTarget(row_index=4))
    tip = plot.view_transform.to_data(get_labels(plot)["−∇ of row 5 (direction)"].label.anchors)
    train = driver.snapshot.problem.train
    expected = train.targets[4] * train.design_matrix[4, 1:]  # −∇ of (y − f)² / 2 at w = 0.
    assert tip / np.hypot(*tip) == pytest.approx(expected / np.hypot(*expected), abs=0.01)


@pytest.mark.parametrize("azimuth", [0, 0.5, 2, -2.5])
@pytest.mark.parametrize("elevation", [0.1, 0.75, 1.5])
def test_3d_box_fills_its_area_and_ticks_lie_at_their_values(qapp, azimuth, elevation):
    ranges = (-1, 3), (10, 20), (0, 150)
    projection = SurfaceProjection(Camera(azimuth, elevation), ranges, (40, 10, 400, 300))

    def project(values):
        return projection.to_pixels(projection.to_box_space(values[:, :2], values[:, 2]))

    corners = np.array(list(itertools.product(*ranges)), dtype=float)
    pixels = project(corners)
    assert [*pixels.min(axis=0), *pixels.max(axis=0)] == pytest.approx([40, 10, 440, 310])
    for index, axis in enumerate(compute_axes(projection, QFontMetrics(qapp.font()))):
        assert axis.tick_labels
        for label, pixel in zip(axis.tick_labels, axis.tick_pixels, strict=True):
            on_edges = corners.copy()
            on_edges[:, index] = float(label.replace("−", "-"))
            assert np.abs(project(on_edges) - pixel).sum(axis=1).min() < 1e-6
