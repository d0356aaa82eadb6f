"""Where a data plot puts a dataset's rows, and how an edited point changes its row."""

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.data.datasets import painting


class PointSpace:
    """The plane of the first two inputs. Subclasses put other values on the axes.

    A point is in original units, and a position is in plot coordinates, which are standardized
    along the first `input_axis_count` axes.
    """

    input_axis_count = 2

    def __init__(self, problem: DataProblem) -> None:
        self.problem, count = problem, self.input_axis_count
        self.offsets = np.append(problem.encoder.mean[:count], [0.0] * (2 - count))
        self.scales = np.append(problem.encoder.scale[:count], [1.0] * (2 - count))

    @np.errstate(all="ignore")
    def to_positions(self, points: FloatArray) -> FloatArray:
        return np.asarray((points - self.offsets) / self.scales)

    @np.errstate(all="ignore")
    def to_points(self, positions: FloatArray) -> FloatArray:
        return np.asarray(positions * self.scales + self.offsets)

    def locate_rows(self, dataset: Dataset) -> FloatArray:
        """Return the positions of `dataset`, which is the problem's or an edit of it."""
        if dataset is self.problem.dataset:
            return self.problem.inputs[:, :2]
        return self.problem.encoder.transform(dataset.X)[:, :2]

    def move_points(self, dataset: Dataset, rows: IntArray, points: FloatArray) -> Dataset:
        return painting.move_points(dataset, rows, points)

    def add_points(self, dataset: Dataset, points: FloatArray, tool_index: int) -> Dataset:
        """`tool_index` is the position of the tool in `ADD_TOOLS`: here, the class."""
        return painting.add_points(dataset, points, tool_index)
