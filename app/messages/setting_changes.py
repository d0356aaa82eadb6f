"""Short texts for settings that differ from their defaults."""

from typing import cast

from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.core.hyperparameters import HyperparameterSpec, SettingValue, StepValues


def format_change(spec: HyperparameterSpec, value: SettingValue, default: SettingValue) -> str:
    """Return the setting's name with `value`, or "" if that equals `default`."""
    if value == default or value is None:
        return ""
    label = _(spec.label).removesuffix(", %").removesuffix(" (%)")
    if isinstance(value, bool):
        return label if value else _("{setting}: off").format(setting=label)
    if isinstance(value, str):
        text = _(spec.choice_titles[value])
    elif spec.has_step_values:
        return format_rate_changes(cast(StepValues, value))
    elif spec.value_type == tuple[int, ...]:
        text = format_layer_sizes(cast(tuple[int, ...], value))
    elif isinstance(value, tuple):
        value = cast(tuple[float, ...], value)
        if not any(value):
            return ""
        text = "; ".join([*(format_number(each, 3) for each in value[:3]), *"…" * (len(value) > 3)])
    elif spec.is_percentage:
        text = f"{format_number(100 * value)}%"
    else:
        text = format_count(int(value)) if spec.value_type is int else format_number(value)
    return f"{label}: {text}"


def format_layer_sizes(sizes: tuple[int, ...]) -> str:
    return "-".join(map(str, sizes)) or _("no hidden layer")


def format_rate_changes(changes: StepValues) -> str:
    template = _("η\u00a0{rate} from step {step}")
    return ", ".join(
        template.format(rate=format_number(rate, 12), step=format_count(step))
        for step, rate in changes
    )
