"""Runs a command and reports its errors. Each command's module is imported on first use."""

import argparse
import importlib
import logging
import os
import sys

from descentlab.app.cli.parser import (
    LocalizedParser,
    UsageError,
    detect_system_language,
    get_commands,
    localize_argparse,
)
from descentlab.app.messages import i18n
from descentlab.app.messages.i18n import _
from descentlab.app.runtime import console, log
from descentlab.core.errors import DescentLabError


def dispatch_command(argv: list[str]) -> int:
    # OpenBLAS reads this when NumPy is imported. Its thread pool competes with the worker threads,
    # which makes small matrix products 100 times slower whenever a core is busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Likewise for boosting and nearest neighbors.
    console.configure_utf8()
    # scikit-learn resets the process's warning filters in each fit, which is not thread-safe, so
    # filters cannot keep its warnings off the terminal. Diagnostics report what matters.
    logging.captureWarnings(True)
    try:
        exit_code = _run_command(argv)
        print(end="", flush=True)
        return exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return console.EXIT_BROKEN_PIPE
    except UsageError as error:
        console.print_error(str(error))
        return console.EXIT_BAD_INPUT
    except (DescentLabError, OSError, MemoryError) as error:
        from descentlab.app.messages.formatter import format_message

        console.print_error(format_message(error))
        return console.EXIT_BAD_INPUT
    except Exception as error:
        console.print_error(log.report_exception(error))
        return console.EXIT_INTERNAL_ERROR


def _run_command(argv: list[str]) -> int:
    if argv == ["compile-kernels"]:
        from descentlab.app.runtime.kernel_cache import compile_kernels

        return compile_kernels()
    if argv == ["read-sheet"]:
        from descentlab.data import extraction

        return extraction.main()

    # Parse `--language` first, because help and error messages are translated.
    localize_argparse()
    i18n.set_language(detect_system_language())
    parser = LocalizedParser("descentlab", add_help=False)
    common_args, remaining_args = parser.parse_known_args(argv)
    i18n.set_language(common_args.language or i18n.get_language())

    if remaining_args and remaining_args[0] in get_commands():
        name = remaining_args.pop(0)
        parser = LocalizedParser(f"descentlab {name}", get_commands()[name])
        parser.add_argument("--json", action="store_true", help=_("Print one JSON object."))
    else:
        name, parser = "window", _create_window_parser()
    command = importlib.import_module(f"{__package__}.{name}")
    command.add_arguments(parser)
    return int(command.run_command(parser.parse_args(remaining_args, common_args)))


def _create_window_parser() -> LocalizedParser:
    lines = [_("commands (each takes --help):")]
    lines += [f"  {name:<10}{summary}" for name, summary in get_commands().items()]
    parser = LocalizedParser(
        "descentlab", _("Watch a model learn. With no command, the window opens.")
    )
    parser.epilog, parser.formatter_class = "\n".join(lines), argparse.RawDescriptionHelpFormatter
    return parser
