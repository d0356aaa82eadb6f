"""Print the milliseconds that Orange's widget takes to show a new loss surface for a CSV file."""

import os
import statistics
import sys
import time

import numpy as np
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from orangecontrib.educational.widgets.owgradientdescent import OWGradientDescent

rows = np.loadtxt(sys.argv[1], delimiter=",")
domain = Domain([ContinuousVariable(name) for name in "ab"], DiscreteVariable("y", ("0", "1")))
app = QApplication([])
widget = OWGradientDescent()
widget.set_data(Table.from_numpy(domain, rows[:, :2], rows[:, 2]))
widget.resize(1366, 768)
widget.show()
times = []
for _ in range(8):
    start = time.perf_counter()
    widget.clear_plot()
    widget.replot()
    app.processEvents()
    app.processEvents()
    times.append(1000 * (time.perf_counter() - start))
print(statistics.median(times[1:]), flush=True)
os._exit(0)
