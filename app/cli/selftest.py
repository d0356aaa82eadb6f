"""`descentlab selftest`: open the real window, use both tabs and check what they show."""

import argparse
import os
import tempfile
from pathlib import Path

from descentlab.app.cli.parser import UsageError
from descentlab.app.messages.i18n import _
from descentlab.app.runtime.console import EXIT_INTERNAL_ERROR, print_error, print_json
from descentlab.app.shell.startup import get_no_display_message, has_display


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--screenshots", type=Path, metavar="DIR", help=_("Save a picture of each tab there.")
    )


def run_command(args: argparse.Namespace) -> int:
    if not has_display():
        raise UsageError(get_no_display_message())
    if args.screenshots is not None:
        args.screenshots.mkdir(parents=True, exist_ok=True)
    from descentlab.app.cli.selftest_runner import SelftestRunner
    from descentlab.app.shell.application import Application, exit_process

    app = Application()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.environ["DESCENTLAB_HOME"] = directory  # Isolates it from the user's preferences.
        failures = SelftestRunner(app, Path(directory), args.language, args.screenshots).run()
    for failure in failures:
        print_error(failure)
    if args.json:
        print_json({"passed": not failures, "failures": failures})
    elif not failures:
        print(_("The selftest passed."))
    exit_process(EXIT_INTERNAL_ERROR if failures else 0)
