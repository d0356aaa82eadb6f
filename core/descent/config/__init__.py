"""Every setting of a run, each declared once."""

from descentlab.core.descent.config.preprocessing import MAX_DEGREE, PreprocessingConfig
from descentlab.core.descent.config.run import RunConfig, get_optimizer_specs
from descentlab.core.descent.config.training import (
    LEARNING_RATE_BOUNDS,
    MAX_EPOCHS,
    MAX_RATE_CHANGES,
    MAX_STEP,
    WEIGHT_BOUNDS,
    TrainingConfig,
)

__all__ = [
    "LEARNING_RATE_BOUNDS",
    "MAX_DEGREE",
    "MAX_EPOCHS",
    "MAX_RATE_CHANGES",
    "MAX_STEP",
    "WEIGHT_BOUNDS",
    "PreprocessingConfig",
    "RunConfig",
    "TrainingConfig",
    "get_optimizer_specs",
]
