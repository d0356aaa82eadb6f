"""Playback frames and the rate slider, through the real window."""

import statistics
from functools import partial

from benchmarks.measure import Measurement, measure_ms
from benchmarks.stock_panels import StockPanels
from benchmarks.window_driver import WindowDriver, compute_percentile
from PySide6.QtWidgets import QSlider, QToolButton

from descentlab.data.experiments.descent_state import GeneratedData

SGD_SETTINGS = {"mode": "sgd", "rate": 0.005, "epochs": 500, "start": (0.0, -1.0, 2.0)}


def run():
    driver = WindowDriver()
    rows = [
        *_compare_with_stock_panels(driver),
        *_measure_scaling(driver),
        *_measure_slider(driver),
    ]
    driver.close()
    return rows


def _compare_with_stock_panels(driver):
    def show_peer_step(peer, index):
        peer.show_step(index)
        driver.paint()

    for name, settings in (("opening run", {"epochs": 50}), ("500-epoch SGD", SGD_SETTINGS)):
        driver.load_settings(**settings)
        run, frame_times, peer_times = driver.controller.snapshot.run, [], []
        peer = StockPanels(run, driver.tab.panel_area.size())
        for _round in range(3):
            frame_times += driver.measure_frame_times()
            peer.show()
            for frame in range(50):
                index = len(run.path) * frame // 50
                peer_times.append(measure_ms(partial(show_peer_step, peer, index)))
            peer.hide()
        yield Measurement(
            f"Playback frame, {name}",
            statistics.median(frame_times),
            peer=statistics.median(peer_times),
            peer_name="stock pyqtgraph",
            target="2×",
        )


def _measure_scaling(driver):
    cases = {
        "10,000 rows": {"source": GeneratedData(shape="overlapping", row_count=10_000)},
        "1,000,000 rows": {"source": GeneratedData(shape="overlapping", row_count=1_000_000)},
        "10,000,000 steps": SGD_SETTINGS | {"epochs": 100_000},
        "logistic SGD": SGD_SETTINGS | {"loss": "logistic", "rate": 0.05},
        "3-D, opening run": {"three_d": True},
        "3-D, 500-epoch SGD": SGD_SETTINGS | {"three_d": True},
    }
    for name, settings in cases.items():
        driver.load_settings(**settings)
        yield Measurement(
            f"Playback frame, {name}",
            statistics.median(driver.measure_frame_times(50)),
            target="flat",
        )
    driver.load_settings(epochs=200)
    for optimizer in ("momentum", "nesterov", "adagrad", "rmsprop", "adam", "newton"):
        driver.tab.findChild(QToolButton, "pin").click()
        driver.controller.session.apply_settings({"optimizer": optimizer})
        driver.wait_until_idle()
    yield Measurement(
        "Playback frame, seven compared runs", statistics.median(driver.measure_frame_times(50))
    )


def _measure_slider(driver):
    driver.load_settings(**SGD_SETTINGS)
    slider, controller = driver.tab.findChild(QSlider, "rate_slider"), driver.controller

    def move_slider(value):
        slider.setValue(value)
        driver.wait_until(lambda: controller.is_run_current and not controller.is_busy)

    frame_times, move_times = [], []
    for _round in range(5):  # Interleaved, so that load affects both measurements equally.
        controller.session.apply_settings({"rate": SGD_SETTINGS["rate"]})
        driver.wait_until_idle()
        frame_times += driver.measure_frame_times()
        controller.seek(10**9)
        move_times += [measure_ms(partial(move_slider, value)) for value in range(150, 350, 2)]
    frame_ms, move_p95 = statistics.median(frame_times), compute_percentile(move_times, 0.95)
    yield Measurement("Slider move to all panels, median", statistics.median(move_times))
    yield Measurement(
        "Slider move to all panels, 95th percentile",
        move_p95,
        peer=3 * frame_ms,
        peer_name="3 frames",
    )
