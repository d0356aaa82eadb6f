"""Creates the application and the main window, runs the event loop, and exits."""

from typing import NoReturn

from descentlab.app.messages.i18n import _
from descentlab.app.runtime import log
from descentlab.app.shell.appearance import Appearance
from descentlab.app.shell.application import Application, exit_process
from descentlab.app.shell.autoplay import schedule_autoplay
from descentlab.app.shell.crash import CrashReporter, CrashTrace
from descentlab.app.shell.preferences import Preferences
from descentlab.app.shell.window import MainWindow
from descentlab.app.shell.workspace import Workspace
from descentlab.data.read_options import TableSource


def launch_app(file: TableSource | None, language: str | None) -> NoReturn:
    crash_trace = CrashTrace()
    app = Application()
    preferences = Preferences()
    appearance = Appearance(app, preferences, language)
    workspace = Workspace(preferences)
    window = MainWindow(workspace, appearance, file)
    CrashReporter(window)
    if app.platformName() != "offscreen":  # Nobody would see it.
        schedule_autoplay(window, file)
    app.file_opened.connect(window.files.open_source)
    app.quit_on_signals()
    if crash_trace.previous_trace:
        log.write_entry(crash_trace.previous_trace)
        workspace.warning_posted.emit(
            _("The app closed unexpectedly last time. The details are in {path}").format(
                path=log.get_log_path()
            )
        )
    window.show()
    exit_code = app.exec()
    window.shutdown()
    crash_trace.clear()
    exit_process(exit_code)
