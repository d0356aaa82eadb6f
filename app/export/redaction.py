"""Removal of identifying text from a snapshot. Exporters receive only the redacted one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from descentlab.app.messages.redaction import LabelsWithheld, redact_diagnostic
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.inspection_results import FeatureDistribution
from descentlab.core.evaluation.odds_ratios import OddsRatio, compute_odds_ratios
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.roles.identifiers import find_rare_labels, has_person_names, is_identifying
from descentlab.data.table import Column, ColumnKind, Table

LabelCodes = Mapping[str, Mapping[str, str]]


def redact_snapshot(snapshot: ComparisonSnapshot) -> ComparisonSnapshot:
    """Return `snapshot` without unused columns, identifying labels or diagnostics quoting cells."""
    table, selection = snapshot.state.table, snapshot.state.selection
    codes = _assign_codes(snapshot)
    used_names = (selection.target, *selection.features)
    target_codes = codes.get(selection.target, {})

    def redact_diagnostics(diagnostics: Iterable[object]) -> tuple[object, ...]:
        return tuple(redact_diagnostic(diagnostic, target_codes) for diagnostic in diagnostics)

    columns = tuple(
        _redact_column(column, codes.get(column.name, {}))
        for column in table.columns
        if column.name in used_names
    )
    table_diagnostics = redact_diagnostics(snapshot.table_cautions)
    public_table = Table(table.name, columns, table_diagnostics, row_numbers=table.row_numbers)

    comparison, split = snapshot.comparison, snapshot.comparison.split
    dataset = _redact_dataset(comparison.dataset, codes, target_codes)
    if target_codes:
        selection = replace(selection, positive=dataset.class_names[1], negative=None)
    split = replace(
        split,
        full=replace(split.full, dataset=dataset),
        train=replace(split.train, dataset=dataset),
        test=replace(split.test, dataset=dataset),
        diagnostics=redact_diagnostics(split.diagnostics),
    )
    results = {}
    for model, result in comparison.results.items():
        sample = replace(result.fitted.subset, dataset=dataset)
        diagnostics = redact_diagnostics(result.fitted.diagnostics)
        results[model] = replace(
            result, fitted=replace(result.fitted, subset=sample, diagnostics=diagnostics)
        )
    withheld = (
        LabelsWithheld(feature.name, label_count)
        for feature in comparison.dataset.features
        if (label_count := len(codes.get(feature.name, {}).keys() & feature.categories))
    )
    diagnostics = (*redact_diagnostics(snapshot.prepared.diagnostics), *withheld)
    class_name = dataset.class_names[comparison.threshold_class]
    config = comparison.config.apply_settings({"threshold_class": class_name})
    state = replace(snapshot.state, table=public_table, selection=selection, config=config)
    if state.test_table is not None:  # Its rows are in `public_table`.
        state = replace(state, test_table=Table(state.test_table.name, columns))
    return ComparisonSnapshot(
        state,
        replace(snapshot.prepared, dataset=dataset, diagnostics=diagnostics),
        replace(comparison, split=split, config=config, results=results),
        codes,
        importances=snapshot.importances,
        learning_curves=snapshot.learning_curves,
    )


def list_odds_ratios(snapshot: ComparisonSnapshot) -> list[OddsRatio]:
    """Return the logistic model's odds ratios, except those of labels that `snapshot` withholds."""
    logistic = snapshot.comparison.linear_result
    return redact_odds_ratios(compute_odds_ratios(logistic.fitted) if logistic else (), snapshot)


def redact_odds_ratios(
    ratios: Iterable[OddsRatio], snapshot: ComparisonSnapshot
) -> list[OddsRatio]:
    """Omit the `ratios` that name a withheld label, or its code."""
    withheld = {name: {*codes, *codes.values()} for name, codes in snapshot.label_codes.items()}
    return [
        odds
        for odds in ratios
        if withheld.get(odds.feature, set()).isdisjoint((odds.category, odds.reference))
    ]


def redact_distribution(
    distribution: FeatureDistribution, snapshot: ComparisonSnapshot
) -> FeatureDistribution:
    codes = snapshot.label_codes.get(distribution.feature, {})
    return replace(distribution, categories=_apply_codes(distribution.categories, codes))


def _assign_codes(snapshot: ComparisonSnapshot) -> LabelCodes:
    table, selection = snapshot.state.table, snapshot.state.selection
    rows = snapshot.prepared.row_indices
    target = table.get_column(selection.target)
    withheld = {}
    groups = snapshot.comparison.split.full.groups
    for column in map(table.get_column, selection.features):
        if column.name == selection.group_column or is_identifying(column, rows):
            withheld[column] = set(map(column.format_value, column.value_counts[0]))
        else:
            withheld[column] = find_rare_labels(column, rows, groups)
    codes = {
        column.name: _number_labels(column, labels) for column, labels in withheld.items() if labels
    }
    if has_person_names(target):
        # The estimators' labels follow the order of the class names, which the codes must keep.
        full = snapshot.comparison.split.full
        classes = [full.dataset.class_names[index] for index in full.class_order]
        codes[target.name] = _enumerate_labels(dict.fromkeys([*classes, *target.labels]))
    return codes


def _number_labels(column: Column, labels: set[str]) -> dict[str, str]:
    """Number `labels` by first occurrence, since alphabetical order would help to decode them."""
    values, first_rows = np.unique(column.values[~column.missing_mask], return_index=True)
    ordered = dict.fromkeys(
        [*map(column.format_value, values[first_rows.argsort()]), *column.labels]
    )
    return _enumerate_labels(label for label in ordered if label in labels)


def _enumerate_labels(labels: Iterable[str]) -> dict[str, str]:
    return {label: f"#{number}" for number, label in enumerate(labels, 1)}


def _apply_codes(labels: Iterable[str], codes: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(codes.get(label, label) for label in labels)


def _redact_column(column: Column, codes: Mapping[str, str]) -> Column:
    if codes and column.kind is ColumnKind.NUMBER:  # A record number that the user made a feature.
        distinct = column.value_counts[0]
        indices = np.where(column.missing_mask, np.nan, np.searchsorted(distinct, column.values))
        column = Column(
            column.name, ColumnKind.CATEGORY, indices, tuple(map(column.format_value, distinct))
        )
    return replace(column, labels=_apply_codes(column.labels, codes))


def _redact_dataset(
    dataset: Dataset, codes: LabelCodes, target_codes: Mapping[str, str]
) -> Dataset:
    features = tuple(
        replace(feature, categories=_apply_codes(feature.categories, codes.get(feature.name, {})))
        for feature in dataset.features
    )
    class_names = _apply_codes(dataset.class_names, target_codes)
    return replace(dataset, features=features, class_names=class_names)
