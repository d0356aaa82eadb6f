"""The `EstimatorSpec` interface: all that a comparison knows about one classifier."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.encoding import Encoder
from descentlab.core.evaluation.estimators.settings import TUNE, ModelSetting, ModelValue
from descentlab.core.evaluation.search_grid import SearchGrid
from descentlab.core.progress import Progress

type Estimator = Any  # Follows scikit-learn's classifier API, which has no type annotations.
type Parameters = Mapping[str, float]
type Candidates = FloatArray | IntArray


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The rows of one fit, and the settings that every classifier may use."""

    X: FloatArray  # Shape (row_count, feature_count), as in `Dataset`.
    encoder: Encoder
    columns: FloatArray  # Shape (row_count, column_count): `X` after `encoder`.
    labels: IntArray  # Shape (row_count,). Every value below `class_count` occurs.
    class_indices: IntArray  # Per label: its index in `Dataset.class_names`.
    is_balanced: bool
    seed: int

    @property
    def class_count(self) -> int:
        return len(self.class_indices)


class EstimatorCode(NamedTuple):
    """Python source for the exported script."""

    constructor: str  # An expression.
    imports: Mapping[str, list[str]]  # Names by module.
    definitions: str = ""  # Statements that `constructor` needs.


# (values of the first hyperparameter, the other hyperparameters, progress) → the predicted labels
# of one fold's held-out rows, of shape (value_count, held_out_count).
type PathPredictor = Callable[[Candidates, Parameters, Progress], IntArray]
# (estimator, encoded rows, each feature's columns, row orders) → for each feature, the outputs with
# its columns in each of those orders, of shape (order_count * row_count, label_count).
type PermutationPredictor = Callable[
    [Estimator, FloatArray, Sequence[slice], IntArray], Iterator[FloatArray]
]


@dataclass(frozen=True)
class SearchSpace:
    """The hyperparameters that are tuned by cross-validation on the training rows."""

    # The candidate values by constructor argument, in alphabetical order as in `GridSearchCV`.
    list_values: Callable[[SearchGrid], Mapping[str, Candidates]]
    # The values to use if no fold has both classes.
    get_defaults: Callable[[TrainingData], Parameters] = lambda _data: {}
    uses_grid: bool = False  # Whether the candidates are the C and gamma ranges of `SearchGrid`.
    # A compiled replacement for one fit per value of the first hyperparameter. It is created from
    # a fold's training data and held-out columns.
    create_path_predictor: Callable[[TrainingData, FloatArray], PathPredictor] | None = None


@dataclass(frozen=True, kw_only=True)
class EstimatorSpec:
    """A classifier. Other code asks for these properties, never for the key.

    The methods suit a scikit-learn class. A subclass overrides those that do not.
    """

    key: str  # Public and stable: in options, saved files, lessons and exports.
    title: str
    description: str
    sort_order: int
    import_class: Callable[[], Estimator]  # Returns the estimator's class.
    hyperparameters: Mapping[str, ModelValue] = field(default_factory=dict)  # Fixed arguments.
    settings: tuple[ModelSetting, ...] = ()  # Those that a user can edit or tune, the main first.
    search_space: SearchSpace | None = None
    predict_permuted: PermutationPredictor | None = None  # A faster path for wide tables.
    max_row_count: int | None = None  # With more training rows, it is fitted on a subsample.
    is_baseline: bool = False
    is_default: bool = True  # Whether it is compared without being asked for.
    accepts_class_weight: bool = False
    accepts_seed: bool = False
    gives_probabilities: bool = True  # If false, its score is `decision_function`.
    has_coefficients: bool = False  # Whether `coef_` holds log odds ratios.
    has_tree: bool = False  # Whether `tree_` holds one decision tree.

    @property
    def uses_grid(self) -> bool:
        return self.search_space is not None and self.search_space.uses_grid

    def apply_values(self, values: Mapping[str, ModelValue]) -> Self:
        """Return this classifier with `values` for its `settings`. Those at `TUNE` are searched."""
        fixed = {key: value for key, value in values.items() if value != TUNE}
        candidates = {
            setting.key: np.array(setting.candidates)
            for setting in sorted(self.settings, key=lambda setting: setting.key)
            if values.get(setting.key) == TUNE
        }
        space = SearchSpace(lambda _grid: candidates) if candidates else self.search_space
        return replace(self, hyperparameters={**self.hyperparameters, **fixed}, search_space=space)

    def filter_candidates(
        self, candidates: Mapping[str, Candidates], row_count: int
    ) -> Mapping[str, Candidates]:
        """Return those of `candidates` that can be fitted on `row_count` rows."""
        return candidates

    def create_estimator(self, data: TrainingData, tuned: Parameters) -> Estimator:
        """Return an unfitted estimator for `data`, with the `tuned` hyperparameters."""
        return self.import_class()(**self.collect_arguments(data) | dict(tuned))

    def fit_estimator(self, data: TrainingData, tuned: Parameters, progress: Progress) -> Estimator:
        """Return an estimator with the `tuned` hyperparameters, fitted on `data`."""
        return self.create_estimator(data, tuned).fit(data.columns, data.labels)

    def predict_outputs(
        self, estimator: Estimator, columns: FloatArray
    ) -> tuple[FloatArray, IntArray]:
        """Return the outputs for `columns`, shape (row_count, label_count), and the labels."""
        if self.gives_probabilities:
            outputs = estimator.predict_proba(columns)
            return outputs, outputs.argmax(axis=1)
        if (outputs := estimator.decision_function(columns)).ndim == 1:
            return np.column_stack([-outputs, outputs]), (outputs >= 0).astype(np.int64)
        return outputs, estimator.predict(columns)  # Tied votes do not follow the scores.

    def list_diagnostics(self, estimator: Estimator, data: TrainingData) -> list[object]:
        """Return what a reader should know about `estimator`, fitted on `data`."""
        return []

    def generate_code(self, data: TrainingData) -> EstimatorCode:
        """Return the source of `create_estimator(data, {})`."""
        estimator_class, arguments = self.import_class(), self.collect_arguments(data)
        name, public_module = estimator_class.__name__, estimator_class.__module__.split("._")[0]
        defaults = estimator_class().get_params()  # Older releases may lack such an argument.
        argument_list = ", ".join(
            f"{key}={value!r}" for key, value in arguments.items() if value != defaults[key]
        )
        return EstimatorCode(f"{name}({argument_list})", {public_module: [name]})

    def collect_arguments(self, data: TrainingData) -> dict[str, object]:
        """Return the constructor's arguments for `data`, before tuning."""
        arguments: dict[str, object] = {
            setting.key: setting.default for setting in self.settings if setting.default != TUNE
        }
        arguments |= self.hyperparameters
        if self.accepts_seed:
            arguments["random_state"] = data.seed
        if self.accepts_class_weight and data.is_balanced:
            arguments["class_weight"] = "balanced"
        return arguments


def ignore_convergence_warnings() -> None:
    """A diagnostic replaces the warning. `warnings.catch_warnings` is not thread-safe."""
    from sklearn.exceptions import ConvergenceWarning

    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")
