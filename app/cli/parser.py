"""The command names, and an `ArgumentParser` with translated, single-line error messages."""

import argparse
import locale
import os
import re
from typing import Any, NoReturn

from descentlab.app import about
from descentlab.app.messages.i18n import LANGUAGES, _


class UsageError(Exception):
    """Invalid command-line arguments. `str(error)` is the translated message."""


class LocalizedParser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, add_help: bool = True) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, add_help=add_help)
        self.add_argument(
            "--language", choices=list(LANGUAGES), help=_("Use this language, not the system's.")
        )
        self.add_argument(
            "--version",
            action="version",
            version=f"{about.NAME} {about.VERSION}",
            help=_("Print the version and exit."),
        )

    def _parse_optional(self, arg_string: str) -> Any:
        """Read a formula such as -x^2 as a value. The only option with a single dash is -h."""
        if re.match(r"-(?!-|h$).*[^\w.,;]|-\w*[xyw]\d?$", arg_string):
            return None
        return super()._parse_optional(arg_string)

    def error(self, message: str) -> NoReturn:
        template = _("{problem} (see “{command} --help”)")
        raise UsageError(template.format(problem=message, command=self.prog))


def localize_argparse() -> None:
    """Translate argparse's own messages. It affects the whole process, so only `main` calls it."""
    vars(argparse)["_"] = _translate_argparse_message


def get_commands() -> dict[str, str]:
    """Return each command's summary. Its module defines `add_arguments` and `run_command`."""
    return {
        "fit": _("Run gradient descent and print the result."),
        "check": _("Find the first wrong step in the weights that your own code printed."),
        "compare": _("Compare classifiers on a table."),
        "predict": _("Predict a table with a saved experiment's model."),
        "inspect": _("Show how a table is read."),
        "exercises": _("Make exercises from the scenes of a saved experiment."),
        "collect": _("Turn a folder of lesson records into a table."),
        "selftest": _("Open the window, check both tabs and exit."),
    }


def detect_system_language() -> str:
    """Return the first supported language code in the user's locale settings, or "en"."""
    values = map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    locale_names = next(filter(None, values), None) or locale.setlocale(locale.LC_CTYPE)
    codes = (locale.normalize(name.split("_")[0])[:2] for name in locale_names.split(":"))
    return next((code for code in codes if code in LANGUAGES), "en")


def _translate_argparse_message(message: str) -> str:
    """Replace argparse's `gettext`: Python ships no catalog for its messages."""
    translations = {
        "usage: ": _("usage: "),
        "options": _("options"),
        "positional arguments": _("positional arguments"),
        "show this help message and exit": _("Show this help and exit."),
        "unrecognized arguments: %s": _("unrecognized arguments: %s"),
        "the following arguments are required: %s": _("the following arguments are required: %s"),
        "argument %(argument_name)s: %(message)s": _("argument %(argument_name)s: %(message)s"),
        "expected one argument": _("expected one argument"),
        "not allowed with argument %s": _("not allowed with argument %s"),
        "ignored explicit argument %r": _("ignored explicit argument %r"),
        "invalid %(type)s value: %(value)r": _("invalid value: %(value)r"),
        "invalid choice: %(value)r (choose from %(choices)s)": _(
            "invalid choice: %(value)r (choose from %(choices)s)"
        ),
    }
    return translations.get(message, message)
