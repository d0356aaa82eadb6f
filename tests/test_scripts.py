import runpy
import subprocess
import sys
from pathlib import Path

from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.core.progress import Progress

PICTURES_SCRIPT = Path(__file__).parents[1] / "scripts" / "lib" / "pictures.py"


def test_screenshot_script_imports_and_its_comparison_runs():
    state = runpy.run_path(str(PICTURES_SCRIPT))["COMPARISON_STATE"]
    comparison = compute_comparison(ComparisonRequest(state), Progress())
    optimizers = [compared.run.config.optimizer for compared in comparison.runs]
    assert optimizers == ["adam", "plain", "momentum", "nesterov"]


def test_size_check_fails_only_past_the_limit(tmp_path):
    (tmp_path / "nested").mkdir()
    (tmp_path / "nested" / "library").write_bytes(bytes(1_000_000))
    script = PICTURES_SCRIPT.with_name("check_size.py")
    results = [
        subprocess.run([sys.executable, script, limit, tmp_path], capture_output=True, text=True)
        for limit in ("1.1", "0.9")
    ]
    assert [result.returncode for result in results] == [0, 1]
    assert "over the limit of 900,000" in results[1].stderr
