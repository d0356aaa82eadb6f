"""The lines of an exported NumPy script that are particular to a network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from descentlab.app.export.model_code import LinearCode
from descentlab.app.export.script import indent_lines
from descentlab.app.export.text import format_literal
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.core.descent.analysis.sensitivity import measure_agreement
from descentlab.core.descent.dropout import compute_dropout_scale, mix_key
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress, current_progress

type FunctionDefiner = Callable[[str, str, list[str]], str]  # (name, parameters, body) → name.


@dataclass(frozen=True)
class NetworkCode(LinearCode):
    risk: NetworkRisk
    define_function: FunctionDefiner

    @cached_property
    def outputs(self) -> str:
        last_layer = f"{self._forward}(w, X)[1][-1]"
        return f"{last_layer}[:, 0]" if self.risk.model.output_count == 1 else f"{last_layer}.T"

    @cached_property
    def penalized(self) -> str:
        shapes = list(self.risk.model.layout.shapes)
        body = [f"masks = [np.tile(np.arange(n) > 0, units) for units, n in {shapes}]"]
        return (
            self.define_function(
                "select_weights", "", [*body, "return np.concatenate(masks)  # All but the biases."]
            )
            + "()"
        )

    @property
    def gradient_parameters(self) -> str:
        return ", masks" * self._has_dropout

    def format_gradient_arguments(self, step: str, rows: str) -> str:
        if not self._has_dropout:
            return ""
        return f", {define_dropout(self.risk, self.call, self.define_function)}({step}, {rows})"

    def format_gradient(self) -> list[str]:
        network, derivative = self.risk.model, self.risk.loss.derivative
        if network.output_count == 1:
            deltas = f"{self.call(derivative, 'z[-1][:, 0]', 'y')}[:, None]"
        else:
            deltas = f"{self.call(derivative, 'z[-1].T', 'y')}.T"
        activation = self.call(network.activation.function, "z[k - 1]")
        slopes = self.call(network.activation.derivative, "z[k - 1]", activation)
        return [
            f"inputs, z = {self._forward}(w, X{self.gradient_parameters})",
            f"layers, gradients = {self._split}(w), []",
            f"delta = {deltas}",
            "for k in reversed(range(len(layers))):",
            "    gradients.insert(0, (delta.T @ inputs[k]).ravel())",
            "    if k > 0:",
            f"        slopes = {slopes}" + " * masks[k - 1]" * self._has_dropout,
            "        delta = (delta @ layers[k][:, 1:]) * slopes",
            "g = np.concatenate(gradients)",
        ]

    def format_correctness(self, suffix: str, threshold: float) -> str:
        outputs = self.outputs.replace("X", f"X{suffix}")
        if self.risk.model.output_count > 1:
            return f"{outputs}.argmax(axis=0) == y{suffix}"
        return f"({outputs} >= {format_literal(threshold)}) == (y{suffix} > 0)"

    @property
    def _has_dropout(self) -> bool:
        return bool(self.risk.model.dropout and self.risk.model.hidden_sizes)

    @cached_property
    def _split(self) -> str:
        body = [
            "layers, first = [], 0",
            f"for units, width in {list(self.risk.model.layout.shapes)}:  # A row is bias first.",
            "    layers.append(w[first : first + units * width].reshape(units, width))",
            "    first += units * width",
            "return layers",
        ]
        return self.define_function("split_layers", "w", body)

    @cached_property
    def _forward(self) -> str:
        loop = [f"a = {self.call(self.risk.model.activation.function, 'z[-1]')}"]
        if self._has_dropout:
            loop.append("a = a if masks is None else a * masks[len(z) - 1]")
        loop += [
            "inputs.append(np.column_stack([np.ones(len(a)), a]))",
            "z.append(inputs[-1] @ layer.T)",
        ]
        body = [
            f"first, *others = {self._split}(w)",
            "inputs, z = [X], [X @ first.T]",
            "for layer in others:",
            *indent_lines(loop),
            "return inputs, z",
        ]
        return self.define_function("forward", "w, X" + ", masks=None" * self._has_dropout, body)


def define_dropout(
    risk: NetworkRisk, call: Callable[..., str], define_function: FunctionDefiner
) -> str:
    """Define the function that gives the app's masks for (step, rows), and return its name."""
    network, sizes = risk.model, list(risk.model.hidden_sizes)
    step_key = call(mix_key, f"np.uint64([{network.seed}])", "np.array([step])")
    body = [
        f"keys = {call(mix_key, step_key, 'rows[:, None]')}",
        f"keys = {call(mix_key, 'keys', f'np.arange({sum(sizes)})')}",
        f"scales = {call(compute_dropout_scale, 'keys', format_literal(network.dropout))}",
        f"return np.split(scales, np.cumsum({sizes})[:-1], axis=1)",
    ]
    return define_function("draw_dropout_masks", "step, rows", body)


def describe_agreement(run: Run) -> tuple[str, str]:
    """Return how far a script can agree with `run`, and a line that prints the difference."""
    epoch, is_amplified = measure_agreement(run, current_progress.get() or Progress())
    if is_amplified:
        template = _(
            "This script rounds differently from the app, and this run amplifies rounding: two"
            " copies whose starts differed in the last digits stayed together only through epoch"
            " {epoch} of {epochs}. Expect the weights to agree to 1e-9 until then. Later they may"
            " differ entirely."
        )
    elif epoch < run.epoch_count:
        template = _(
            "This script rounds differently from the app. Expect the weights to agree to 1e-9"
            " through epoch {epoch} of {epochs}, which is as far as that was measured. Later,"
            " rounding may be amplified."
        )
    else:
        template = _(
            "This script rounds differently from the app. Expect the weights to agree to 1e-9"
            " through all {epochs} epochs: two copies whose starts differed in the last digits"
            " stayed together that long."
        )
    text = template.format(epoch=format_count(epoch), epochs=format_count(run.epoch_count))
    app_loss = format_literal(float(run.losses[epoch]))
    return text, f'print("loss at epoch {epoch}:", losses[{epoch}], "in the app:", {app_loss})'
