import pytest

from descentlab.app.messages.formatter import register_all_types
from descentlab.app.messages.registry import format_message
from descentlab.core.descent import errors
from descentlab.core.errors import DescentLabError, UnknownChoiceError


def test_every_error_has_a_registered_message():
    register_all_types()
    classes = [cls for cls in DescentLabError.__subclasses__() if cls.__module__ == errors.__name__]
    assert classes
    assert [cls for cls in classes if cls not in format_message.registry] == []


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (UnknownChoiceError("mode", "fast", ("batch", "sgd")), "batch, sgd, not “fast”"),
        (errors.WrongLengthError("parameters", 1, 3), "is 3, not 1"),
        (errors.ProblemTooLargeError((9000, 50), 100), "9000 rows with 50 weights"),
    ],
)
def test_messages_include_the_error_fields(error, text):
    assert text in format_message(error)
