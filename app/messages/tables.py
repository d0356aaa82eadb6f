"""Importing this module registers the messages about tables with `format_message`."""

from descentlab.app.messages import (
    matching,
    reader_diagnostics,
    reader_errors,
    recordings,
    selection,
)

__all__ = ["matching", "reader_diagnostics", "reader_errors", "recordings", "selection"]
