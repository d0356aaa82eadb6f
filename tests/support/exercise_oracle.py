"""Solves an exercise from its English HTML alone. It imports nothing from the product.

It evaluates the printed formulas, and differentiates them numerically.
"""

import html
import math
import re

import numpy as np

_NAME_CHARACTERS = str.maketrans("₀₁₂₃₄₅₆₇₈₉,", "0123456789_")


def _sigmoid(z):
    return 1 / (1 + math.exp(-z))


def _huber(f, y, delta):
    error = delta * min(max((f - y) / delta, -1), 1)
    return error * (f - y - error / 2)


_LOSSES = {
    "(y − f)² / 2": lambda f, y, _: (y - f) ** 2 / 2,
    "−y ln σ(f) − (1 − y) ln(1 − σ(f))": lambda f, y, _: (
        -y * math.log(_sigmoid(f)) - (1 - y) * math.log(1 - _sigmoid(f))
    ),
    "max(0, 1 − y·f)": lambda f, y, _: max(0, 1 - y * f),
    "max(0, −y·f)": lambda f, y, _: max(0, -y * f),
    "|f − y|": lambda f, y, _: abs(f - y),
    "e·(f − y − e/2), clip(z) = min(max(z, −1), 1)": _huber,
    "−ln softmax(f)[y]": lambda f, y, _: math.log(sum(map(math.exp, f))) - f[int(y)],
}
_ACTIVATIONS = {
    "tanh(z)": math.tanh,
    "max(0, z)": lambda z: max(0, z),
    "max(0.01z, z)": lambda z: max(0.01 * z, z),
    "σ(z)": _sigmoid,
    "z·Φ(z)": lambda z: z * (1 + math.erf(z / 2**0.5)) / 2,
    "z": lambda z: z,
}
_UPDATES = {
    "η = η₀ / (1 + k/h)": "η = η0 / (1 + k / h)",
    "η = η₀ / 2^⌊k/h⌋": "η = η0 / 2 ** (k // h)",
    "η = η₀ (1 + cos(πk/K)) / 2": "η = η0 * (1 + np.cos(np.pi * k / K)) / 2",
    "v ← μv + g": "v = μ * v + g",
    "v ← β₁v + (1 − β₁)g": "v = β1 * v + (1 - β1) * g",
    "s ← s + g²": "s = s + g * g",
    "s ← αs + (1 − α)g²": "s = α * s + (1 - α) * g * g",
    "s ← β₂s + (1 − β₂)g²": "s = β2 * s + (1 - β2) * g * g",
    "w ← w − η·g": "d = g",
    "w ← w − η·v": "d = v",
    "w ← w − η·(g + μv)": "d = g + μ * v",
    "w ← w − η·g / (√s + ε)": "d = g / (s**0.5 + ε)",
    "w ← w − η·v/(1−β₁ᵗ) / (√(s/(1−β₂ᵗ)) + ε)": "d = v/(1-β1**t) / ((s/(1-β2**t))**0.5 + ε)",
    "w ← w − η·H⁻¹g": "d = np.linalg.solve(compute_hessian(), g)",
}


def _parse_number(text):
    return float(text.replace("−", "-"))


def _differentiate(function, point, spacing=1e-6):
    offsets = spacing * np.eye(len(point))
    return np.array([(function(point + e) - function(point - e)) / (2 * spacing) for e in offsets])


class PrintedQuestion:
    def __init__(self, markup):
        paragraphs = re.findall(r"<p[^>]*>(.*?)</p>", markup)
        self.lines = [html.unescape(line) for each in paragraphs for line in each.split("<br>")]
        self.text = "\n".join(self.lines)
        self.rows, self.names, vectors = [], [], {}
        for table in re.findall(r"<table.*?</table>", markup):
            header, *body = (re.findall(r"<t[hd][^>]*>(.*?)<", x) for x in table.split("<tr>")[1:])
            values = {label: list(map(_parse_number, cells)) for label, *cells in body}
            if header[0] == "Row":
                self.rows = [dict(zip(header[1:], row, strict=True)) for row in values.values()]
                continue
            self.names += header[1:]
            for label, row in values.items():
                vectors[label] = np.append(vectors.get(label, []), row)
        pairs = re.findall(r"(?:^|, )(\w+) = ([−\d.]+)(?=,|$)", self.text, re.MULTILINE)
        self.given = vectors | {k.translate(_NAME_CHARACTERS): _parse_number(v) for k, v in pairs}
        self.function = re.search(r"^f\(([^)]*)\) = (.*)", self.text, re.MULTILINE)
        if not self.names:
            symbols = self.function[1].split(", ") if self.function else ["w₀", "w₁"]
            self.names, self.given["w"] = symbols, np.ones(len(symbols))
        self.is_penalized = np.array([not name.endswith("₀") for name in self.names])

    def _find_formula(self, symbol):
        return re.search(rf"^{symbol} = (.*)", self.text, re.MULTILINE)[1]

    def _compute_row_loss(self, weights, row):
        values, outputs = row | dict(zip(self.names, weights, strict=True)), []
        for name, formula in re.findall(r"^([zf][^ (]*) = (w.*)", self.text, re.MULTILINE):
            total = sum(
                math.prod(values[x] for x in term.split("·")) for term in formula.split(" + ")
            )
            if name[0] == "z":
                values["a" + name[1:]] = _ACTIVATIONS[self._find_formula("a")](total)
            else:
                outputs.append(total)
        output = outputs if len(outputs) > 1 else outputs[0]
        return _LOSSES[self._find_formula("E")](output, row["y"], self.given.get("δ"))

    def _compute_penalty(self, weights):
        penalized = weights[self.is_penalized]
        if self.function or "λ" not in self.given:
            return 0.0
        is_l1 = self._find_formula("L").endswith("λ Σ|wⱼ|")
        return self.given["λ"] * (np.abs(penalized).sum() if is_l1 else penalized @ penalized / 2)

    def compute_loss(self, weights):
        if self.function:
            names = (
                vars(math)
                | dict(zip(self.names, weights, strict=True))
                | {"π": math.pi, "ln": math.log}
            )
            return eval(self.function[2].replace("^", "**"), names)
        divisor = re.match(r"\(Σ E\) / (\d+)", self._find_formula("L"))
        total = sum(self._compute_row_loss(weights, row) for row in self.rows)
        return total / (int(divisor[1]) if divisor else 1) + self._compute_penalty(weights)

    def compute_hessian(self):
        def compute_gradient(point):
            return _differentiate(self.compute_loss, point, 1e-4)

        return _differentiate(compute_gradient, self.given["w"], 1e-4)

    def compute_step_gradient(self, weights):
        """Return the gradient of the batch, and the penalty's share in it."""
        batch = re.search(r"rows? ([\d, ]+): g is the (gradient|sum|mean)", self.text)
        if not batch:
            return _differentiate(self.compute_loss, weights), 1.0
        rows = [self.rows[int(number) - 1] for number in batch[1].split(",")]
        match = re.search(r"gradient times ([\d/]+)", self.text)
        share, divisor = eval(match[1]) if match else 0, len(rows) if batch[2] == "mean" else 1

        def compute_batch_loss(point):
            total = sum(self._compute_row_loss(point, row) for row in rows) / divisor
            return total + share * self._compute_penalty(point)

        return _differentiate(compute_batch_loss, weights), share

    def take_step(self, alter_gradient=lambda gradient: gradient):
        weights, strengths = self.given["w"], 0 * self.given["w"]
        gradient, share = self.compute_step_gradient(weights)
        if "The step is proximal" in self.text:
            strengths = share * self.given["λ"] * self.is_penalized
        gradient = alter_gradient(gradient - strengths * np.sign(weights))

        def move(gradient, factor):
            names = self.given | {"g": gradient, "np": np, "compute_hessian": self.compute_hessian}
            exec("\n".join(_UPDATES[line] for line in self.lines if line in _UPDATES), names)
            return weights - factor * names["η"] * names["d"]

        for trial in range(50):
            factor = self.given.get("β", 1) ** trial
            first, second = move(gradient + strengths, factor), move(gradient - strengths, factor)
            result = np.where((first > 0) == (second < 0), 0, np.where(first > 0, first, second))
            result = np.where(strengths > 0, result, first)
            if "Line search" not in self.text:
                break
            predicted = gradient @ (weights - result) + strengths @ (abs(weights) - abs(result))
            decrease = self.compute_loss(weights) - self.compute_loss(result)
            if decrease >= self.given["c"] * abs(predicted):
                break
        return result

    def solve(self, **options):
        """Return each quantity that the question asks for, by its printed symbol."""
        weights, loss = self.given["w"], "f" if self.function else "L"
        if "Compute the loss" in self.text:
            return {loss: self.compute_loss(weights)}
        if "largest stable rate" in self.text:
            return {"η": 2 / np.linalg.eigvalsh(self.compute_hessian())[-1]}
        if "Compute the gradient" in self.text:
            gradient = _differentiate(self.compute_loss, weights)
            return {f"∂{loss}/∂{x}": each for x, each in zip(self.names, gradient, strict=True)}
        return dict(zip(self.names, self.take_step(**options), strict=True))

    def compute_response(self, **options):
        """Return the number that a Moodle question asks the student to enter."""
        values = self.solve(**options)
        return sum(
            values[x] for x in re.search(r"Enter (.*), to within", self.text)[1].split(" + ")
        )
