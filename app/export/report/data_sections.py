"""The rows that a comparison used and left out, and its features by class and by set."""

from collections.abc import Iterable, Mapping

import numpy as np

from descentlab.app.export.report.blocks import Block, Grid, Items, Section
from descentlab.app.messages.evaluation import format_class_names, format_name, order_classes
from descentlab.app.messages.evaluation_methods import describe_data
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count, format_number, format_percent
from descentlab.app.messages.redaction import DiagnosticWithheld
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Feature
from descentlab.core.evaluation.subset import Subset
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.matching.diagnostics import SecondTableNote
from descentlab.data.omissions import OmissionCause, OmittedRows

_MIN_QUARTILE_COUNT = 5  # The quartiles of fewer values would give those values away.
_INDENT = "\u2003"


def build_data_section(snapshot: ComparisonSnapshot) -> Section:
    split, classes = snapshot.comparison.split, format_class_names(snapshot.comparison.dataset)
    by_class = [
        (classes[index], split.full.indices[split.full.y == index])
        for index in order_classes(classes)
    ]
    by_set = [(_("Training"), split.train.indices), (_("Test"), split.test.indices)]
    note = _(
        "Median (first to third quartile), or rows (percent of those with a value). Quartiles of "
        "fewer than {count} values are withheld."
    ).format(count=_MIN_QUARTILE_COUNT)
    blocks: list[Block] = [
        Items(list(dict.fromkeys(describe_data(snapshot.state, snapshot.prepared)))),
        *_build_flow_tables(snapshot),
        _build_feature_table(
            snapshot,
            _("The features by class"),
            [(_("All rows"), split.full.indices), *by_class],
            note,
        ),
        _build_feature_table(
            snapshot, _("The features in the training and the test rows"), by_set, ""
        ),
    ]
    return Section(_("Data"), blocks)


def _build_flow_tables(snapshot: ComparisonSnapshot) -> list[Grid]:
    split, name = snapshot.comparison.split, snapshot.comparison.dataset.name
    notes = snapshot.prepared.diagnostics
    if split.test_table_name is None:
        sets = {_("Training"): split.train, _("Test"): split.test}
        return [_build_flow_table(name, notes, split.full, sets)]
    test_notes = [
        note.diagnostic for note in split.diagnostics if isinstance(note, SecondTableNote)
    ]
    return [
        _build_flow_table(name, notes, split.train, {_("Training"): split.train}),
        _build_flow_table(split.test_table_name, test_notes, split.test, {_("Test"): split.test}),
    ]


def _build_flow_table(
    name: str, notes: Iterable[object], used: Subset, sets: Mapping[str, Subset]
) -> Grid:
    """Return the rows of one table: read, left out by cause, used, and in each of `sets`."""
    names, classes = used.dataset.class_names, format_class_names(used.dataset)
    order = order_classes(classes)

    def count_classes(subset: Subset) -> IntArray:
        return np.bincount(subset.y, minlength=len(classes))

    def create_row(label: str, total: int, counts: IntArray | None = None) -> list[str]:
        cells = (DASH if counts is None else format_count(int(counts[index])) for index in order)
        return [label, format_count(total), *cells]

    rows, total, is_total_known = [], len(used), True
    for note in notes:
        if isinstance(note, OmittedRows) and note.cause is OmissionCause.UNRECORDED:
            is_total_known = False
        elif isinstance(note, OmittedRows):
            by_name = dict(note.class_counts)
            has_classes = note.cause is not OmissionCause.MISSING_LABEL and by_name.keys() >= set(
                names
            )
            counts = np.array([by_name[each] for each in names]) if has_classes else None
            rows.append(create_row(_INDENT + _get_omission_label(note), note.count, counts))
            total += note.count
        elif isinstance(note, DiagnosticWithheld) and note.diagnostic_type is OmittedRows:
            rows.append(create_row(_INDENT + _("left out: see the app"), note.count))
            total += note.count
    rows = [create_row(_("Rows read"), total)] * is_total_known + rows
    rows.append(create_row(_("Rows used"), len(used), count_classes(used)))
    rows += (
        create_row(_INDENT + label, len(each), count_classes(each)) for label, each in sets.items()
    )
    if (unassigned := count_classes(used) - sum(map(count_classes, sets.values()))).any():
        rows.append(create_row(_INDENT + _("In neither set"), int(unassigned.sum()), unassigned))
    caption = _("The rows of {table}, by class").format(table=format_name(name))
    return Grid(caption, ["", _("All rows"), *(classes[index] for index in order)], rows)


def _get_omission_label(omission: OmittedRows) -> str:
    blank = _("left out: no “{column}”")
    return {
        OmissionCause.MISSING_TARGET: blank,
        OmissionCause.MISSING_GROUP: blank,
        OmissionCause.MISSING_TIME: blank,
        OmissionCause.MISSING_LABEL: _("left out: a missing-value code in “{column}”"),
        OmissionCause.OTHER_CLASS: _("left out: another class"),
        OmissionCause.MISSING_VALUE: _("left out: a missing value"),
        OmissionCause.SHARED_ROW: _("left out: also a training row"),
        OmissionCause.SHARED_GROUP: _("left out: “{column}” also in the training rows"),
    }[omission.cause].format(column=format_name(omission.column))


def _build_feature_table(
    snapshot: ComparisonSnapshot, caption: str, groups: list[tuple[str, IntArray]], note: str
) -> Grid:
    """`groups` are the columns: each a title, and its indices into the dataset."""
    dataset = snapshot.comparison.dataset
    rows = [[_("Rows"), *(format_count(len(indices)) for _title, indices in groups)]]
    for feature, column in zip(dataset.features, dataset.X.T, strict=True):
        samples = [column[indices] for _title, indices in groups]
        present = [sample[~np.isnan(sample)] for sample in samples]
        withheld = set(snapshot.label_codes.get(feature.name, {}).values())
        rows += _summarize_feature(feature, np.unique(column[~np.isnan(column)]), present, withheld)
        if np.isnan(column).any():
            counts = (format_count(int(np.isnan(sample).sum())) for sample in samples)
            rows.append([_INDENT + _("missing"), *counts])
    return Grid(caption, ["", *(title for title, _indices in groups)], rows, note)


def _summarize_feature(
    feature: Feature, levels: FloatArray, samples: list[FloatArray], withheld: set[str]
) -> list[list[str]]:
    """`levels` are the feature's distinct values, and `withheld` the codes among its labels."""
    name = format_name(feature.name)

    def count_values(label: str, values: list[float]) -> list[str]:
        counts = ((int(np.isin(sample, values).sum()), len(sample)) for sample in samples)
        return [label, *(_format_share(*pair) for pair in counts)]

    if withheld and withheld.issuperset(feature.categories):
        return [[name, *[_("withheld")] * len(samples)]]
    if not feature.categories and len(levels) == 2:
        return [count_values(f"{name} = {format_number(levels[1])}", [levels[1]])]
    if not feature.categories:
        return [[name, *map(_format_quartiles, samples)]]
    rows, pooled = [[name, *[""] * len(samples)]], list[float]()
    for code, category in enumerate(feature.categories):
        if category in withheld:
            pooled.append(code)
        else:
            rows.append(count_values(_INDENT + format_name(category), [code]))
    return rows + ([count_values(_INDENT + _("withheld values"), pooled)] if pooled else [])


def _format_share(count: int, total: int) -> str:
    return f"{format_count(count)} ({format_percent(count / total)})" if total else DASH


def _format_quartiles(values: FloatArray) -> str:
    if len(values) < _MIN_QUARTILE_COUNT:
        return DASH
    low, median, high = map(format_number, np.percentile(values, [25, 50, 75]).tolist())
    return f"{median} ({_('{low} to {high}').format(low=low, high=high)})"
