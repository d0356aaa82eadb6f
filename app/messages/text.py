"""Makes users' text safe to embed in one line of output."""


def replace_unprintable(text: str) -> str:
    """Return `text` with a space in place of each line break or other unprintable character."""
    return "".join(character if character.isprintable() else " " for character in text)
