"""How well a model's outputs predict the targets, in each task's usual terms."""

import numpy as np
from numpy.typing import NDArray

from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task

type Metrics = dict[str, float]  # "accuracy" for classes; "rmse" and "r_squared" for regression.


@np.errstate(all="ignore")
def compute_metrics(
    task: Task, outputs: FloatArray, targets: FloatArray, threshold: float = 0.0
) -> Metrics:
    """Return the task's metrics. They are NaN if an output is, as after an overflow.

    Args:
        task: Determines the encoding of `targets`; see `DataSplit`.
        outputs: Shape (sample_count, output_count).
        targets: Shape (sample_count,).
        threshold: With two classes, +1 is predicted where the output is at least this.
    """
    if task is Task.REGRESSION:
        squared_error, variance = np.mean((outputs[:, 0] - targets) ** 2), np.var(targets)
        r_squared = 1 - squared_error / variance if variance else np.nan
        return {"rmse": float(np.sqrt(squared_error)), "r_squared": float(r_squared)}
    if np.isnan(outputs).any():
        return {"accuracy": np.nan}
    labels = targets > 0 if task is Task.BINARY else targets
    is_correct = predict_classes(task, outputs, threshold) == labels
    return {"accuracy": int(np.count_nonzero(is_correct)) / len(targets)}


def predict_classes(task: Task, outputs: FloatArray, threshold: float = 0.0) -> NDArray[np.integer]:
    """Return class indices from `outputs` of shape (..., output_count). The first wins a tie."""
    if task is Task.BINARY:
        return (outputs[..., 0] >= threshold).view(np.int8)
    return np.asarray(outputs.argmax(axis=-1))


def compute_baseline_output(task: Task, targets: FloatArray) -> FloatArray:
    """Return the constant output that predicts the mean of `targets`, or their majority class."""
    if task is Task.REGRESSION:
        return targets.mean(keepdims=True)
    if task is Task.BINARY:
        return np.array([1.0 if targets.sum() > 0 else -1.0])
    return np.bincount(targets.astype(int)).astype(float)
