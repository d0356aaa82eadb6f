import threading

import pytest

from descentlab.app.api import run_comparison
from descentlab.app.descent.controllers import controller as controller_module
from descentlab.app.messages.formatter import format_message
from descentlab.core.descent.config import TrainingConfig
from descentlab.data.experiments.descent_state import GeneratedData
from descentlab.data.readers import read_table
from descentlab.data.selection.diagnostics import GuessedTarget
from support.descent_tab import process_events_until

BLOBS = GeneratedData(shape="blobs", row_count=1000)


def record_calls(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(name) or function(*args))
    return calls


def test_result_never_changes_the_session_state(driver):
    session = driver.controller.session
    session.set_source(BLOBS)
    session.apply_settings({"start": (0.1, 0.2, 0.3), "expansion": "polynomial"})
    state = session.state
    driver.wait_until_idle()
    assert session.state is state and state.is_rate_automatic
    config = driver.snapshot.run.config
    assert len(config.initial_weights) == 6 and config.learning_rate != state.training.learning_rate
    assert float(driver.find_control("rate").text()) == config.learning_rate


def test_threshold_edit_after_an_automatic_rate_submits_no_run(driver, monkeypatch):
    driver.controller.session.set_source(BLOBS)
    driver.wait_until_idle()
    calls = record_calls(monkeypatch, controller_module, "compute_comparison")
    driver.type_text("threshold", 0.5)
    assert not calls and driver.snapshot.state.threshold == 0.5


def test_automatic_rate_is_kept_while_both_modes_are_computed(driver, monkeypatch):
    controller = driver.controller
    controller.session.set_source(BLOBS)
    driver.wait_until_idle()
    rate = driver.snapshot.run.config.learning_rate
    calls = record_calls(monkeypatch, run_comparison, "select_initial_learning_rate")
    controller.session.update_view({"both_modes": True})
    assert controller.state.training.learning_rate == rate
    controller.session.apply_settings({"reduction": "mean"})
    driver.wait_until_idle()
    assert not calls and driver.snapshot.run.config.learning_rate == rate


def test_undo_redo_and_pinning_keep_the_automatic_rate(driver):
    session = driver.controller.session
    session.set_source(BLOBS)
    driver.wait_until_idle()
    rate, default_rate = driver.snapshot.run.config.learning_rate, TrainingConfig().learning_rate
    assert rate != default_rate
    for action, expected in ((session.undo, default_rate), (session.redo, rate)):
        action()
        driver.wait_until_idle()
        assert driver.snapshot.run.config.learning_rate == expected
    driver.click("pin")
    assert session.state.pinned_runs[0].training.learning_rate == rate


@pytest.mark.parametrize("is_rate_pending", [False, True])
def test_drag_that_changes_no_setting_adds_no_undo_step(driver, is_rate_pending):
    session = driver.controller.session
    session.set_source(BLOBS)
    session.clear_history()
    if not is_rate_pending:
        driver.wait_until_idle()
    session.begin_drag()
    driver.wait_until_idle()
    session.update_view({"log_loss": True})
    session.end_drag()
    assert not session.can_undo


def test_undo_is_reported_available_after_a_drag_to_the_same_start(driver):
    session, reported = driver.controller.session, []
    session.apply_settings({"start": (0.0, 1.0, 1.0)})
    driver.wait_until_idle()
    driver.controller.state_changed.connect(lambda: reported.append(session.can_undo))
    session.begin_drag()
    session.apply_settings({"start": (0.0, 1.0, 1.0)})
    session.end_drag()
    assert reported == [False, True]


def test_streamed_results_do_not_cancel_a_slow_snapshot(driver, monkeypatch):
    controller, resume = driver.controller, threading.Event()
    create_snapshot, tasks = controller_module.create_snapshot, []

    def create_blocked_snapshot(comparison, state, progress):
        if state.epoch == 3:
            tasks.append(progress)
            assert resume.wait(60)
        return create_snapshot(comparison, state, progress)

    monkeypatch.setattr(controller_module, "create_snapshot", create_blocked_snapshot)
    monkeypatch.setattr(controller_module, "estimate_playback_cost_ms", lambda *_args: 1000)
    controller.session.update_source(BLOBS)
    controller.session.apply_settings({"mode": "sgd", "epochs": 1_000_000, "rate": 0.001})
    process_events_until(lambda: driver.snapshot.run.epoch_count > 50)
    controller.seek(3000)
    process_events_until(lambda: tasks)
    progress = controller.progress
    process_events_until(lambda: controller.progress > progress)
    resume.set()
    assert not tasks[0].is_cancelled
    process_events_until(lambda: driver.snapshot.current.step == 3000)


def test_guessed_target_is_not_in_the_data_caption(driver, tmp_path):
    path = tmp_path / "table.csv"
    rows = (
        f"{x:.1f},{y:.1f},{index % 2},{index // 50}"
        for index, (x, y) in enumerate(driver.snapshot.problem.dataset.X)
    )
    path.write_text("\n".join(["width,length,alpha,beta", *rows]))
    driver.controller.load_table(read_table(path))
    driver.wait_until_idle()
    diagnostics = driver.snapshot.comparison.diagnostics
    (guess,) = (each for each in diagnostics if isinstance(each, GuessedTarget))
    caption = driver.tab.panels["data_panel"].caption.text()
    assert "100 training rows" in caption and format_message(guess) not in caption
