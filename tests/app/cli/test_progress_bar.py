import io
import sys
import time

import pytest

from descentlab.app.cli import main, progress_bar


@pytest.fixture
def terminal(monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(progress_bar, "_DELAY_SECONDS", 0)
    monkeypatch.setattr(progress_bar, "_REFRESH_SECONDS", 0.001)
    return stream


def wait_for_text(stream, text):
    deadline = time.monotonic() + 30
    while text not in stream.getvalue():
        assert time.monotonic() < deadline, stream.getvalue()
        time.sleep(0.001)


def test_bar_shows_the_time_then_the_fraction_and_is_erased(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar.show_progress("Fitting") as progress:
        wait_for_text(terminal, "\rFitting 00:")
        progress.report(0.5)
        wait_for_text(terminal, "\rFitting  50%")
    assert terminal.getvalue().endswith(" \r")


def test_pipe_gets_no_bar(terminal, monkeypatch):
    terminal.isatty = lambda: False
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar.show_progress("Fitting") as progress:
        progress.report(0.5)
        time.sleep(0.05)
    assert terminal.getvalue() == ""


def test_each_command_labels_its_stages(terminal, monkeypatch, tmp_path):
    labels = []
    monkeypatch.setattr(progress_bar._ProgressBar, "run", lambda bar: labels.append(bar._label))
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.chdir(tmp_path)
    rows = (f"{index},{index * 7 % 11},{'ab'[index % 3 == 0]}" for index in range(40))
    (tmp_path / "t.csv").write_text("\n".join(["x,z,y", *rows]))
    (tmp_path / "losses.txt").write_text("3 2 1")
    for command, expected in {
        "inspect t.csv": ["Reading t.csv…"],
        "fit --save f.descent --export f.csv": ["Training…", "Saving f.descent…", "Saving f.csv…"],
        "check losses.txt --rate 0.001": ["Preparing the run…", "Training…"],
        "exercises f.descent --ask loss --variants 1": ["Making the variants…"],
        "compare t.csv --models tree --save c.descent": ["Reading t.csv…", "Fitting the models…"],
        "predict c.descent t.csv --export p.csv": ["Reading t.csv…", "Saving p.csv…"],
        f"collect ../{tmp_path.name}": ["Reading test_each"],
    }.items():
        labels.clear()
        main(command.split())
        assert all(text in " ".join(labels) for text in expected), (labels, terminal.getvalue())
