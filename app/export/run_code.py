"""Runs as a NumPy script or notebook: the method first, as functions, and the data last.

The script quotes the app's own loss, penalty, schedule and update functions and calls them by
position. It sums in the kernel's order, because some runs amplify a difference in the last digit.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.export.data_code import (
    create_data_cell,
    format_data_names,
    format_preparation,
    format_title,
)
from descentlab.app.export.function_code import list_function_cells
from descentlab.app.export.model_code import LinearCode, create_model_code
from descentlab.app.export.network_code import NetworkCode, describe_agreement
from descentlab.app.export.script import (
    Namespace,
    RunScript,
    format_array,
    get_free_variables,
    indent_lines,
    join_blocks,
    quote_function,
)
from descentlab.app.export.text import CodeCell, format_literal, write_code
from descentlab.app.export.update_code import UpdateCode
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.i18n import _
from descentlab.core.dataset import Task
from descentlab.core.descent.elementwise import exp
from descentlab.core.descent.kernels.update import solve_in_place
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.penalties import penalty_derivative, penalty_value
from descentlab.core.descent.preprocessing.problem import DataProblem, FunctionProblem
from descentlab.core.portable_math import erf

_ORDERED_SUM = "def total(values):\n    return np.cumsum(values, axis=0)[-1]"


def export_code(
    compared: ComparedRun, path: Path, threshold: float = 0.0, others: Sequence[ComparedRun] = ()
) -> None:
    """Write `compared` and `others` as a notebook if `path` ends in `.ipynb`, else as a script."""
    if isinstance(compared.problem, FunctionProblem):
        write_code(path, list_function_cells(compared, others))
        return
    problem, run = compared.data_problem, compared.run
    title, checks = format_title(compared), []
    if run.config.is_network:
        agreement, check = describe_agreement(run)
        title, checks = f"{title} {agreement}", [check]
    namespace = Namespace()
    script = _TrainingScript(compared, namespace, "")
    cells = [
        CodeCell(_("Settings."), script.format_constants()),
        CodeCell(_("The loss."), script.loss_code),
        CodeCell(_("Its gradient."), script.gradient_code),
        CodeCell(_("The descent."), script.loop_code),
        script.preparation_cell,
    ]
    scripts, configs = [script], [each.config for each in (compared, *others)]
    for other in others:
        scripts.append(pinned := _TrainingScript(other, namespace, f"_{other.slot}"))
        label = _("Run {number}: {label}").format(
            number=other.slot, label=format_run_label(other.config, configs)
        )
        parts = (
            pinned.loss_code,
            pinned.gradient_code,
            pinned.loop_code,
            pinned.preparation_cell.code,
        )
        cells.append(CodeCell(label, join_blocks([pinned.format_constants(), *parts])))
    helpers = _create_helper_cell(namespace, any(not each.training.is_network for each in configs))
    cells = [
        CodeCell(title, "import math\n\n" * ("math." in helpers.code) + "import numpy as np"),
        *cells,
        *[helpers] * bool(helpers.code),
        *(each.data_cell for each in scripts if each.data_cell.code),
        CodeCell(
            _("The result. Weights are listed bias first."),
            "\n".join(
                [
                    script.format_call(),
                    *checks,
                    _format_report(problem, script.model, threshold),
                    *(each.format_call() for each in scripts[1:]),
                ]
            ),
        ),
    ]
    write_code(path, cells)


def _create_helper_cell(namespace: Namespace, has_linear_run: bool) -> CodeCell:
    """Return the functions that the quoted ones call. Only a linear run keeps the app's digits."""
    called = [value for each in namespace.functions for value in get_free_variables(each).values()]
    helpers = ["erf = np.vectorize(math.erf)"] * any(value is erf for value in called)
    uses_exp = any(value is exp for value in called)
    if not has_linear_run:
        return CodeCell("", join_blocks([*helpers, "exp = np.exp" * uses_exp]))
    helpers += [_ORDERED_SUM, f"@np.vectorize\n{quote_function(exp, {})}" * uses_exp]
    comment = _("Arithmetic in the app's order, so that the last digits agree too.")
    return CodeCell(comment, join_blocks(helpers))


class _TrainingScript(RunScript):
    """The code of one run on data."""

    def __init__(self, compared: ComparedRun, namespace: Namespace, suffix: str) -> None:
        super().__init__(compared.run, namespace, suffix)
        self._risk, self._problem = compared.risk, compared.data_problem
        self.model = create_model_code(self._risk, self._call)
        if isinstance(self._risk, NetworkRisk):
            self.model = NetworkCode(self._risk, self._call, self._define_helper)
        self._loss, self.loss_code = self._define_function(
            "compute_loss", "w, X, y", self._format_loss()
        )
        parameters = "w, X, y" + ", fraction" * self._scales_penalty
        parameters += self.model.gradient_parameters
        self._gradient, self.gradient_code = self._define_function(
            "compute_gradient", parameters, self._format_gradient()
        )
        self._train, self.loop_code = self._define_function("train", "X, y", self._format_loop())
        comment, lines = format_preparation(self._problem)
        self._prepare, code = self._define_function("prepare_data", "rows", lines)
        self.preparation_cell = CodeCell(comment, code)
        cell = create_data_cell(self._problem)
        self._rows, code = namespace.define("ROWS", suffix, cell.code)
        columns = f"COLUMNS{suffix} = {format_literal(self._problem.encoder.column_names)}"
        self.data_cell = CodeCell(cell.comment, code and f"{columns}\n{code}")

    def format_call(self) -> str:
        suffix, data = self._suffix, f"{self._prepare}({self._rows})"
        if suffix:
            return (
                f"w{suffix}, losses{suffix} = {self._train}(*{data}[:2])\n"
                f'print("run {suffix[1:]} loss:", losses{suffix}[-1])'
            )
        return f"{format_data_names(self._problem)} = {data}\nw, losses = {self._train}(X, y)"

    @property
    def _scales_penalty(self) -> bool:
        """Whether a batch takes only its fraction of the penalty."""
        is_shared = self._config.mode != "batch" and not self._risk.is_mean
        return bool(self._risk.penalty) and is_shared and not self._is_proximal

    @property
    def _is_proximal(self) -> bool:
        return self._config.is_proximal and bool(self._risk.penalty.l1)

    def _format_loss(self) -> list[str]:
        values = self._call(self._risk.loss.value, self.model.outputs, "y")
        loss = f"{values}.{self._config.reduction}()"
        if self._risk.penalty:
            loss += f" + {self._call_penalty(penalty_value)}.sum()"
        return [f"return {loss}"]

    def _format_loop(self) -> list[str]:
        config, optimizer = self._config, OPTIMIZERS[self._config.optimizer]
        start = self._run.path[0]
        is_default = not (config.initial_weights or config.is_network)
        setup = [f"w = {self.model.format_start()}" if is_default else format_array("w", start)]
        arguments, number, rows = "X, y", "epoch + 1", "np.arange(len(y))"
        if config.mode != "batch":
            arguments, rows = "X[rows], y[rows]", "rows"
            number = f"epoch * {self._run.steps_per_epoch} + first // {self._run.batch_size} + 1"
        arguments += ", len(rows) / len(y)" * self._scales_penalty
        arguments += self.model.format_gradient_arguments(number, rows)
        step = [f"g = {self._gradient}(w, {arguments})"]
        if optimizer.uses_hessian:
            step += self._format_newton_step()
        update = self._create_update_code()
        setup += update.format_setup()
        step += update.format_step()
        if config.mode != "batch":
            step = self._format_batches(setup, step)
        loss = f"{self._loss}(w, X, y)"
        epoch = [*update.format_epoch_start(), *step, f"losses.append({loss})"]
        loop = [f"for epoch in range(EPOCHS{self._suffix}):", *indent_lines(epoch)]
        return [*setup, f"losses = [{loss}]", *loop, "return w, losses"]

    def _create_update_code(self) -> UpdateCode:
        l1_setup: tuple[str, ...] = ()
        if self._is_proximal:
            strength = self._define("STRENGTH", self._config.penalty_strength)
            l1_setup = "l1 = np.zeros(len(w))", f"l1[{self.model.penalized}] = {strength}"
        is_shared = self._config.mode != "batch" and not self._risk.is_mean
        return UpdateCode(
            self._config,
            self._call,
            self._define,
            f"{self._loss}({{w}}, X, y)",
            f"{self._gradient}({{w}}, X, y)",
            l1_setup,
            "l1 * (len(rows) / len(y))" if is_shared else "l1",
        )

    def _format_gradient(self) -> list[str]:
        risk, lines = self._risk, self.model.format_gradient()
        if risk.is_mean:
            lines.append("g /= len(y)")
        if risk.penalty and not self._is_proximal:
            fraction = "fraction * " * self._scales_penalty
            derivatives = self._call_penalty(penalty_derivative)
            lines.append(f"g[{self.model.penalized}] += {fraction}{derivatives}")
        return [*lines, "return g"]

    def _format_newton_step(self) -> list[str]:
        return [
            self.model.ordered_outputs,
            "H = np.zeros((len(w) + 1, len(w)))",
            *self.model.format_hessian(f"STRENGTH{self._suffix}"),
            self._call(solve_in_place, "H", "g"),
        ]

    def _call_penalty(self, function: Callable[..., object]) -> str:
        strength = self._define("STRENGTH", self._config.penalty_strength)
        l1, l2 = (strength, "0") if self._risk.penalty.l1 else ("0", strength)
        return self._call(function, f"w[{self.model.penalized}]", l1, l2)


def _format_report(problem: DataProblem, model: LinearCode, threshold: float) -> str:
    lines = ['print("loss:", losses[-1])']
    for prefix, suffix in [("", ""), *([("test ", "_test")] if len(problem.test) else [])]:
        if problem.task is Task.REGRESSION:
            error = f"np.mean(({model.outputs.replace('X', f'X{suffix}')} - y{suffix}) ** 2)"
            metrics = {"RMSE": f"np.sqrt({error})", "R2": f"1 - {error} / np.var(y{suffix})"}
        else:
            metrics = {"accuracy": f"np.mean({model.format_correctness(suffix, threshold)})"}
        lines += [f'print("{prefix}{name}:", {code})' for name, code in metrics.items()]
    return "\n".join([*lines, 'print("weights:", w.tolist())'])
