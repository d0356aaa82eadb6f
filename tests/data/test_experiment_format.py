"""Pins the saved keys and values. Changing one needs a new format version and a migration."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from msgspec import inspect

from descentlab.core.evaluation.summary_config import SummaryConfig
from descentlab.core.hyperparameters import Config, hyperparameter
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.experiments.experiment_file import load_experiment, save_experiment
from descentlab.data.experiments.serialization import ConfigSchema, add_settings
from descentlab.data.experiments.state_schemas import ExperimentSchema
from descentlab.data.experiments.table_schemas import from_json, to_json

FIXTURES = Path(__file__).parent / "fixtures"
# The keys of each object and the values of each enum, by the key under which it is saved.
EXPECTED_NAMES = {
    "": "descent classifiers tab descent_layout classifiers_layout scenes",
    "scenes": "title experiment",
    "experiment": "descent classifiers tab descent_layout classifiers_layout",
    "descent": "source preparation settings pinned view threshold epoch preset checked_run",
    "source": "kind=from_table table selection kind=generated shape rows classes noise seed "
    "kind=function function kind=painted dataset",
    "dataset": "features class_names positive y target",
    "table features test_table": "name simulated target builtin apgar has_lab_shape row_numbers "
    "omitted_rows omitted_columns columns",
    "omitted_rows": "cause count column classes",
    "cause": "missing_target missing_label other_class missing_group missing_time missing_value "
    "shared_row shared_group unrecorded",
    "classes": "name count",
    "omitted_columns": "name reason",
    "reason left_out": "index identifier text date constant mostly_empty many_categories "
    "apgar_score apgar_recipe by_user declared group after_birth",
    "columns": "name kind left_out unit missing_codes labels values",
    "kind": "number category text date",
    "selection": "target positive negative features missing group time is_time_requested "
    "is_time_disabled missing_labels is_target_guessed default_rule task",
    "positive default_rule": "operator value",
    "task": "binary multiclass regression",
    "missing": "drop drop_any impute",
    "preparation": "standardize expansion degree grid test_share split_seed squares product sines",
    "settings": "loss delta optimizer parameters mode batch_size rate epochs seed schedule "
    "half_life model hidden activation init init_seed dropout "
    "gradient_noise rate_changes line_search backtracking_factor sufficient_decrease proximal "
    "tolerance reduction penalty strength start",
    "pinned": "preparation settings",
    "view": "weights principal_plane hold held bounds three_d hessian fan original_units log_loss "
    "loss_gap show_model step_table digits move_all_starts both_modes align inset "
    "residuals edges seen_layer by_hand stage traced_row traced_unit selected_weight",
    "classifiers": "table selection protocol focus threshold pair test_table",
    "protocol": "split standardize balanced grid models model_settings decision summary",
    "decision": "calibration threshold_rule min_sensitivity min_specificity cost_ratio "
    "threshold_class",
    "summary": "metric estimate cross_validate",
    "split": "test_size seed stratify group_duplicates",
    "grid": "costs gammas folds exhaustive",
    "costs gammas": "lowest highest steps",
    "descent_layout classifiers_layout": "page maximized_panels camera rows presentation_rows",
    "rows presentation_rows": "panels height",
    "panels": "panel width",
    "camera": "azimuth elevation",
}


def iter_names(node, parent_key=""):
    match node:
        case inspect.StructType():
            if node.tag:
                yield parent_key, f"{node.tag_field}={node.tag}"
            for field in node.fields:
                yield parent_key, field.encode_name
                yield from iter_names(field.type, field.encode_name)
        case inspect.EnumType():
            yield from ((parent_key, member.value) for member in node.cls)
        case inspect.UnionType():
            for member in node.types:
                yield from iter_names(member, parent_key)
        case inspect.CollectionType():
            yield from iter_names(node.item_type, parent_key)


def test_saved_keys_and_enum_values_are_fixed():
    expected = {
        (parent_key, name)
        for parent_keys, names in EXPECTED_NAMES.items()
        for parent_key in parent_keys.split(" ")
        for name in names.split()
    }
    assert set(iter_names(inspect.type_info(ExperimentSchema))) == expected


def remove_added_defaults(actual, expected):
    """Return `actual` without the settings that `expected` lacks and that have their defaults."""
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(remove_added_defaults, actual, expected, strict=True))
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        return actual
    specs = DescentState.collect_specs() | SummaryConfig.get_specs()
    return {
        key: remove_added_defaults(value, expected.get(key))
        for key, value in actual.items()
        if key in expected
        or key not in specs
        or json.dumps(value) != json.dumps(specs[key].default)
    }


@pytest.mark.parametrize("name", ["version-2", "version-1-builtin", "version-1-generated"])
def test_loading_and_saving_preserves_every_entry(name, tmp_path):
    original, copy = FIXTURES / f"{name}.descent", tmp_path / "copy.descent"
    save_experiment(load_experiment(original), copy)
    expected, actual = (json.loads(path.read_bytes()) for path in (original, copy))
    if "version-1" in name:
        expected["version"] = 2
        del actual["descent_layout"], actual["classifiers_layout"]
        if selection := actual["descent"]["source"].get("selection"):
            assert selection.pop("task") == "binary"
            for key in selection.keys() - expected["descent"]["source"]["selection"].keys():
                assert not selection.pop(key)
    assert remove_added_defaults(actual, expected) == expected


def test_settings_are_indented_and_each_column_takes_one_line(tmp_path):
    save_experiment(load_experiment(FIXTURES / "version-2.descent"), tmp_path / "copy.descent")
    lines = (tmp_path / "copy.descent").read_text("utf-8").splitlines()
    assert '      "rate": 0.05,' in lines
    assert '          "values": [9.0, 3.0, 8.0, 5.0, 10.0]' in lines


def test_missing_entries_get_defaults_and_whole_floats_are_integers(tmp_path):
    source = {"kind": "generated", "rows": 3e2, "seed": 7}
    document = {"format": "descentlab-experiment", "version": 2}
    document["descent"] = {"source": source, "view": {"weights": [0.0, 2]}, "threshold": 1}
    (tmp_path / "x.descent").write_text(json.dumps(document))
    state = load_experiment(tmp_path / "x.descent").descent
    assert state.source == GeneratedData(row_count=300, seed=7)
    values = state.source.row_count, state.view.axis_weights, state.threshold
    assert repr(values) == "(300, (0, 2), 1.0)"


def test_new_setting_is_saved_under_its_key():
    @dataclass(frozen=True)
    class ExampleConfig(Config):
        field_name: int = hyperparameter("saved_key", 1)

    schema_type = add_settings(ExampleConfig)(ConfigSchema)
    saved = to_json(schema_type().encode_settings(ExampleConfig(5)))
    assert saved == {"saved_key": 5}
    assert from_json(saved, schema_type).decode_settings(ExampleConfig()) == ExampleConfig(5)


def test_file_commands_do_not_import_msgspec_at_startup():
    code = "import sys, descentlab.app.shell.files; sys.exit('msgspec' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
