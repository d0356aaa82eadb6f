"""What `descentlab fit --preset` adds: each published number beside the computed one."""

from descentlab.app.api.published_values import LiveValue, compute_live_values
from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.i18n import _
from descentlab.app.messages.presets import (
    format_like_published,
    format_published,
    format_published_label,
)
from descentlab.data.presets.catalog import PRESETS
from descentlab.data.presets.preset import Preset


def preset_to_json(comparison: RunComparison) -> dict[str, object]:
    """Return the keys that the state's preset adds, if it names one."""
    if (preset := PRESETS.get(comparison.state.preset)) is None:
        return {}
    values = [
        {
            "quantity": live.published.label,
            "run": live.published.run_index,
            "published": float(live.published.text),
            "computed": live.value,
            "agrees": live.agrees,
        }
        for live in _compute_values(preset, comparison)
    ]
    return {"preset": preset.key, "published": values}


def format_preset(comparison: RunComparison) -> list[list[str]]:
    """Return the paragraph on the state's preset, if it names one."""
    if (preset := PRESETS.get(comparison.state.preset)) is None:
        return []
    rows = [["", _("Published"), _("Computed"), ""]]
    for live in _compute_values(preset, comparison):
        published, verdict = live.published, _("agrees") if live.agrees else _("differs")
        texts = format_published(published), format_like_published(live.value, published)
        rows.append([format_published_label(published), *texts, verdict])
    return [[f"{_(preset.title)}. {_(preset.description)}", *format_table(rows)]]


def _compute_values(preset: Preset, comparison: RunComparison) -> list[LiveValue]:
    weights = [each.run.path[0 if preset.shows_start else -1] for each in comparison.runs]
    return compute_live_values(preset, comparison, weights)
