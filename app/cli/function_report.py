"""The parts of `fit`'s output for a function without data."""

from descentlab.app.cli.problem_reports import DIGITS, ProblemReport
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.formulas.formula import Formula
from descentlab.core.descent.formulas.notation import format_text, list_definitions
from descentlab.core.descent.objectives.formula_function import FormulaFunction
from descentlab.data.experiments.function_source import FUNCTION_TASK


class FunctionReport(ProblemReport):
    @property
    def _formula(self) -> Formula | None:
        """None for a callable that was passed to the Python API."""
        function = self.compared.function
        return function.formula if isinstance(function, FormulaFunction) else None

    @property
    def _gradient(self) -> FloatArray:
        return self.compared.function.compute_gradient(self.compared.run.weights)

    def problem_to_json(self) -> dict[str, object]:
        if (formula := self._formula) is None:
            return {"task": FUNCTION_TASK, "variables": self.compared.function.variable_names}
        return {
            "task": FUNCTION_TASK,
            "function": format_text(formula.expression),
            "variables": formula.variables,
            "derivatives": list(map(format_text, formula.gradient)),
        }

    def run_to_json(self) -> dict[str, object]:
        return {"start": self.compared.run.path[0], "gradient": self._gradient, "metrics": {}}

    def describe_problem(self) -> str:
        if self._formula is None:
            return f"f({', '.join(self.compared.function.variable_names)})"
        return "\n".join(list_definitions(self._formula))

    def describe_method(self) -> str:
        run = self.compared.run
        return _("Optimizer: {optimizer}. Rate: {rate}. Steps: {steps}.").format(
            optimizer=get_choice_title(run.config, "optimizer"),
            rate=format_number(run.config.learning_rate, DIGITS),
            steps=format_count(run.step_count),
        )

    def list_conventions(self) -> list[str]:
        config = self.compared.run.config
        template = _("Each step adds noise with σ = {noise} to the gradient (seed {seed}).")
        text = template.format(noise=format_number(config.gradient_noise), seed=config.seed)
        return [text] if config.gradient_noise else []

    def format_result(self) -> list[list[str]]:
        run = self.compared.run
        rows = [
            [name, *(format_number(value, DIGITS) for value in values)]
            for name, *values in zip(
                self.compared.function.variable_names,
                run.path[0],
                run.weights,
                self._gradient,
                strict=True,
            )
        ]
        losses = ["f", *(format_number(loss, DIGITS) for loss in run.losses[[0, -1]]), ""]
        return [format_table([["", _("Start"), _("End"), _("Derivative")], *rows, losses])]
