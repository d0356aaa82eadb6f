"""The jobs that `closing` interrupts. Each starts in the app's process, after the first frame."""

import os
from dataclasses import replace
from functools import partial

import numpy as np

from descentlab.data.experiments.descent_state import GeneratedData
from descentlab.data.experiments.function_source import FunctionSource


def _edit_state(window, source=None, **settings):
    session = window.workspace.descent.session
    if source is not None:
        session.set_source(source)
    session.apply_settings(settings)


def _run_when_idle(window, action, repeat=False):
    from PySide6.QtCore import QTimer

    def poll_jobs():
        jobs = (window.workspace.descent, window.files.save_runner, window.exports.runner)
        # Closing cancels the jobs, which is indistinguishable from their completion.
        if not window.is_closing and not any(job.is_busy for job in jobs):
            action()
            if not repeat:
                timer.stop()

    timer = QTimer(window, interval=5)
    timer.timeout.connect(poll_jobs)
    timer.start()


def start_compilation(_window, _directory):
    """The window starts compiling by itself, because the cache is empty."""


def start_long_run(window, _directory):
    _edit_state(
        window,
        source=GeneratedData(shape="overlapping", row_count=1000),
        mode="sgd",
        epochs=1_000_000,
    )


def start_surface(window, _directory):
    _edit_state(
        window, source=GeneratedData(shape="overlapping", row_count=500_000), loss="hinge", epochs=3
    )


def start_playback(window, _directory):
    _edit_state(window, mode="sgd", loss="logistic", three_d=True)
    window.workspace.descent.player.play()


def start_reading(window, directory):
    window.files.open_source(directory / "large.csv")


def start_search(window, _directory):
    window.workspace.show_tab("classifiers")


def start_large_comparison(window, directory):
    window.files.open_source(directory / "large.csv", "classifiers")
    window.get_view("classifiers").show_page("stability")


def start_saving(window, directory):
    from descentlab.data.readers import read_table

    window.workspace.classifiers.set_table(read_table(directory / "large.csv"))
    experiment, path = window.workspace.experiment, directory / "output.descent"
    save = partial(window.files.write_experiment, experiment, path, allow_data_loss=True)
    _run_when_idle(window, save, repeat=True)


def start_export(window, directory):
    from descentlab.app.export.run_steps import export_steps

    def start_export():
        compared = window.workspace.descent.snapshot.comparison.current
        job = partial(export_steps, compared, directory / "output.csv")
        window.exports.runner.run("", job, lambda _none: None, print)

    _edit_state(window, mode="sgd", epochs=200)
    _run_when_idle(window, start_export, repeat=True)


def start_recording(window, directory):
    from descentlab.app.descent.animation import AnimationRecorder

    _edit_state(window, epochs=6)
    _run_when_idle(
        window, lambda: AnimationRecorder(window.get_view("descent"), directory / "output.gif")
    )


def start_web_page(window, directory):
    from descentlab.app.descent.animation import AnimationRecorder

    _edit_state(window, epochs=6)
    _run_when_idle(
        window, lambda: AnimationRecorder(window.get_view("descent"), directory / "output.html")
    )


def start_exercises(window, directory):
    from descentlab.app.exercises.generation import generate_exercises, list_sources
    from descentlab.app.exercises.outputs import OUTPUTS
    from descentlab.core.descent.exercises.questions import Question

    (source,) = list_sources(window.workspace.experiment, "View")
    questions = {source: [each for each in Question if not source.find_exclusion(each)]}

    def write_key(progress):
        exercises = generate_exercises("Title", questions, 3, 0, progress)
        OUTPUTS["key"].write_file(exercises, directory / "key.html")

    start_export = partial(window.exports.runner.run, "", write_key, lambda _none: None, print)
    _run_when_idle(window, start_export, repeat=True)


def start_prediction(window, directory):
    from descentlab.app.export.text import CsvFormat
    from descentlab.data.readers import read_table

    store = window.workspace.classifiers
    store.set_table(read_table(directory / "unlabeled.csv"))
    store.set_config(replace(store.state.config, models=("logistic",)))
    window.workspace.show_tab("classifiers")
    window.get_view("classifiers").show_page("predict")

    def start_export():
        if store.table_prediction is not None and not store.is_busy:
            path = directory / "predicted.csv"
            store.export_prediction(store.table_prediction, path, CsvFormat.COMMA)

    _run_when_idle(window, start_export, repeat=True)


def start_network(window, _directory):
    source = GeneratedData(shape="spiral", row_count=2000, class_count=3)
    _edit_state(window, source, model="network")
    _edit_state(window, hidden=(32, 32), epochs=100_000)


def start_network_compilation(window, _directory):
    """The cache is empty."""
    _edit_state(window, model="network")


def start_regression_sweeps(window, _directory):
    source = GeneratedData(shape="wave", row_count=200_000)
    _edit_state(window, source, expansion="polynomial", degree=6, penalty="l1", epochs=3)


def start_basin_map(window, _directory):
    window.workspace.descent.session.set_source(FunctionSource("rastrigin"))
    _edit_state(window, epochs=20_000)


def start_race(window, _directory):
    controller = window.workspace.descent
    _edit_state(window, GeneratedData(row_count=50_000, class_count=5), epochs=200)
    _run_when_idle(window, lambda: controller.race.start_race(controller.snapshot.comparison))


def start_run_check(window, _directory):
    weights = np.random.default_rng(0).normal(size=(2000, 3)).cumsum(axis=0)
    _edit_state(window, mode="sgd", epochs=20, checked_run=str(weights.tolist()))


def start_thumbnails(window, _directory):
    from support.window import find_action

    find_action(window, "presets").trigger()


def start_test_table(window, directory):
    from descentlab.app.classifiers.store import TableRole
    from descentlab.data.readers import read_table

    store = window.workspace.classifiers
    store.set_table(read_table(directory / "unlabeled.csv"))
    store.load_second_table(read_table(directory / "large.csv"), TableRole.TEST)
    window.workspace.show_tab("classifiers")
    window.get_view("classifiers").show_page("model")


def start_download(window, _directory):
    from descentlab.app.tables.recordings import RecordingsDialog

    dialog = RecordingsDialog(window, os.environ["LOOPBACK_STUDY"])
    dialog.show()
    dialog.download_button.click()


WRITING_JOBS = [start_saving, start_export, start_recording, start_web_page]
WRITING_JOBS += [start_exercises, start_prediction, start_download]
COLD_CACHE_JOBS = [start_compilation, start_network_compilation, start_download]
JOBS = {name: job for name, job in globals().items() if name.startswith("start_")}
