import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT_DIRECTORY = Path(__file__).parents[1]


def test_constraints_pin_every_requirement_inside_its_range():
    settings = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text("utf-8"))
    lines = (PROJECT_DIRECTORY / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    groups = [settings["project"]["dependencies"], *settings["dependency-groups"].values()]
    for requirement in (Requirement(text) for group in groups for text in group):
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier
        assert "==" not in str(requirement.specifier)
