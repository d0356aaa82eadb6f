"""Type conversion by msgspec, with errors that name the entry and can be translated."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from descentlab.core.errors import DescentLabError, UnknownChoiceError

type TypesByKey = Mapping[str, Any]  # Each is an annotation that msgspec supports.

Integer = Annotated[int, msgspec.Meta(gt=-(2**63), le=2**63 - 1)]
_MAX_QUOTED_LENGTH = 50
_TYPE_NAMES = {str: "string", Literal: "string", bool: "boolean", int: "integer", float: "number"}


@dataclass(eq=False)
class ValidationError(DescentLabError):
    template = "invalid entry {path!r}: {cause}"
    path: str  # Such as "step[2].setup.rate".
    cause: Exception


class MissingEntryError(DescentLabError):
    template = "the entry is required"


@dataclass(eq=False)
class UnknownEntryError(DescentLabError):
    template = "unknown key (closest match: {suggestion!r})"
    suggestion: str | None


@dataclass(eq=False)
class WrongTypeError(DescentLabError):
    template = "expected a value of type {expected!r}"
    expected: str  # `app.messages.lessons` has a sentence for each.


@dataclass(eq=False)
class TooLongError(DescentLabError):
    template = "the length must be at most {limit}"
    limit: int


@contextmanager
def attach_error_path(path: str) -> Iterator[None]:
    """Raise any input error of the block as a `ValidationError` at `path`."""
    try:
        yield
    except (DescentLabError, OSError) as error:
        raise ValidationError(path, error) from None


def create_choice_type(*choices: str) -> Any:
    return Literal[choices]


def convert_table(table: Mapping[str, object], types: TypesByKey, path: str) -> dict[str, Any]:
    """Convert each value of `table` to the type of its key. Every key is optional."""
    prefix = path and f"{path}."
    for key in table:
        if key not in types:
            key = key[:_MAX_QUOTED_LENGTH]
            suggestion = next(iter(get_close_matches(key, types)), None)
            raise ValidationError(prefix + key, UnknownEntryError(suggestion))
    return {key: convert_value(value, types[key], prefix + key) for key, value in table.items()}


def convert_value(value: object, annotation: Any, path: str) -> Any:
    """Return `value` as `annotation`, or raise a `ValidationError` for the innermost bad entry."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, annotation)
    # msgspec gives the cause only as English text, so it is found again from the types.
    members = _list_union_members(annotation)
    for member, constraints in members:
        arguments, limit = get_args(member), constraints.max_length
        if limit and isinstance(value, str if member is str else list) and len(value) > limit:
            raise ValidationError(path, TooLongError(limit))
        if get_origin(member) is Literal and isinstance(value, str) and len(members) == 1:
            key = path.rpartition(".")[2]
            cause = UnknownChoiceError(key, value[:_MAX_QUOTED_LENGTH], arguments)
            raise ValidationError(path, cause)
        if get_origin(member) is tuple and isinstance(value, list):
            is_choice = get_origin(arguments[0]) is Literal
            for position, item in enumerate(value, 1):
                convert_value(item, arguments[0], path if is_choice else f"{path}[{position}]")
        if hasattr(member, "__struct_fields__") and isinstance(value, dict):
            fields = {field.encode_name: field for field in msgspec.structs.fields(member)}
            convert_table(value, {key: field.type for key, field in fields.items()}, path)
            for key, field in fields.items():
                if field.required and key not in value:
                    raise ValidationError(f"{path}.{key}".lstrip("."), MissingEntryError())
    raise ValidationError(path, WrongTypeError(_get_type_name(annotation)))


def _list_union_members(annotation: Any) -> list[tuple[Any, msgspec.Meta]]:
    """Return each type that `annotation` allows, with its constraints."""
    members = get_args(annotation) if get_origin(annotation) is Union else (annotation,)
    return [
        get_args(member) if get_origin(member) is Annotated else (member, msgspec.Meta())
        for member in members
    ]


def _get_type_name(annotation: Any) -> str:
    member, constraints = _list_union_members(annotation)[0]
    if constraints.title:
        return constraints.title
    if get_origin(member) is tuple:
        item_name = _get_type_name(get_args(member)[0])
        return {"table": "tables", "number": "numbers"}.get(item_name, "strings")
    return _TYPE_NAMES.get(get_origin(member) or member, "table")
