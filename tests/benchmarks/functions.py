"""Functions without data, through the real window: frames, the rate slider and the basin map."""

import statistics
from functools import partial

from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver

from descentlab.data.experiments.function_source import FunctionSource

CASES = {
    "Himmelblau": ("himmelblau", {}),
    "Himmelblau, 3-D": ("himmelblau", {"three_d": True}),
    "Rosenbrock, 2,000 steps": ("rosenbrock", {"epochs": 2000}),
    "one variable": ("x^4 - 3x^2 + x", {}),
}


def run():
    driver, rows = WindowDriver(), []
    for name, (text, settings) in CASES.items():
        driver.load_settings(FunctionSource(text), rate=0.001, **settings)
        frame_ms = statistics.median(driver.measure_frame_times(50))
        rows.append(Measurement(f"Playback frame, {name}", frame_ms))
        times = [_measure_rate_change(driver, 0.001 - 1e-5 * index) for index in range(1, 8)]
        medians = tuple(map(statistics.median, zip(*times, strict=True)))
        rows.append(Measurement(f"New rate to its run / its first basin map, {name}", medians))
    driver.close()
    return rows


def _measure_rate_change(driver, rate):
    controller = driver.controller
    get_map = partial(controller.basins.get_map, controller.snapshot.run.objective)
    previous_map = get_map()

    def show_run():
        controller.session.apply_settings({"rate": rate})
        driver.wait_until(lambda: controller.is_run_current)

    run_ms = measure_ms(show_run)
    map_ms = run_ms + measure_ms(lambda: driver.wait_until(lambda: get_map() is not previous_map))
    driver.wait_until_idle()
    return run_ms, map_ms
