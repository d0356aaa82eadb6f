import pytest

from descentlab.data.files import write_user_file


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "run.py"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), write_user_file(path) as temporary_path:
        temporary_path.write_text("half")
        raise ZeroDivisionError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("run.py", "old")]


def test_an_error_names_the_users_file(tmp_path):
    path = tmp_path / "absent" / "new.txt"
    with pytest.raises(FileNotFoundError) as caught, write_user_file(path) as temporary_path:
        temporary_path.write_text("new")
    assert caught.value.filename == str(path)
