"""Marks labels for the translation catalog. Only `app` translates them."""


def N_(message: str) -> str:
    """Return `message` unchanged; gettext's conventional marker for deferred translation."""
    return message
