"""The Classifiers tab on small and large tables: each job's duration and longest UI freeze."""

import gc
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.measure import Measurement
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.app.export.comparison import SUFFIXES
from descentlab.app.runtime.frame_priority import SWITCH_INTERVAL
from descentlab.app.widgets import theme
from descentlab.data.table import Column, ColumnKind, Table
from support.comparisons import make_gaussians


def create_table(row_count, column_count):
    dataset = make_gaussians(row_count, column_count)
    features = [
        Column(f"x{index}", ColumnKind.NUMBER, values.copy())
        for index, values in enumerate(dataset.X.T)
    ]
    target = Column("class", ColumnKind.CATEGORY, dataset.is_positive.astype(float), ("no", "yes"))
    return Table("large", (*features, target))


def measure_job(store, action):
    """Run `action`. Return the time until `store` is idle and the longest UI freeze, in ms."""
    loop, timer, timestamps = QEventLoop(), QTimer(), [time.perf_counter()]

    def record_timestamp():
        timestamps.append(time.perf_counter())
        if not store.is_busy and len(timestamps) > 3:
            loop.quit()

    timer.timeout.connect(record_timestamp)
    timer.start(4)
    action()
    loop.exec()
    timer.stop()
    return 1000 * (timestamps[-1] - timestamps[0]), 1000 * float(np.diff(timestamps).max())


def create_jobs(tab, table, directory):
    store = tab.model
    yield "all five models", lambda: (store.set_table(table), tab.show_page("results"), tab.show())
    for key in list(tab.pages)[1:]:
        yield f"{key} page", partial(tab.show_page, key)
        if key == "threshold":
            yield "moving the threshold", lambda: store.set_threshold(0.4)
    for kind, suffix in SUFFIXES.items():
        yield (
            f"{kind} export",
            partial(store.export_comparison, kind, Path(directory, kind + suffix)),
        )


def run(sizes=((100_000, 10),)):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    theme.apply_theme(QApplication.instance() or QApplication([]))
    sys.setswitchinterval(SWITCH_INTERVAL)  # As the window does.
    gc.disable()
    tab, rows = ClassifiersTab(ComparisonStore()), []
    tab.resize(1366, 690)
    with tempfile.TemporaryDirectory() as directory:
        for table in (tab.model.state.table, *(create_table(*size) for size in sizes)):
            label, freezes = f"Classifiers, {len(table):,} rows", {}
            for name, action in create_jobs(tab, table, directory):
                duration, freezes[name] = measure_job(tab.model, action)
                assert tab.model.error is None
                rows.append(Measurement(f"{label}: {name}", duration))
            worst_job = max(freezes, key=freezes.get)
            rows.append(
                Measurement(
                    f"{label}: longest freeze ({worst_job})", freezes[worst_job], target="100 ms"
                )
            )
    gc.enable()
    tab.close()
    return rows
