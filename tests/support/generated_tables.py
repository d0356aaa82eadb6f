"""Generated tables for the tests of default roles."""

import numpy as np

from support.tables import parse_table

_SYLLABLES = ["ka", "lo", "mi", "ra", "te", "zu", "ne", "bo", "si", "da"]


def parse_columns(columns, **options):
    """Return the table that the reader makes of `columns`, a mapping of names to cells."""
    rows = zip(*([str(cell) for cell in cells] for cells in columns.values()), strict=True)
    return parse_table("\n".join(map(",".join, [list(columns), *rows])), **options)


def generate_word(index):
    return "".join(_SYLLABLES[int(digit)] for digit in f"{index:03}")


def generate_outcomes(generator, row_count):
    return generator.choice(["no", "yes"], row_count)


IDENTIFIER_FORMATS = {
    "code": lambda index: f"P{index:03}",
    "serial": lambda index: index + 1,
    "sparse": lambda index: 200_000 + index * 7919 % 99_991,
    "full_name": lambda index: (
        f"{generate_word(index).title()} {generate_word(index // 2).title()}"
    ),
    "word": generate_word,
}


def generate_visits(name, identifier_format, sizes, seed=0, is_shuffled=False, correlation=0.9):
    """Return columns with `sizes[i]` rows for subject i, whose outcome is random."""
    generator = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(len(sizes)), sizes)
    if is_shuffled:
        subjects = generator.permutation(subjects)
    columns = {name: [IDENTIFIER_FORMATS[identifier_format](index) for index in subjects]}
    for feature in ("a", "b", "c"):
        shared = generator.normal(size=len(sizes))[subjects] * np.sqrt(correlation)
        noise = generator.normal(size=len(subjects)) * np.sqrt(1 - correlation)
        columns[feature] = (shared + noise).round(3)
    columns["outcome"] = generate_outcomes(generator, len(sizes))[subjects]
    return columns


def generate_independent_rows(row_count=200, seed=0, **leading_columns):
    generator = np.random.default_rng(seed)
    features = {name: generator.normal(size=row_count).round(3) for name in ("a", "b")}
    return {**leading_columns, **features, "outcome": generate_outcomes(generator, row_count)}
