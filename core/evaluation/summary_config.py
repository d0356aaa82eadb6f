"""The settings that choose which results lead. They affect no fit."""

from dataclasses import dataclass

from descentlab.core.hyperparameters import Config, hyperparameter
from descentlab.core.i18n import N_

AUTOMATIC_METRIC = "auto"
MAX_SMALL_TABLE_ROW_COUNT = 1000


@dataclass(frozen=True)
class SummaryConfig(Config):
    metric: str = hyperparameter(
        "metric",
        AUTOMATIC_METRIC,
        label=N_("Metric"),
        help=N_("The score that the main chart shows."),
        group="summary",
        choices={
            AUTOMATIC_METRIC: N_("Automatic"),
            "accuracy": N_("Accuracy"),
            "balanced_accuracy": N_("Balanced accuracy"),
            "auc": N_("AUC"),
        },
        default_help=N_("accuracy, or AUC where accuracy cannot tell the models apart"),
    )
    estimate: str = hyperparameter(
        "estimate",
        "test",
        label=N_("Main estimate"),
        help=N_("Base the verdict on the test rows, or on cross-validation of all rows."),
        group="summary",
        choices={"test": N_("Test rows"), "cross_validation": N_("Cross-validation")},
    )
    cross_validate: bool | None = hyperparameter(
        "cross_validate",
        None,
        bool | None,
        help=N_("Also run repeated cross-validation. Default: up to 1000 rows."),
        group="summary",
    )

    @property
    def is_cross_validated(self) -> bool:
        return self.estimate == "cross_validation"

    @property
    def requires_cross_validation(self) -> bool:
        return self.is_cross_validated or bool(self.cross_validate)

    def needs_cross_validation(self, row_count: int) -> bool:
        """Return whether it is required or, by default, one split of `row_count` says little."""
        is_automatic = self.cross_validate is None and row_count <= MAX_SMALL_TABLE_ROW_COUNT
        return self.requires_cross_validation or is_automatic
