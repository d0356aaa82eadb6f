"""The frame benchmark's baseline: four panels of stock pyqtgraph and Qt items, fully redrawn."""

import contourpy
import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout, QLabel, QTableWidget, QTableWidgetItem, QWidget


class StockPanels(QWidget):
    """Draws a precomputed `run`, with contour lines from contourpy."""

    def __init__(self, run, size):
        super().__init__()
        split = run.objective.data
        self._run, self._design_matrix, self._labels = run, split.design_matrix, split.targets
        data_plot, contour_plot, loss_plot = (pg.PlotWidget(background="w") for _ in range(3))
        self._table, self._caption = QTableWidget(9, 9), QLabel()
        grid = QGridLayout(self)
        for index, widget in enumerate((data_plot, contour_plot, loss_plot, self._table)):
            grid.addWidget(widget, *divmod(index, 2))
        grid.addWidget(self._caption, 2, 0, 1, 2)
        grid.setColumnStretch(0, 1), grid.setColumnStretch(1, 1)
        grid.setRowStretch(0, 56), grid.setRowStretch(1, 44)
        self.resize(size)

        self._region, self._surface = (pg.ImageItem(axisOrder="row-major") for _ in range(2))
        for plot, image, limit in (
            (data_plot, self._region, 3),
            (contour_plot, self._surface, 1.5),
        ):
            plot.addItem(image)
            image.setImage(np.zeros((150, 150)), rect=(-limit, -limit, 2 * limit, 2 * limit))
            plot.setRange(xRange=(-limit, limit), yRange=(-limit, limit))
            plot.getPlotItem().addColorBar(image, colorMap="viridis", interactive=False)
        for plot in (data_plot, contour_plot, loss_plot):
            plot.setLabels(left="y", bottom="x")
        self._points, self._error_markers, self._path_markers = (
            pg.ScatterPlotItem() for _ in range(3)
        )
        data_plot.addItem(self._points)
        data_plot.addItem(self._error_markers)
        contour_plot.addItem(self._path_markers)
        wide_pen = pg.mkPen("r", width=2)
        self._boundary = data_plot.plot(pen=wide_pen, antialias=True)
        self._levels = contour_plot.plot(pen="k", antialias=True, connect="finite")
        self._remaining_path = contour_plot.plot(pen=(255, 0, 0, 60), antialias=True)
        self._path = contour_plot.plot(pen=wide_pen, antialias=True)
        self._losses = loss_plot.plot(pen=wide_pen, antialias=True)
        self._cursor = loss_plot.addLine(x=0, pen="b")
        self._brushes = np.array([pg.mkBrush("b"), pg.mkBrush("y")])[(self._labels > 0).astype(int)]

    def show_step(self, index):
        run, design_matrix, labels = self._run, self._design_matrix, self._labels
        weights = run.path[index]
        axis = np.linspace(-3, 3, 150)
        region = weights[0] + weights[1] * axis + weights[2] * axis[:, None]
        self._region.setImage(region, levels=(-2, 2))
        self._points.setData(pos=design_matrix[:, 1:3], brush=self._brushes)
        scores = design_matrix @ weights
        self._error_markers.setData(
            pos=design_matrix[scores * labels < 0, 1:3], size=15, brush=None, pen="r"
        )
        self._boundary.setData(
            axis[[0, -1]], -(weights[0] + weights[1] * axis[[0, -1]]) / (weights[2] or 1)
        )

        w1, w2 = np.meshgrid(axis / 2, axis / 2)
        grid = np.column_stack([np.full(w1.size, weights[0]), w1.ravel(), w2.ravel()])
        losses = ((grid @ (design_matrix.T @ design_matrix)) * grid).sum(axis=1) / 2 - grid @ (
            design_matrix.T @ labels
        )
        losses = losses.reshape(w1.shape)
        self._surface.setImage(losses)
        generator = contourpy.contour_generator(w1, w2, losses, line_type="ChunkCombinedNan")
        levels = np.linspace(losses.min(), losses.max(), 16)[1:-1]
        lines = [np.vstack([generator.lines(level)[0][0], [np.nan] * 2]) for level in levels]
        self._levels.setData(np.vstack(lines))
        self._remaining_path.setData(run.path[index:, 1:3])
        self._path.setData(run.path[: index + 1, 1:3])
        self._path_markers.setData(pos=run.path[[0, index, -1], 1:3])

        self._losses.setData(run.losses)
        self._cursor.setValue(run.path_steps[index] / run.steps_per_epoch)
        for row in range(9):
            for column in range(9):
                self._table.setItem(row, column, QTableWidgetItem(f"{scores[row + column]:.6g}"))
        self._caption.setText(f"Step {index}")
