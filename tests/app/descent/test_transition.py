from types import SimpleNamespace

import numpy as np
import pytest

from descentlab.app.descent.controllers import transition
from support.descent_tab import process_events_until


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=1000.0)
    monkeypatch.setattr(transition.Transition, "is_enabled", True)
    monkeypatch.setattr(transition, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    return clock


@pytest.mark.parametrize(("key", "step"), [("Right", 4), ("Left", 2)])
def test_marks_move_while_numbers_stay_at_the_exact_step(driver, clock, key, step):
    driver.controller.player.seek(3)
    origin, movement = driver.snapshot.current, driver.controller.transition
    driver.press_keys(key)
    target = driver.snapshot.current
    assert (
        target.step == step
        and f"t = {step} " in driver.tab.panels["arithmetic_panel"].heading.text()
    )
    clock.seconds += 0.1
    process_events_until(lambda: movement.fraction > 0)
    np.testing.assert_allclose(
        movement.current.weights, (origin.weights + target.weights) / 2, atol=1e-12
    )
    assert movement.current.loss == pytest.approx((origin.loss + target.loss) / 2)
    assert movement.current.path_step == min(3, step)
    clock.seconds += 0.11
    process_events_until(lambda: not movement.is_active)
    np.testing.assert_array_equal(movement.current.weights, target.weights)


def test_held_key_does_not_queue(driver, clock):
    driver.controller.player.seek(0)
    for _press in range(10):
        clock.seconds += 0.03
        driver.press_keys("Right")
    assert not driver.controller.transition.is_active
    assert driver.controller.transition.current.path_step == 10


@pytest.mark.parametrize(("speed", "is_moving"), [(3, True), (100, False)])
def test_only_slow_playback_moves(driver, clock, speed, is_moving):
    player = driver.controller.player
    player.seek(0)
    player.set_speed(speed)
    player.advance(1.01 / speed)
    assert driver.snapshot.position == 1 and driver.controller.transition.is_active == is_moving
    player.pause()
    assert not driver.controller.transition.is_active


def test_seeking_jumps(driver, clock):
    driver.controller.player.seek(49)
    assert not driver.controller.transition.is_active
