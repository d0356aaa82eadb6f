"""A network in the real window: the rate slider, and playback frames beside the linear model's."""

import statistics
import time

from benchmarks.measure import Measurement
from benchmarks.window_driver import WindowDriver
from PySide6.QtWidgets import QSlider

from descentlab.data.experiments.descent_state import GeneratedData

SPIRAL = GeneratedData(shape="spiral", row_count=250)
NETWORK = {"model": "network", "optimizer": "adam", "loss": "logistic", "rate": 0.03}
MINIBATCHES = {"mode": "minibatch", "batch_size": 10, "epochs": 500}


def run():
    driver = WindowDriver()
    rows = [*_measure_slider(driver), *_measure_frames(driver)]
    driver.close()
    return rows


def _measure_slider(driver):
    controller = driver.controller

    def move_slider(slider, value):
        """Return the times until the run is painted, and until its contours are refined."""
        start = time.perf_counter()
        slider.setValue(value)
        driver.wait_until(lambda: controller.is_run_current)
        painted = time.perf_counter()
        driver.wait_until(lambda: not controller.is_busy)
        return 1000 * (painted - start), 1000 * (time.perf_counter() - start)

    for name, settings in (("as it opens", {}), ("500 epochs in batches of 10", MINIBATCHES)):
        driver.load_settings(SPIRAL, **NETWORK, **settings)
        slider = driver.tab.findChild(QSlider, "rate_slider")
        values = range(slider.value() - 20, slider.value(), 2)
        painted, refined = zip(*(move_slider(slider, value) for value in values), strict=True)
        title = f"Slider move to all panels, 8-8, {name}"
        yield Measurement(title, statistics.median(painted), target="100 ms")
        yield Measurement(f"{title}, with refined contours", statistics.median(refined))


def _measure_frames(driver):
    """The linear model has the same data, loss and epochs, in its own default layout."""
    cases = {
        "8-8": {},
        "six layers of 8": {"hidden": (8,) * 6},
        "64-64": {"hidden": (64, 64)},
        "20-10-5 with ReLU": {"hidden": (20, 10, 5), "activation": "relu"},
    }
    for name, settings in cases.items():
        times = {"network": [], "linear": []}
        for _round in range(2):  # Interleaved, so that load affects both equally.
            driver.load_settings(SPIRAL, **NETWORK, **settings)
            times["network"] += driver.measure_frame_times(25)
            driver.load_settings(SPIRAL, loss="logistic", epochs=300)
            times["linear"] += driver.measure_frame_times(25)
        yield Measurement(
            f"Playback frame with the diagram, {name}",
            statistics.median(times["network"]),
            peer=statistics.median(times["linear"]),
            peer_name="the linear model",
            target="0.5×",
        )
