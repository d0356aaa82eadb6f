"""Show Orange's Gradient Descent widget alone, without Orange's canvas. Run by Orange's Python.

With no argument it shows two Iris species. With a CSV file it shows that, and takes one step.
"""

import sys

import numpy as np
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from orangecontrib.educational.widgets.owgradientdescent import OWGradientDescent

if sys.argv[1:]:
    rows = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
else:
    iris = Table("iris")
    rows = np.column_stack([iris.X[:, [1, 3]], iris.Y - 1])[iris.Y > 0]
domain = Domain([ContinuousVariable(name) for name in "ab"], DiscreteVariable("y", ("0", "1")))

app = QApplication([])
widget = OWGradientDescent()
widget.set_data(Table.from_numpy(domain, rows[:, :2], rows[:, 2]))
widget.resize(1366, 768)
widget.show()
if sys.argv[1:]:
    widget.change_theta(1.0, 1.0)
    widget.step_button.click()
app.exec()
