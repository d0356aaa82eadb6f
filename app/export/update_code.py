"""The lines of an exported script that turn the gradient `g` into the next weights `w`."""

from collections.abc import Callable
from dataclasses import dataclass

from descentlab.app.export.text import format_literal
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.optimizers import OPTIMIZERS, plain
from descentlab.core.descent.penalties import select_l1_sign
from descentlab.core.descent.schedules import SCHEDULES, constant_schedule
from descentlab.core.descent.training.line_search import MIN_RATE_RATIO, compute_decrease


@dataclass(frozen=True)
class UpdateCode:
    """The script's loop has the variable `epoch` and the list `losses`."""

    config: TrainingConfig
    call: Callable[..., str]  # Quotes a function, and returns a call with the given arguments.
    define: Callable[[str, float], str]  # Declares a constant, and returns its name.
    loss: str  # The expression of the whole loss at the weights {w}.
    gradient: str  # Likewise for the gradient; under a proximal step, without the L1 penalty.
    l1_setup: tuple[str, ...] = ()  # For a proximal step: sets `l1`, each weight's strength.
    batch_l1: str = "l1"  # The share of `l1` that one step applies.

    def format_setup(self) -> list[str]:
        """Return the lines before the loop."""
        config, lines = self.config, [*self.l1_setup, *self.format_rate_setup()]
        if not self._is_plain:
            lines.append("v, s = np.zeros(len(w)), np.zeros(len(w))")
        if config.rate_changes or not self._is_plain:
            lines.append("t = 0")
        if self.l1_setup or config.uses_line_search:
            body = [*self._format_update("next_"), "return next_w, next_v, next_s"]
            if self._is_plain:
                body[-1] = "return next_w"
            lines += ["", "def take_step(rate):", *(f"    {line}" for line in body), ""]
        return lines

    def format_rate_setup(self) -> list[str]:
        """Return the lines before the loop that `format_rate_change` needs."""
        changes = self.config.rate_changes
        pairs = ", ".join(f"{step}: {format_literal(rate)}" for step, rate in changes)
        lines = [f"base_rate = {self._initial_rate}", f"rate_changes = {{{pairs}}}  # By step."]
        return lines if changes else []

    def format_rate_change(self) -> list[str]:
        """Return the lines that set the rate of step number `t`, if it can change in an epoch."""
        if not self.config.rate_changes:
            return []
        return ["base_rate = rate_changes.get(t, base_rate)", self._format_rate("base_rate")]

    def format_epoch_start(self) -> list[str]:
        return [] if self.config.rate_changes else [self._format_rate(self._initial_rate)]

    def format_step(self) -> list[str]:
        """Return the lines of one step, after those that compute `g`."""
        config = self.config
        lines = ["t += 1"] if config.rate_changes or not self._is_plain else []
        lines += self.format_rate_change()
        if config.uses_line_search:
            lines += self._format_line_search()
        if self.l1_setup or config.uses_line_search:
            return [*lines, f"{'w' if self._is_plain else 'w, v, s'} = take_step(rate)"]
        return [*lines, *self._format_update("")]

    @property
    def _is_plain(self) -> bool:
        return OPTIMIZERS[self.config.optimizer].rule is plain

    @property
    def _initial_rate(self) -> str:
        return self.define("RATE", self.config.learning_rate)

    def _format_rate(self, base_rate: str) -> str:
        config, schedule = self.config, SCHEDULES[self.config.schedule].function
        if schedule is constant_schedule:
            return f"rate = {base_rate}"
        half_life = "None"
        if config.get_specs()["half_life"].applies_to(config.get_values()):
            half_life = self.define("HALF_LIFE", config.half_life)
        return f"rate = {self.call(schedule, base_rate, 'epoch', str(config.epochs), half_life)}"

    def _call_rule(self, gradient: str) -> str:
        values = self.config.optimizer_values.items()
        parameters = "".join(f"{self.define(name.upper(), value)}, " for name, value in values)
        rule = OPTIMIZERS[self.config.optimizer].rule
        return self.call(rule, gradient, "v", "s", "t", f"({parameters.rstrip()})")

    def _format_update(self, prefix: str) -> list[str]:
        """Return lines that assign the new state to the names w, v and s with `prefix`."""
        lines, gradient = [], "g"
        if self.l1_setup:
            for name, sign in (("if_positive", "+"), ("if_negative", "-")):
                shifted = f"g {sign} {self.batch_l1}"
                direction = f"({shifted})" if self._is_plain else f"{self._call_rule(shifted)}[0]"
                lines.append(f"{name} = w - rate * {direction}")
            signs = self.call(select_l1_sign, "if_positive", "if_negative")
            lines.append(f"sign = np.where(l1 > 0, {signs}, 1.0)")
            gradient = f"(g + sign * ({self.batch_l1}))".replace("(l1)", "l1")
        if self._is_plain:
            lines.append(f"{prefix}w = w - rate * {gradient}")
        else:
            lines.append(f"direction, {prefix}v, {prefix}s = {self._call_rule(gradient)}")
            lines.append(f"{prefix}w = w - rate * direction")
        if self.l1_setup:
            targets = f"{prefix}w[sign == 0] = " + f"{prefix}v[sign == 0] = " * (not self._is_plain)
            lines.append(f"{targets}0.0")
        return lines

    def _format_line_search(self) -> list[str]:
        config = self.config
        factor = self.define("BACKTRACKING_FACTOR", config.backtracking_factor)
        share = self.define("SUFFICIENT_DECREASE", config.sufficient_decrease)
        slope = self.gradient.format(w="w") if OPTIMIZERS[config.optimizer].uses_hessian else "g"
        predicted, gradient = f"{slope} @ (w - trial)", self.gradient.format(w="u")
        if self.l1_setup:
            predicted += " + l1 @ (np.abs(w) - np.abs(trial))"
            gradient += " + l1 * np.sign(u)"
        arguments = "losses[-1]", "trial_loss", "w", "trial", f"lambda u: {gradient}"
        return [
            f"min_rate = {MIN_RATE_RATIO} * rate",
            "while rate > 0:  # The backtracking line search.",
            f"    trial = take_step(rate){'[0]' * (not self._is_plain)}",
            f"    trial_loss = {self.loss.format(w='trial')}",
            f"    decrease = {self.call(compute_decrease, *arguments)}",
            f"    if decrease >= {share} * abs({predicted}):",
            "        break",
            f"    rate = rate * {factor} if rate * {factor} > min_rate else 0.0",
        ]
