"""The settings of a comparison of classifiers, each declared once."""

from dataclasses import dataclass, field, replace
from typing import Self

from descentlab.core.errors import check_choice
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.estimators import (
    ESTIMATORS,
    EstimatorSpec,
    list_default_models,
    list_model_settings,
)
from descentlab.core.evaluation.estimators.settings import ModelValue
from descentlab.core.evaluation.search_grid import SearchGrid
from descentlab.core.evaluation.summary_config import SummaryConfig
from descentlab.core.hyperparameters import (
    SEED_BOUNDS,
    Config,
    HyperparameterSpec,
    SettingValue,
    SettingValues,
    hyperparameter,
)
from descentlab.core.i18n import N_


@dataclass(frozen=True)
class SplitConfig(Config):
    test_size: float = hyperparameter(
        "test_size",
        0.3,
        label=N_("Test rows (%)"),
        help=N_("The proportion of rows held out to evaluate the models."),
        group="protocol",
        bounds=(0.01, 0.99),
        is_percentage=True,
    )
    seed: int = hyperparameter(
        "seed",
        0,
        label=N_("Seed"),
        help=N_("Another seed gives another split and another forest."),
        group="protocol",
        bounds=SEED_BOUNDS,
    )
    stratify: bool = hyperparameter(
        "stratify",
        True,
        label=N_("Stratify"),
        help=N_("Give the training and test rows the same share of each class."),
        group="protocol",
        default_help=N_("yes, except in the Apgar lab's table"),
    )
    group_duplicates: bool = hyperparameter(
        "group_duplicates",
        True,
        label=N_("Keep duplicates together"),
        help=N_(
            "If rows repeat more than chance explains, put all copies on one side of the split."
        ),
        group="protocol",
    )


LAB_SPLIT = SplitConfig(stratify=False)


@dataclass(frozen=True)
class EvaluationConfig(Config):
    split: SplitConfig = field(default_factory=SplitConfig)
    standardize: bool = hyperparameter(
        "standardize",
        True,
        label=N_("Standardize"),
        help=N_("Scale each number by the training rows' mean and standard deviation."),
        group="protocol",
    )
    balance_classes: bool = hyperparameter(
        "balanced",
        False,
        label=N_("Balance class weights"),
        help=N_("Make an error on a rarer class cost more, so that all classes count the same."),
        group="protocol",
    )
    grid: SearchGrid = field(default_factory=SearchGrid)
    models: tuple[str, ...] = field(default_factory=list_default_models)
    # The edited settings of the models, sorted by name. `model_settings` reads and edits them.
    model_values: tuple[tuple[str, ModelValue], ...] = ()
    decision: DecisionConfig = field(default_factory=DecisionConfig)
    summary: SummaryConfig = field(default_factory=SummaryConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        for model in self.models:
            check_choice("models", model, ESTIMATORS)
        for name, _value in self.model_values:
            check_choice("model_settings", name, list_model_settings())

    def get_edited_values(self, model: str) -> dict[str, ModelValue]:
        """Return the settings of `model` that are not at their defaults, by key."""
        values = (item for item in self.model_values if item[0].startswith(f"{model}."))
        return {name.partition(".")[2]: value for name, value in values}

    def get_estimator(self, model: str) -> EstimatorSpec:
        """Return the classifier `model` with its edited and tuned settings."""
        return ESTIMATORS[model].apply_values(self.get_edited_values(model))

    @property
    def tuning_metric(self) -> str:
        return "balanced_accuracy" if self.balance_classes else "accuracy"

    @property
    def all_models(self) -> tuple[str, ...]:
        """`models` and the baseline, in the order in which they are fitted and listed."""
        return tuple(
            key for key, spec in ESTIMATORS.items() if spec.is_baseline or key in self.models
        )

    @property
    def grid_model(self) -> str | None:
        """The compared model whose search is over the C and gamma of `grid`."""
        return next((key for key in self.all_models if ESTIMATORS[key].uses_grid), None)

    @property
    def linear_model(self) -> str | None:
        """The first compared model that has coefficients."""
        return next((key for key in self.all_models if ESTIMATORS[key].has_coefficients), None)

    @classmethod
    def collect_specs(cls, group: str) -> dict[str, HyperparameterSpec]:
        """Return by key the specs of `group`, nested ones included.

        The groups are "protocol", "search", "decision" and "summary".
        """
        parts = (SplitConfig, cls, SearchGrid, DecisionConfig, SummaryConfig)
        specs = (spec for part in parts for spec in part.get_specs().values())
        return {spec.key: spec for spec in specs if spec.group == group}

    def collect_values(self) -> dict[str, SettingValue]:
        """Return the values by key, those of the nested configs included."""
        parts = (self.split, self, self.grid, self.decision, self.summary)
        return {key: value for part in parts for key, value in part.get_values().items()}

    def apply_settings(self, values: SettingValues) -> Self:
        """Return a copy with `values`, whose keys are those of `collect_values`."""
        return replace(
            self,
            split=self.split.replace_values(values),
            grid=self.grid.replace_values(values),
            decision=self.decision.replace_values(values),
            summary=self.summary.replace_values(values),
        ).replace_values(values)
