"""Icons, translations, lessons and sample tables."""

from pathlib import Path

DIRECTORY = Path(__file__).parent
