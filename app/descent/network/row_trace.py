"""The row that is followed through the network by hand, and the stage that it has reached."""

from typing import Literal, NamedTuple

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.step_equations import find_batch_position
from descentlab.core.descent.analysis.backpropagation import SampleTrace
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.objectives.network.risk import NetworkRisk

type Phase = Literal["inputs", "forward", "loss", "backward"]


class Stage(NamedTuple):
    phase: Phase
    layer: int  # An index into `Network.split_layers`; −1 for the inputs.


def list_stages(network: Network) -> list[Stage]:
    layers = range(len(network.layer_sizes) - 1)
    return [
        Stage("inputs", -1),
        *(Stage("forward", layer) for layer in layers),
        Stage("loss", layers[-1]),
        *(Stage("backward", layer) for layer in reversed(layers)),
    ]


def get_network_risk(snapshot: PlaybackSnapshot) -> NetworkRisk:
    assert isinstance(snapshot.risk, NetworkRisk)
    return snapshot.risk


def get_selected_weight(snapshot: PlaybackSnapshot) -> int | None:
    """Return the index of the weight whose chain rule is shown, if this network has it."""
    index = snapshot.state.view.selected_weight
    return index if 0 <= index < snapshot.parameter_count else None


class RowTrace(SampleTrace):
    """A row at the weights before the snapshot's step, with that step's dropout if it used the row.

    Without `row_index`, the row is the traced one, or else the first of the batch.
    """

    def __init__(self, snapshot: PlaybackSnapshot, row_index: int | None = None) -> None:
        problem, view, step = snapshot.data_problem, snapshot.state.view, snapshot.current.trace
        if row_index is None:
            row_index = snapshot.traced_row_index
        if row_index is None:
            row_index = snapshot.first_batch_row_index
        self.row_index, risk = row_index, get_network_risk(snapshot)
        self.is_in_batch = find_batch_position(snapshot, row_index) is not None
        is_test_row = problem.is_test_row[row_index]
        samples = np.array([np.count_nonzero(problem.is_test_row[:row_index] == is_test_row)])
        scales = risk.model.draw_dropout_scales(step.step, samples) if self.is_in_batch else None
        split = problem.test if is_test_row else problem.train
        super().__init__(risk, step.before.parameters, split[samples], scales)
        self.stages = list_stages(risk.model)
        self.stage_index = min(view.stage, len(self.stages) - 1)
        self.stage = self.stages[self.stage_index]
        self.unit = min(view.traced_unit, risk.model.layer_sizes[self.stage.layer + 1]) - 1
