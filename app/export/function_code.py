"""The exported script of runs on a formula. Its code is written from the parsed tree."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import batched

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.export.script import (
    Namespace,
    RunScript,
    format_array,
    indent_lines,
    join_blocks,
)
from descentlab.app.export.text import CodeCell
from descentlab.app.export.update_code import UpdateCode
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.core.descent.formulas.expression import Expression
from descentlab.core.descent.formulas.notation import format_code, list_definitions
from descentlab.core.descent.kernels.update import solve_in_place
from descentlab.core.descent.objectives.analytic import draw_normal
from descentlab.core.descent.optimizers import OPTIMIZERS


def list_function_cells(compared: ComparedRun, others: Sequence[ComparedRun]) -> list[CodeCell]:
    formula, namespace = compared.function.formula, Namespace()
    title = _("Gradient descent on {function}. Optimizer: {optimizer}.").format(
        function=list_definitions(formula)[0],
        optimizer=get_choice_title(compared.run.config, "optimizer"),
    )
    script = _FunctionScript(compared, namespace, "")
    cells = [
        CodeCell(title, "import numpy as np"),
        CodeCell(_("Settings."), script.format_constants()),
        CodeCell(_("The loss."), script.loss_code),
        CodeCell(_("Its gradient."), script.derivative_code),
        CodeCell(_("The descent."), script.loop_code),
    ]
    calls = [
        f"w, losses = {script.train}()",
        'print("loss:", losses[-1])',
        'print("weights:", w.tolist())',
    ]
    configs = [each.config for each in (compared, *others)]
    for other in others:
        slot = other.slot
        pinned = _FunctionScript(other, namespace, f"_{slot}")
        label = format_run_label(other.config, configs)
        code = join_blocks([pinned.format_constants(), pinned.derivative_code, pinned.loop_code])
        cells.append(CodeCell(_("Run {number}: {label}").format(number=slot, label=label), code))
        calls.append(f"w_{slot}, losses_{slot} = {pinned.train}()")
        calls.append(f'print("run {slot} loss:", losses_{slot}[-1])')
    return [*cells, CodeCell(_("The result."), "\n".join(calls))]


class _FunctionScript(RunScript):
    def __init__(self, compared: ComparedRun, namespace: Namespace, suffix: str) -> None:
        super().__init__(compared.run, namespace, suffix)
        formula = compared.function.formula
        self._names = _create_identifiers(formula.variables)
        loss = format_code(formula.expression, self._names)
        self._loss, self.loss_code = self._define_formula("compute_loss", loss)
        self._gradient, self.derivative_code = self._define_formula(
            "compute_gradient", f"np.array({self._format_list(formula.gradient)}, dtype=float)"
        )
        self._hessian = ""
        if OPTIMIZERS[self._config.optimizer].uses_hessian:
            rows = batched(formula.hessian, len(formula.variables), strict=True)
            matrix = f"np.array([{', '.join(map(self._format_list, rows))}])"
            self._hessian, code = self._define_formula("compute_hessian", matrix)
            self.derivative_code = join_blocks([self.derivative_code, code])
        self.train, self.loop_code = self._define_function("train", "", self._format_loop())

    def _format_list(self, expressions: Sequence[Expression]) -> str:
        return f"[{', '.join(format_code(each, self._names) for each in expressions)}]"

    def _define_formula(self, name: str, code: str) -> tuple[str, str]:
        names = list(self._names.values())
        unpacking = f"{', '.join(names)} = point{'[0]' * (len(names) == 1)}"
        return self._define_function(name, "point", [unpacking, f"return {code}"])

    def _format_loop(self) -> list[str]:
        config, loss = self._config, f"{self._loss}(w)"
        step = [f"g = {self._gradient}(w)"]
        if config.gradient_noise:
            noise = self._call(
                draw_normal, self._define("SEED", config.seed), "epoch + 1", "len(w)"
            )
            step.append(f"g += {self._define('GRADIENT_NOISE', config.gradient_noise)} * {noise}")
        if self._hessian:
            step.append(f"H = np.vstack([{self._hessian}(w), np.zeros(len(w))])")
            step.append(self._call(solve_in_place, "H", "g"))
        update = UpdateCode(
            config, self._call, self._define, f"{self._loss}({{w}})", f"{self._gradient}({{w}})"
        )
        setup = [format_array("w", self._run.path[0]), *update.format_setup()]
        epoch = [*update.format_epoch_start(), *step, *update.format_step()]
        return [
            *setup,
            f"losses = [{loss}]",
            f"for epoch in range(EPOCHS{self._suffix}):",
            *indent_lines([*epoch, f"losses.append({loss})"]),
            "return w, losses",
        ]


def _create_identifiers(variables: Sequence[str]) -> dict[str, str]:
    """Keep a letter with its subscript. A longer name could be a keyword or shadow a function."""
    names = [unicodedata.normalize("NFKC", variable) for variable in variables]
    is_plain = all(re.fullmatch(r"[^\W\d]\d*", name) for name in names)
    return dict(zip(variables, names if is_plain else "xy", strict=False))
