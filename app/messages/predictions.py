"""The flags of a predicted row, and sentences about a predicted table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from descentlab.app.messages.evaluation import format_name
from descentlab.app.messages.i18n import _, ngettext
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.app.messages.templates import format_list, truncate_text
from descentlab.core.evaluation.results import FittedModel

if TYPE_CHECKING:
    from descentlab.data.matching.new_rows import NewRows

_MAX_LISTED_FEATURES = 20


def list_flags(rows: NewRows, index: int, has_prediction: bool) -> list[str]:
    """Return what limits the prediction of the row `index` of `rows`."""
    values, flags = rows.X[index], []
    is_missing = np.isnan(values)
    if is_missing.all():
        return [_("no prediction: every feature is missing")]
    if not has_prediction:
        flags.append(_("no prediction: a value is too large"))
    for column in np.flatnonzero(rows.extrapolation.mask[index]).tolist():
        feature, value = rows.features[column], values[column]
        if feature.categories:
            flag = _("unseen category: {feature} = “{value}”").format(
                feature=format_name(feature.name),
                value=truncate_text(feature.categories[int(value)]),
            )
        else:
            low, high = (format_number(limit, 6) for limit in rows.extrapolation.ranges[column])
            flag = _("outside the training range: {feature} = {value} ({low} to {high})").format(
                feature=format_name(feature.name), value=format_number(value, 6), low=low, high=high
            )
        flags.append(flag)
    if is_missing.any():
        names = [format_name(rows.features[column].name) for column in np.flatnonzero(is_missing)]
        flag = _("missing, filled in from the training rows: {features}")
        flags.append(flag.format(features=format_list(names, _MAX_LISTED_FEATURES)))
    if rows.is_training_row[index]:
        flags.append(_("a training row"))
    return flags


def describe_prediction_counts(rows: NewRows, names: Sequence[str], counts: Sequence[int]) -> str:
    """`counts` are the rows predicted as each of the classes `names`."""
    parts = (
        _("“{name}”: {count}").format(name=format_name(name), count=format_count(count))
        for name, count in zip(names, counts, strict=True)
    )
    return ngettext(
        "{count} row of {table} is predicted ({classes}).",
        "{count} rows of {table} are predicted ({classes}).",
        sum(counts),
    ).format(
        count=format_count(sum(counts)),
        table=format_name(rows.table.name),
        classes="; ".join(parts),
    )


def describe_threshold(fitted: FittedModel) -> list[str]:
    """Return a sentence if the predicted class need not be the one with the highest score."""
    if fitted.threshold is None:
        return []
    name = format_name(fitted.subset.dataset.class_names[fitted.threshold.class_index])
    sentence = _("“{name}” is predicted from a score of {threshold}, chosen on training folds.")
    return [sentence.format(name=name, threshold=format_number(fitted.threshold.value, 6))]


def list_row_cautions(rows: NewRows, predicted_count: int) -> list[str]:
    """Return a sentence for each kind of flag that no diagnostic of `rows` covers."""
    skipped_count = len(rows.indices) - predicted_count
    is_missing = np.isnan(rows.X)
    imputed_count = int((is_missing.any(axis=1) & ~is_missing.all(axis=1)).sum())
    training_count = int(rows.is_training_row.sum())
    templates = (
        ngettext(
            "{count} row gets no prediction.", "{count} rows get no prediction.", skipped_count
        ),
        ngettext(
            "{count} row has missing values filled in from the training rows.",
            "{count} rows have missing values filled in from the training rows.",
            imputed_count,
        ),
        ngettext(
            "{count} row is a training row, whose prediction is no test of the model.",
            "{count} rows are training rows, whose predictions are no test of the model.",
            training_count,
        ),
    )
    counts = (skipped_count, imputed_count, training_count)
    return [
        template.format(count=format_count(count))
        for template, count in zip(templates, counts, strict=True)
        if count
    ]
