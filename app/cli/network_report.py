"""A network's part of `fit`'s text output."""

from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.setting_changes import format_layer_sizes
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.models.network import Network

_MAX_LISTED_INPUTS = 10


def describe_network(network: Network, config: TrainingConfig) -> str:
    return _("Network: {layers}, {activation}. Weights: {count}.").format(
        layers=format_layer_sizes(network.layer_sizes),
        activation=get_choice_title(config, "activation"),
        count=format_count(network.layout.parameter_count),
    )


def format_layers(network: Network, weights: FloatArray) -> list[str]:
    """Return a table with one row for each unit, if every row fits a terminal."""
    if (width := max(network.layer_sizes[:-1])) > _MAX_LISTED_INPUTS:
        return [_("The weights are too many for a table. --json lists them.")]
    rows = [[_("Layer"), _("Unit"), _("bias"), *map(str, range(1, width + 1))]]
    for index, layer in enumerate(network.split_layers(weights), 1):
        for unit, values in enumerate(layer, 1):
            cells = [format_number(value) for value in values]
            rows.append([str(index), str(unit), *cells, *[""] * (1 + width - len(cells))])
    return format_table(rows)
