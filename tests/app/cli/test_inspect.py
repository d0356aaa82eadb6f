import json

import pytest

from descentlab.app.cli import main
from support.tables import format_table


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("A title\n" + format_table(";").replace("2.25", "oops"), encoding="cp1252")
    return str(path)


def test_json_describes_each_column(path, capsys):
    assert main(["inspect", path, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["rows"] == 6
    assert [
        [each[key] for key in ("name", "kind", "missing", "mean")]
        for each in report["columns"][::2]
    ] == [
        ["size", "number", 1, pytest.approx(1.775)],
        ["town", "category", 0, None],
    ]
    assert "line 4" in report["warnings"][0]


def test_text_describes_the_detected_format(path, capsys):
    assert main(["inspect", path]) == 0
    output = capsys.readouterr().out
    for expected in ("6 rows, 4 columns", "Windows-1252", "semicolon", "line 2", "Málaga", "oops"):
        assert expected in output


def test_an_ambiguous_file_needs_an_option(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("x;y\n1.234;a\n2.000;b\n")
    assert main(["inspect", str(tmp_path / "t.csv")]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert "--decimal" in output.err
    assert main(["inspect", str(tmp_path / "t.csv"), "--decimal", "comma", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["columns"][0]["mean"] == 1617


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_missing_file_or_directory_is_rejected(tmp_path, capsys, name):
    assert main(["inspect", str(tmp_path / name)]) == 2
    assert "Cannot use" in capsys.readouterr().err
