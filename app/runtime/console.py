"""Terminal output shared by the commands."""

import io
import json
import math
import sys
from collections.abc import Mapping

EXIT_INTERNAL_ERROR, EXIT_BAD_INPUT, EXIT_BROKEN_PIPE = 1, 2, 141


def configure_utf8() -> None:
    """Write UTF-8 to stdout and stderr. On Windows, pipes default to a legacy code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def print_json(value: object) -> None:
    """Print `value` as strict JSON, converting NumPy values, and non-finite floats to null."""
    print(json.dumps(to_json_value(value), allow_nan=False, indent=2))


def print_error(message: str) -> None:
    print("descentlab:", *message.splitlines(), file=sys.stderr)


def to_json_value(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Mapping):
        return {key: to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    return value
