"""Runs the cyclic garbage collector from a timer on the UI thread.

Automatic collection runs on whichever thread allocates, and freeing a widget there crashes Qt.
"""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 250
_ALLOCATION_THRESHOLD = 700
_COLLECTION_THRESHOLD = 10


class GarbageCollector(QObject):
    """Call `gc.disable()` first."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._module_count = 0
        timer = QTimer(self)
        timer.timeout.connect(self.collect)
        timer.start(_INTERVAL_MS)

    def collect(self) -> None:
        allocation_count, gen0_collections, gen1_collections = gc.get_count()
        if len(sys.modules) != self._module_count:
            # Modules are never freed, and scanning them can block the UI for over 100 ms.
            self._module_count = len(sys.modules)
            gc.freeze()
        elif gen1_collections >= _COLLECTION_THRESHOLD:
            gc.collect(2)
        elif gen0_collections >= _COLLECTION_THRESHOLD:
            gc.collect(1)
        elif allocation_count >= _ALLOCATION_THRESHOLD:
            gc.collect(0)
