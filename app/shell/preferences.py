"""Preferences that persist between launches. Read and write errors are ignored."""

import json
from contextlib import suppress
from pathlib import Path

from descentlab.app.runtime.directories import get_state_directory
from descentlab.data.files import write_atomically

_MAX_RECENT_FILES = 10


class Preferences:
    def __init__(self) -> None:
        self._path = get_state_directory() / "preferences.json"
        self._values = self._read_file()

    @property
    def is_empty(self) -> bool:
        return not self._values

    def get[T](self, key: str, default: T) -> T:
        """Return the stored value, or `default` if there is none of the same type."""
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        self._values[key] = value
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(self._path) as temporary_path:
                values = self._read_file() | {key: value}  # Keep other windows' changes.
                temporary_path.write_text(json.dumps(values, indent=2), "utf-8")

    def get_recent_files(self) -> list[Path]:
        names: list[object] = self.get("recent", [])
        return [Path(name) for name in names if isinstance(name, str)]

    def add_recent_file(self, path: Path) -> None:
        paths = dict.fromkeys([path, *self.get_recent_files()])
        self.set("recent", list(map(str, paths))[:_MAX_RECENT_FILES])

    def _read_file(self) -> dict[str, object]:
        try:
            values = json.loads(self._path.read_bytes())
        except OSError, ValueError, RecursionError:
            return {}
        return values if isinstance(values, dict) else {}
