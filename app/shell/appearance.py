"""Theme, presentation mode and language: the preferences whose change rebuilds the views."""

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication

from descentlab.app.messages import i18n
from descentlab.app.shell.preferences import Preferences
from descentlab.app.widgets import theme

SYSTEM = "system"


class Appearance(QObject):
    changed = Signal()

    def __init__(
        self, app: QApplication, preferences: Preferences, language: str | None = None
    ) -> None:
        """`language` overrides the preference for this launch only."""
        super().__init__()
        self._app, self._preferences = app, preferences
        self._qt_translator = QTranslator(self)
        self.theme = self._read_choice("theme", "light", "dark")
        self.language = language or self._read_choice("language", *i18n.LANGUAGES)
        self.is_presenting = preferences.get("presentation", False)
        self._apply_appearance()
        app.styleHints().colorSchemeChanged.connect(self._on_color_scheme_changed)

    def set_theme(self, name: str) -> None:
        self.theme = name
        self._store_preference("theme", name)

    def set_language(self, code: str) -> None:
        self.language = code
        self._store_preference("language", code)

    def set_presentation(self, is_presenting: bool) -> None:
        self.is_presenting = is_presenting
        self._store_preference("presentation", is_presenting)

    def _read_choice(self, key: str, *choices: str) -> str:
        value = self._preferences.get(key, SYSTEM)
        return value if value in choices else SYSTEM

    def _store_preference(self, key: str, value: object) -> None:
        self._preferences.set(key, value)
        self._apply_appearance()

    def _on_color_scheme_changed(self) -> None:
        if self.theme == SYSTEM:
            self._apply_appearance()

    def _apply_appearance(self) -> None:
        system_is_dark = self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        is_dark = system_is_dark if self.theme == SYSTEM else self.theme == "dark"
        theme.apply_theme(self._app, is_dark, self.is_presenting)

        code = _detect_desktop_language() if self.language == SYSTEM else self.language
        i18n.set_language(code)
        self._app.removeTranslator(self._qt_translator)
        directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if code != "en" and self._qt_translator.load(f"qtbase_{code}", directory):
            self._app.installTranslator(self._qt_translator)
        self.changed.emit()


def _detect_desktop_language() -> str:
    """Uses `QLocale`, because an app started from the macOS Finder has no locale variables."""
    codes = (name.split("-")[0] for name in QLocale.system().uiLanguages())
    return next((code for code in codes if code in i18n.LANGUAGES), "en")
