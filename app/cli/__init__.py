"""The command line. It imports nothing that is slow before it handles Ctrl+C."""

import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, it also handles signals."""
    try:
        if argv is None:
            from descentlab.app.runtime.interrupts import exit_on_signals

            exit_on_signals()
        from descentlab.app.cli.dispatch import dispatch_command

        return dispatch_command(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        return 130  # 128 + SIGINT
