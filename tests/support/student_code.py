"""Descent as students write it, with a switch for each fault. It shares no code with the app."""

import io
import sys
from dataclasses import dataclass

import numpy as np

from descentlab.core.dataset import Dataset, Feature, Task
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from support.descent import make_config

_GENERAL_FAULTS = (
    *("gradient_sign", "doubled_gradient", "frozen_bias", "sequential_update", "not_standardized"),
    *("sample_standard_deviation", "gradient_not_reset", "off_by_one"),
)
_MODEL_FAULTS = {
    "regression": (),
    "squared": ("labels_zero_one", "thresholded_prediction"),
    "logistic": (
        *("labels_zero_one", "labels_plus_minus_one", "missing_sigmoid", "sigmoid_sign"),
        *("extra_sigmoid_derivative", "thresholded_prediction"),
    ),
    "softmax": (
        *("labels_not_one_hot", "missing_softmax", "softmax_not_normalized"),
        *("sigmoid_instead_of_softmax", "double_softmax"),
    ),
    "network": (
        *("missing_activation_derivative", "derivative_at_wrong_value", "missing_transpose"),
        "frozen_hidden_layers",
    ),
}
MODELS = tuple(_MODEL_FAULTS)


@dataclass
class Assignment:
    model: str
    features: np.ndarray
    labels: np.ndarray  # 0 or 1, a class index, or a number.
    settings: dict

    @property
    def faults(self):
        is_sgd, is_mean = self.settings["mode"] == "sgd", self.settings["reduction"] == "mean"
        faults = [*_GENERAL_FAULTS, *_MODEL_FAULTS[self.model]]
        if not (is_sgd and is_mean):
            faults.append("sum_instead_of_mean" if is_mean else "mean_instead_of_sum")
        if self.model == "softmax" and not is_sgd:
            faults.append("softmax_wrong_axis")
        if self.settings.get("penalty"):
            faults += ["penalized_bias", "missing_penalty"]
        if self.settings.get("optimizer") == "adam":
            faults.append("missing_bias_correction")
        return faults

    def create_problem(self):
        task = {"regression": Task.REGRESSION, "softmax": Task.MULTICLASS}.get(
            self.model, Task.BINARY
        )
        names = {Task.REGRESSION: (), Task.MULTICLASS: ("a", "b", "c"), Task.BINARY: ("a", "b")}
        features = tuple(Feature(f"c{index}") for index in range(self.features.shape[1]))
        dataset = Dataset("test", self.features, features, self.labels, names[task])
        return build_problem(dataset, PreprocessingConfig())

    def create_config(self):
        loss = {"regression": "squared", "network": "logistic"}.get(self.model, self.model)
        network = {"model": "network", "hidden": (3, 3)} if self.model == "network" else {}
        return make_config(loss=loss, **network, **self.settings)

    def draw_start(self, rng):
        return rng.normal(size=sum(units * width for units, width in self._list_shapes())) / 2

    def train(self, faults=(), rng=None, start=None, dtype=float):
        """Return the weights after each step, the start first. `rng` shuffles the rows."""
        settings, count = self.settings, len(self.labels)
        inputs = self.features
        if "not_standardized" not in faults:
            inputs = (inputs - inputs.mean(0)) / inputs.std(
                0, ddof="sample_standard_deviation" in faults
            )
        inputs = inputs.astype(dtype)
        size = {"batch": count, "sgd": 1, "minibatch": settings.get("batch_size")}[settings["mode"]]
        weights = (
            0 * self.draw_start(np.random.default_rng(0)) if start is None else start
        ).astype(dtype)
        history, is_bias = (
            [weights.copy()],
            np.concatenate(
                [np.tile(np.arange(width) == 0, units) for units, width in self._list_shapes()]
            ),
        )
        gradient, velocity, squares = np.zeros((3, len(weights)), dtype)
        groups = (
            np.arange(len(weights))[:, None] if "sequential_update" in faults else [slice(None)]
        )
        for _epoch in range(settings["epochs"]):
            order = np.arange(count) if rng is None or size == count else rng.permutation(count)
            order = order[order != count - 1] if "off_by_one" in faults and size == count else order
            order = order[:-1] if "off_by_one" in faults and size < count else order
            for begin in range(0, len(order), size):
                rows, step = order[begin : begin + size], len(history)
                for group in groups:
                    total = self._compute_gradient(weights, inputs[rows], self.labels[rows], faults)
                    is_mean = settings["reduction"] == "mean"
                    if "mean_instead_of_sum" in faults:
                        total /= count if size == 1 else len(rows)
                    elif is_mean and "sum_instead_of_mean" not in faults:
                        total /= len(rows)
                    total *= 2 if "doubled_gradient" in faults else 1
                    if settings.get("penalty") and "missing_penalty" not in faults:
                        share = 1 if is_mean or size == count else len(rows) / count
                        is_penalized = ~is_bias | ("penalized_bias" in faults)
                        total += share * settings["strength"] * weights * is_penalized
                    total *= (-1 if "gradient_sign" in faults else 1) * ~(
                        is_bias & ("frozen_bias" in faults)
                    )
                    if "frozen_hidden_layers" in faults:
                        total[:-4] = 0
                    kept = gradient[group] if "gradient_not_reset" in faults else 0
                    direction = gradient[group] = kept + total[group]
                    if settings.get("optimizer") == "momentum":
                        direction = velocity[group] = 0.9 * velocity[group] + direction
                    elif settings.get("optimizer") == "adam":
                        velocity[group] = 0.9 * velocity[group] + 0.1 * direction
                        squares[group] = 0.999 * squares[group] + 0.001 * direction**2
                        power = np.inf if "missing_bias_correction" in faults else step
                        direction = velocity[group] / (1 - 0.9**power)
                        direction = direction / (
                            np.sqrt(squares[group] / (1 - 0.999**power)) + 1e-8
                        )
                    weights[group] -= settings["rate"] * direction
                history.append(weights.copy())
        return np.array(history)

    def _list_shapes(self):
        width = 1 + self.features.shape[1]
        shapes = {"softmax": [(3, width)], "network": [(3, width), (3, 4), (1, 4)]}
        return shapes.get(self.model, [(1, width)])

    def _compute_gradient(self, weights, inputs, labels, faults):
        sizes = np.cumsum([units * width for units, width in self._list_shapes()])[:-1]
        layers = list(map(np.reshape, np.split(weights, sizes), self._list_shapes(), strict=True))
        activations = [inputs]
        for layer in layers[:-1]:
            activations.append(np.tanh(activations[-1] @ layer[:, 1:].T + layer[:, 0]))
        outputs = activations[-1] @ layers[-1][:, 1:].T + layers[-1][:, 0]
        errors, gradients = self._compute_errors(outputs, labels[:, None], faults), []
        for layer, values in zip(layers[::-1], activations[::-1], strict=True):
            gradients.insert(0, np.column_stack([errors.sum(0), errors.T @ values]))
            is_transposed = "missing_transpose" in faults and layer.shape == (3, 4)
            errors = errors @ (layer[:, 1:].T if is_transposed else layer[:, 1:])
            if "missing_activation_derivative" not in faults:
                errors *= (
                    1 - (np.tanh(values) if "derivative_at_wrong_value" in faults else values) ** 2
                )
        return np.concatenate([gradient.ravel() for gradient in gradients])

    def _compute_errors(self, outputs, labels, faults):
        if self.model == "regression":
            return outputs - labels
        if self.model == "squared":
            outputs = (
                np.where(outputs >= 0, 1, -1) if "thresholded_prediction" in faults else outputs
            )
            return 1.0 * outputs - (labels if "labels_zero_one" in faults else 2 * labels - 1)
        sigmoid = 1 / (1 + np.exp(-outputs))
        if self.model != "softmax":
            errors = {
                "labels_zero_one": -labels / (1 + np.exp(labels * outputs)),
                "labels_plus_minus_one": sigmoid - (2 * labels - 1),
                "missing_sigmoid": outputs - labels,
                "sigmoid_sign": 1 / (1 + np.exp(outputs)) - labels,
                "extra_sigmoid_derivative": (sigmoid - labels) * sigmoid * (1 - sigmoid),
                "thresholded_prediction": 1.0 * (sigmoid >= 0.5) - labels,
            }
            return next((errors[fault] for fault in faults if fault in errors), sigmoid - labels)
        one_hot, exponentials = np.eye(3)[labels[:, 0]], np.exp(outputs)
        probabilities = exponentials / exponentials.sum(1, keepdims=True)
        twice = np.exp(probabilities) / np.exp(probabilities).sum(1, keepdims=True) - one_hot
        jacobians = probabilities[:, :, None] * (np.eye(3) - probabilities[:, None])
        errors = {
            "softmax_wrong_axis": exponentials / exponentials.sum(0) - one_hot,
            "labels_not_one_hot": probabilities - labels,
            "missing_softmax": outputs - one_hot,
            "softmax_not_normalized": exponentials - one_hot,
            "sigmoid_instead_of_softmax": sigmoid - one_hot,
            "double_softmax": np.einsum("nij,nj->ni", jacobians, twice),
        }
        return next((errors[fault] for fault in faults if fault in errors), probabilities - one_hot)


def draw_assignment(rng, model, mode, **settings):
    """Return a random problem with a rate at which the correct run is stable."""
    count, width = int(rng.integers(15, 50)), int(rng.integers(1, 4))
    standard = rng.normal(size=(count, width))
    scores = standard @ rng.normal(size=width) + rng.normal(size=count)
    cuts = [1 / 3, 2 / 3] if model == "softmax" else [rng.uniform(0.25, 0.45)]
    labels = scores + 2 if model == "regression" else np.digitize(scores, np.quantile(scores, cuts))
    features = standard * rng.uniform(0.3, 2, width) + rng.uniform(-2, 2, width)
    reduction, batch_size = str(rng.choice(["sum", "mean"])), int(rng.integers(3, 9))
    rows = {"batch": count, "minibatch": batch_size, "sgd": 1}[mode] if reduction == "sum" else 1
    rate = float(f"{rng.uniform(0.05, 0.3) / rows / (1 if mode == 'batch' else 5):.1g}")
    epochs = int(rng.integers(8, 30) if mode == "batch" else rng.integers(2, 5))
    defaults = {"mode": mode, "reduction": reduction, "batch_size": batch_size}
    return Assignment(
        model, features, labels, {**defaults, "rate": rate, "epochs": epochs, **settings}
    )


def print_history(history, style):
    """Return `history` as text: "numpy", "lines", "list", or CSV in a format such as "%.4f"."""
    if style == "numpy":
        return np.array2string(history, threshold=sys.maxsize)
    if style in ("lines", "list"):
        return "\n".join(map(str, history)) if style == "lines" else repr(list(history))
    np.savetxt(file := io.StringIO(), history, style, ",")
    return file.getvalue()
