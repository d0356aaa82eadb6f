"""A run as a GIF or a web page, as the window's Export menu records it, and through `fit`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.features import write_table
from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver

from descentlab.app.descent.animation import AnimationRecorder
from descentlab.app.descent.headless import open_figure
from descentlab.app.export.figure_options import PLAYER_OPTIONS, FigureOptions
from descentlab.data.experiments.tab_layout import TabLayout


def run():
    driver, rows = WindowDriver(), []

    def measure_export(name, path, *arguments):
        command = [sys.executable, "-m", "descentlab.app.cli", "fit", *arguments, "--export", path]
        times = (
            measure_ms(partial(_record, driver, path)),
            measure_ms(partial(subprocess.run, command, check=True, capture_output=True)),
        )
        rows.append(Measurement(f"{name}: window / `fit --export`", times))

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        measure_export("GIF of the opening run", directory / "run.gif")
        measure_export("Web page of the opening run", directory / "run.html")
        for row_count in (1_000, 100_000):
            table_path = write_table(directory / f"{row_count}.csv", row_count)
            driver.window.files.open_source(table_path)
            driver.wait_until(lambda: not driver.workspace.loader.is_busy)
            driver.wait_until_idle()
            driver.controller.session.apply_settings({"loss": "logistic"})
            driver.wait_until_idle()
            title = f"GIF of a logistic run, {row_count:,} rows"
            measure_export(title, directory / "run.gif", table_path, "--loss", "logistic")
    driver.close()
    return rows


def _record(driver, path):
    controller, errors = driver.controller, []
    options = PLAYER_OPTIONS if path.suffix == ".html" else FigureOptions()
    with open_figure(
        controller.state, controller.snapshot.comparison, TabLayout(), options, driver.tab
    ) as (tab, canvas):
        AnimationRecorder(tab, path, canvas).finished.connect(errors.append)
        driver.wait_until(lambda: errors)
    assert errors == [None]
