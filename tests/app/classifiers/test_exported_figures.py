from xml.etree import ElementTree

import numpy as np
from PySide6.QtWidgets import QWidget

from descentlab.app.export import image_layout
from descentlab.app.export.images import list_panels, render_image, render_svg
from descentlab.data.read_options import PastedText
from descentlab.data.readers import read_table
from support.comparisons import create_clinic_state


def get_svg_texts(subject):
    return {text.strip() for text in ElementTree.fromstring(render_svg(subject)).itertext()}


def load_wide_table(user, feature_count=40):
    values = np.random.default_rng(0).normal(size=(80, feature_count)).round(3)
    names = [f"x{index}" for index in range(feature_count)]
    lines = [[*names, "class"], *([*row, "ab"[int(row[0] > 0)]] for row in values)]
    user.load(read_table(PastedText("\n".join(",".join(map(str, line)) for line in lines))))
    return names


def test_figures_include_rows_that_are_scrolled_out_of_view(user):
    names = load_wide_table(user)
    page = user.open_page("features")
    scroll_bar, geometries = (
        page.odds.verticalScrollBar(),
        [p.geometry() for p in list_panels(page)],
    )
    scroll_bar.setValue(7)
    assert scroll_bar.maximum() > 20
    assert {row.label for row in page.odds.rows} <= get_svg_texts(page.findChild(QWidget, "odds"))
    for key in ("distributions", "importance"):
        assert set(names) <= get_svg_texts(page.findChild(QWidget, key))
    with image_layout.expand_panels(page, list_panels(page)) as rects:
        assert [sum(map(rect.intersects, rects.values())) for rect in rects.values()] == [1, 1, 1]
    assert render_image(page).height() > page.height()
    user.wait()
    assert scroll_bar.value() == 7 and [p.geometry() for p in list_panels(page)] == geometries


def test_table_figure_is_complete_or_marked_as_truncated(user, monkeypatch):
    load_wide_table(user, 25)
    page = user.open_page("table")
    texts = get_svg_texts(page)
    assert {"x24", "class", "80"} <= texts and "Not all rows are shown." not in texts
    monkeypatch.setattr(image_layout, "_MAX_EXTRA_HEIGHT", 100)
    assert "Not all rows are shown." in get_svg_texts(page)


def test_figures_withhold_names_that_the_window_shows(user, tmp_path):
    state = create_clinic_state(tmp_path)
    user.load(state.table)
    user.model.set_selection(state.selection)
    for key in user.tab.pages:
        assert "zz" not in render_svg(user.open_page(key)).lower(), key
    assert "Zz" in " ".join(row.label for row in user.open_page("features").odds.rows)
    assert "ward: south vs north" in get_svg_texts(user.tab.pages["features"])
