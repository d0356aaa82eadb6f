"""The settings that turn a dataset into design matrices."""

from dataclasses import dataclass

from descentlab.core.hyperparameters import (
    SEED_BOUNDS,
    Config,
    WhenChoice,
    hyperparameter,
)
from descentlab.core.i18n import N_

MAX_DEGREE = 15


@dataclass(frozen=True, kw_only=True)
class PreprocessingConfig(Config):
    """How a dataset becomes the training and test design matrices."""

    standardize: bool = hyperparameter(
        "standardize",
        True,
        label=N_("Standardize"),
        help=N_("Subtract each column's mean and divide by its standard deviation."),
        group="scaling",
        summary=N_("not standardized"),
    )
    expansion: str = hyperparameter(
        "expansion",
        "linear",
        label=N_("Features"),
        help=N_("Extra terms made from the plotted features, which let the model curve."),
        group="features",
        choices={
            "linear": N_("Linear"),
            "polynomial": N_("Polynomial"),
            "radial": N_("Radial"),
            "chosen": N_("Chosen terms"),
        },
    )
    has_squares: bool = hyperparameter(
        "squares",
        False,
        label=N_("Squares x₁², x₂²"),
        help=N_("Add the square of each plotted feature as an input."),
        group="features",
        condition=WhenChoice("expansion", ("chosen",)),
        summary="x²",
    )
    has_product: bool = hyperparameter(
        "product",
        False,
        label=N_("Product x₁x₂"),
        help=N_("Add the product of the two plotted features as an input."),
        group="features",
        condition=WhenChoice("expansion", ("chosen",)),
        summary="x₁x₂",
    )
    has_sines: bool = hyperparameter(
        "sines",
        False,
        label=N_("Sines sin 3x₁, sin 3x₂"),
        help=N_("Add a sine of each plotted feature as an input."),
        group="features",
        condition=WhenChoice("expansion", ("chosen",)),
        summary="sin 3x",
    )
    degree: int = hyperparameter(
        "degree",
        2,
        label=N_("Degree"),
        help=N_("The highest power of the polynomial, from 1 to 15."),
        group="features",
        bounds=(1, MAX_DEGREE),
        condition=WhenChoice("expansion", ("polynomial",)),
        summary="{value}",
    )
    grid_size: int = hyperparameter(
        "grid",
        6,
        label=N_("Grid"),
        help=N_("The number of radial basis functions along each axis."),
        group="features",
        bounds=(2, 12),
        condition=WhenChoice("expansion", ("radial",)),
        summary="{value}²",
    )
    test_size: float = hyperparameter(
        "test_share",
        0.0,
        label=N_("Test rows, %"),
        help=N_("The share of rows that is held out of training and drawn hollow."),
        group="features",
        bounds=(0, 0.9),
        summary=N_("{value} held out"),
        is_percentage=True,
        aliases=("test_size",),
    )
    split_seed: int = hyperparameter(
        "split_seed",
        0,
        label=N_("Split seed"),
        help=N_("Another seed holds out other rows."),
        group="features",
        bounds=SEED_BOUNDS,
        condition=lambda values: values["test_share"] != 0,
        summary=N_("split seed {value}"),
    )
