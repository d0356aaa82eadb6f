"""`descentlab check`: compare what the user's own descent printed with the app's run."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.cli import fit
from descentlab.app.cli.fit_report import FitReport
from descentlab.app.cli.parser import UsageError
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.check import (
    ArithmeticTable,
    create_arithmetic_table,
    describe_verdict,
    list_causes,
    list_check_notes,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.runtime.console import print_json
from descentlab.core.descent.check.errors import NoNumbersError
from descentlab.core.descent.check.result import RunCheck
from descentlab.data.printed_run import MAX_CHARACTERS, decode_run, read_run_file

EXIT_MISMATCH = 1
_DIGITS = 8
_MAX_LISTED_WEIGHTS = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run",
        type=Path,
        metavar="RUN",
        help=_(
            "what your code printed: one row of weights a step, final weights or losses; as CSV,"
            " .npy or NumPy's printed form; - reads standard input"
        ),
    )
    fit.add_arguments(parser)


@dataclass(frozen=True, eq=False)
class CheckReport:
    """What `descentlab check` prints, as text or as JSON."""

    fit_report: FitReport
    is_rate_given: bool

    @property
    def check(self) -> RunCheck:
        check = self.fit_report.comparison.check
        assert isinstance(check, RunCheck)
        return check

    def to_json(self) -> dict[str, object]:
        notes = self._list_notes() + self.fit_report.list_data_notes()
        return _check_to_json(self.check, self.fit_report.comparison.current) | {"notes": notes}

    def to_text(self) -> str:
        check, current = self.check, self.fit_report.comparison.current
        paragraphs = [
            self.fit_report.format_setup(),
            [describe_verdict(check), *list_causes(check)],
        ]
        if table := create_arithmetic_table(check, current.problem):
            paragraphs.append(_format_arithmetic(table, check, current))
        return "\n\n".join(map("\n".join, filter(None, [*paragraphs, self._list_notes()])))

    def _list_notes(self) -> list[str]:
        notes = list_check_notes(self.check)
        if not self.is_rate_given:
            rate = self.fit_report.comparison.current.run.config.learning_rate
            template = _("No --rate was given, so the check used {rate}.")
            notes.append(template.format(rate=format_number(rate, 12)))
            if self.check.matches:
                notes[-1] += " " + _(
                    "If your code has another rate, its gradient has the wrong scale."
                )
        return notes


def run_command(args: Namespace) -> int:
    fit.check_output_paths([*args.export, *([args.save] if args.save else [])], [args.run])
    report = CheckReport(fit.compute_and_export(args, _read_run(args)), args.rate is not None)
    if args.json:
        print_json(report.to_json())
    else:
        print(report.to_text())
    return 0 if report.check.matches else EXIT_MISMATCH


def _read_run(args: Namespace) -> str:
    if str(args.run) != "-":
        text = read_run_file(args.run)
    elif str(args.file) == "-":
        raise UsageError(_("RUN and FILE cannot both be standard input."))
    else:
        text = decode_run(sys.stdin.buffer.read(MAX_CHARACTERS + 1) if sys.stdin else b"")
    if not text:
        raise NoNumbersError
    return text


def _check_to_json(check: RunCheck, current: ComparedRun) -> dict[str, object]:
    mismatch = None
    if step := check.mismatch:
        keys = "step", "before", "gradient", "rate", "expected", "actual"
        mismatch = {key: getattr(step, key) for key in keys}
    rows = current.data_problem.train_indices[list(check.samples)] + 1 if check.samples else None
    return {
        "matches": check.matches,
        "verdict": check.verdict,
        "first_mismatch_step": check.first_mismatch_step,
        "diagnosis": check.diagnosis,
        "explanations": check.explanations,
        "undetectable": check.undetectable_faults,
        "sentence": " ".join([describe_verdict(check), *list_causes(check)]),
        "mismatch": mismatch,
        "rows_used": rows,
        "settings": current.run.config.get_values(),
    }


def _format_arithmetic(table: ArithmeticTable, check: RunCheck, current: ComparedRun) -> list[str]:
    """List the weights that differ first, since a large model's are cut short."""
    indices = sorted(range(len(table.differs)), key=lambda index: not table.differs[index])
    rows = [["", *(name for name, _values in table.columns), ""]]
    for index in sorted(indices[:_MAX_LISTED_WEIGHTS]):
        is_loss = check.reading.loss_scale is not None
        name = _("loss") if is_loss else format_weight_symbol(current.run.objective, index)
        numbers = (format_number(values[index], _DIGITS) for _name, values in table.columns)
        rows.append([name, *numbers, "≠" * table.differs[index]])
    return [table.caption, *format_table(rows), *"⋮" * (len(indices) > _MAX_LISTED_WEIGHTS)]
