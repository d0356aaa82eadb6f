import json
import os
import subprocess
import sys

# Runs in a subprocess, because the extra field must exist before any module imports the config.
SCRIPT = """
from importlib.machinery import SourceFileLoader

anchor = "    tolerance: float = hyperparameter("
declaration = (
    '    warmup_epochs: int = hyperparameter('
    '"warmup", 1, label="Warm-up", group="schedule", bounds=(1, 9))\\n'
)
def get_code(loader, name, get_original=SourceFileLoader.get_code):
    if name != "descentlab.core.descent.config.training":
        return get_original(loader, name)
    return compile(loader.get_source(name).replace(anchor, declaration + anchor), name, "exec")
SourceFileLoader.get_code = get_code

from descentlab.core.descent import config
from PySide6.QtWidgets import QApplication, QLineEdit
from descentlab.app.cli import main
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controls.sidebar import Sidebar
from descentlab.app.messages.descent_labels import format_run_label

assert main(["fit", "--warmup", "3", "--save", "run.descent"]) == 0

runs = [config.RunConfig().apply_settings({"warmup": value}) for value in (2, 3)]
assert [format_run_label(run, runs) for run in runs] == ["Warm-up 2", "Warm-up 3"]

application = QApplication([])
controller = DescentController()
sidebar = Sidebar(controller)
field = sidebar.findChild(QLineEdit, "warmup")
assert (field.accessibleName(), field.text()) == ("Warm-up", "1")
field.edited.emit(4)
assert controller.state.training.warmup_epochs == 4
"""


def test_one_declaration_yields_a_control_an_option_a_label_and_a_saved_key(tmp_path):
    # `os._exit` skips the interpreter's unordered deletion of Qt objects.
    command = [sys.executable, "-c", SCRIPT + "import os; os._exit(0)"]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    saved = json.loads((tmp_path / "run.descent").read_text(encoding="utf-8"))
    assert saved["descent"]["settings"]["warmup"] == 3
