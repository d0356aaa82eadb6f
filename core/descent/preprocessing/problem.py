"""What a run minimizes: a function, or a dataset that is split, encoded and expanded."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descentlab.core.arrays import BoolArray, FloatArray, IntArray
from descentlab.core.dataset import Dataset, Task
from descentlab.core.descent import errors
from descentlab.core.descent.activations import ACTIVATIONS
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.initializers import INITIALIZERS
from descentlab.core.descent.metrics import Metrics, compute_baseline_output, compute_metrics
from descentlab.core.descent.models.base import Model
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import DataSplit, EmpiricalRisk
from descentlab.core.descent.objectives.linear.risk import LinearRisk
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.objectives.softmax.risk import SoftmaxRisk
from descentlab.core.descent.penalties import PENALTIES, Penalty
from descentlab.core.descent.preprocessing.expansion import FeatureExpansion, fit_expansion
from descentlab.core.encoding import Encoder, fit_encoder

MAX_ELEMENTS = 150_000_000
MAX_PARAMETERS = 2_000
MAX_MAGNITUDE = 1e100
_COMPARED_ROW_COUNT, _MIN_SORTED_VALUE_COUNT = (
    100,
    9,
)  # Ten values are sorted by chance in 1 of 10⁶.


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """A source of objectives, one for each `TrainingConfig`. Immutable, compared by identity."""

    config: PreprocessingConfig

    @abstractmethod
    def create_objective(self, config: TrainingConfig) -> Objective:
        """Return the training objective. Configs with the same surface give equal objectives."""

    def create_test_objective(self, config: TrainingConfig) -> Objective | None:
        """Return the same objective on held-out rows, if there are any."""
        return None

    @property
    def name(self) -> str:
        return "f"

    @property
    def is_simulated(self) -> bool:
        return False

    @property
    def baselines(self) -> tuple[Metrics, Metrics]:
        """The training and test metrics of the best constant prediction; empty without rows."""
        return {}, {}


@dataclass(frozen=True, eq=False)
class FunctionProblem(Problem):
    function: AnalyticFunction

    def create_objective(self, config: TrainingConfig) -> AnalyticFunction:
        if not config.gradient_noise:
            return self.function
        return replace(self.function, gradient_noise=config.gradient_noise, noise_seed=config.seed)


@dataclass(frozen=True, eq=False)
class DataProblem(Problem):
    dataset: Dataset
    encoder: Encoder
    expansion: FeatureExpansion
    inputs: FloatArray  # Every row of the dataset, encoded but not expanded.
    is_test_row: BoolArray
    train: DataSplit
    test: DataSplit

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def output_count(self) -> int:
        return len(self.dataset.class_names) if self.task is Task.MULTICLASS else 1

    @property
    def is_simulated(self) -> bool:
        return self.dataset.is_simulated

    @cached_property
    def train_indices(self) -> IntArray:
        """Each training sample's row in the dataset."""
        return np.flatnonzero(~self.is_test_row)

    @property
    def term_names(self) -> list[str]:
        """The design matrix's columns: 1, the inputs by name, then any nonlinear terms."""
        nonlinear_terms = self.expansion.symbols[1 + self.expansion.input_count :]
        return ["1", *self.encoder.column_names, *nonlinear_terms]

    @cached_property
    def baselines(self) -> tuple[Metrics, Metrics]:
        output = compute_baseline_output(self.task, self.train.targets)
        train, test = (
            compute_metrics(self.task, np.broadcast_to(output, (len(y), len(output))), y)
            if len(y)
            else {}
            for y in (self.train.targets, self.test.targets)
        )
        return train, test

    @cached_property
    def input_means(self) -> FloatArray:
        """Over the training rows; shape (input_count,)."""
        return np.asarray(self.train.design_matrix[:, 1 : 1 + self.inputs.shape[1]].mean(axis=0))

    def create_objective(self, config: TrainingConfig) -> EmpiricalRisk:
        return self._create_risk(self.train, config)

    def create_test_objective(self, config: TrainingConfig) -> EmpiricalRisk | None:
        """A sum is scaled to the training row count, so that the two curves are comparable."""
        return self._create_risk(self.test, config) if len(self.test) else None

    def _create_risk(self, data: DataSplit, config: TrainingConfig) -> EmpiricalRisk:
        loss, kind, is_mean = config.get_loss(), PENALTIES[config.penalty], config.is_mean
        self.dataset.check_task(loss.tasks)
        model, risk_type = self._create_model(config)
        strength = config.penalty_strength
        penalty = Penalty(model.layout, strength * kind.l1_ratio, strength * kind.l2_ratio)
        sample_weight = (1 if is_mean else len(self.train)) / len(data)
        return risk_type(model, loss, penalty, data, sample_weight, is_mean, self.task)

    def _create_model(self, config: TrainingConfig) -> tuple[Model, type[EmpiricalRisk]]:
        if config.is_network:
            network = create_network(config, self.expansion.term_count - 1, self.output_count)
            return network, NetworkRisk
        model = LinearModel(self.expansion.term_count, self.output_count)
        if (parameter_count := model.layout.parameter_count) > MAX_PARAMETERS:
            raise errors.TooManyParametersError(parameter_count, MAX_PARAMETERS)
        return model, LinearRisk if self.output_count == 1 else SoftmaxRisk


def create_network(config: TrainingConfig, input_count: int, output_count: int) -> Network:
    """Return `config`'s network. `input_count` does not include the constant 1."""
    return Network(
        (input_count, *map(int, config.hidden_sizes), output_count),
        ACTIVATIONS[config.activation],
        INITIALIZERS[config.initializer],
        config.network_seed,
        config.dropout,
    )


def get_split_entropy(dataset: Dataset, config: PreprocessingConfig) -> int | list[int]:
    """Return the seed of the split's random keys.

    A simulated feature is often the first uniform draws of `default_rng(0)`, and keys from that
    stream would hold out its lowest values. Classification changes streams only in that case, so
    that it keeps the splits of format 1 files.
    """
    if dataset.task is not Task.REGRESSION:
        values = dataset.X[:_COMPARED_ROW_COUNT]
        order = np.random.default_rng(config.split_seed).random(len(values)).argsort()
        changes = np.diff(values[order], axis=0)
        is_sorted = ((changes >= 0).all(axis=0) | (changes <= 0).all(axis=0)) & (
            np.count_nonzero(changes, axis=0) >= _MIN_SORTED_VALUE_COUNT
        )
        if not is_sorted.any():
            return config.split_seed
    return [config.split_seed, 1]


def select_test_rows(dataset: Dataset, config: PreprocessingConfig) -> BoolArray:
    """Return a mask of the rows with the lowest random keys, so adding a row moves few others."""
    row_count = len(dataset)
    is_test_row = np.zeros(row_count, dtype=bool)
    if config.test_size > 0:
        keys = np.random.default_rng(get_split_entropy(dataset, config)).random(row_count)
        is_test_row[np.argsort(keys)[: max(1, round(config.test_size * row_count))]] = True
    return is_test_row


def build_problem(
    dataset: Dataset, config: PreprocessingConfig, fitted: DataProblem | None = None
) -> DataProblem:
    """Preprocess `dataset`, fitting the encoder and the expansion on its training rows.

    Args:
        dataset: The raw features and targets.
        config: The split, the scaling and the expansion.
        fitted: A problem whose encoder and expansion are reused, as while points are painted.
    """
    is_test_row = select_test_rows(dataset, config)
    train, test = np.flatnonzero(~is_test_row), np.flatnonzero(is_test_row)
    if len(train) < 2:
        raise errors.TooFewTrainingRowsError(len(train))
    if fitted:
        encoder = fitted.encoder
    else:
        encoder = fit_encoder(dataset.X[train], dataset.features, config.standardize)
    _check_size(len(dataset), 1 + len(encoder.column_names))
    with np.errstate(all="ignore"):
        inputs = _check_magnitude(encoder.transform(dataset.X))
    expansion = fitted.expansion if fitted else fit_expansion(inputs[train], config)
    _check_size(len(dataset), expansion.term_count)
    targets = _check_magnitude(dataset.y.astype(float), errors.TargetTooLargeError)
    if dataset.task is Task.BINARY:
        targets = 2 * targets - 1
    splits = (
        DataSplit(_check_magnitude(expansion.transform(inputs[rows])), targets[rows])
        for rows in (train, test)
    )
    return DataProblem(config, dataset, encoder, expansion, inputs, is_test_row, *splits)


def _check_size(row_count: int, term_count: int) -> None:
    if term_count > MAX_PARAMETERS:
        raise errors.TooManyParametersError(term_count, MAX_PARAMETERS)
    if row_count * term_count > MAX_ELEMENTS:
        raise errors.ProblemTooLargeError((row_count, term_count), MAX_ELEMENTS)


def _check_magnitude(
    values: FloatArray,
    create_error: Callable[[float, float], Exception] = errors.ValuesTooLargeError,
) -> FloatArray:
    magnitude = float(max(values.max(initial=0), -values.min(initial=0)))
    if not magnitude <= MAX_MAGNITUDE:
        raise create_error(magnitude, MAX_MAGNITUDE)
    return values
