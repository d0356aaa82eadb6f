import pytest

from descentlab.app.messages.numbers import format_number, parse_number


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.0, "0"), (-1.23456e-7, "−1.235e−7"), (123456.7, "123457"), (float("nan"), "–")],
)
def test_number_formatting(value, text):
    assert format_number(value) == text


def test_formatted_number_round_trips_through_parsing():
    assert parse_number("−1,5e−7") == parse_number(format_number(-1.5e-7)) == -1.5e-7
    with pytest.raises(ValueError):
        parse_number("nan")
