import os
from dataclasses import replace

import pytest

from descentlab.app.messages.formatter import format_message
from descentlab.data import output_paths
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.files import write_user_file
from descentlab.data.output_paths import check_output_path

STEPS_HEADER = "\ufeffstep,epoch,rate,loss,w0 (bias),w1 (a),w2 (b)"


def write_file(path, text="new"):
    with write_user_file(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("births.csv", "a,b\n1,2\n"),
        ("BIRTHS.CSV", "\ufeffa;b\r\n1;2\r\n"),
        ("births.xlsx", "PK"),
        ("log.csv", "\ufeffstep,epoch,rate,loss\r\n0,0,0.1,5\r\n"),
        ("annotated.csv", STEPS_HEADER + ",my notes\r\n"),
    ],
)
def test_user_table_is_not_replaced(tmp_path, name, text):
    path = tmp_path / name
    path.write_bytes(text.encode())
    with pytest.raises(output_paths.UserTableError) as caught:
        write_file(path)
    assert path.read_bytes() == text.encode() and name in format_message(caught.value)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("text", ["", STEPS_HEADER + "\r\n", STEPS_HEADER.replace(",", ";")])
def test_empty_file_or_earlier_export_is_replaced(tmp_path, text):
    path = tmp_path / "steps.csv"
    path.write_bytes(text.encode())
    write_file(path)
    assert path.read_text() == "new"


@pytest.mark.parametrize("name", ["a.png", "a.descent", "a.py", "a.csv"])
def test_read_only_file_is_not_replaced(tmp_path, name):
    path = tmp_path / name
    path.touch(0o444)
    with pytest.raises(output_paths.ReadOnlyFileError):
        write_file(path)
    assert path.read_text() == ""


@pytest.mark.parametrize("link_name", ["link.csv", "link.png", "link.descent"])
def test_table_is_not_replaced_through_a_symbolic_link(tmp_path, link_name):
    table = tmp_path / "births.csv"
    table.write_text("a,b\n")
    (tmp_path / link_name).symlink_to(table)
    with pytest.raises(output_paths.ProtectedFileError):
        write_file(tmp_path / link_name)
    assert table.read_text() == "a,b\n"


def test_export_that_is_in_use_as_a_table_is_protected(tmp_path):
    path, hard_link = tmp_path / "steps.csv", tmp_path / "link.csv"
    path.write_text(STEPS_HEADER, "utf-8")
    os.link(path, hard_link)
    iris = load_builtin("iris")
    check_output_path(path, [iris, None])
    open_table = replace(iris, source=path)
    saved_table = replace(iris, name=path.name, source=None, builtin=None)
    for output, data in [(hard_link, path), (hard_link, open_table), (path, saved_table)]:
        with pytest.raises(output_paths.InputFileError):
            check_output_path(output, [data])


def test_table_created_during_a_write_is_not_replaced(tmp_path):
    path = tmp_path / "births.csv"
    with pytest.raises(output_paths.UserTableError), write_user_file(path) as temporary_path:
        temporary_path.write_text("new")
        path.write_text("a,b\n")
    assert path.read_text() == "a,b\n"
