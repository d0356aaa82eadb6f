from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPushButton

from descentlab.app.cli.figures import export_run_figure
from descentlab.app.descent.animation import record_with_dialog
from descentlab.app.descent.curves.loss_plot import LossPlot
from descentlab.app.descent.headless import open_figure
from descentlab.app.export.figure_options import FigureOptions
from descentlab.app.export.gif import write_gif
from descentlab.app.export.images import list_panels, render_svg
from descentlab.app.plotting.colors import to_qimage
from descentlab.core.dataset import Feature
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, PaintedData, ViewConfig
from descentlab.data.experiments.tab_layout import TabLayout
from support.descent_tab import process_events_until

SHORT_RUN = DescentState(training=TrainingConfig(epochs=4))


def export_panels(state, path):
    export_run_figure(state, None, TabLayout(), FigureOptions(), path)


def test_gif_has_a_frame_for_every_step(tmp_path):
    export_panels(SHORT_RUN, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 5 and gif.size == (1280, 720)


def test_gif_paints_each_frame_once(tmp_path, monkeypatch):
    steps, draw = [], LossPlot.draw

    def record_step(plot, painter):
        steps.append(plot._controller.snapshot.position)
        draw(plot, painter)

    monkeypatch.setattr(LossPlot, "draw", record_step)
    export_panels(SHORT_RUN, tmp_path / "run.gif")
    assert steps[steps.index(0) :] == [0, 1, 2, 3, 4]


def test_gif_decodes_to_its_frames(tmp_path):
    """The frames include a repeated one, and one that returns to earlier colors."""
    colors = ["#ffffff", "#c2185b", "#0072b2", "#000000"]
    values = np.array([QColor(color).rgb() for color in colors], np.uint32)
    first = values[np.random.default_rng(0).integers(4, size=(30, 41))]
    second = first.copy()
    second[10:20, 5:9] = values[1]
    expected = [first, second, second, first]
    write_gif(list(map(to_qimage, expected)), tmp_path / "a.gif", Progress(), colors)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.info["loop"] == 0
        durations = []
        for frame, pixels in zip(ImageSequence.Iterator(gif), expected, strict=True):
            assert frame.convert("RGBA").tobytes("raw", "BGRA") == pixels.tobytes()
            durations.append(frame.info["duration"])
    assert durations == [100, 100, 100, 1500]


def test_image_shows_the_playhead_step(tmp_path):
    export_panels(replace(SHORT_RUN, epoch=2.0), tmp_path / "run.svg")
    assert "as at step 2." in (tmp_path / "run.svg").read_text(encoding="utf-8")


def test_tab_that_opens_in_3d_shows_the_surface(tmp_path):
    export_panels(replace(SHORT_RUN, view=ViewConfig(is_3d=True)), tmp_path / "run.svg")
    svg = (tmp_path / "run.svg").read_text(encoding="utf-8")
    assert "as at step 4.<" in svg and svg.count("<polygon") >= 900


def test_cancelled_gif_writes_no_file_and_keeps_the_playhead(driver, tmp_path):
    driver.controller.seek(17)
    figure = open_figure(driver.controller.state, None, TabLayout(), FigureOptions())
    dialog = record_with_dialog(driver.tab, figure, tmp_path / "run.gif", print)
    process_events_until(lambda: dialog.value() > 3)
    dialog.findChild(QPushButton).click()
    driver.wait_until_idle()
    assert driver.snapshot.current.step == 17 and not list(tmp_path.iterdir())


def test_every_panel_image_labels_simulated_data(driver):
    assert "Simulated" not in render_svg(driver.tab.panels["loss_panel"])
    driver.select_option("data", "apgar_simulated")
    assert all("Simulated data." in render_svg(panel) for panel in list_panels(driver.tab))


@pytest.mark.parametrize("name", ["<b>x", "=1+1", 'a"); print(1)#'])
def test_column_name_stays_text_on_the_plot(driver, name):
    dataset = replace(driver.snapshot.problem.dataset, features=(Feature(name), Feature("y")))
    driver.controller.session.set_source(PaintedData(replace(dataset, class_names=(name, "other"))))
    driver.wait_until_idle()
    text = "".join(ElementTree.fromstring(render_svg(driver.tab.panels["data_panel"])).itertext())
    assert f"x₁: {name}, standardized" in text and f"{name} (−1)" in text


def test_arithmetic_image_lists_every_row_only_when_exported_alone(driver):
    def get_texts(widget):
        return {text.strip() for text in ElementTree.fromstring(render_svg(widget)).itertext()}

    driver.click("step_table")
    row_numbers = {str(number) for number in range(1, 101)}
    assert row_numbers <= get_texts(driver.tab.panels["arithmetic_panel"])
    assert "Not all rows are shown." in get_texts(driver.tab) - get_texts(
        driver.tab.panels["arithmetic_panel"]
    )
