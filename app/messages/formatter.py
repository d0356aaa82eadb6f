"""`format_message`, for the error and diagnostic types of `core` and `data`."""

from descentlab.app.messages import registry, selection


def format_message(subject: object) -> str:
    """Return one translated line. The first frame needs only the messages of `selection`."""
    if registry.format_message.dispatch(type(subject)).__module__ != selection.__name__:
        register_all_types()
    return registry.format_message(subject)


def register_all_types() -> None:
    from descentlab.app.messages import (  # noqa: F401 (importing them registers their types)
        check_errors,
        descent_errors,
        descent_tab,
        evaluation,
        exercises,
        experiments,
        files,
        formula_errors,
        models,
        presets,
        tables,
    )
