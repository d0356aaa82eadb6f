import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.tab import DescentTab
from descentlab.app.runtime import kernel_cache
from descentlab.app.runtime.executor import wait_for_executors
from descentlab.core.progress import Progress
from support.descent_tab import DescentDriver


@pytest.fixture
def driver(qtbot):
    kernel_cache.load_backend(Progress())
    controller = DescentController()
    tab = DescentTab(controller)
    tab.resize(1366, 700)
    tab.show()
    driver = DescentDriver(tab)
    driver.wait_until_idle()
    yield driver
    controller.shutdown()
    wait_for_executors(10)
    tab.deleteLater()
    controller.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
