"""The symbols and names of a network's layers and units. Layer −1 is the inputs."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import translate_name
from descentlab.app.messages.weight_names import format_layer_symbol
from descentlab.core.descent.models.network import Network
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.descent.preprocessing.problem import DataProblem

_MAX_NAME_LENGTH = 30
_OUTPUT_LETTERS = {"a": "f", "z": "f", "δ": "e"}  # As for the linear model.


def format_layer_name(network: Network, layer: int) -> str:
    if layer < 0:
        return _("Inputs")
    is_output = layer == len(network.hidden_sizes)
    return _("Output") if is_output else _("Layer {number}").format(number=layer + 1)


def format_unit_symbol(network: Network, layer: int, unit: int, letter: str = "a") -> str:
    """Return a⁽²⁾₃, or with another `letter` that unit's z, δ or dropout factor r."""
    if layer < 0:
        return format_subscript("x", unit + 1)
    if layer < len(network.hidden_sizes):
        return format_subscript(format_layer_symbol(letter, layer), unit + 1)
    letter = _OUTPUT_LETTERS[letter]
    return format_subscript(letter, unit) if network.output_count > 1 else letter


def format_unit_label(problem: DataProblem, network: Network, layer: int, unit: int) -> str:
    """Return the unit's symbol, with the input's term or column, or the output's class."""
    symbol, name = format_unit_symbol(network, layer, unit), ""
    if layer < 0:
        name = problem.term_names[unit + 1]
    elif layer == len(network.hidden_sizes) and network.output_count > 1:
        name = problem.dataset.class_names[unit]
    if name in ("", symbol):
        return symbol
    name = translate_name(name)
    return f"{symbol}: {name[:_MAX_NAME_LENGTH]}{'…' * (len(name) > _MAX_NAME_LENGTH)}"
