"""An option that cannot take effect is an error, and one that does is saved."""

import json

import pytest

from descentlab.app.cli import main

QUICK = ("--models", "bayes", "--json")


@pytest.mark.parametrize(
    "arguments",
    [
        "compare --missing-values 99",
        "compare saved.descent --decimal comma",
        "fit --missing-values none",
        "fit --data moons --header 0",
        "fit --function x^2 --label-case keep",
        "fit saved.descent --categorical a",
    ],
)
def test_reading_option_without_a_table_file_is_rejected(capsys, arguments):
    assert main(arguments.split()) == 2
    option = arguments.split()[-2]
    assert f"{option} applies only to a table that is read from a FILE." in capsys.readouterr().err


@pytest.mark.cross_validates
def test_cross_validation_option_is_saved(capsys, tmp_path):
    def is_cross_validated(*arguments):
        assert main(["compare", *QUICK, *arguments]) == 0
        return "cross_validated" in json.loads(capsys.readouterr().out)["models"]["bayes"]

    path = str(tmp_path / "saved.descent")
    assert not is_cross_validated("--no-cross-validate", "--save", path)
    assert not is_cross_validated(path)
    assert is_cross_validated(path, "--cross-validate")
