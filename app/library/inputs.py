"""The caller's arrays and data frames, as sources for the table reader."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from descentlab.app.library.keywords import create_type_error
from descentlab.core.dataset import MAX_CLASS_COUNT, Task
from descentlab.core.descent.losses import LOSSES
from descentlab.data.read_options import FrameSource
from descentlab.data.roles.apgar import is_apgar_name
from descentlab.data.selection import Selection

type FilePath = str | os.PathLike[str]
type Features = ArrayLike | pd.DataFrame
type Labels = NDArray[Any]


def convert_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise create_type_error(name, "a path", value)
    return Path(value)


def list_default_names(column_count: int) -> list[str]:
    return [f"x{index + 1}" for index in range(column_count)]


def convert_frame(name: str, values: object) -> pd.DataFrame:
    """Return the argument `name` as a frame with a default index. A vector is one column."""
    if isinstance(values, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(values).reset_index(drop=True)
    else:
        try:
            array = np.asarray(values)
        except ValueError:
            raise ValueError(f"{name} must have rows of equal length") from None
        if array.ndim == 0:
            raise create_type_error(name, "an array or a data frame", values)
        if array.ndim > 2:
            raise ValueError(f"{name} must have 1 or 2 dimensions, got shape {array.shape}")
        if np.ma.is_masked(values):
            array = np.where(np.ma.getmaskarray(values), None, array)  # type: ignore[call-overload]
        elif array.dtype.kind == "U" and isinstance(values, list | tuple):
            array = np.array(values, dtype=object)  # Numbers beside strings stay numbers.
        frame = pd.DataFrame(array, columns=getattr(values, "columns", None)).infer_objects()
    if frame.empty:
        raise ValueError(f"{name} must not be empty, got shape {frame.shape}")
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise TypeError(f"{name} must have real numbers, got a complex dtype")
    return frame


def apply_data(args: Namespace, X: object, y: object) -> Labels | None:
    """Set `args.file` to the table of `X` and `y`. Return the values of `y`, if it has any."""
    if isinstance(y, str):
        if args.target is not None:
            raise TypeError(f"y={y!r} cannot be used with target={args.target!r}")
        args.target, y = y, None
    if y is not None:
        return _apply_arrays(args, X, y)
    if isinstance(X, str | os.PathLike):
        args.file = Path(X)
    elif X is not None:
        frame = convert_frame("X", X)
        if args.target is None and not isinstance(X, pd.DataFrame):
            raise TypeError(f"y or target is required with an array X of shape {frame.shape}")
        args.file = FrameSource(frame, "data frame")
    return None


def check_binary_labels(args: Namespace, labels: Labels | None, selection: Selection) -> None:
    """Raise `ValueError` if a rule that the caller did not give would merge values of `y`."""
    if labels is None or selection.task is not Task.BINARY or args.positive or args.negative:
        return
    if (value_count := pd.Series(labels).nunique()) > 2:
        raise ValueError(
            f"y must have 2 distinct values for a binary task, got {value_count}. "
            f"Pass positive to merge them. Multiclass takes up to {MAX_CLASS_COUNT} classes, "
            "without a binary loss"
        )


def _apply_arrays(args: Namespace, X: object, y: Any) -> Labels:
    if args.target is not None:
        raise TypeError(f"y cannot be used with target={args.target!r}")
    features, targets = convert_frame("X", X), convert_frame("y", y)
    if targets.shape != (len(features), 1):
        raise ValueError(
            f"y must have one value for each of the {len(features)} rows of X, "
            f"got shape {np.shape(y)}"
        )
    if isinstance(features.columns, pd.RangeIndex):
        features.columns = pd.Index(list_default_names(features.shape[1]))
    for name, frame in (("X", features), ("y", targets)):
        if args.missing is None and (is_missing := frame.isna().to_numpy()).any():
            row, column = np.argwhere(is_missing)[0]
            raise ValueError(
                f"{name} has NaN at row {row}, column {column}. "
                "Pass missing='drop' or missing='impute'"
            )
    target = targets.iloc[:, 0]
    args.target = _select_target_name(features, target)
    frame = pd.concat([features, target.rename(args.target)], axis=1)
    args.file = FrameSource(frame, "X, y", is_literal=True)
    args.missing_values = args.missing_values or "none"
    args.all_features = True
    if isinstance(getattr(args, "test_table", None), FrameSource):
        args.test_table = FrameSource(args.test_table.frame, "test_table", is_literal=True)
    loss = LOSSES.get(getattr(args, "loss", ""))
    is_task_given = args.task or args.positive or args.negative
    if loss and Task.REGRESSION in loss.tasks and not is_task_given and target.nunique() > 2:
        args.task = Task.REGRESSION.value  # Otherwise, a few integers would count as classes.
    if target.dtype.kind == "b" and args.positive in ("True", "False"):
        args.positive = str(int(args.positive == "True"))
    return target.to_numpy(copy=True)


def _select_target_name(features: pd.DataFrame, target: pd.Series) -> str:
    name = target.name if isinstance(target.name, str) and target.name.strip() else "y"
    if name == target.name and name in features and target.equals(features[name]):
        raise ValueError(f"X must not contain y, got the column {name!r} in both")
    if is_apgar_name(name):  # That name would select the lab's classes and features.
        name = "y"
    while name in features:
        name += "_"
    return name
