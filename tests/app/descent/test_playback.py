import numpy as np
import pytest

from descentlab.app.descent.animation import select_frame_steps
from descentlab.app.descent.curves.loss_plot import downsample_min_max
from support.descent_tab import process_events_until


def test_keys_step_by_row_and_by_epoch(driver):
    driver.select_option("mode", "sgd")
    key_steps = [("Home", 0), ("Right", 1), ("Right", 2), ("PgDown", 100), ("PgDown", 200)]
    key_steps += [
        ("Left", 199),
        ("PgUp", 100),
        ("PgUp", 0),
        ("Left", 0),
        ("End", 5000),
        ("Right", 5000),
    ]
    for key, step in key_steps:
        driver.press_keys(key)
        assert driver.snapshot.current.step == step, key


def to_channels(image):
    return np.array(image.constBits()).astype(int)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_stepping_back_reproduces_identical_images(driver, loss):
    driver.controller.session.apply_settings(
        {"mode": "sgd", "loss": loss, "optimizer": "adam", "epochs": 200}
    )
    driver.wait_until_idle()
    driver.controller.seek(7998)
    driver.wait_until_idle()
    images = []
    for _ in range(4):
        images.append(driver.grab_image())
        driver.click("step_forward")
    assert images[0] != images[1]
    for image in reversed(images):
        driver.click("step_back")
        # Where two glyphs overlap, the rounding depends on which of them came from a cached layer.
        assert np.abs(to_channels(driver.grab_image()) - to_channels(image)).max() <= 1


def test_space_plays_to_the_end_and_stops(driver):
    steps = []
    driver.controller.snapshot_changed.connect(lambda: steps.append(driver.snapshot.current.step))
    driver.select_option("speed", 100)
    driver.press_keys("Space")
    process_events_until(lambda: not driver.controller.player.is_playing)
    assert steps[0] == 0 and steps[-1] == 50 and steps == sorted(steps)


def test_repeated_play_does_not_change_the_speed(driver):
    player = driver.controller.player
    player.set_speed(10)
    for _ in range(7):
        player.play()
    player.pause()
    assert not player.is_playing
    driver.controller.seek(0)
    for _ in range(20):
        player.advance(0.125)
    assert driver.snapshot.current.step == 25


def test_edit_preserves_the_playhead_epoch(driver):
    driver.type_text("epochs", 80)
    assert driver.snapshot.current.step == 80
    driver.drag_on_plot(driver.tab.panels["loss_panel"].plot, (12, 20))
    assert driver.snapshot.current.step == 12
    driver.select_option("mode", "sgd")
    assert driver.snapshot.current.step == 1200
    scrubber = driver.find_control("scrubber")
    driver.drag(scrubber, (scrubber.width() / 2, 5))
    assert driver.snapshot.current.step == pytest.approx(4000, abs=20)


def test_arithmetic_tables_reproduce_the_step(driver):
    for key, weight in (("start_0", 1), ("start_1", 5), ("start_2", 2)):
        driver.type_text(key, weight)
    driver.press_keys("Home")
    driver.click("step_table")
    panel = driver.tab.panels["arithmetic_panel"]
    first = driver.read_table_row(panel.tables.rows_table, 0)
    assert (first["a₁"], first["a₂"], first["y"]) == (3.2, 1.4, -1)
    assert (first["x₁"], first["x₂"]) == pytest.approx((0.99068792, -0.65303909))
    assert (first["f"], first["E"]) == pytest.approx((4.647361438018154, 15.946345605807238))
    rows = [
        driver.read_table_row(panel.tables.rows_table, index)
        for index in range(panel.tables.rows_table.row_count)
    ]
    w1 = driver.read_table_row(panel.tables.weights_table, 1)
    assert w1["g"] == pytest.approx(sum(row["e"] * row["x₁"] for row in rows))
    assert w1["after"] == pytest.approx(5 - 0.001 * w1["g"])
    assert w1["η·g"] == pytest.approx(0.001 * w1["g"])
    assert f"{sum(row['E'] for row in rows):.6g} →" in panel.loss_label.text()


def test_all_panels_show_the_same_sgd_step(driver):
    driver.controller.session.apply_settings(
        {"mode": "sgd", "loss": "logistic", "optimizer": "momentum", "rate": 0.01}
    )
    driver.wait_until_idle()
    driver.click("step_table")
    driver.controller.seek(137)
    driver.wait_until_idle()
    rng, panel = np.random.default_rng(0), driver.tab.panels["arithmetic_panel"]
    row = [rng.permutation(100) for _ in range(2)][1][36]
    actual, w2 = (
        driver.read_table_row(panel.tables.rows_table, 0),
        driver.read_table_row(panel.tables.weights_table, 2),
    )
    assert actual["row"] == str(row + 1) and actual["y"] in (0, 1)
    assert driver.data_plot.get_batch_points().tolist() == [[actual["x₁"], actual["x₂"]]]
    assert actual["e"] == pytest.approx(1 / (1 + np.exp(-actual["f"])) - actual["y"])
    assert w2["v"] == pytest.approx(0.9 * w2["old v"] + actual["e"] * actual["x₂"])
    assert w2["after"] == driver.snapshot.current.weights[2]
    assert (
        driver.contour_plot.slice.request.point.tolist() == driver.snapshot.current.weights.tolist()
    )
    assert "step 137" in driver.tab.contour_panel.caption.text()
    assert panel.inset.kind == "sigmoid" and "Log-likelihood: −" in panel.loss_label.text()


def test_color_scale_is_constant_during_playback(driver):
    driver.controller.session.apply_settings(
        {"loss": "logistic", "rate": 0.05, "start": (3.0, 0.0, 0.0)}
    )
    driver.wait_until_idle()
    scales, surfaces = set(), set()
    for step in (0, 5, 50):
        driver.controller.seek(step)
        driver.wait_until_idle()
        scales.add(driver.contour_plot.slice.loss_range)
        surfaces.add(driver.contour_plot.slice.surface.minimum.loss)
    assert len(scales) == 1 and len(surfaces) == 3


def test_downsampling_preserves_spikes():
    losses = np.ones(1_000_001)
    losses[[123_457, 700_001]] = 9, 0.5
    epochs, values = downsample_min_max(losses, 300)
    assert len(values) < 700 and (values.max(), values.min()) == (9, 0.5)
    assert abs(epochs[values.argmax()] - 123_457) < 1_000_000 / 300


@pytest.mark.parametrize("length", [1, 60, 61, 62, 10**9])
def test_animation_runs_from_the_first_step_to_the_last(length):
    positions = select_frame_steps(length)
    assert positions == sorted(set(positions)) and (positions[0], positions[-1]) == (0, length)
