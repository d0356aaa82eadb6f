"""Saved experiments and lesson records with a changed entry or changed bytes."""

import json
from functools import cache

import msgspec
from fuzzing.training import train_briefly

from descentlab.app.export.record_table import collect_records
from descentlab.app.export.text import CsvFormat
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments import descent_edits
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    encode_document,
    load_experiment,
    save_experiment,
)
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.lessons.record import LessonRecord, StepRecord, load_final_state
from support.input_files import FIXTURES

_VALUES = [None, True, -1, 0, 1, 2, 7, 1000, 0.5, 1e-300, 1e308, 10**400, float("nan"), [], {}]
_VALUES += ["", "\ud800", 'a"\n', "iris", "network", "softmax", "newton", "x" * 5000, [[]], [0]]
_VALUES += [{"kind": "generated", "shape": "xor", "rows": 10**12}, ["x"] * 1000, [1e150] * 3]


@cache
def _list_experiments():
    sources = FunctionSource("x^2 + y"), GeneratedData(shape="spiral", row_count=30, class_count=3)
    states = [descent_edits.replace_source(DescentState(), source) for source in sources]
    states.append(descent_edits.apply_settings(states[-1], {"model": "network"}))
    contents = [json.dumps(encode_document(Experiment(state))).encode() for state in states]
    return contents + [path.read_bytes() for path in sorted(FIXTURES.glob("*.descent"))]


def _iter_locations(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 3)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _iter_locations(node[key])


def mutate_json(rng, content):
    if rng.random() < 0.15:
        offset = rng.randrange(len(content))
        insertion = rng.choice([rng.randbytes(1), b"[" * 100_000, b"9" * 5000, b""])
        return content[:offset] + insertion + content[offset + rng.choice([1, 50, 10**6]) :]
    document = json.loads(content)
    (node, key), (source, source_key) = rng.sample(list(_iter_locations(document)), 2)
    values = [*_VALUES, source[source_key]]
    if rng.random() < 0.5:  # A value of the same type passes the schema more often.
        values = [value for value in values if type(value) is type(node[key])] or values
    node[key] = json.loads(json.dumps(rng.choice(values)))
    if rng.random() < 0.15:
        del node[key]
    return json.dumps(document).encode()


def check_experiment(rng, directory):
    path = directory / "input.descent"
    path.write_bytes(mutate_json(rng, rng.choice(_list_experiments())))
    experiment = load_experiment(path)
    try:
        save_experiment(experiment, path)
        load_experiment(path)
    except DescentLabError as error:
        raise AssertionError("a loaded experiment does not survive a save") from error
    if experiment.descent is not None:
        train_briefly(experiment.descent)


def check_record(rng, directory):
    step = StepRecord(
        question="Up?",
        first_answer="Up",
        is_first_answer_correct=False,
        is_done=True,
        used_hint=False,
        written_answer="Because",
    )
    record = LessonRecord(
        format="descentlab-record",
        version=1,
        **dict.fromkeys(("student", "lesson", "title", "saved_at", "comment"), "text"),
        steps=(step, step),
        final_values={"rate": 0.1, "mode": "sgd", "converged": True},
        final_state=json.loads(_list_experiments()[0]),
    )
    path = directory / "input.record"
    path.write_bytes(mutate_json(rng, msgspec.json.encode(record)))
    table = collect_records(directory, Progress())
    table.write_csv(directory / "records.csv", rng.choice(list(CsvFormat)))
    assert len(table.rows) == 1
    load_final_state(path)
