from itertools import pairwise

import pytest

from descentlab.app.plotting.plot import Plot


class EmptyPlot(Plot):
    def draw(self, painter):
        pass


def create_plot(request, width, bounds, **options):
    plot = EmptyPlot(**options)
    request.addfinalizer(plot.deleteLater)
    plot.resize(width, 200)
    plot.show()
    plot.set_bounds(bounds)
    return plot


@pytest.mark.parametrize("width", [110, 140, 200, 600])
def test_tick_labels_never_overlap(qapp, request, width):
    plot = create_plot(request, width, (-0.0045, -0.0001, 0, 1))
    ticks, measure = plot.axes[0].ticks, plot.fontMetrics().horizontalAdvance
    assert ticks
    for first, second in pairwise(ticks):
        gap = (second.position - first.position) * plot.view_transform.pixels_per_unit[0]
        assert gap > (measure(first.label) + measure(second.label)) / 2


@pytest.mark.parametrize("lock_aspect", [False, True])
def test_left_margin_grows_for_long_labels_and_shrinks_again(qapp, request, lock_aspect):
    plot = create_plot(request, 400, (0, 5, 0, 5), lock_aspect=lock_aspect)
    initial, metrics = plot.view_transform, plot.fontMetrics()
    plot.set_bounds((0, 0.001, 1234.001, 1234.002))
    widest = max(metrics.horizontalAdvance(tick.label) for tick in plot.axes[1].ticks)
    assert plot.view_transform.left > widest + metrics.height() > initial.left
    plot.set_bounds((0, 5, 0, 5))
    assert plot.view_transform.rect == initial.rect
    assert plot.view_transform.bounds == pytest.approx(initial.bounds)
