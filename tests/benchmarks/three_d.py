"""The 3-D view in the real window: playback beside the flat contours, and rotation."""

import statistics

from benchmarks.frames import SGD_SETTINGS
from benchmarks.measure import Measurement, measure_ms
from benchmarks.window_driver import WindowDriver
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from descentlab.data.experiments.function_source import FunctionSource

CASES = {
    "SGD": SGD_SETTINGS,
    "SGD over w₀ and w₂, whose slice tilts at every step": SGD_SETTINGS | {"weights": (0, 2)},
}


def run():
    driver = WindowDriver()
    rows = [*_measure_playback(driver), *_measure_rotation(driver)]
    driver.close()
    return rows


def _measure_playback(driver):
    for name, settings in CASES.items():
        times = {True: [], False: []}
        for is_3d in (True, False) * 2:  # Interleaved, so that load affects both equally.
            driver.load_settings(**settings, three_d=is_3d)
            times[is_3d] += driver.measure_frame_times(40)
        yield Measurement(
            f"3-D playback frame, {name}",
            statistics.median(times[True]),
            peer=statistics.median(times[False]),
            peer_name="flat contours",
            target="0.67×",
        )


def _measure_rotation(driver):
    def rotate_view():
        QTest.keyClick(driver.tab.contour_panel.surface_view, Qt.Key.Key_Right)
        driver.paint()

    for name in ("himmelblau", "rastrigin"):
        driver.load_settings(FunctionSource(name), three_d=True)
        times = [measure_ms(rotate_view) for _ in range(30)]
        yield Measurement(f"3-D rotation frame, {name.title()}", statistics.median(times))
