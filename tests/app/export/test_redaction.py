import csv
from dataclasses import dataclass, replace

import numpy as np
import pytest

from descentlab.app.export.comparison import SUFFIXES, export_comparison
from descentlab.app.export.redaction import list_odds_ratios, redact_snapshot
from descentlab.app.messages.registry import format_message
from descentlab.core.evaluation.comparison import compare_models
from descentlab.data.diagnostics import DataWarning
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.selection import prepare_dataset, select_group
from support.comparisons import create_clinic_state


def create_snapshot(state):
    prepared = prepare_dataset(state.table, state.selection)
    return ComparisonSnapshot(state, prepared, compare_models(prepared.dataset, state.config))


def export_text(snapshot, kind, directory):
    path = directory / f"{kind}{SUFFIXES[kind]}"
    export_comparison(snapshot, kind, path)
    return path.read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("target", ["outcome", "doctor"])
@pytest.mark.parametrize("kind", SUFFIXES)
def test_export_contains_no_name_quoted_cell_or_path(kind, target, tmp_path):
    text = export_text(create_snapshot(create_clinic_state(tmp_path, target)), kind, tmp_path)
    assert "zz" not in text.lower() and tmp_path.name not in text


def test_report_keeps_common_categories_and_states_what_it_withholds(tmp_path):
    text = export_text(create_snapshot(create_clinic_state(tmp_path)), "report", tmp_path)
    assert "ward: south vs north" in text and "age, per +" in text
    assert text.count(" vs ") == 1
    assert "30 values of “mother” are withheld" in text
    assert "Cells of “age” that are not numbers, taken as missing: 1." in text
    assert "1 value of “ward” is withheld" in text


@pytest.mark.parametrize("positive", ["Zzruiz", "Zzsmith"])
def test_coded_classes_keep_their_odds_ratios(positive, tmp_path):
    state = create_clinic_state(tmp_path, "doctor")
    snapshot = create_snapshot(
        replace(state, selection=replace(state.selection, positive=positive))
    )
    original, redacted = (
        [odds.ratio for odds in list_odds_ratios(each) if odds.feature == "age"]
        for each in (snapshot, redact_snapshot(snapshot))
    )
    assert original == redacted != [1]


def test_predictions_hold_one_code_per_person(tmp_path):
    snapshot = create_snapshot(create_clinic_state(tmp_path))
    rows = list(csv.DictReader(export_text(snapshot, "predictions", tmp_path).splitlines()))
    assert len(rows) == len(snapshot.comparison.split.test)
    for row in rows:
        assert row["mother"] == f"#{(int(row['row']) + 3) // 4}"
        assert row["record_id"] == f"#{row['row']}"
        assert row["ward"] in ("north", "south", "#1")


def test_predictions_hold_original_row_numbers_and_group_codes(tmp_path):
    state = create_clinic_state(tmp_path)
    table = replace(state.table, row_numbers=np.arange(1, 121) * 3)
    selection = select_group(table, state.selection, "mother")
    snapshot = create_snapshot(replace(state, table=table, selection=selection))
    rows = list(csv.DictReader(export_text(snapshot, "predictions", tmp_path).splitlines()))
    indices = np.sort(snapshot.prepared.row_indices[snapshot.comparison.split.test.indices])
    assert [int(row["row"]) for row in rows] == list(3 * (indices + 1))
    pairs = {(int(row["group_code"]), i // 4) for row, i in zip(rows, indices, strict=True)}
    assert len(pairs) == len(dict(pairs)) == len(set(indices // 4))


@dataclass(frozen=True)
class UnlistedDiagnostic(DataWarning):
    text: str


@pytest.mark.parametrize("kind", ["report", "script"])
def test_diagnostic_outside_the_allow_list_is_withheld(kind, tmp_path):
    format_message.register(UnlistedDiagnostic, lambda diagnostic: diagnostic.text)
    diagnostics, state = (UnlistedDiagnostic("Zzsecret"),), create_clinic_state(tmp_path)
    snapshot = create_snapshot(replace(state, table=replace(state.table, diagnostics=diagnostics)))
    split = replace(snapshot.comparison.split, diagnostics=diagnostics)
    snapshot = ComparisonSnapshot(
        snapshot.state,
        replace(snapshot.prepared, diagnostics=diagnostics),
        replace(snapshot.comparison, split=split),
    )
    text = export_text(snapshot, kind, tmp_path)
    assert "Zzsecret" not in text and "withheld" in text
