"""The entry point of the packaged app."""

import importlib
import os
import sys

from descentlab.app.shell.qt_imports import remove_import_hook

if __name__ == "__main__":
    # Child processes, such as a browser, must not load the bundle's libraries.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if "LD_LIBRARY_PATH_ORIG" in os.environ:
        os.environ["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH_ORIG"]
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
    if "-c" in sys.argv or "--multiprocessing-fork" in sys.argv:
        # Even a thread pool starts a helper process. `build.spec` defers the hook to here.
        importlib.import_module("pyi_rth_multiprocessing")
        importlib.import_module("multiprocessing").freeze_support()
    remove_import_hook()  # PyInstaller's runtime hook has imported PySide.

    from descentlab.app.cli import main

    sys.exit(main())
