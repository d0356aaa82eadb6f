import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descentlab.app.plotting.view_transform import ViewTransform

FRAME = ViewTransform(40, 10, 400, 200, (-2.0, 2.0, 0.0, 1.0))
points = st.tuples(*[st.floats(-3000, 3000)] * 2).map(np.array)


def test_data_bounds_map_to_pixel_corners():
    corners = np.array([[-2.0, 1.0], [2.0, 0.0]])
    assert FRAME.to_pixels(corners).tolist() == [[40, 10], [440, 210]]
    assert FRAME.to_data(FRAME.to_pixels(corners)) == pytest.approx(corners)


@given(points, points)
def test_clipping_keeps_the_visible_part_of_a_segment(start, end):
    samples = np.linspace(start, end, 500)
    visible_samples = samples[FRAME.contains(samples)]
    segments, visible = FRAME.clip_segments(start[None], end[None])
    assert np.abs(segments).max(initial=0) < 700
    if len(visible_samples):
        endpoints = segments.reshape(2, 2)
        assert visible[0] and (endpoints.min(axis=0) <= visible_samples.min(axis=0) + 1e-6).all()
        assert (endpoints.max(axis=0) >= visible_samples.max(axis=0) - 1e-6).all()


def test_clipping_keeps_the_direction_of_a_diverging_segment():
    path = FRAME.to_pixels(np.array([[0, 0.5], [1e30, 0.5], [np.inf, np.nan]]))
    segments, visible = FRAME.clip_segments(path[:-1], path[1:])
    assert segments.tolist() == [[240, 110, 444, 110]] and visible.tolist() == [True, False]


def test_one_point_is_transformed_as_in_an_array():
    transform = ViewTransform(40, 5, 300, 200, (-1.3, 2.1, 0.2, 9.0))
    points = np.array([[0.1, 0.7], [1e308, -1e308], [np.inf, -np.inf], [np.nan, 1]])
    for point, expected in zip(points, transform.to_pixels(points), strict=True):
        np.testing.assert_array_equal(transform.to_pixels(point), expected, strict=True)
        np.testing.assert_array_equal(transform.to_pixels(point[None]), expected[None], strict=True)


def test_cropped_area_covers_the_visible_pixels_and_their_margin():
    transform = ViewTransform(40, 5, 300, 200, (0, 1, 0, 1))
    cropped = transform.crop_to(np.array([[100.5, 50.5], [1e150, 80.5]]), 10)
    assert (cropped.left, cropped.top, cropped.width, cropped.height) == (90, 40, 250, 51)
    assert transform.crop_to(np.array([[100, np.nan]]), 10) == transform
