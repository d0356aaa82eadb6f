import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from descentlab.app.descent.controllers.transition import Transition
from descentlab.app.runtime.executor import wait_for_executors
from descentlab.app.widgets import theme


@pytest.fixture(autouse=True)
def disable_transitions(monkeypatch):
    monkeypatch.setattr(Transition, "is_enabled", False)


@pytest.fixture(autouse=True)
def apply_theme_and_check_workers(qapp):
    theme.apply_theme(qapp)
    yield
    QTest.keyClick(QWidget(), Qt.Key.Key_A)  # Resets the keyboard modifiers that Qt retains.
    assert wait_for_executors(10), "a worker thread outlived its test"
