"""Makes a double click on a `.descent` file open this copy of the app.

The .deb and the macOS app declare it themselves. An unpacked archive has no installer to do so.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from descentlab import resources
from descentlab.app import about
from descentlab.data.experiments.experiment_file import SUFFIX

_DEBIAN_DESKTOP_FILE = Path("/usr/share/applications/descentlab.desktop")


def needs_registration() -> bool:
    is_frozen = getattr(sys, "frozen", False)
    return is_frozen and sys.platform != "darwin" and not _DEBIAN_DESKTOP_FILE.exists()


def register_file_type() -> None:
    """Associate `.descent` files with `sys.executable`, for the current user only."""
    if sys.platform == "win32":
        import winreg

        program = Path(sys.executable).with_name(f"{about.NAME}.exe")
        for key, value in {
            SUFFIX: "DescentLab.Experiment",
            r"DescentLab.Experiment\DefaultIcon": f'"{program}",0',
            r"DescentLab.Experiment\shell\open\command": f'"{program}" "%1"',
        }.items():
            subkey = rf"Software\Classes\{key}"
            winreg.SetValue(winreg.HKEY_CURRENT_USER, subkey, winreg.REG_SZ, value)
    else:
        _install_desktop_files()


def _install_desktop_files() -> None:
    data_directory = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    for name, directory in (
        ("desktop/descentlab.desktop", "applications"),
        ("desktop/descentlab.xml", "mime/packages"),
        ("icons/descentlab.svg", "icons/hicolor/scalable/apps"),
    ):
        text = (resources.DIRECTORY / name).read_text(encoding="utf-8")
        text = text.replace("Exec=descentlab", f"Exec={_quote_exec_argument(sys.executable)}")
        (data_directory / directory).mkdir(parents=True, exist_ok=True)
        (data_directory / directory / Path(name).name).write_text(text, encoding="utf-8")
    for tool, directory in (
        ("update-mime-database", "mime"),
        ("update-desktop-database", "applications"),
    ):
        if shutil.which(tool):
            subprocess.run([tool, data_directory / directory], capture_output=True, check=False)


def _quote_exec_argument(program: str) -> str:
    """Quote `program` for an Exec key, which applies argument escaping, then string escaping."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", program).replace("%", "%%")
    return '"' + argument.replace("\\", "\\\\") + '"'
