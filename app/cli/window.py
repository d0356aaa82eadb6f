"""`descentlab [FILE]`: open the window."""

import argparse
import gc
import sys
from pathlib import Path

from descentlab.app.cli.parser import UsageError, get_commands
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.console import EXIT_INTERNAL_ERROR
from descentlab.app.shell.qt_imports import import_qt_libraries
from descentlab.app.shell.startup import get_no_display_message, has_display, report_startup_error
from descentlab.data.read_options import StandardInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help=_("A file to open in the window.")
    )


def run_command(args: argparse.Namespace) -> int:
    source = args.file
    if str(source) == "-":
        source = StandardInput(sys.stdin.buffer.read() if sys.stdin else b"")
    elif source is not None and not source.exists():
        template = _("“{name}” is neither a file nor one of the commands {commands}.")
        raise UsageError(template.format(name=args.file, commands=", ".join(get_commands())))
    if not has_display():
        raise UsageError(get_no_display_message())
    gc.disable()  # Collections during the imports would free nothing, and delay the first frame.
    try:
        import_qt_libraries()
        from descentlab.app.shell.launch import launch_app

        launch_app(source, args.language)
    except Exception as error:
        report_startup_error(error)
    return EXIT_INTERNAL_ERROR
