import pytest

from descentlab.app import about
from descentlab.app.runtime import log


def test_entry_is_written_verbatim_after_a_version_header():
    assert log.write_entry("100% of %s, año \udc80")
    header, entry = log.get_log_path().read_text(encoding="utf-8").splitlines()
    assert about.VERSION in header
    assert entry == "100% of %s, año ?"


def test_rotation_keeps_one_backup():
    for letter in "abc":
        assert log.write_entry(letter * 600_000)
    paths = sorted(log.get_log_path().parent.iterdir())
    assert [(path.name, path.read_text()[-2]) for path in paths] == [
        ("descentlab.log", "c"),
        ("descentlab.log.1", "b"),
    ]


@pytest.mark.parametrize("blocked_name", ["descentlab.log", "descentlab.log.1"])
def test_report_omits_the_path_when_opening_or_rotating_fails(blocked_name, capsys):
    log.get_log_path().with_name(blocked_name).mkdir()
    log.write_entry("a" * 1_000_000)
    assert log.report_exception(KeyError(1)) == "Something unexpected went wrong (KeyError: 1)."
    assert capsys.readouterr().err == ""
