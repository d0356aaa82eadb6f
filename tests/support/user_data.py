"""Experiments with a user's table or painting."""

from dataclasses import replace

import numpy as np

from descentlab.data.datasets import painting
from descentlab.data.experiments.descent_state import DescentState, PaintedData, TableData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.selection import Selection
from descentlab.data.table import Column, ColumnKind, Table

POINTS = painting.add_points(
    painting.create_blank_dataset(), np.array([[0.25, 3.0], [2.0, -1.0]]), True
)
SELECTION = Selection("class", "c", ("x", "y", "z"))


def create_table(row_count=12, offset=0.0, source=None):
    index = np.arange(float(row_count))
    columns = [
        Column(name, ColumnKind.NUMBER, index**n + offset) for n, name in enumerate("xyz", 1)
    ]
    target = Column("class", ColumnKind.CATEGORY, index % 3, ("a", "b", "c"))
    return Table("t.csv", (*columns, target), source=source)


def create_table_experiment(table, **changes):
    return Experiment(DescentState(source=TableData(table, replace(SELECTION, **changes))))


def create_painting_experiment(dataset):
    return Experiment(DescentState(source=PaintedData(dataset)))
