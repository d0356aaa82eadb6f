"""Every `DescentLabError` has a technical `str()`."""

import dataclasses
import pkgutil
import re
from importlib import import_module
from string import Formatter

import pytest

from descentlab import app, core, data
from descentlab.core.errors import DescentLabError

# They compile kernels or start the program when they are imported.
SKIPPED_MODULES = ("compiled", "svm_path", "__main__")


def list_error_types():
    for package in (core, data, app):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if module.name.rpartition(".")[2] not in SKIPPED_MODULES:
                import_module(module.name)
    error_types = DescentLabError.__subclasses__()
    for error_type in error_types:
        error_types += error_type.__subclasses__()
    return [
        cls
        for cls in dict.fromkeys(error_types)
        if cls.__module__.startswith("descentlab.")
        # A base class without fields only groups its subclasses.
        and (dataclasses.is_dataclass(cls) or not cls.__subclasses__())
    ]


@pytest.mark.parametrize("error_type", list_error_types(), ids=lambda cls: cls.__name__)
def test_str_fills_a_specific_template_with_the_fields(error_type):
    fields = dataclasses.fields(error_type) if dataclasses.is_dataclass(error_type) else ()
    values = {field.name: 1000 + index for index, field in enumerate(fields)}
    error = error_type(**values)
    placeholders = [name for _, name, _, _ in Formatter().parse(error_type.template) if name]
    assert error_type.template != DescentLabError.template
    assert re.search("[a-z]{3}", str(error))
    assert all(str(values[name]) in str(error) for name in placeholders)
    assert placeholders or not fields
