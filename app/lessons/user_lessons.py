"""The lesson files that the user has opened, which stay in the list between launches."""

from contextlib import suppress
from pathlib import Path

import msgspec

from descentlab.app.lessons.host import PreferenceStore
from descentlab.data.lessons.lesson import Lesson, LocalizedText

_PREFERENCE_KEY = "user_lessons"


class UserLessonEntry(msgspec.Struct, frozen=True):
    """It holds the texts, so that the list opens without loading any file."""

    path: str
    title: LocalizedText
    summary: LocalizedText | None


class UserLessons:
    def __init__(self, preferences: PreferenceStore) -> None:
        self._preferences = preferences

    def list_entries(self) -> list[UserLessonEntry]:
        entries = []
        for value in self._preferences.get(_PREFERENCE_KEY, list[object]()):
            with suppress(msgspec.ValidationError):
                entries.append(msgspec.convert(value, UserLessonEntry))
        return entries

    def add_entry(self, path: Path, lesson: Lesson) -> None:
        """Append an entry for `path`, or update the existing one at its index."""
        entries = {entry.path: entry for entry in self.list_entries()}
        entries[str(path)] = UserLessonEntry(str(path), lesson.title, lesson.summary)
        self._save_entries(list(entries.values()))

    def remove_entry(self, path: Path) -> None:
        self._save_entries([entry for entry in self.list_entries() if entry.path != str(path)])

    def _save_entries(self, entries: list[UserLessonEntry]) -> None:
        self._preferences.set(_PREFERENCE_KEY, msgspec.to_builtins(entries))
