"""The settings that turn a model's scores into probabilities and predictions."""

from dataclasses import dataclass

import numpy as np

from descentlab.core.dataset import Dataset, Task
from descentlab.core.hyperparameters import Config, WhenChoice, hyperparameter
from descentlab.core.i18n import N_

NO_CALIBRATION, OWN_THRESHOLD = "none", "own"
_RATE_BOUNDS = (0.01, 1.0)


@dataclass(frozen=True)
class DecisionConfig(Config):
    """Both steps are fitted on folds of the training rows, for every model but the baseline."""

    calibration: str = hyperparameter(
        "calibration",
        NO_CALIBRATION,
        label=N_("Recalibration"),
        help=N_("Correct each model's probabilities on folds of the training rows."),
        group="decision",
        choices={
            NO_CALIBRATION: N_("No recalibration"),
            "sigmoid": N_("Sigmoid (Platt)"),
            "isotonic": N_("Isotonic"),
        },
    )
    threshold_rule: str = hyperparameter(
        "threshold_rule",
        OWN_THRESHOLD,
        label=N_("Threshold rule"),
        help=N_("Choose each model's threshold on folds of the training rows."),
        group="decision",
        choices={
            OWN_THRESHOLD: N_("The model's own"),
            "sensitivity": N_("For a sensitivity"),
            "specificity": N_("For a specificity"),
            "cost": N_("For the lowest cost"),
        },
    )
    min_sensitivity: float = hyperparameter(
        "min_sensitivity",
        0.9,
        label=N_("Required sensitivity (%)"),
        help=N_("The share of the class's rows that the threshold must find."),
        group="decision",
        bounds=_RATE_BOUNDS,
        is_percentage=True,
        condition=WhenChoice("threshold_rule", ("sensitivity",)),
    )
    min_specificity: float = hyperparameter(
        "min_specificity",
        0.9,
        label=N_("Required specificity (%)"),
        help=N_("The share of the other rows that the threshold must reject."),
        group="decision",
        bounds=_RATE_BOUNDS,
        is_percentage=True,
        condition=WhenChoice("threshold_rule", ("specificity",)),
    )
    cost_ratio: float = hyperparameter(
        "cost_ratio",
        5.0,
        label=N_("Cost of a false negative"),
        help=N_("How many false positives cost as much as one false negative."),
        group="decision",
        bounds=(0.001, 1000.0),
        condition=WhenChoice("threshold_rule", ("cost",)),
    )
    # The name of the class that a threshold applies to, if there are more than two.
    threshold_class: str | None = hyperparameter("threshold_class", None, str | None)

    @property
    def is_calibrated(self) -> bool:
        return self.calibration != NO_CALIBRATION

    @property
    def chooses_threshold(self) -> bool:
        return self.threshold_rule != OWN_THRESHOLD

    def reset_unused(self) -> DecisionConfig:
        """Return a config with the same effect, whose settings without an effect are defaults."""
        return self if self.chooses_threshold else DecisionConfig(self.calibration)

    def get_class_index(self, dataset: Dataset) -> int:
        """Return the class that a threshold applies to: the positive, named or rarest one."""
        if dataset.task is Task.BINARY:
            return 1
        if self.threshold_class in dataset.class_names:
            return dataset.class_names.index(self.threshold_class)
        classes, counts = np.unique(dataset.y, return_counts=True)
        return int(classes[counts.argmin()])
