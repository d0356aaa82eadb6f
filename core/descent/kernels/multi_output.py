"""The losses of several outputs that compiled kernels can call."""

from descentlab.core.descent.losses import LOSSES, MultiOutputLoss

COMPILED_MULTI_OUTPUT_LOSSES = [
    loss for loss in LOSSES.values() if isinstance(loss, MultiOutputLoss)
]
