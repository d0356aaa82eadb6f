"""A page of the Classifiers tab, laid out off screen as a figure."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtWidgets import QCheckBox

from descentlab.app.classifiers.page import Page
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.tab import PAGE_TYPES
from descentlab.app.classifiers.threshold_page import ThresholdPage
from descentlab.app.export import offscreen
from descentlab.app.export.figure_layout import arrange_figure
from descentlab.app.export.figure_options import Canvas, FigureOptions
from descentlab.app.widgets.controls import ComboBox
from descentlab.app.widgets.panel import Panel
from descentlab.data.experiments.tab_layout import TabLayout


@contextmanager
def open_figure(
    store: ComparisonStore, layout: TabLayout, options: FigureOptions, source: Page | None = None
) -> Iterator[tuple[Page, Canvas]]:
    """Yield the page that `layout` names, with the view options of `source`.

    Without `source`, wait for the page's results.
    """
    page_type = PAGE_TYPES.get(layout.page or "", PAGE_TYPES["results"])
    with offscreen.open_view(lambda: page_type(store)) as page:
        if source is None:
            offscreen.wait_for_results(lambda: store.is_busy)
        else:
            _copy_view_options(source, page)
        page.update_view()
        for key in layout.maximized_panels:
            if (panel := page.findChild(Panel, key)) is not None:
                panel.maximize_button.setChecked(True)
        yield page, arrange_figure(page, options)


def _copy_view_options(source: Page, target: Page) -> None:
    """Copy the choices that are not part of the state, such as the metric shown."""
    for choice in source.findChildren(ComboBox):
        if (copy := target.findChild(ComboBox, choice.objectName())) and choice.count():
            copy.set_value(choice.value())
    for box in source.findChildren(QCheckBox):
        if (box_copy := target.findChild(QCheckBox, box.objectName())) is not None:
            box_copy.setChecked(box.isChecked())
    if isinstance(source, ThresholdPage) and isinstance(target, ThresholdPage):
        target.matrix.cells[source.matrix.selected_cell].click()
