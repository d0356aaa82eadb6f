"""Descent Lab's Python API. `descentlab.app.library` implements it.

The names are imported on first use, because the command must configure NumPy before importing it.
The dot in this directory's name keeps setuptools from installing it again under `descentlab.app`.
"""

TYPE_CHECKING = False  # Type checkers recognize the name, and `typing` need not be imported.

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

if TYPE_CHECKING:
    from descentlab.app.library import (
        CheckResult,
        ComparisonResult,
        FitResult,
        Player,
        check,
        compare,
        fit,
        load,
        minimize,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from descentlab.app import library

        return getattr(library, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
