import pytest

from descentlab.app.api.published_values import compute_live_values
from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_edits import apply_settings, replace_source
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.presets.catalog import PRESETS

DATA_SOURCES = [GeneratedData(shape="line"), GeneratedData(), GeneratedData(class_count=3)]
CASES = [(FunctionSource(text), {}) for text in ("x^2", "x^2 + y^2", "sin x + y")]
CASES += [
    (source, settings)
    for source in DATA_SOURCES
    for settings in ({}, {"model": "network"}, {"expansion": "polynomial"})
]


@pytest.mark.parametrize(("source", "settings"), CASES)
def test_every_preset_can_be_measured_on_any_run(source, settings):
    state = apply_settings(replace_source(DescentState(), source), {**settings, "epochs": 1})
    comparison = compute_comparison(ComparisonRequest(state), Progress())
    weights = [comparison.current.run.weights]
    for preset in PRESETS.values():
        values = compute_live_values(preset, comparison, weights)
        assert [each.published for each in values] == list(preset.published)
