import pytest
from PySide6.QtWidgets import QMenu

from descentlab.app.runtime import kernel_cache
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from support.comparisons import load_search_kernel
from support.consistency import ConsistencyChecker
from support.network import load_network_backend
from support.random_input import MISSING_FONT, RandomInputDriver, shrink_default_comparison
from support.window import open_window


@pytest.mark.qt_log_ignore(MISSING_FONT, extend=True)
def test_panels_stay_consistent_under_random_input(qtbot, tmp_path, monkeypatch):
    shrink_default_comparison(monkeypatch)
    kernel_cache.load_backend(Progress())
    load_search_kernel()
    load_network_backend()
    with open_window(qtbot) as window:
        driver, checker = RandomInputDriver(window, tmp_path, seed=0), ConsistencyChecker(window)
        try:
            for _ in range(300):
                driver.perform_action()
                driver.wait_at_random()
                checker.check()
        finally:
            print("The last actions:", *driver.log, sep="\n")
        assert checker.recomputed_counts.total() > 10
        driver.dismiss_dialogs()
        for menu in window.menus.actions():
            driver.list_commands(QMenu.menuInAction(menu))
        expected = {"&File", "&Theme", "E&xport", "&Help"}
        assert expected <= driver.opened_menus


@pytest.mark.qt_log_ignore(MISSING_FONT, extend=True)
def test_networks_stay_consistent_under_random_input(qtbot, tmp_path, monkeypatch):
    shrink_default_comparison(monkeypatch)
    kernel_cache.load_backend(Progress())
    load_network_backend()
    with open_window(qtbot) as window:
        session = window.workspace.descent.session
        driver, checker = RandomInputDriver(window, tmp_path, seed=1), ConsistencyChecker(window)
        try:
            for shape, class_count in (("xor", 2), ("spiral", 3), ("wave", 2)):
                driver.dismiss_dialogs()
                window.workspace.show_tab("descent")
                source = GeneratedData(shape=shape, row_count=40, class_count=class_count)
                session.set_state(DescentState())
                session.set_source(source)
                session.apply_settings({"model": "network", "hidden": (3, 2), "epochs": 30})
                session.clear_history()
                for _ in range(30):
                    driver.perform_action()
                    driver.wait_at_random()
                    checker.check()
        finally:
            print("The last actions:", *driver.log, sep="\n")
        counts = checker.recomputed_counts.items()
        assert sum(count for kind, count in counts if "network" in kind) >= 3
