import numpy as np
import pytest

from descentlab.app.plotting.colors import get_class_colormap, get_facet_rgb, get_loss_rgb
from descentlab.app.plotting.symbols import CLASS_SHAPES
from descentlab.app.widgets.theme import DARK, LIGHT
from support.color_vision import (
    VISION_MATRICES,
    compute_color_distances,
    compute_contrast_ratios,
    convert_to_lab,
    parse_colors,
)

pytestmark = pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])


def list_mark_colors(theme):
    return parse_colors(*theme.series, theme.gradient, theme.momentum, theme.before, theme.text)


def get_class_rgb(theme):
    return (get_class_colormap(theme)[:, None] >> np.array([16, 8, 0]) & 255).astype(float)


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_marks_have_a_contrast_of_3_on_every_loss(theme, vision):
    assert compute_contrast_ratios(list_mark_colors(theme), get_loss_rgb(theme), vision).min() >= 3


def test_mark_colors_have_a_contrast_of_4_5_as_text(theme):
    background = parse_colors(theme.surface)
    assert compute_contrast_ratios(list_mark_colors(theme), background, "normal").min() >= 4.5


@pytest.mark.parametrize(
    ("vision", "minimum"), [("normal", 20), ("protanopia", 8), ("deuteranopia", 8)]
)
def test_runs_terms_and_classes_have_distinct_colors(theme, vision, minimum):
    colors = *theme.series, theme.gradient, theme.momentum, theme.negative, theme.positive
    assert compute_color_distances(parse_colors(*colors), vision).min() >= minimum


def test_loss_scale_is_gray_and_lighter_at_lower_loss(theme):
    lightness, *chroma = convert_to_lab(get_loss_rgb(theme)).T
    assert (np.diff(lightness) < 0).all() and np.ptp(lightness) > 15
    assert np.hypot(*chroma).max() < 10


def test_facets_are_lighter_at_lower_loss_and_stand_out_from_the_panel(theme):
    lightness = convert_to_lab(get_facet_rgb(theme))[:, 0]
    assert (np.diff(lightness) < 0).all() and lightness.min() > 28
    assert abs(lightness[-1] - convert_to_lab(parse_colors(theme.surface))[0, 0]) > 12


def test_class_regions_are_nowhere_brown(theme):
    lightness, a, b = convert_to_lab(get_class_rgb(theme)).T
    hue, chroma = np.degrees(np.arctan2(b, a)), np.hypot(a, b)
    assert not ((hue > 40) & (hue < 100) & (lightness < 50) & (chroma > 5) & (chroma < 50)).any()


@pytest.mark.parametrize("vision", ["normal", "protanopia", "deuteranopia"])
def test_class_regions_are_saturated_and_distinct(theme, vision):
    ends = get_class_rgb(theme)[[0, -1]]
    assert compute_color_distances(ends, vision).min() > 45


@pytest.mark.parametrize(
    ("vision", "minimum"), [("normal", 29), ("protanopia", 14), ("deuteranopia", 14)]
)
def test_ten_classes_have_distinct_colors_and_markers(theme, vision, minimum):
    assert len(theme.classes) == len(set(CLASS_SHAPES)) == 10
    assert compute_color_distances(parse_colors(*theme.classes), vision).min() >= minimum
