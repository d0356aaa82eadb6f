"""The Descent tab's other features, through the window and the command line, at three sizes.

Each row has a time for 1,000, 10,000 and 100,000 rows.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver
from PySide6.QtCore import QEvent

from descentlab.app.descent.points.data_tools import ERASE
from descentlab.app.export.images import save_image
from descentlab.app.export.run_code import export_code
from descentlab.app.export.run_steps import export_steps
from descentlab.core.descent.config import PreprocessingConfig, RunConfig, TrainingConfig
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from support.descent_tab import send_mouse

ROW_COUNTS = (1_000, 10_000, 100_000)


def run():
    driver, times = WindowDriver(), {}
    with tempfile.TemporaryDirectory() as directory:
        for row_count in (200, *ROW_COUNTS):  # 200 is a warm-up that imports the libraries.
            csv_path = write_table(Path(directory) / f"{row_count}.csv", row_count)
            for label, action in (
                *_list_window_actions(driver, csv_path),
                *_list_command_actions(csv_path),
            ):
                times.setdefault(label, []).append(measure_ms(action))
    cancellation_ms = _measure_cancellation(driver)
    driver.close()
    return [Measurement(label, tuple(durations[1:])) for label, durations in times.items()] + [
        Measurement("Replace a run of a billion steps", cancellation_ms)
    ]


def write_table(path, row_count):
    rng = np.random.default_rng(row_count)
    values = np.column_stack([rng.gamma(2, 30, row_count), rng.normal(7, 2, (row_count, 5))])
    labels = rng.logistic(size=row_count) < (values[:, 0] - 60) / 40 + (values[:, 1] - 7) / 2
    np.savetxt(path, np.c_[values, labels], "%.5g", ",", header="a,b,c,d,e,f,y", comments="")
    return path


def compare_optimizers(controller):
    rate = controller.snapshot.run.config.learning_rate
    optimizers = ("plain", "momentum", "nesterov", "adagrad", "rmsprop", "adam")
    configs = (
        TrainingConfig(loss="logistic", mode="minibatch", learning_rate=rate, optimizer=optimizer)
        for optimizer in optimizers
    )
    controller.session.set_pinned_runs(
        tuple(RunConfig(PreprocessingConfig(), config) for config in configs)
    )


def _list_window_actions(driver, csv_path):
    controller, window, plot = (
        driver.controller,
        driver.window,
        driver.tab.panels["data_panel"].plot,
    )
    rate_sweep, image_path = controller.rate_sweep, csv_path.with_suffix(".png")
    controller.restore_state(DescentState())
    driver.wait_until_idle()

    def apply_and_wait(change):
        change()
        jobs = controller, driver.workspace.loader, window.files.save_runner
        driver.wait_until(lambda: not any(job.is_busy for job in jobs))

    def erase_point():
        plot.tool = ERASE
        pixel = plot.view_transform.to_pixels(plot.scatter.points[0])
        for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            send_mouse(plot, kind, pixel)

    def save_experiment():
        window.files.write_experiment(driver.workspace.experiment, csv_path.with_suffix(".descent"))

    def create_edit_action(**settings):
        return partial(apply_and_wait, partial(controller.session.apply_settings, settings))

    def switch_to_degree_six():
        controller.session.set_pinned_runs(())
        controller.session.apply_settings({"expansion": "polynomial", "degree": 6})

    return [
        (
            "Open a table, to its run on screen",
            partial(apply_and_wait, partial(window.files.open_source, csv_path)),
        ),
        ("The learning rate sweep", lambda: driver.wait_until(lambda: not rate_sweep.is_busy)),
        ("Erase a point", partial(apply_and_wait, erase_point)),
        ("Switch to the hinge loss", create_edit_action(loss="hinge")),
        ("Switch to the logistic loss", create_edit_action(loss="logistic")),
        ("Save the experiment", partial(apply_and_wait, save_experiment)),
        *(
            (
                f"All panels as {kind.upper()}",
                partial(save_image, driver.tab, image_path.with_suffix(f".{kind}")),
            )
            for kind in ("png", "svg", "pdf")
        ),
        (
            "NumPy script",
            lambda: export_code(
                controller.snapshot.comparison.current, csv_path.with_suffix(".py")
            ),
        ),
        (
            "Steps as CSV",
            lambda: export_steps(
                controller.snapshot.comparison.current, csv_path.with_suffix(".steps.csv")
            ),
        ),
        ("Switch to 3-D", create_edit_action(three_d=True)),
        (
            "Compare six mini-batch runs",
            partial(apply_and_wait, partial(compare_optimizers, controller)),
        ),
        ("Switch to degree 6", partial(apply_and_wait, switch_to_degree_six)),
    ]


def _list_command_actions(csv_path):
    def create_command(*arguments):
        argv = [sys.executable, "-m", "descentlab.app.cli", *arguments]
        return partial(subprocess.run, argv, check=True, capture_output=True)

    return [
        ("`inspect`", create_command("inspect", csv_path)),
        ("`fit`", create_command("fit", csv_path)),
        (
            "`fit --mode sgd --all-features`",
            create_command("fit", csv_path, "--mode=sgd", "--all-features"),
        ),
        (
            "`fit --export X.png`",
            create_command("fit", csv_path, "--export", csv_path.with_suffix(".png")),
        ),
    ]


def _measure_cancellation(driver):
    controller = driver.controller
    controller.restore_state(DescentState())
    controller.session.update_source(GeneratedData(shape="blobs", row_count=1000))
    controller.session.apply_settings({"mode": "sgd", "epochs": 1000000})
    driver.wait_until(lambda: controller.progress > 0.05)
    return measure_ms(
        lambda: (
            controller.session.apply_settings({"epochs": 1}),
            driver.wait_until(lambda: controller.is_run_current),
        )
    )
