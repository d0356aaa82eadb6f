"""Public tables as people saved them, with the shapes that their sources give."""

import pytest

from descentlab.data import diagnostics
from descentlab.data.readers import read_table
from descentlab.data.selection import create_selection, prepare_dataset

ALGERIAN = "Algerian_forest_fires_dataset_UPDATE.csv"
# Rows, columns, missing cells, the target, and its class sizes in ascending order.
TABLES = {
    "iris.data": (150, 5, 0, "4", [50, 50, 50]),
    "ex2data1.txt": (100, 3, 0, "2", [40, 60]),
    "processed.cleveland.data": (303, 14, 6, "13", [13, 35, 36, 55, 164]),
    "Heart.csv": (303, 15, 6, "AHD", [139, 164]),
    "Default.xlsx": (10000, 5, 0, "default", [333, 9667]),
    "penguins.csv": (344, 8, 19, "species", [68, 124, 152]),
    "winequality-red.csv": (1599, 12, 0, "quality", [10, 18, 53, 199, 638, 681]),
    "Banco de Dados 5.csv": (31, 6, 0, "Grupo", [9, 10, 12]),
    "diagnosis.data": (120, 8, 0, "7", [50, 70]),
    ALGERIAN: (244, 14, 14, "Classes", [106, 137]),
    "diabetes.arff": (768, 9, 0, "class", [268, 500]),
    "fetal_health.csv": (2126, 22, 0, "fetal_health", [176, 295, 1655]),
}


@pytest.mark.parametrize("name", TABLES)
def test_shape_and_default_selection(shared_data, name):
    rows, columns, missing, target, sizes = TABLES[name]
    table = read_table(shared_data / "tables" / name)
    assert (len(table), len(table.columns)) == (rows, columns)
    assert sum(column.missing_count for column in table.columns) == missing
    assert sorted(table.get_column(target).value_counts[1]) == sizes
    selection = create_selection(table)
    assert selection.target == table.get_column(target).name
    assert len(prepare_dataset(table, selection).dataset) >= 0.95 * rows
    assert not any(isinstance(item, diagnostics.MissingCode) for item in table.diagnostics)
    warnings = list(filter(diagnostics.is_warning, table.diagnostics))
    assert warnings == [diagnostics.MalformedRows(1, 14, ((171, 13),))] * (name == ALGERIAN)


def test_day_and_month_columns_form_one_time(shared_data):
    table = read_table(shared_data / "tables" / ALGERIAN)
    dataset = prepare_dataset(table, create_selection(table)).dataset
    assert (dataset.time_name, len(set(dataset.timestamps))) == ("month + day", 122)


def test_workbook_with_integer_text_has_no_decimal_mark(shared_data):
    assert read_table(shared_data / "tables" / "Default.xlsx").resolved_options.decimal is None
