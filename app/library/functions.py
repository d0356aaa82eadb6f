"""The API's functions. Each runs its command's own code, so the digits are the same."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from descentlab.app.cli import compare as compare_command
from descentlab.app.cli import fit as fit_command
from descentlab.app.cli.check import CheckReport
from descentlab.app.cli.fit_options import load_base_state
from descentlab.app.cli.fit_report import FitReport
from descentlab.app.library.callables import PointFunction, create_callable_source
from descentlab.app.library.calls import enter_call, hide_progress, limit_threads
from descentlab.app.library.comparison_result import COMPARE_PARSER, ComparisonResult
from descentlab.app.library.fit_result import FIT_PARSER, CheckResult, FitResult
from descentlab.app.library.inputs import (
    Features,
    FilePath,
    Labels,
    apply_data,
    check_binary_labels,
    convert_path,
)
from descentlab.app.library.keywords import Options, create_type_error
from descentlab.app.library.result import EXPORT_KEYS, Result
from descentlab.core.descent.check.errors import NoNumbersError
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.errors import check_choice
from descentlab.data.experiments.descent_state import TableData
from descentlab.data.experiments.experiment import TABS, Experiment
from descentlab.data.experiments.experiment_file import SUFFIX, is_experiment, load_experiment
from descentlab.data.printed_run import format_array, read_run_file


def fit(
    X: Features | FilePath | None = None,
    y: ArrayLike | None = None,
    *,
    language: str = "en",
    **options: object,
) -> FitResult:
    """Train a model by gradient descent, as `descentlab fit` does.

    Args:
        X: With `y`, the features: all columns are used, and none is the constant 1. Without `y`,
            a data frame or a file that includes the target. None selects the built-in data.
        y: A label or a number for each row of `X`, or the name of the target column.
        language: Of the result's text: "en" or "es".
        options: The command's options, with underscores: `loss`, `rate`, `epochs`, `mode`,
            `optimizer`, `standardize`, `hidden`, `target` and so on.

    Raises:
        TypeError: If a keyword is unknown, or an argument has the wrong type.
        ValueError: If an argument has an invalid value.
    """
    with enter_call(options, language):
        args = FIT_PARSER.parse(options)
        labels = apply_data(args, X, y)
        experiment, report = _train_model(args, labels)
    return _write_outputs(FitResult(experiment, language, report, labels), args, options)


def minimize(
    function: str | PointFunction,
    gradient: PointFunction | None = None,
    *,
    start: ArrayLike | None = None,
    hessian: PointFunction | bool | None = None,
    language: str = "en",
    **options: object,
) -> FitResult:
    """Minimize a function without data, as `descentlab fit --function` does.

    Args:
        function: A formula, the name of a built-in function, or a callable from an array of shape
            (variable_count,) to a number.
        gradient: With a callable `function`: from that array to one of the same shape.
        start: The first point. A callable `function` requires it.
        hessian: With a callable `function`: its second derivatives, which Newton's method
            requires. True adds the final eigenvalues to the result.
        language: Of the result's text: "en" or "es".
        options: As for `fit`.
    """
    hessian_function = hessian if callable(hessian) else None
    options |= {"start": start, "hessian": None if hessian_function else hessian}
    if isinstance(function, str):
        if derivative := gradient or hessian_function:
            raise create_type_error("gradient and hessian", "None with a formula", derivative)
        return fit(function=function, language=language, **options)  # type: ignore[arg-type]
    if not callable(function):
        raise create_type_error("function", "a formula or a callable", function)
    with enter_call(options, language):
        args = FIT_PARSER.parse(options)
        if not args.start:
            raise create_type_error("start", "a point if function is a callable", start)
        for each in (args, *args.race):
            optimizer = OPTIMIZERS.get(getattr(each, "optimizer", None) or "")
            if optimizer and optimizer.uses_hessian and not hessian_function:
                raise ValueError(f"optimizer={each.optimizer!r} requires a callable hessian")
        if args.hessian:
            raise create_type_error("hessian", "a callable if function is one", hessian)
        point = np.array(args.start)
        args.function = create_callable_source(function, gradient, hessian_function, point)
        experiment, report = _train_model(args, None)
    return _write_outputs(FitResult(experiment, language, report, None), args, options)


def check(
    history: Features | FilePath,
    X: Features | FilePath | None = None,
    y: ArrayLike | None = None,
    *,
    language: str = "en",
    **options: object,
) -> CheckResult:
    """Find the first wrong step of your own descent, and its cause, as `descentlab check` does.

    Args:
        history: One row of weights a step, the start first; or the final weights; or the losses.
            An array, a data frame, printed text or a file.
        X: As for `fit`.
        y: As for `fit`.
        language: Of the result's text: "en" or "es".
        options: The settings that your code is meant to have, as for `fit`.
    """
    with enter_call({"history": history}, language):
        if not (text := _format_history(history)):
            raise NoNumbersError
    with enter_call({"history": history, **options}, language):
        args = FIT_PARSER.parse(options)
        labels = apply_data(args, X, y)
        experiment, report = _train_model(args, labels, text)
    result = CheckResult(experiment, language, CheckReport(report, args.rate is not None), labels)
    return _write_outputs(result, args, options)


def compare(
    X: Features | FilePath | None = None,
    y: ArrayLike | None = None,
    *,
    language: str = "en",
    **options: object,
) -> ComparisonResult:
    """Compare classifiers on held-out rows, as `descentlab compare` does.

    Args:
        X: As for `fit`.
        y: As for `fit`.
        language: Of the result's text: "en" or "es".
        options: The command's options, with underscores: `target`, `models`, `test_size`, `seed`,
            `group`, `test_table` and so on.
    """
    with enter_call(options, language):
        args = COMPARE_PARSER.parse(options)
        labels = apply_data(args, X, y)
        state = compare_command.load_state(args)
        check_binary_labels(args, labels, state.selection)
        with limit_threads():
            snapshot = compare_command.compute_results(state, args, hide_progress)
        experiment = compare_command.create_experiment(state, args)
    return _write_outputs(ComparisonResult(experiment, language, snapshot, labels), args, options)


def load(
    path: FilePath, tab: str | None = None, *, language: str = "en"
) -> FitResult | ComparisonResult:
    """Compute a saved experiment again.

    Args:
        path: A `.descent` file, from `save` or from the window.
        tab: "descent" or "classifiers". By default, the one that was shown when it was saved.
        language: Of the result's text: "en" or "es".
    """
    if not is_experiment(file := convert_path("path", path)):
        raise ValueError(f"path must end in {SUFFIX}, got {str(file)!r}")
    with enter_call({"path": path, "tab": tab}, language):
        tab = load_experiment(file).tab if tab is None else tab
        check_choice("tab", tab, TABS)
    return fit(file, language=language) if tab == "descent" else compare(file, language=language)


def _train_model(
    args: Namespace, labels: Labels | None, checked_run: str = ""
) -> tuple[Experiment, FitReport]:
    base_state = load_base_state(args)
    if isinstance(base_state.source, TableData):
        check_binary_labels(args, labels, base_state.source.selection)
    with limit_threads():
        state, report = fit_command.compute_fit(base_state, args, checked_run, hide_progress)
    experiment = load_experiment(args.file) if is_experiment(args.file) else Experiment(state)
    return replace(experiment, descent=state, tab="descent"), report


def _format_history(history: Features | FilePath | None) -> str:
    if history is None:
        raise create_type_error("history", "an array, text or a path", history)
    if isinstance(history, pd.DataFrame):
        return history.to_csv(index=False)
    if isinstance(history, os.PathLike) or (isinstance(history, str) and _is_file_name(history)):
        return read_run_file(Path(history))
    return history if isinstance(history, str) else format_array(history)


def _is_file_name(text: str) -> bool:
    """Recognize a missing file by its suffix, so that its name is not parsed as a run."""
    return text.lower().endswith((".csv", ".tsv", ".txt", ".npy", ".log")) or Path(text).is_file()


def _write_outputs[ResultT: Result](result: ResultT, args: Namespace, options: Options) -> ResultT:
    """Apply the options `save` and `export`."""
    export_options = {key: options[key] for key in EXPORT_KEYS if options.get(key) is not None}
    if export_options and not args.export:
        raise ValueError(f"{export_options} apply only with export")
    if args.save is not None:
        result.save(args.save)
    for path in args.export:
        result.export(path, **export_options)
    return result
