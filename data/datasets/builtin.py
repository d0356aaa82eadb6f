"""The built-in tables."""

import csv
from collections.abc import Sequence

import numpy as np

from descentlab import resources
from descentlab.data.roles import apgar
from descentlab.data.roles.exclusion import mark_exclusion
from descentlab.data.selection import Selection
from descentlab.data.table import Column, ColumnKind, Table

BUILTINS = ("iris", "breast_cancer", "wine", "apgar_simulated")
IRIS_SELECTION = Selection(
    target="species",
    positive="virginica",
    negative="versicolor",
    features=("sepal width (cm)", "petal width (cm)"),
)
SIMULATED_FILE = resources.DIRECTORY / "tables" / "apgar-simulated.csv"


def load_builtin(key: str) -> Table:
    """Load one of `BUILTINS`. Only "breast_cancer" and "wine" import scikit-learn."""
    if key == "iris":
        columns = _read_resource_columns("iris.csv", ",")
        return Table("Iris", columns, target="species", builtin=key)
    if key == "apgar_simulated":
        columns = _read_resource_columns(SIMULATED_FILE.name, ";")
        columns = tuple(mark_exclusion(column, index) for index, column in enumerate(columns))
        return apgar.apply_lab_defaults(Table(SIMULATED_FILE.name, columns, builtin=key))
    return _load_from_scikit_learn(key)


def _read_resource_columns(file_name: str, separator: str) -> tuple[Column, ...]:
    # These files need no format detection, and `read_table` would import pandas at startup.
    text = (resources.DIRECTORY / "tables" / file_name).read_text(encoding="utf-8")
    columns = zip(*csv.reader(text.splitlines(), delimiter=separator), strict=True)
    return tuple(_parse_column(name, cells) for name, *cells in columns)


def _parse_column(name: str, cells: Sequence[str]) -> Column:
    if not cells[0][0].isalpha():
        return Column(name, ColumnKind.NUMBER, np.array([float(cell or "nan") for cell in cells]))
    labels, codes = np.unique(cells, return_inverse=True)
    return Column(name, ColumnKind.CATEGORY, codes.astype(float), tuple(labels.tolist()))


def _load_from_scikit_learn(key: str) -> Table:
    from sklearn import datasets

    name, target, load_bunch = {
        "breast_cancer": ("Breast cancer", "diagnosis", datasets.load_breast_cancer),
        "wine": ("Wine", "cultivar", datasets.load_wine),
    }[key]
    bunch = load_bunch()
    columns = [
        Column(str(feature), ColumnKind.NUMBER, values.copy())
        for feature, values in zip(bunch.feature_names, bunch.data.T, strict=True)
    ]
    columns.append(_parse_column(target, bunch.target_names[bunch.target].tolist()))
    return Table(name, tuple(columns), target=target, builtin=key)
