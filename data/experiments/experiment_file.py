"""Saved experiments: `.descent` files, which open the same on any machine."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import (
    DescentState,
    TableData,
    load_dataset,
)
from descentlab.data.experiments.errors import (
    CorruptExperimentError,
    ExperimentVersionError,
    InvalidEntryError,
    NotAnExperimentError,
    TabNotSavedError,
)
from descentlab.data.experiments.experiment import Experiment, Scene
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.files import write_user_file
from descentlab.data.selection import Selection, prepare_dataset, reduce_table
from descentlab.data.table import Table

if TYPE_CHECKING:
    from descentlab.data.experiments.comparison_state import ComparisonState

SUFFIX = ".descent"
FORMAT = "descentlab-experiment"
VERSION = 2


def is_experiment(path: object) -> bool:
    return isinstance(path, Path) and path.suffix.lower() == SUFFIX


def encode_document(experiment: Experiment) -> dict[str, object]:
    """Return the JSON value of the file, with only the selected parts of a user's table."""
    _validate_data(experiment)  # Never write a file that cannot be loaded.
    return {"format": FORMAT, "version": VERSION, **_encode_experiment(experiment)}


def save_experiment(experiment: Experiment, path: Path, progress: Progress | None = None) -> None:
    """Write the result of `encode_document` atomically."""
    document, progress = encode_document(experiment), progress or Progress()
    with write_user_file(path) as temporary_path, temporary_path.open("wb") as file:
        for chunk in _iter_json_chunks(document, "\n"):
            progress.check_cancelled()
            file.write(chunk.encode(errors="replace"))
        file.write(b"\n")


def load_experiment(path: Path) -> Experiment:
    return parse_experiment(path.read_bytes(), path.name)


def parse_experiment(content: bytes, file_name: str) -> Experiment:
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        raise NotAnExperimentError(file_name) from None
    return decode_document(document, file_name)


def decode_document(document: object, file_name: str) -> Experiment:
    """Return the experiment in the JSON value `document`, which is consumed."""
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise NotAnExperimentError(file_name)
    version = document.pop("version", None)
    if type(version) is not int or not 0 < version < 10**6:
        raise CorruptExperimentError(file_name, InvalidEntryError("version"))
    if version > VERSION:
        raise ExperimentVersionError(file_name, version)
    if version == 1:
        _migrate_version_1(document)
    try:
        experiment = _decode_experiment(document)
        _validate_data(experiment)
    except DescentLabError as error:
        raise CorruptExperimentError(file_name, error) from None
    return experiment


def load_descent_state(path: Path) -> DescentState:
    if (state := load_experiment(path).descent) is None:
        raise TabNotSavedError(path.name, "descent")
    return state


def load_comparison_state(path: Path) -> ComparisonState:
    if (state := load_experiment(path).classifiers) is None:
        raise TabNotSavedError(path.name, "classifiers")
    return state


def _encode_experiment(experiment: Experiment) -> dict[str, object]:
    from descentlab.data.experiments import state_schemas, table_schemas  # They import msgspec.

    reduced = _reduce_user_tables(experiment, cache(reduce_table))
    return table_schemas.to_json(state_schemas.ExperimentSchema.encode(reduced))


def _decode_experiment(document: dict[str, object]) -> Experiment:
    from descentlab.data.experiments import state_schemas, table_schemas

    return table_schemas.from_json(document, state_schemas.ExperimentSchema).decode()


def _migrate_version_1(document: dict[str, object]) -> None:
    """Convert `document` to version 2 in place. Malformed entries are left for the decoder."""
    # Version 2 only adds entries. Their defaults apply, except that omitted rows are unknown.
    tables = []
    match document:
        case {"descent": {"source": {"table": dict(table)}}}:
            tables.append(table)
    match document:
        case {"classifiers": {"table": dict(table)}}:
            tables.append(table)
    for table in tables:
        table["omitted_rows"] = [{"cause": "unrecorded", "count": 0, "column": ""}]


def _validate_data(experiment: Experiment) -> None:
    parts = experiment.parts
    for source in dict.fromkeys(part.descent.source for part in parts if part.descent):
        if not isinstance(source, FunctionSource):  # It is validated on construction.
            load_dataset(source)
    states = (part.classifiers for part in parts if part.classifiers)
    for table, selection in dict.fromkeys((state.table, state.selection) for state in states):
        prepare_dataset(table, selection)


def reduce_test_table(state: ComparisonState) -> Table | None:
    """Return what may be saved of the test table of `state`, if it has one."""
    if state.test_table is None:
        return None
    from descentlab.data.matching import external_rows  # It imports pandas.

    prepared = prepare_dataset(state.table, state.selection)
    training = external_rows.TrainingTable(state.table, state.selection, prepared)
    drops_copies = state.config.split.group_duplicates
    return external_rows.reduce_test_table(state.test_table, training, drops_copies)


def _reduce_user_tables(
    experiment: Experiment, reduce: Callable[[Table, Selection], Table]
) -> Experiment:
    def reduce_state[State: (TableData, ComparisonState)](state: State) -> State:
        if state.table.builtin:
            return state
        return replace(state, table=reduce(state.table, state.selection))

    descent, classifiers = experiment.descent, experiment.classifiers
    if descent is not None and isinstance(descent.source, TableData):
        descent = replace(descent, source=reduce_state(descent.source))
    scenes = tuple(
        Scene(scene.title, _reduce_user_tables(scene.experiment, reduce))
        for scene in experiment.scenes
    )
    if classifiers is not None:
        classifiers = replace(reduce_state(classifiers), test_table=reduce_test_table(classifiers))
    return replace(experiment, descent=descent, classifiers=classifiers, scenes=scenes)


def _iter_json_chunks(value: object, line_prefix: str) -> Iterator[str]:
    """Yield indented JSON in which an array of scalars, such as a column, takes one line."""
    if isinstance(value, dict) and value:
        items, brackets = [(f'"{key}": ', item) for key, item in value.items()], "{}"
    elif isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        items, brackets = [("", item) for item in value], "[]"
    else:
        yield json.dumps(value, ensure_ascii=False, allow_nan=False)
        return
    for index, (label, item) in enumerate(items):
        yield f"{',' if index else brackets[0]}{line_prefix}  {label}"
        yield from _iter_json_chunks(item, line_prefix + "  ")
    yield line_prefix + brackets[1]
