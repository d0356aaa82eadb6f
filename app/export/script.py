"""The parts of an exported script that do not depend on the objective: names and quoted code."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence

from descentlab.app.export.text import format_literal
from descentlab.app.messages.i18n import _
from descentlab.core.descent.elementwise import exp
from descentlab.core.descent.losses.base import ParametricFunction
from descentlab.core.descent.training.run import Run
from descentlab.core.portable_math import erf

LINE_WIDTH = 96


class Namespace:
    """The script's global names. Runs share a definition if its code is identical."""

    def __init__(self) -> None:
        self.functions: dict[Callable[..., object], str] = {}  # The quoted ones, and their names.
        self._names_by_code: dict[str, str] = {}

    def define(self, name: str, suffix: str, code: str) -> tuple[str, str]:
        """Return the name for `code`, which defines `name`, and the code to add, if any."""
        if code in self._names_by_code:
            return self._names_by_code[code], ""
        self._names_by_code[code] = name + suffix
        return name + suffix, code.replace(name, name + suffix, 1)


class RunScript:
    """The code of one run. `suffix` distinguishes its names from those of the other runs."""

    def __init__(self, run: Run, namespace: Namespace, suffix: str) -> None:
        self._run, self._config = run, run.config
        self._namespace, self._suffix = namespace, suffix
        self._constants: dict[str, float] = {}
        self._quoted: list[str] = []  # Definitions that the next function needs.
        self._define("RATE", run.config.learning_rate)
        self._define("EPOCHS", run.epoch_count)

    def format_constants(self) -> str:
        lines = [f"{name} = {format_literal(value)}" for name, value in self._constants.items()]
        if self._run.epoch_count < self._config.epochs:
            remark = _("The run stopped here, short of {epochs}.")
            lines[1] += "  # " + remark.format(epochs=self._config.epochs)
        return "\n".join(lines)

    def _call(self, function: Callable[..., object], *arguments: str) -> str:
        if isinstance(function, ParametricFunction):
            name = list(inspect.signature(function.function).parameters)[-1].upper()
            return self._call(function.function, *arguments, self._define(name, function.parameter))
        functions = self._namespace.functions
        if function not in functions:
            name = function.__name__
            functions[function] = name + self._suffix * (name in functions.values())
            renames = {name: functions[function]}
            for variable, value in sorted(get_free_variables(function).items()):
                if isinstance(value, int | float):
                    renames[variable] = self._define(variable, value)
                elif inspect.isfunction(value) and value not in (exp, erf):
                    renames[variable] = self._call(value).removesuffix("()")
            self._quoted.append(quote_function(function, renames))
        return f"{functions[function]}({', '.join(arguments)})"

    def _define(self, name: str, value: float) -> str:
        self._constants[name + self._suffix] = value
        return name + self._suffix

    def _define_function(self, name: str, parameters: str, body: list[str]) -> tuple[str, str]:
        """Return the function's name, and its code after that of the functions it quotes."""
        code = "\n".join([f"def {name}({parameters}):", *indent_lines(body)])
        name, code = self._namespace.define(name, self._suffix, code)
        quoted, self._quoted = self._quoted, []
        return name, join_blocks([*quoted, code])

    def _define_helper(self, name: str, parameters: str, body: list[str]) -> str:
        """Define a function that comes before the next one, and return its name."""
        name, code = self._define_function(name, parameters, body)
        self._quoted.append(code)
        return name

    def _format_batches(self, setup: list[str], step: list[str]) -> list[str]:
        """Return an epoch's loop that runs `step` on each batch `rows`, and extend `setup`."""
        size = self._define("BATCH_SIZE", self._run.batch_size)
        setup.append(f"rng = np.random.default_rng({self._define('SEED', self._config.seed)})")
        return [
            "order = rng.permutation(len(y))",
            f"for first in range(0, len(y), {size}):",
            *indent_lines([f"rows = order[first : first + {size}]", *step]),
        ]


def get_free_variables(function: Callable[..., object]) -> dict[str, object]:
    variables = inspect.getclosurevars(function)
    return {**variables.globals, **variables.nonlocals}


def quote_function(function: Callable[..., object], renames: dict[str, str]) -> str:
    """Return the definition of `function`, without the annotations that name the app's types."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.returns = renames.get(definition.name, definition.name), None
    for node in ast.walk(definition):
        if isinstance(node, ast.Name):
            node.id = renames.get(node.id, node.id)
    for argument in definition.args.args:
        argument.annotation = None
    return ast.unparse(definition)


def format_array(name: str, values: object) -> str:
    return wrap_statement(f"{name} = np.array({format_literal(values)})")


def wrap_statement(statement: str) -> str:
    return textwrap.fill(
        statement,
        LINE_WIDTH,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def indent_lines(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


def join_blocks(blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, blocks))
