"""Captures the manual's screenshots from the real window."""

import os
import sys
import tempfile
from pathlib import Path

from descentlab.app.descent.animation import AnimationRecorder
from descentlab.app.export.images import capture_frame
from descentlab.app.runtime import kernel_cache
from descentlab.app.runtime.executor import wait_until
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.application import Application, exit_process
from descentlab.app.shell.preferences import Preferences
from descentlab.app.shell.window import MainWindow
from descentlab.app.shell.workspace import Workspace
from descentlab.core.descent.config import PreprocessingConfig, RunConfig, TrainingConfig
from descentlab.data.experiments.descent_state import DescentState, GeneratedData, ViewConfig

_TIMEOUT_SECONDS = 300
_INITIAL_WEIGHTS = (0.0, -0.2, -1.2)

ANIMATION_STATE = DescentState(
    training=TrainingConfig(
        optimizer="momentum", learning_rate=0.0005, epochs=60, initial_weights=_INITIAL_WEIGHTS
    )
)
COMPARISON_STATE = DescentState(
    training=TrainingConfig(optimizer="adam", learning_rate=0.1, initial_weights=_INITIAL_WEIGHTS),
    pinned_runs=tuple(
        RunConfig(
            PreprocessingConfig(),
            TrainingConfig(optimizer=optimizer, initial_weights=_INITIAL_WEIGHTS),
        )
        for optimizer in ("plain", "momentum", "nesterov")
    ),
    view=ViewConfig(is_3d=True, uses_log_scale=True),
    epoch=14.0,
)
NONLINEAR_STATE = DescentState(
    source=GeneratedData(shape="spiral"),
    preprocessing=PreprocessingConfig(expansion="radial", test_size=0.3),
    training=TrainingConfig(loss="logistic", optimizer="adam", learning_rate=0.1, epochs=2000),
    view=ViewConfig(uses_principal_plane=True),
)


def capture_screenshots(window: MainWindow, output_directory: Path) -> None:
    workspace, model = window.workspace, window.workspace.descent
    tab = window.get_view("descent")

    def wait_until_idle() -> None:
        wait_until(lambda: False, 0.2)
        assert wait_until(
            lambda: not (workspace.model.is_busy or model.rate_sweep.is_busy), _TIMEOUT_SECONDS
        )
        wait_until(lambda: False, 0.2)

    def show_state(state: DescentState) -> None:
        model.restore_state(state)
        wait_until_idle()

    assert wait_until(kernel_cache.is_loaded, _TIMEOUT_SECONDS)
    wait_until_idle()
    window.grab().save(str(output_directory / "descent.png"))
    show_state(NONLINEAR_STATE)
    capture_frame(tab).save(str(output_directory / "curved.png"))
    show_state(ANIMATION_STATE)
    results: list[object] = []
    AnimationRecorder(tab, output_directory / "descent.gif").finished.connect(results.append)
    assert wait_until(lambda: results == [None], _TIMEOUT_SECONDS)
    show_state(COMPARISON_STATE)
    window.grab().save(str(output_directory / "race.png"))
    workspace.show_tab("classifiers")
    wait_until_idle()
    window.grab().save(str(output_directory / "classifiers.png"))


def main(output_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as state_directory:
        os.environ["DESCENTLAB_HOME"] = state_directory
        app, preferences = Application(), Preferences()
        appearance = Appearance(app, preferences, "en")
        window = MainWindow(Workspace(preferences), appearance)
        window.showNormal()
        window.resize(1366, 768)
        capture_screenshots(window, output_directory)
        window.shutdown()
    exit_process(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
