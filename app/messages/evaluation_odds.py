"""Odds ratios as text, for the window, the terminal and the report."""

import math
from collections.abc import Sequence

from descentlab.app.messages.evaluation import format_name
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.templates import truncate_text
from descentlab.core.evaluation.odds_ratios import MIN_CELL_COUNT, OddsRatio
from descentlab.core.evaluation.results import Comparison

_MAX_INTERVAL_END = 1e4  # A farther end says only that the rows set no bound.


def format_odds_label(odds: OddsRatio) -> str:
    """Return the change in the feature to which `odds` refers."""
    if odds.category is None or odds.reference is None:
        return _("{feature}, per +{step}").format(
            feature=format_name(odds.feature), step=format_number(odds.step, 3)
        )
    return _("{feature}: {category} vs {reference}").format(
        feature=format_name(odds.feature),
        category=truncate_text(odds.category),
        reference=truncate_text(odds.reference),
    )


def format_odds_title(odds: OddsRatio, classes: Sequence[str]) -> str:
    """Return the classes whose odds `odds` is about."""
    template = _("Odds ratio (“{positive}”)")
    if len(classes) > 2:
        template = _("Odds ratio (“{positive}” against “{negative}”)")
    return template.format(
        positive=classes[odds.class_index], negative=classes[odds.reference_class_index]
    )


def format_odds_ratio(odds: OddsRatio) -> str:
    """Return the ratio with its interval and, if it is sparse, with its row count."""
    text, (low, high) = f"× {format_number(odds.ratio, 3)}", odds.interval
    if not math.isnan(low):
        low = 0.0 if low < min(1 / _MAX_INTERVAL_END, odds.ratio / 100) else low
        high = math.inf if high > max(1, odds.ratio) * _MAX_INTERVAL_END else high
        text += f" ({_format_end(low)}–{_format_end(high)})"
    if not odds.is_sparse:
        return text
    rows = ngettext("{count} row", "{count} rows", odds.row_count)
    return f"{text} ⚠ {rows.format(count=format_count(odds.row_count))}"


def _format_end(value: float) -> str:
    """Three digits near 1, where the interval's side of 1 matters, and otherwise two."""
    return format_number(value, 3 if 0.9 < value < 10 else 2)


def describe_odds_ratios(comparison: Comparison, ratios: Sequence[OddsRatio]) -> str:
    template = (
        _(
            "How the odds multiply for the step shown (one standard deviation, or from one value "
            "to the other), with 95% intervals. From logistic regression with its L2 penalty."
        )
        if comparison.config.standardize
        else _(
            "How the odds multiply for the step shown, in the feature's own units, with 95% "
            "intervals. From logistic regression with its L2 penalty."
        )
    )
    sentences = [template]
    if any(odds.interval[1] > _MAX_INTERVAL_END * max(1, odds.ratio) for odds in ratios):
        sentences.append(_("∞: the classes are separated, or other features determine this one."))
    if any(odds.is_sparse for odds in ratios):
        caution = _("⚠ Unreliable: a class has under {count} training rows with one of the values.")
        sentences.append(caution.format(count=MIN_CELL_COUNT))
    return " ".join(sentences)
