"""The command that opens the exercise dialog and saves its files."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from descentlab.app.exercises.dialog import ExerciseDialog
from descentlab.app.exercises.generation import generate_exercises, list_sources
from descentlab.app.exercises.outputs import OUTPUTS
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.shell import dialogs
from descentlab.app.shell.files import FileController
from descentlab.app.shell.workspace import Workspace
from descentlab.core.progress import Progress


def open_exercise_dialog(
    window: QWidget,
    workspace: Workspace,
    files: FileController,
    scene_number: int,
) -> None:
    """Open it with the questions of `scene_number` marked; 0 is the current view."""
    workspace.descent.player.pause()
    sources = list_sources(workspace.experiment, _("Current view"))
    dialog = ExerciseDialog(window, sources, scene_number)
    runner = dialogs.FileTaskRunner(dialog)
    title = files.path.stem if files.path else _("Exercises")

    def choose_path(key: str) -> None:
        output = OUTPUTS[key]
        dialog.status_label.clear()
        default_path = Path(f"{title}-{key}".removesuffix("-gift") + output.suffix)
        files.choose_output_path(
            _("Export"), [_(output.title)], default_path, lambda path, _index: save(key, path)
        )

    def save(key: str, path: Path) -> None:
        settings = dialog.get_questions(), dialog.variant_field.value(), dialog.seed_field.value()

        def write_file(progress: Progress) -> None:
            OUTPUTS[key].write_file(generate_exercises(title, *settings, progress), path)

        show_status = dialog.status_label.setText
        runner.run(
            _("Saving {name}…").format(name=path.name),
            write_file,
            lambda _result: show_status(_("Saved {name}.").format(name=path.name)),
            partial(report_error, path),
        )

    def report_error(path: Path, error: Exception) -> None:
        message = _("{name} was not saved. {cause}")
        dialog.status_label.setText(message.format(name=path.name, cause=format_message(error)))

    dialog.save_requested.connect(choose_path)
    dialog.finished.connect(runner.cancel)  # Its callbacks need the dialog.
    dialogs.open_dialog(dialog)
