"""`descentlab collect`: the students' lesson records as one table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from descentlab.app.cli.output_options import add_csv_format_option
from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.progress_bar import show_reading_progress
from descentlab.app.cli.text_table import format_table
from descentlab.app.export.record_table import Row, collect_records
from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import truncate_text
from descentlab.app.messages.text import replace_unprintable
from descentlab.app.runtime.console import print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directory", type=Path, metavar="DIR", help=_("holds .record files, at any depth")
    )
    parser.add_argument(
        "--export", type=Path, metavar="X.csv", help=_("write every answer to this table")
    )
    add_csv_format_option(parser)


def run_command(args: Namespace) -> int:
    if args.export and args.export.suffix.lower() != ".csv":
        raise UsageError(_("The name after --export must end in .csv."))
    with show_reading_progress(args.directory) as progress:
        table = collect_records(args.directory, progress)
    if args.export:
        table.write_csv(args.export, args.csv_format)
    if args.json:
        print_json({"records": table.rows, "notes": table.problems})
        return 0
    header = [_("Student"), _("Lesson"), _("Steps done"), _("Right at first")]
    rows = [_summarize_row(row) for row in table.rows if "problem" not in row]
    lines = [*format_table([header, *rows], text_column_count=2), *table.problems]
    print(*map(replace_unprintable, lines), sep="\n")
    return 0


def _summarize_row(row: Row) -> list[str]:
    return [
        *(truncate_text(str(row[key])) for key in ("student", "lesson")),
        "{steps_done}/{steps}".format(**row),
        "{first_answers_correct}/{questions}".format(**row),
    ]
