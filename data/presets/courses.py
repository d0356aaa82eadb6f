"""Worked examples of well-known courses, each in its course's loss convention.

Only generated data and tables of a few numbers are included. The others are the user's own copies.
"""

from functools import partial

import numpy as np

from descentlab.core.dataset import Task
from descentlab.core.hyperparameters import SettingValues
from descentlab.core.i18n import N_
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.descent_state import TableData, create_table_source
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.presets.preset import (
    Preset,
    PublishedValue,
    Quantity,
    UserFile,
    create_numeric_source,
    list_weights,
)
from descentlab.data.selection import create_selection

_NG, _STATISTICS, _GERON = (
    N_("Andrew Ng's courses"),
    N_("Statistics"),
    "Géron, Hands-On Machine Learning",
)
_FUNCTIONS = N_("Functions without data")
_RAW_MEAN: SettingValues = {"standardize": False, "reduction": "mean"}
# These sources publish the optimum, which standardized features reach in a few steps.
_TO_OPTIMUM: SettingValues = {
    "reduction": "mean",
    "rate": 0.3,
    "epochs": 120,
    "original_units": True,
}
_NEWTON: SettingValues = {"optimizer": "newton", "rate": 1.0, "epochs": 12}
_list_coefficients = partial(list_weights, quantity=Quantity.ORIGINAL_UNIT_WEIGHT)
_list_coordinates = partial(list_weights, labels="xy")

_ANSCOMBE_X = (10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5)
_ANSCOMBE = (  # F. J. Anscombe, "Graphs in statistical analysis", 1973.
    (_ANSCOMBE_X, (8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68)),
    (_ANSCOMBE_X, (9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74)),
    (_ANSCOMBE_X, (7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73)),
    ((*[8] * 7, 19, 8, 8, 8), (6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89)),
)
_ANSCOMBE_TITLES = (
    N_("Anscombe I: a line"),
    N_("Anscombe II: a curve"),
    N_("Anscombe III: an outlier"),
    N_("Anscombe IV: one far point"),
)
_SIX_POINTS = {
    "a": (0.5, 1, 1.5, 3, 2, 1),
    "b": (1.5, 1, 0.5, 0.5, 2, 2.5),
    "y": (0, 0, 0, 1, 1, 1),
}


def _generate_geron_line() -> TableData:
    generator = np.random.RandomState(42)
    x = 2 * generator.rand(100)
    return create_numeric_source("Géron", {"x": x, "y": 4 + 3 * x + generator.randn(100)})


def _load_iris_petals() -> TableData:
    table, features = load_builtin("iris"), ("petal length (cm)", "petal width (cm)")
    selection = create_selection(table, "species", features=features, tasks=(Task.MULTICLASS,))
    return create_table_source(table, selection)


COURSE_PRESETS = (
    Preset(
        "ng-two-points",
        _NG,
        N_("Two houses"),
        N_("A line through two points: 10 000 steps at the rate 0.01, on the mean loss."),
        partial(create_numeric_source, "Ng", {"size": (1, 2), "price": (300, 500)}),
        {**_RAW_MEAN, "rate": 0.01, "epochs": 10_000},
        list_weights("100.0116", "199.9929"),
    ),
    Preset(
        "ng-six-points",
        _NG,
        N_("Six points"),
        N_("Logistic regression: 10 000 steps at the rate 0.1, on the mean loss."),
        partial(create_numeric_source, "Ng", _SIX_POINTS, Task.BINARY),
        {**_RAW_MEAN, "loss": "logistic", "rate": 0.1, "epochs": 10_000},
        list_weights("-14.222410", "5.281230", "5.078156"),
    ),
    Preset(
        "ng-profit",
        _NG,
        N_("Food truck profit"),
        N_("The first exercise: 1500 steps at the rate 0.01, on the mean loss."),
        UserFile("ex1data1.txt", ("population", "profit"), Task.REGRESSION, has_header=False),
        {**_RAW_MEAN, "rate": 0.01, "epochs": 1500},
        (
            *list_weights("-3.630291", "1.166362"),
            PublishedValue(N_("initial loss"), "32.0727", Quantity.INITIAL_LOSS),
            *list_weights(
                "-3.895781",
                "1.193034",
                quantity=Quantity.OPTIMAL_WEIGHT,
                labels=(N_("optimal w₀"), N_("optimal w₁")),
            ),
            PublishedValue("2/λmax", "0.02432", Quantity.STABLE_RATE_LIMIT),
        ),
    ),
    Preset(
        "ng-microchips",
        _NG,
        N_("Microchip tests"),
        N_("Logistic regression of degree 6 with λ = 1 on the summed loss, by Newton's method."),
        UserFile("ex2data2.txt", ("test 1", "test 2", "accepted"), Task.BINARY, "1", False),
        {
            **{"standardize": False, "expansion": "polynomial", "degree": 6, "loss": "logistic"},
            **{"penalty": "l2", "strength": 1.0, **_NEWTON},
        },
        (PublishedValue(N_("accuracy"), "0.831", Quantity.ACCURACY),),
    ),
    Preset(
        "cs229-housing",
        _NG,
        N_("Portland house prices"),
        N_("CS229's price in thousands on living area. The weights are in the table's units."),
        UserFile(
            "ex1data2.txt",
            ("area", "bedrooms", "price / 1000"),
            Task.REGRESSION,
            has_header=False,
            unused_columns=("bedrooms",),
            target_unit=1000,
        ),
        _TO_OPTIMUM,
        _list_coefficients("71.27", "0.1345"),
    ),
    Preset(
        "geron-linear",
        _GERON,
        N_("A noisy line"),
        N_("The book's loss has no ½, so its rate 0.1 is 0.2 here. 1000 steps."),
        _generate_geron_line,
        {**_RAW_MEAN, "rate": 0.2, "epochs": 1000},
        list_weights("4.21509616", "2.77011339"),
    ),
    Preset(
        "geron-softmax",
        _GERON,
        N_("Softmax on three irises"),
        N_("Petal length and width with C = 10, which is λ = 0.1 on the summed loss."),
        _load_iris_petals,
        {"standardize": False, "penalty": "l2", "strength": 0.1, **_NEWTON},
        (
            PublishedValue(
                "P(virginica | 5, 2)", "0.942506", Quantity.PROBABILITY, 2, features=(5, 2)
            ),
        ),
    ),
    *(
        Preset(
            f"anscombe-{number}",
            _STATISTICS,
            title,
            N_("Four different sets with the same line and the same R²."),
            partial(create_numeric_source, f"Anscombe {number}", {"x": x, "y": y}),
            _TO_OPTIMUM,
            (
                *_list_coefficients("3.00", "0.500"),
                PublishedValue("R²", "0.67", Quantity.R_SQUARED),
            ),
        )
        for number, (title, (x, y)) in enumerate(zip(_ANSCOMBE_TITLES, _ANSCOMBE, strict=True), 1)
    ),
    Preset(
        "islr-advertising",
        _STATISTICS,
        N_("Sales on TV advertising"),
        N_("From An Introduction to Statistical Learning. The weights are in the table's units."),
        UserFile("Advertising.csv", ("TV", "Sales"), Task.REGRESSION),
        _TO_OPTIMUM,
        _list_coefficients("7.032594", "0.047537"),
    ),
    Preset(
        "islr-default",
        _STATISTICS,
        N_("Default on balance"),
        N_("From An Introduction to Statistical Learning. The weights are in the table's units."),
        UserFile("Default.xlsx", ("balance", "default"), Task.BINARY, "Yes"),
        {**_TO_OPTIMUM, "loss": "logistic", **_NEWTON},
        _list_coefficients("-10.651331", "0.005499"),
    ),
    Preset(
        "nist-longley",
        _STATISTICS,
        N_("Longley's employment"),
        N_("NIST's test of accuracy: six nearly collinear features, by Newton's method."),
        UserFile(
            "longley.csv",
            ("GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR", "TOTEMP"),
            Task.REGRESSION,
        ),
        {**_TO_OPTIMUM, **_NEWTON},
        (
            PublishedValue("w₀", "-3482258.63459582", Quantity.ORIGINAL_UNIT_WEIGHT, 0),
            PublishedValue("w₆", "1829.15146461355", Quantity.ORIGINAL_UNIT_WEIGHT, 6),
        ),
    ),
    Preset(
        "d2l-bowl",
        _FUNCTIONS,
        N_("A bowl (d2l)"),
        N_("Dive into Deep Learning: 20 steps on x² + 2y² at the rate 0.1."),
        partial(FunctionSource, "x^2 + 2y^2"),
        {"start": (-5.0, -2.0), "rate": 0.1, "epochs": 20},
        _list_coordinates("-0.057646", "-0.000073"),
        thumbnail="contours",
    ),
    Preset(
        "d2l-momentum",
        _FUNCTIONS,
        N_("Momentum in a valley (d2l)"),
        N_(
            "On 0.1x² + 2y² at the rate 0.6, momentum 0.5 converges. The pinned plain run diverges."
        ),
        partial(FunctionSource, "0.1x^2 + 2y^2"),
        {
            **{"start": (-5.0, -2.0), "rate": 0.6, "epochs": 20},
            **{"optimizer": "momentum", "momentum": 0.5, "bounds": (-6.0, 2.0, -4.0, 4.0)},
        },
        (
            *_list_coordinates("0.007188", "0.002553"),
            *_list_coordinates("-0.387814", "-1673.365109", run_index=1),
        ),
        pinned=({"optimizer": "plain"},),
        thumbnail="contours",
    ),
    Preset(
        "caltech",
        _FUNCTIONS,
        N_("Caltech's error surface"),
        N_("Learning from Data: 10 steps on (x·eʸ − 2y·e⁻ˣ)² at the rate 0.1."),
        partial(FunctionSource, "(x*exp(y) - 2y*exp(-x))^2"),
        {"start": (1.0, 1.0), "rate": 0.1, "epochs": 10},
        _list_coordinates("0.044736", "0.023959"),
        thumbnail="contours",
    ),
)
