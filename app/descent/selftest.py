"""The Descent tab's checks for `descentlab selftest`."""

from collections.abc import Callable

import numpy as np

from descentlab.app.descent.tab import DescentTab
from descentlab.app.messages.i18n import _
from descentlab.data.experiments.descent_state import GeneratedData

_TIMEOUT_SECONDS = 120


def check_tab(
    tab: DescentTab, wait_until: Callable[[Callable[[], bool], float], bool]
) -> list[str]:
    """Play the initial run, compare longer runs with NumPy's least squares, and list failures."""
    controller = tab.model
    initial_state, final_image = controller.state, tab.panels["contour_panel"].grab().toImage()
    controller.player.seek(0)
    checks = {_("the contour panel"): tab.panels["contour_panel"].grab().toImage() != final_image}
    controller.player.set_speed(100)
    tab.playback_bar.play_button.click()
    has_played = wait_until(lambda: not controller.player.is_playing, _TIMEOUT_SECONDS)
    is_at_end = controller.snapshot.current.step == initial_state.training.epochs
    checks[_("playback")] = has_played and is_at_end

    train = controller.snapshot.data_problem.train
    expected = np.linalg.lstsq(train.design_matrix, train.targets)[0]
    for mode, tolerance in (("batch", 1e-9), ("sgd", 0.05)):
        controller.session.apply_settings({"mode": mode, "rate": 0.005, "epochs": 500})
        is_finished = wait_until(
            lambda: controller.is_run_current and not controller.is_busy, _TIMEOUT_SECONDS
        )
        is_close = np.abs(controller.snapshot.current.weights - expected).max() < tolerance
        checks[mode] = is_finished and bool(is_close)
    controller.restore_state(initial_state)
    controller.session.set_source(GeneratedData(shape="spiral"))
    is_finished = wait_until(
        lambda: controller.is_run_current and not controller.is_busy, _TIMEOUT_SECONDS
    )
    step = controller.snapshot.current
    is_solved = step.run.config.is_network and step.metrics["accuracy"] >= 0.99
    checks[_("the neural network on the spiral")] = is_finished and is_solved
    controller.restore_state(initial_state)
    wait_until(lambda: controller.is_run_current and not controller.is_busy, _TIMEOUT_SECONDS)
    template = _("The check of {subject} failed.")
    return [template.format(subject=name) for name, has_passed in checks.items() if not has_passed]
