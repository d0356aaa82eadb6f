"""The base of the msgspec schemas, and conversion between schemas and JSON values.

Importing msgspec takes over 10 ms, so import this module only after the window's first frame.
"""

import re
import sys
from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, ClassVar, Self, Union, cast, get_args, get_origin

import msgspec
from msgspec import UNSET, Meta

from descentlab.core.hyperparameters import Config
from descentlab.data.experiments.errors import InvalidEntryError

# JSON can encode a lone surrogate, which cannot be displayed or saved as UTF-8.
Text = Annotated[str, Meta(pattern=r"\A[^\ud800-\udfff]*\Z")]
FiniteFloat = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_Integer = (  # JSON does not distinguish 50 from 50.0.
    Annotated[int, Meta(ge=-(2**53), le=2**53)]
    | Annotated[float, Meta(ge=-(2**53), le=2**53, multiple_of=1)]
)

_MAX_KEY_LENGTH = 50
_ERROR_MESSAGE = re.compile(
    r"(?:[\w ]+ field `(?P<key>.*?)`|.*?)(?: - at `\$\.?(?P<path>[^`]*)`)?", re.DOTALL
)


class Schema(msgspec.Struct, forbid_unknown_fields=True):
    """A JSON object. Its field names are saved keys: renaming one changes the file format."""


class ConfigSchema(Schema):
    """A schema to which `add_settings` adds one optional field per setting of a `Config`."""

    value_types: ClassVar[dict[str, object]]  # By key.

    def encode_settings(self, config: Config) -> Self:
        """Return a copy with the settings of `config`."""
        return msgspec.structs.replace(self, **config.get_values())

    def decode_settings[C: Config](self, config: C) -> C:
        """Return a copy of `config` with the settings that this schema contains."""
        values = {  # The values are already validated; `strict=False` casts 50.0 to an int.
            key: msgspec.convert(value, value_type, strict=False)
            for key, value_type in self.value_types.items()
            if (value := getattr(self, key)) is not UNSET
        }
        return config.replace_values(values)


def add_settings[S: ConfigSchema](config_type: type[Config]) -> Callable[[type[S]], type[S]]:
    """Return a class decorator that adds a field for each `HyperparameterSpec`, under its key."""
    value_types = {key: spec.value_type for key, spec in config_type.get_specs().items()}
    fields = [(key, constrain_type(value_type), UNSET) for key, value_type in value_types.items()]

    def extend_schema(schema: type[S]) -> type[S]:
        namespace = {"value_types": value_types}
        extended = msgspec.defstruct(schema.__name__, fields, bases=(schema,), namespace=namespace)
        return cast(type[S], extended)

    return extend_schema


def constrain_type(value_type: object) -> Any:
    """Return `value_type` with each str, float and int replaced by its constrained type."""
    arguments = tuple(map(constrain_type, get_args(value_type)))
    if isinstance(value_type, UnionType):
        return Union[arguments]  # noqa: UP007
    if get_origin(value_type) is tuple:
        return tuple.__class_getitem__(arguments)
    types: dict[object, object] = {str: Text, float: FiniteFloat, int: _Integer}
    return types.get(value_type, value_type)


def check_field(key: str, is_valid: object) -> None:
    """In a schema's `__post_init__`, reject the field `key` unless `is_valid`."""
    if not is_valid:
        raise ValueError(f"Invalid field `{key}`")


def convert[T](
    value: object, schema: type[T], dec_hook: Callable[[type, object], object] | None = None
) -> T:
    """Validate the JSON `value` against `schema`. Raises `InvalidEntryError`."""
    try:
        return msgspec.convert(value, schema, dec_hook=dec_hook)
    except UnicodeEncodeError as error:  # A lone surrogate in a key or a choice. It has no path.
        path, key = "", error.object.encode(errors="replace").decode()
    except msgspec.ValidationError as error:  # Only its message contains the path.
        match = _ERROR_MESSAGE.fullmatch(str(error))
        assert match is not None
        path, key = match["path"], match["key"] or ""
    raise InvalidEntryError(".".join(filter(None, (path, key[:_MAX_KEY_LENGTH]))))
