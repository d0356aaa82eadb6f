"""A model's outputs at one point, in words."""

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Dataset
from descentlab.core.descent.metrics import predict_classes

_MAX_LISTED_CLASSES = 4


def describe_row(dataset: Dataset, row_index: int) -> str:
    """Return the row's number with its class, or with its value of the target."""
    target = dataset.y[row_index]
    if dataset.class_names:
        name = translate_name(dataset.class_names[int(target)])
    else:
        name = f"y = {format_number(target)}"
    return _("Row {row}: {name}").format(row=row_index + 1, name=name)


@np.errstate(all="ignore")
def list_output_lines(
    snapshot: PlaybackSnapshot, outputs: FloatArray, shows_binary_probability: bool = False
) -> list[str]:
    """Return f or, with an output for each class, the most probable classes."""
    names = [translate_name(name) for name in snapshot.data_problem.dataset.class_names]
    lines = [f"f = {format_number(output)}" for output in outputs]
    probabilities = snapshot.risk.loss.compute_probabilities(outputs[None])
    if probabilities is None or not (len(outputs) > 1 or shows_binary_probability):
        return lines
    texts = [
        f"P({name}) = {format_number(probability, 3)}"
        for name, probability in zip(names, probabilities[0], strict=True)
    ]
    if len(outputs) == 1:
        return [f"{lines[0]}, {texts[1]}"]
    ranking = np.argsort(-outputs, kind="stable")[:_MAX_LISTED_CLASSES]
    return [f"{lines[index]}, {texts[index]}" for index in ranking]


def list_prediction_lines(snapshot: PlaybackSnapshot, outputs: FloatArray) -> list[str]:
    """Return the outputs with their probabilities, and the predicted class."""
    lines, problem = list_output_lines(snapshot, outputs, True), snapshot.data_problem
    if problem.dataset.class_names and not np.isnan(outputs).any():
        (index,) = predict_classes(problem.task, outputs[None], snapshot.state.threshold)
        name = translate_name(problem.dataset.class_names[index])
        lines.append(_("Classified as {name}").format(name=name))
    return lines
