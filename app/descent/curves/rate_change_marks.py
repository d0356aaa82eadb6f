"""Marks on the loss curve where a run's learning rate changes."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.run_styles import get_run_color
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.drawing import DOTTED, create_pen, draw_line
from descentlab.app.plotting.view_transform import ViewTransform

_LABEL_GAP = 4  # In pixels.


def draw_rate_changes(
    painter: QPainter, transform: ViewTransform, snapshot: PlaybackSnapshot
) -> None:
    """Draw a line where each change takes effect, with the new rate if that text has room."""
    metrics, bottom = painter.fontMetrics(), transform.top + transform.height
    right_edge = transform.left + transform.width
    changed = (each for each in snapshot.comparison.trained_runs if each.run.config.rate_changes)
    for row, compared in enumerate(changed):
        run, color, label_end = compared.run, get_run_color(compared), -np.inf
        for step, rate in run.config.rate_changes:
            distance = snapshot.timeline.get_distance(run, step - 1)
            x = float(transform.to_pixels(np.array([distance, 0]))[0])
            if step > run.step_count or not transform.left <= x <= right_edge:
                continue
            ends = np.array([[x, transform.top], [x, bottom]])
            draw_line(painter, transform, ends, create_pen(color, 1.2, DOTTED))
            text = f"η → {format_number(rate)}"
            width = metrics.horizontalAdvance(text) + 2 * _LABEL_GAP
            left = x if x + width <= right_edge else x - width
            if left >= label_end:
                label_end = left + width
                painter.setPen(QColor(color))
                # Below the cursor's handle, which rests on the line just after a change is added.
                baseline = transform.top + 26 + (row + 1) * metrics.height()
                painter.drawText(QPointF(left + _LABEL_GAP, baseline), text)
