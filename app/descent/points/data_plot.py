"""The data plot's input: classifying a new point, and dragging the boundary."""

import numpy as np

from descentlab.app.descent.points import data_tools as tools
from descentlab.app.descent.points.data_view import DataView
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.analysis.decision_region import PlanePoints


class DataPlot(DataView):
    def compute_outputs(self, point: FloatArray) -> FloatArray:
        snapshot = self._controller.snapshot
        points = PlanePoints(snapshot.data_problem, snapshot.risk.model, point[None])
        return np.asarray(points.compute_outputs(snapshot.current.weights)[0])

    def is_rotation_drag(self, line: FloatArray, pixel: FloatArray) -> bool:
        return tools.is_rotation_drag(self.overlay.is_straight, line, pixel)

    def begin_boundary_move(
        self, edit: tools.DragEdit, line: FloatArray, pixel: FloatArray
    ) -> tools.DragHandler:
        return edit.begin_boundary_move(line, pixel)
