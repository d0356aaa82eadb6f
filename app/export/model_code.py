"""The lines of an exported script that depend on the model. They use the names w, X and y."""

from collections.abc import Callable
from dataclasses import dataclass

from descentlab.app.export.text import format_literal
from descentlab.core.descent.kernels.softmax import add_shift_curvature
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.softmax.risk import SoftmaxRisk


@dataclass(frozen=True)
class LinearCode:
    """A linear model with one output."""

    risk: EmpiricalRisk
    call: Callable[..., str]  # Quotes a function, and returns its call with the given arguments.

    ordered_outputs = "f = total((X * w).T)  # X @ w"

    @property
    def outputs(self) -> str:
        return "X @ w"

    @property
    def penalized(self) -> str:
        """An index into w."""
        return "1:"

    @property
    def gradient_parameters(self) -> str:
        """Those of the gradient's function after the batch."""
        return ""

    def format_gradient_arguments(self, step: str, rows: str) -> str:
        """Return the values of `gradient_parameters`, from a step's number and its rows."""
        return ""

    def format_start(self) -> str:
        return "np.zeros(X.shape[1])"

    def format_gradient(self) -> list[str]:
        """Set g to the sum of the rows' gradients."""
        derivatives = self.call(self.risk.loss.derivative, "f", "y")
        return [self.ordered_outputs, f"g = total({derivatives}[:, None] * X)"]

    def format_hessian(self, strength: str) -> list[str]:
        """Add the Hessian to H[:-1]. `strength` names that of the L2 penalty."""
        ridge = f"H[1:-1, 1:] = {strength} * np.eye(len(w) - 1)"
        return [
            *[ridge] * bool(self.risk.penalty.l2),
            f"for row, c in zip(X, {self._format_curvatures()}):",
            "    H[:-1] += np.outer(c * row, row)",
        ]

    def format_correctness(self, suffix: str, threshold: float) -> str:
        """Return whether each row of X and y with this `suffix` is classified correctly."""
        return f"(X{suffix} @ w >= {format_literal(threshold)}) == (y{suffix} > 0)"

    def _format_curvatures(self) -> str:
        curvatures = self.call(self.risk.loss.second_derivative, "f", "y")
        return curvatures + " * (1 / len(y))" * self.risk.is_mean


class SoftmaxCode(LinearCode):
    """A linear model with one output per class. f has one row for each class."""

    ordered_outputs = "f = total((X * w.reshape(-1, 1, X.shape[1])).T).T  # One row for each class."

    @property
    def outputs(self) -> str:
        return "w.reshape(-1, X.shape[1]) @ X.T"

    @property
    def penalized(self) -> str:
        return "np.arange(len(w)) % X.shape[1] > 0"

    def format_gradient(self) -> list[str]:
        return [
            self.ordered_outputs,
            f"e = {self.call(self.risk.loss.derivative, 'f', 'y')}",
            "g = total(e.T[:, :, None] * X[:, None]).ravel()",
        ]

    def format_hessian(self, strength: str) -> list[str]:
        has_ridge = bool(self.risk.penalty.l2)
        return [
            *[f"H[:-1] = {strength} * np.diag({self.penalized})"] * has_ridge,
            f"for row, c in zip(X, ({self._format_curvatures()}).T):",
            "    H[:-1] += (c[:, None, :, None] * row[:, None, None] * row).reshape(len(w), -1)",
            self.call(add_shift_curvature, "H", "X.shape[1]", str(has_ridge)),
        ]

    def format_correctness(self, suffix: str, threshold: float) -> str:
        return f"({self.outputs.replace('X', f'X{suffix}')}).argmax(axis=0) == y{suffix}"

    def format_start(self) -> str:
        return f"np.zeros({self.risk.model.layout.shapes[0][0]} * X.shape[1])"


def create_model_code(risk: EmpiricalRisk, call: Callable[..., str]) -> LinearCode:
    return (SoftmaxCode if isinstance(risk, SoftmaxRisk) else LinearCode)(risk, call)
