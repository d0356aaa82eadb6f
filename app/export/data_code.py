"""The parts of an exported script that name the run, and that hold and prepare its data."""

from itertools import batched

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.export.script import (
    LINE_WIDTH,
    format_array,
    wrap_statement,
)
from descentlab.app.export.text import CodeCell
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.i18n import _
from descentlab.core.dataset import Dataset, Task
from descentlab.core.descent.preprocessing.expansion import SINE_FREQUENCY
from descentlab.core.descent.preprocessing.problem import DataProblem, get_split_entropy


def format_title(compared: ComparedRun) -> str:
    problem, run = compared.data_problem, compared.run
    title = _("Gradient descent on {data}. Loss: {loss}. Mode: {mode}. Optimizer: {optimizer}.")
    title = title.format(
        data=problem.dataset.name,
        **{key: get_choice_title(run.config, key) for key in ("loss", "mode", "optimizer")},
    )
    if problem.dataset.is_simulated:
        title += " " + _("These data are simulated.")
    return title


def create_data_cell(problem: DataProblem) -> CodeCell:
    dataset = problem.dataset
    table = problem.encoder.encode_unscaled(dataset.X).tolist()
    labels = (2 * dataset.y - 1 if dataset.task is Task.BINARY else dataset.y).tolist()
    rows = [f"{','.join(map(repr, row))},{label}" for row, label in zip(table, labels, strict=True)]
    rows_per_line = max(1, LINE_WIDTH // (2 + max(map(len, rows))))
    text = "\n".join(map("  ".join, batched(rows, rows_per_line, strict=False)))
    return CodeCell(_describe_data(dataset), f'ROWS = """\n{text}\n"""')


def _describe_data(dataset: Dataset) -> str:
    if dataset.task is Task.REGRESSION:
        return _("The data. Each row ends in its target, {name}.").format(name=dataset.target_name)
    if dataset.task is Task.MULTICLASS:
        classes = ", ".join(f"{index} = {name}" for index, name in enumerate(dataset.class_names))
        return _(
            "The data. Each row ends in its class: {classes}. w lists the weights class by class."
        ).format(classes=classes)
    comment = _("The data. Each row ends in its label: −1 for {negative}, +1 for {positive}.")
    negative, positive = dataset.class_names
    return comment.format(negative=negative, positive=positive)


def format_data_names(problem: DataProblem) -> str:
    return "X, y, X_test, y_test" if len(problem.test) else "X, y"


def format_preparation(problem: DataProblem) -> tuple[str, list[str]]:
    """Return the comment and the body of the function that builds the design matrix."""
    expansion, encoder = problem.expansion, problem.encoder
    comments, terms = [], ["np.ones(len(x))", "x"]
    lines = [
        'table = np.loadtxt(rows.split(), delimiter=",")',
        "x, y = table[:, :-1], table[:, -1]",
    ]
    if problem.config.standardize:
        comments.append(_("Standardize with the training rows' mean and standard deviation."))
        lines += [format_array("MEAN", encoder.mean), format_array("STD", encoder.scale)]
        lines.append("x = (x - MEAN) / STD")
    comments.append(_("The first column of X is 1, for the bias."))
    if expansion.powers:
        lines.append("a, b = x[:, 0], x[:, 1]" if expansion.input_count > 1 else "a = x[:, 0]")
        terms += ["*".join("a" * powers[0] + "b" * sum(powers[1:])) for powers in expansion.powers]
    if expansion.sine_count:
        terms.append(f"np.sin({SINE_FREQUENCY} * x[:, :{expansion.sine_count}])")
    if len(expansion.centers):
        lines += [
            format_array("CENTERS", expansion.centers),
            format_array("WIDTH", expansion.widths),
            "radial = np.exp(-(((x[:, None, :2] - CENTERS) / WIDTH) ** 2).sum(axis=2) / 2)",
        ]
        terms.append("radial")
    lines.append(wrap_statement(f"X = np.column_stack([{', '.join(terms)}])"))
    if len(problem.test):
        comments.append(_("The rows with the lowest random keys are held out for testing."))
        entropy = get_split_entropy(problem.dataset, problem.config)
        lines += [
            f"keys = np.random.default_rng({entropy}).random(len(y))",
            f"test = keys <= np.sort(keys)[{len(problem.test)} - 1]",
            "X, y, X_test, y_test = X[~test], y[~test], X[test], y[test]",
        ]
    return " ".join(comments), [*lines, f"return {format_data_names(problem)}"]
