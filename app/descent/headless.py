"""The Descent tab's panels, laid out off screen as a figure."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.descent.contours.contour_plot import ContourPlot
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.tab import DescentTab
from descentlab.app.export import offscreen
from descentlab.app.export.figure_layout import arrange_figure
from descentlab.app.export.figure_options import Canvas, FigureOptions
from descentlab.app.plotting.plot import Plot
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.tab_layout import TabLayout


@contextmanager
def open_figure(
    state: DescentState,
    known: RunComparison | None,
    layout: TabLayout,
    options: FigureOptions,
    source: DescentTab | None = None,
) -> Iterator[tuple[DescentTab, Canvas]]:
    """Yield a tab that shows `state`, with the runs of `known` and the zoom of `source`."""
    offscreen.ensure_application()
    with ExitStack() as stack:
        controller = DescentController(state, known)
        stack.callback(offscreen.delete_object, controller)
        stack.callback(controller.shutdown)
        tab = stack.enter_context(offscreen.open_view(lambda: DescentTab(controller)))
        tab.sidebar.hide()
        tab.apply_layout(layout)
        offscreen.wait_for_results(lambda: controller.is_busy)  # Legends depend on the slice.
        canvas = arrange_figure(tab.panel_area, options)
        if source is not None:
            _copy_zoom(source, tab)
        offscreen.wait_for_results(lambda: controller.is_busy)
        yield tab, canvas


def _copy_zoom(source: DescentTab, target: DescentTab) -> None:
    """The contour plot is omitted, because its bounds are part of the state."""
    for plot in source.panel_area.findChildren(Plot):
        copy = target.panel_area.findChild(type(plot), plot.objectName())
        if plot.is_view_moved and copy is not None and not isinstance(plot, ContourPlot):
            copy.set_bounds(plot.view_transform.bounds)
            copy.on_pan_or_zoom()
