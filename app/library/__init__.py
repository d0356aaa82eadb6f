"""The Python API, which `descentlab` exports. docs/python.md is its reference."""

from descentlab.app.library.comparison_result import ComparisonResult
from descentlab.app.library.fit_result import CheckResult, FitResult
from descentlab.app.library.functions import check, compare, fit, load, minimize
from descentlab.app.library.player import Player

__all__ = [
    "CheckResult",
    "ComparisonResult",
    "FitResult",
    "Player",
    "check",
    "compare",
    "fit",
    "load",
    "minimize",
]
