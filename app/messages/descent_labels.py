"""Labels that distinguish the runs of a comparison, generated from the settings' specs."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import cast

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.setting_changes import format_change, format_layer_sizes
from descentlab.core.descent.config import RunConfig, get_optimizer_specs
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.hyperparameters import HyperparameterSpec, SettingValue, WhenChoice

_LISTED_WEIGHT_COUNT = 3
_MAX_DIGITS = 17  # Enough to distinguish any two floats.


def format_run_label(config: RunConfig, configs: Sequence[RunConfig]) -> str:
    """Return the settings in which `config` differs from others in `configs`, which includes it."""
    specs, all_values = RunConfig.get_specs(), [each.get_values() for each in configs]
    if len(configs) == 1:  # Nothing differs, so only these two are shown.
        specs = {key: specs[key] for key in specs if _is_in_default_label(specs[key])}
    active, inactive = {}, {}
    for each in configs:
        active[each], inactive[each] = _format_settings(each, specs.values(), all_values)
    parts = _select_differences(active[config], active.values())
    parts = parts or [active[config]["mode"], active[config]["rate"]]
    # A setting without effect is named only where nothing else separates two runs.
    equivalent = [inactive[each] for each in configs if active[each] == active[config]]
    return ", ".join(parts + _select_differences(inactive[config], equivalent))


def _is_in_default_label(spec: HyperparameterSpec) -> bool:
    owner = spec.condition.key if isinstance(spec.condition, WhenChoice) else None
    return spec.key in ("mode", "rate") or owner == "mode"


def _select_differences(texts: dict[str, str], others: Iterable[dict[str, str]]) -> list[str]:
    others = list(others)
    return [text for key, text in texts.items() if any(other.get(key) != text for other in others)]


def _format_settings(
    config: RunConfig,
    specs: Iterable[HyperparameterSpec],
    all_values: list[dict[str, SettingValue]],
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the texts of `config`'s settings that have an effect, and of the others, by key."""
    values, optimizer_specs = config.get_values(), get_optimizer_specs()
    defaults = {
        each.name: each.default for each in OPTIMIZERS[config.training.optimizer].parameters
    }
    active: dict[str, str] = {}
    inactive: dict[str, str] = {}
    for spec in specs:
        key, value = spec.key, values.get(spec.key)
        # An option that is off, or an optimizer's default, needs no mention.
        is_off = value == spec.default and (not value or value is True) and key != "init_seed"
        if value is None or is_off or value == defaults.get(key):
            continue
        if spec.has_step_values:
            active[key] = format_change(spec, value, spec.default)
            continue
        text = _format_value(spec, value, [each[key] for each in all_values if key in each])
        summary = _(spec.summary).format(value=text) if spec.summary else f"{_(spec.label)} {text}"
        if not spec.applies_to(values):
            inactive[key] = f"{_(spec.label)} {text}"
        elif isinstance(spec.condition, WhenChoice) and spec.condition.key == "model":
            active[key] = summary  # Apart, so that a race of seeds names only the seeds.
        elif isinstance(spec.condition, WhenChoice) and key not in optimizer_specs:
            active[spec.condition.key] += f" {summary}"  # As in "Mini-batch 10".
        elif text:
            active[key] = text if spec.choices else summary
    return active, inactive


def _format_value(spec: HyperparameterSpec, value: SettingValue, values: list[SettingValue]) -> str:
    if spec.value_type == tuple[int, ...]:
        return format_layer_sizes(cast(tuple[int, ...], value))
    if isinstance(value, tuple):
        vectors = [cast(tuple[float, ...], each) for each in values if isinstance(each, tuple)]
        return _format_weights(cast(tuple[float, ...], value), vectors)
    if isinstance(value, str | None):
        return _(spec.choice_titles[str(value)])
    if spec.value_type is int:
        return format_count(int(value))
    scale = 100 if spec.is_percentage else 1
    numbers = [scale * each for each in values if isinstance(each, int | float)]
    return _format_distinctly(scale * value, numbers, 3) + "%" * spec.is_percentage


def _format_distinctly(value: float, values: Iterable[float], min_digits: int) -> str:
    """Format `value` with the fewest digits at which unequal `values` have unequal text."""
    distinct_values = set(values)
    for digits in range(min_digits, _MAX_DIGITS):
        if len({format_number(each, digits) for each in distinct_values}) == len(distinct_values):
            return format_number(value, digits)
    return format_number(value, _MAX_DIGITS)


def _format_weights(weights: tuple[float, ...], vectors: list[tuple[float, ...]]) -> str:
    """List the first `weights`, and each later one at which two of `vectors` first differ."""
    if not any(weights):
        return ""
    length = max(map(len, vectors))
    vectors = [(*vector, *[0.0] * (length - len(vector))) for vector in vectors]
    indices = {*range(_LISTED_WEIGHT_COUNT)}
    for first, second in combinations(vectors, 2):
        indices.add(next((index for index in range(length) if first[index] != second[index]), 0))
    parts = []
    for index in sorted(indices & {*range(len(weights))}):
        text = _format_distinctly(weights[index], (vector[index] for vector in vectors), 2)
        is_listed = index < _LISTED_WEIGHT_COUNT
        parts.append(text if is_listed else f"{format_subscript('w', index)} = {text}")
    return "; ".join(parts)
