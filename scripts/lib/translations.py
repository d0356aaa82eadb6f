"""Update and compile the catalog of every language, and list what is left to translate."""

import io
import re
import sys
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import generate_po, read_po

from descentlab.app.messages.i18n import LANGUAGES

PROJECT_DIRECTORY = Path(__file__).parents[2]
TRANSLATED_LANGUAGES = [code for code in LANGUAGES if code != "en"]
PLACEHOLDER_PATTERN = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[sr]")


class ReproducibleCatalog(Catalog):
    """Omits dates and tool versions from the header, so that the output is reproducible."""

    @Catalog.mime_headers.getter
    def mime_headers(self) -> list[tuple[str, str]]:
        header_names = ("Language", "Plural-Forms", "Content-Type")
        return [(name, value) for name, value in super().mime_headers if name in header_names]


def get_catalog_path(code: str) -> Path:
    return PROJECT_DIRECTORY / "resources" / "locale" / code / "LC_MESSAGES" / "descentlab.po"


def build_catalog(code: str) -> Catalog:
    """Extract the messages from the source, and merge in the existing translations for `code`."""
    path = get_catalog_path(code)
    existing_catalog = read_po(io.BytesIO(path.read_bytes() if path.exists() else b""), code)
    catalog = ReproducibleCatalog(code, header_comment="# See docs/translating.md.", fuzzy=False)
    catalog.mime_headers = existing_catalog.mime_headers  # For the language's plural rule.
    messages = (
        (package, *message)
        for package in ("app", "data", "core")
        for message in extract_from_dir(PROJECT_DIRECTORY / package)
    )
    for package, file, _line, text, _comments, context in messages:
        empty_string = "" if isinstance(text, str) else ("",) * catalog.num_plurals
        existing = existing_catalog.get(text, context)
        if existing is None or existing.id != text:
            existing = Message(text, empty_string)
        message = catalog.add(
            text,
            existing.string,
            locations=[(f"{package}/{file}", None)],
            flags=existing.flags,
            user_comments=existing.user_comments,
            context=context,
        )
        message.flags.discard("python-format")  # Babel mistakes “95% interval” for a format.
    return catalog


def format_po(catalog: Catalog) -> str:
    return "".join(generate_po(catalog, width=0)).rstrip() + "\n"


def compile_mo(catalog: Catalog) -> bytes:
    compiled = io.BytesIO()
    write_mo(compiled, catalog)
    return compiled.getvalue()


def find_problem(message: Message) -> str | None:
    english = list(message.id) if message.pluralizable else [message.id]
    forms = list(message.string) if message.pluralizable else [message.string]
    if message.fuzzy or not all(forms):
        return "untranslated"
    # Plural forms beyond the second are compared with the English plural.
    for original, form in zip(english + english[-1:] * len(forms), forms, strict=False):
        if sorted(PLACEHOLDER_PATTERN.findall(original)) != sorted(
            PLACEHOLDER_PATTERN.findall(form)
        ):
            return "placeholders differ"
        if original.count("&") != form.count("&"):
            return "mnemonics differ"
    return None


def list_problems(catalog: Catalog) -> list[str]:
    problems = ((message.id, find_problem(message)) for message in catalog if message.id)
    return [f"{problem}: {message_id!r}" for message_id, problem in problems if problem]


def main() -> int:
    problems = []
    for code in TRANSLATED_LANGUAGES:
        catalog, path = build_catalog(code), get_catalog_path(code)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(format_po(catalog).encode())
        path.with_suffix(".mo").write_bytes(compile_mo(catalog))
        relative_path = path.relative_to(PROJECT_DIRECTORY)
        problems += [f"{relative_path}: {problem}" for problem in list_problems(catalog)]
    print("\n".join(problems) or "Every text is translated.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
