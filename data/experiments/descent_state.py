"""Everything the user has chosen on the Descent tab, as one immutable value."""

from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np

from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset, Task
from descentlab.core.descent.config import (
    WEIGHT_BOUNDS,
    PreprocessingConfig,
    RunConfig,
    TrainingConfig,
)
from descentlab.core.descent.models.network import MAX_HIDDEN_LAYERS
from descentlab.core.errors import DescentLabError, check_range
from descentlab.core.hyperparameters import (
    SEED_BOUNDS,
    Config,
    HyperparameterSpec,
    SettingValue,
    hyperparameter,
)
from descentlab.core.i18n import N_
from descentlab.data.datasets.builtin import IRIS_SELECTION, load_builtin
from descentlab.data.datasets.generators import GENERATORS, MAX_ROWS, MIN_ROWS, generate_dataset
from descentlab.data.datasets.regression import REGRESSION_GENERATORS
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.selection import (
    Selection,
    create_selection,
    list_numeric_features,
    prepare_dataset,
)
from descentlab.data.table import ColumnKind, Table

MAX_PINNED_RUNS = 6
DESCENT_TASKS = tuple(Task)  # Those that a table can have.
_COORDINATE_BOUNDS = (-1e150, 1e150)


@dataclass(eq=False)
class TooFewNumericFeaturesError(DescentLabError):
    template = "the data panel requires a numeric feature, and {table_name!r} has none"
    table_name: str


@dataclass(frozen=True)
class TableData:
    table: Table
    selection: Selection  # Its first one or two features are numeric, and are the plotted ones.

    @property
    def task(self) -> Task:
        return self.selection.task

    @property
    def plotted_features(self) -> tuple[str, ...]:
        def is_numeric(name: str) -> bool:
            return self.table.get_column(name).kind is ColumnKind.NUMBER

        return tuple(takewhile(is_numeric, self.selection.features[:2]))

    @property
    def uses_all_features(self) -> bool:
        return len(self.selection.features) > len(self.plotted_features)


@dataclass(frozen=True, kw_only=True)
class GeneratedData(Config):
    shape: str = hyperparameter("shape", GENERATORS[0], choices={key: key for key in GENERATORS})
    row_count: int = hyperparameter(
        "rows",
        200,
        label=N_("Rows"),
        help=N_("How many points to generate."),
        group="generator",
        bounds=(MIN_ROWS, MAX_ROWS),
    )
    class_count: int = hyperparameter(
        "classes",
        2,
        label=N_("Classes"),
        help=N_("How many classes to generate, up to ten. Three or more use softmax."),
        group="generator",
        bounds=(2, MAX_CLASS_COUNT),
        condition=lambda values: values.get("task") != Task.REGRESSION,
    )
    noise: float = hyperparameter(
        "noise",
        0.3,
        label=N_("Noise"),
        help=N_("How much the points are scattered, from 0 to 1."),
        group="generator",
        bounds=(0, 1),
    )
    seed: int = hyperparameter(
        "data_seed",
        0,
        label=N_("Seed"),
        help=N_("Another seed gives other points."),
        group="generator",
        bounds=SEED_BOUNDS,
    )

    @property
    def task(self) -> Task:
        if self.shape in REGRESSION_GENERATORS:
            return Task.REGRESSION
        return Task.BINARY if self.class_count == 2 else Task.MULTICLASS


@dataclass(frozen=True)
class PaintedData:
    dataset: Dataset

    @property
    def task(self) -> Task:
        return self.dataset.task


type DataSource = TableData | GeneratedData | PaintedData | FunctionSource


@dataclass(frozen=True, kw_only=True)
class ViewConfig(Config):
    """How the runs are shown. Changing it adds no undo step."""

    axis_weights: tuple[int, int] = hyperparameter(  # Indices, for the contour panel's axes.
        "weights", (1, 2), tuple[int, int], bounds=(0, 10**6)
    )
    uses_principal_plane: bool = hyperparameter("principal_plane", False)
    slice_mode: str = hyperparameter(
        "hold",
        "follow",
        label=N_("Hidden weights"),
        help=N_("Where the weights that are not on the axes are held."),
        choices={
            "follow": N_("Follow the step"),
            "optimum": N_("At the optimum"),
            "fixed": N_("Fixed"),
        },
    )
    fixed_weights: tuple[float, ...] = hyperparameter(  # Missing ones are zero.
        "held",
        (),
        tuple[float, ...],
        label=N_("Fixed"),
        help=N_("It counts while that weight is hidden."),
        bounds=_COORDINATE_BOUNDS,
        condition=lambda values: values["hold"] == "fixed",
    )
    bounds: tuple[float, float, float, float] | None = hyperparameter(  # None fits the run.
        "bounds", None, tuple[float, float, float, float] | None, bounds=_COORDINATE_BOUNDS
    )
    is_3d: bool = hyperparameter("three_d", False)
    shows_hessian: bool = hyperparameter(
        "hessian",
        False,
        label=N_("Hessian eigenvectors"),
        help=N_("Draw the valley's flattest and steepest directions, with the condition number."),
        group="contours",
    )
    shows_sample_gradients: bool = hyperparameter(
        "fan",
        False,
        label=N_("Each row's gradient"),
        help=N_("Draw the rows' own gradients, whose sum is the batch gradient."),
        group="contours",
    )
    uses_original_units: bool = hyperparameter(
        "original_units",
        False,
        label=N_("Axes in original units"),
        help=N_("Number the data panel's axes as the table has them."),
        group="scaling",
        condition=lambda values: bool(values["standardize"]),
    )
    uses_log_scale: bool = hyperparameter("log_loss", False)
    shows_loss_gap: bool = hyperparameter("loss_gap", False)  # The loss minus the minimum.
    shows_model: bool = hyperparameter("show_model", True)  # On the data panel.
    residuals: str = hyperparameter(
        "residuals",
        "lines",
        label=N_("Residuals"),
        help=N_(
            "Draw each row's error as a line, or as a square whose area the squared loss adds."
        ),
        choices={"lines": N_("Residuals"), "squares": N_("Squares"), "none": N_("No residuals")},
    )
    shows_step_table: bool = hyperparameter("step_table", False)  # In place of the update rule.
    digit_count: int = hyperparameter("digits", 6, bounds=(2, 17))  # In the arithmetic panel.
    edges: str = hyperparameter(
        "edges",
        "weights",
        label=N_("Edges"),
        help=N_("What the network's edges show: the weights, or the gradient of this step."),
        choices={"weights": N_("Weights"), "gradients": N_("Gradients")},
    )
    seen_layer: int = hyperparameter(  # From 1. Zero is the last hidden layer.
        "seen_layer",
        0,
        label=N_("Hidden layer"),
        help=N_("The layer whose activations place the rows."),
        bounds=(0, MAX_HIDDEN_LAYERS),
    )
    is_by_hand: bool = hyperparameter(
        "by_hand",
        False,
        label=N_("Backpropagate by hand"),
        help=N_("Follow one row forward and backward, layer by layer, with its numbers."),
    )
    stage: int = hyperparameter("stage", 0, bounds=(0, 100))  # Of the pass by hand.
    traced_row: int = hyperparameter("traced_row", 0, bounds=(0, 10**9))  # Zero follows the batch.
    traced_unit: int = hyperparameter("traced_unit", 1, bounds=(1, 10**6))  # In the stage's layer.
    selected_weight: int = hyperparameter("selected_weight", -1, bounds=(-1, 10**6))  # −1 is none.
    moves_all_starts: bool = hyperparameter(
        "move_all_starts",
        False,
        label=N_("Move all starts together"),
        help=N_("Dragging or typing the start moves every pinned run's start there too."),
    )
    shows_both_modes: bool = hyperparameter("both_modes", False)  # Batch beside SGD.
    alignment: str = hyperparameter(  # The unit in which compared runs advance together.
        "align", "epoch", choices={key: key for key in ("epoch", "step", "rows")}
    )
    inset: str = hyperparameter(
        "inset",
        "automatic",
        choices={
            "automatic": N_("Plot: automatic"),
            "none": N_("No plot"),
            "sigmoid": N_("Sigmoid"),
            "margins": N_("Losses by margin"),
            "weights": N_("Weights as bars"),
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bounds is not None:
            left, right, bottom, top = self.bounds
            for extent in (right - left, top - bottom):
                check_range("bounds", extent, 1e-150, 2e150)


def load_iris_source() -> TableData:
    return TableData(load_builtin("iris"), IRIS_SELECTION)


@dataclass(frozen=True, kw_only=True)
class DescentState(Config):
    """What undo, lessons, saved experiments and the command line share."""

    source: DataSource = field(default_factory=load_iris_source)
    preprocessing: PreprocessingConfig = field(default_factory=PreprocessingConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    is_rate_automatic: bool = False  # If so, a result's rate supersedes `training`'s.
    pinned_runs: tuple[RunConfig, ...] = ()  # Each is run on `source`.
    view: ViewConfig = field(default_factory=ViewConfig)
    threshold: float = hyperparameter(
        "threshold",
        0.0,
        label=N_("Threshold θ"),
        help=N_("The positive class is predicted where f(x) is at least θ."),
        group="loss",
        bounds=WEIGHT_BOUNDS,
        condition=lambda values: values["task"] == Task.BINARY,
    )
    epoch: float | None = hyperparameter(  # The playhead. None is the end of the run.
        "epoch", None, float | None, bounds=(0, 1e15)
    )
    preset: str = hyperparameter("preset", "")  # The key of one whose published numbers are shown.
    checked_run: str = hyperparameter("checked_run", "")  # What the user's own code printed.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("pinned", len(self.pinned_runs), 0, MAX_PINNED_RUNS)

    @property
    def task(self) -> str:
        """The value "task" in the conditions of settings."""
        return self.source.task

    def has_setting(self, key: str) -> bool:
        """Return whether the setting `key` can have an effect on this kind of source."""
        if isinstance(self.source, FunctionSource):
            return self.source.has_setting(key)
        return key != "gradient_noise"

    @property
    def run_config(self) -> RunConfig:
        return RunConfig(self.preprocessing, self.training)

    def replace_run_config(self, config: RunConfig) -> DescentState:
        return replace(self, preprocessing=config.preprocessing, training=config.training)

    @classmethod
    def collect_specs(cls) -> dict[str, HyperparameterSpec]:
        """Return the specs of the state and of all its parts, by key."""
        run_specs, view_specs = RunConfig.get_specs(), ViewConfig.get_specs()
        return run_specs | GeneratedData.get_specs() | cls.get_specs() | view_specs

    def collect_values(self) -> dict[str, SettingValue]:
        """Return the values of the state and of all its parts, by key."""
        generator = self.source.get_values() if isinstance(self.source, GeneratedData) else {}
        own_values = {"task": self.task, **self.get_values()}
        return self.run_config.get_values() | generator | own_values | self.view.get_values()


def create_table_source(
    table: Table, selection: Selection | None = None, uses_all_features: bool = False
) -> TableData:
    """Put up to two numeric features of `selection`, or of the default one, first.

    The other features are dropped unless `uses_all_features`.
    """
    if selection is None:
        selection = sort_binary_features_last(table, create_selection(table, tasks=DESCENT_TASKS))
    numeric = list_numeric_features(table, selection)
    features = {table.get_column(name).name for name in selection.features}
    plotted = [name for name in numeric if name in features][:2]
    if not plotted:
        raise TooFewNumericFeaturesError(table.name)
    others = [name for name in selection.features if uses_all_features and name not in plotted]
    return TableData(table, replace(selection, features=(*plotted, *others)))


def sort_binary_features_last(table: Table, selection: Selection) -> Selection:
    """Prefer continuous features as axes: a feature with two values plots as two lines."""

    def is_binary(name: str) -> bool:
        sample = table.get_column(name).values[:: 1 + len(table) // 1000]
        return len(np.unique(sample[~np.isnan(sample)])) <= 2

    return replace(selection, features=tuple(sorted(selection.features, key=is_binary)))


def load_dataset(
    source: TableData | GeneratedData | PaintedData,
) -> tuple[Dataset, tuple[object, ...]]:
    """Return the dataset of `source`, with the diagnostics on rows that were left out."""
    if isinstance(source, GeneratedData):
        settings = source.row_count, source.noise, source.seed, source.class_count
        return generate_dataset(source.shape, *settings), ()
    if isinstance(source, PaintedData):
        return source.dataset, ()
    if not source.plotted_features:
        raise TooFewNumericFeaturesError(source.table.name)
    prepared = prepare_dataset(source.table, source.selection)
    return prepared.dataset, prepared.diagnostics


def resize_weights(weights: tuple[float, ...], length: int) -> tuple[float, ...]:
    """Truncate or zero-pad `weights`, so that typed weights survive a change of features."""
    return (*weights, *[0.0] * length)[:length]
