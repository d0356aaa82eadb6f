"""Output options that `fit` and `compare` share."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from descentlab.app.cli.progress_bar import show_saving_progress
from descentlab.app.export.text import CsvFormat
from descentlab.app.messages.i18n import _
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.saving import save_with_backup


def save_and_report(experiment: Experiment, path: Path) -> None:
    """Save `experiment`, and say on standard error what became of the file that it replaces."""
    with show_saving_progress(path):
        result = save_with_backup(experiment, path)
    if result.is_comparison_kept:
        message = _("{name} keeps the Classifiers tab that it had, with its data.")
        print(message.format(name=path), file=sys.stderr)
    if result.backup_path is not None:
        message = _("{name} held other data, so the earlier file was kept as {backup}.")
        print(message.format(name=path, backup=result.backup_path), file=sys.stderr)


def add_csv_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--csv-format",
        type=CsvFormat,
        choices=list(CsvFormat),
        default=CsvFormat.COMMA,
        help=_(
            "in exported CSV files: commas and decimal points, or semicolons and decimal commas"
            " (comma)"
        ),
    )
