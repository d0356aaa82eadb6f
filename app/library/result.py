"""What the results of both tabs share."""

import warnings
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Container
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, cast

from descentlab.app.library import processes
from descentlab.app.library.calls import enter_call
from descentlab.app.library.inputs import FilePath, convert_path
from descentlab.app.library.keywords import KeywordParser, Options, format_argument
from descentlab.app.runtime.console import to_json_value
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import SUFFIX, is_experiment
from descentlab.data.experiments.saving import save_with_backup
from descentlab.data.output_paths import check_output_path

FIGURE_KEYS = ("panel", "page", "size", "dpi", "without")
EXPORT_KEYS = (*FIGURE_KEYS, "csv_format", "torch")


class Result(ABC):
    _command: ClassVar[str]
    _parser: ClassVar[KeywordParser]
    _figure_suffixes: ClassVar[Container[str]]

    def __init__(self, experiment: Experiment, language: str) -> None:
        self._experiment, self._language = experiment, language

    def __repr__(self) -> str:
        """The command's text output, followed by the notes that it lacks."""
        with self._enter_call():
            text = self._format_text()
        return "\n".join([text, *(note for note in self.notes if note not in text)])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The object that the command prints with `--json`."""
        with self._enter_call():
            return cast(dict[str, Any], to_json_value(self._serialize()))

    @property
    def notes(self) -> list[str]:
        """Every caution on the data and on the result."""
        return list(self.summary["notes"])

    def save(self, path: FilePath) -> None:
        """Write a `.descent` file, with the rows in use. A file with other data gets a backup."""
        if not is_experiment(file := convert_path("path", path)):
            raise ValueError(f"path must end in {SUFFIX}, got {str(file)!r}")
        with self._enter_call(path=path):
            if backup_path := save_with_backup(self._get_saved_experiment(), file).backup_path:
                warnings.warn(
                    f"{file} held other data, and was kept as {backup_path}", stacklevel=2
                )

    def show(self) -> None:
        """Open the window in its own process, and return at once."""
        with self._enter_call():
            processes.open_window(self._get_saved_experiment(), self._language)

    def export(self, path: FilePath, **options: object) -> None:
        """Write the file that the command's `--export` would, with its options for that file."""
        file = convert_path("path", path)
        options = {key: value for key, value in options.items() if value is not None}
        if unknown_keys := sorted(options.keys() - EXPORT_KEYS):
            raise TypeError(f"export takes the keywords {EXPORT_KEYS}, got {unknown_keys}")
        with self._enter_call(path=path, **options):
            args = self._parser.parse({"export": file, **options})
            check_output_path(file, [each.table for each in self._experiment.user_table_states])
            if file.suffix.lower() in self._figure_suffixes:
                self._draw_figure(file, options)
            elif figure_keys := sorted(options.keys() & FIGURE_KEYS):
                raise ValueError(f"{figure_keys} apply only to a figure, got path={str(file)!r}")
            else:
                self._write_file(file, args)

    def _draw_figure(self, path: Path, options: Options) -> None:
        given = {"export": path, "language": self._language}
        given |= {key: value for key, value in options.items() if key in FIGURE_KEYS}
        arguments = [f"--{key}={format_argument(key, value)}" for key, value in given.items()]
        processes.run_command(self._command, self._get_saved_experiment(), arguments)

    def _enter_call(self, **options: object) -> AbstractContextManager[None]:
        return enter_call(options, self._language)

    def _get_saved_experiment(self) -> Experiment:
        return self._experiment

    @abstractmethod
    def _format_text(self) -> str: ...

    @abstractmethod
    def _serialize(self) -> dict[str, object]: ...

    @abstractmethod
    def _write_file(self, path: Path, args: Namespace) -> None:
        """Write an export that needs no drawing."""
