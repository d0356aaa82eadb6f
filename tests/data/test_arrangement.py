import random
from typing import get_args

import pytest

from descentlab.core.errors import OutOfRangeError
from descentlab.data.experiments.arrangement import Arrangement, Placement, create_row

GRID = Arrangement((create_row(60, a=70, b=30), create_row(40, c=50, d=50)))


def format_rows(arrangement):
    return " ".join("".join(cell.key for cell in row.cells) for row in arrangement.rows)


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        ("swap", "db ca"),
        ("left", "b cad"),
        ("right", "b cda"),
        ("above", "b a cd"),
        ("below", "b cd a"),
    ],
)
def test_move_panel(placement, expected):
    assert format_rows(GRID.move_panel("a", "d", placement)) == expected


def test_filter_drops_unknown_keys_duplicates_and_empty_rows():
    rows = (create_row(1, a=1, x=1), create_row(1), create_row(1, a=1), create_row(1, b=1))
    assert format_rows(Arrangement(rows).filter_panels("abc")) == "a b"


def test_random_edits_neither_lose_nor_duplicate_a_panel():
    rng, arrangement, expected = random.Random(0), GRID, set("abcd")
    for _index in range(2000):
        key, target = rng.choice("abcdefg"), rng.choice(arrangement.keys)
        if key not in expected:
            arrangement = arrangement.show_panel(key)
            expected.add(key)
        elif len(expected) > 1 and rng.random() < 0.4:
            arrangement = arrangement.hide_panel(key)
            expected.remove(key)
        else:
            arrangement = arrangement.move_panel(key, target, rng.choice(get_args(Placement)))
        assert sorted(arrangement.keys) == sorted(expected)
        assert all(row.cells for row in arrangement.rows)


@pytest.mark.parametrize(("height", "width"), [(0, 1), (1, -1), (10**12, 1)])
def test_sizes_out_of_range_are_rejected(height, width):
    with pytest.raises(OutOfRangeError):
        create_row(height, a=width)
