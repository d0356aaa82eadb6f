"""Translation through gettext, usable without Qt."""

import gettext

from descentlab import resources

LANGUAGES = {"en": "English", "es": "Español"}

_catalog = gettext.NullTranslations()
_language = "en"


def set_language(code: str) -> None:
    global _catalog, _language
    _language = code
    _catalog = gettext.translation(
        "descentlab", resources.DIRECTORY / "locale", [code], fallback=True
    )


def get_language() -> str:
    return _language


def _(message: str) -> str:
    """Translate a template. Call it when the text is shown, never at import time."""
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog.ngettext(singular, plural, count)


def pgettext(context: str, message: str) -> str:
    """Translate `message`, using `context` to distinguish its meanings."""
    return _catalog.pgettext(context, message)
