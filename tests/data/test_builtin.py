import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from descentlab.app.messages.table_names import get_source_title
from descentlab.data.datasets.builtin import BUILTINS, SIMULATED_FILE, load_builtin
from descentlab.data.datasets.generators import GENERATORS, generate_dataset
from descentlab.data.datasets.regression import REGRESSION_GENERATORS
from descentlab.data.datasets.simulated import generate_csv
from descentlab.data.readers import read_table
from descentlab.data.roles.exclusion import mark_exclusion
from descentlab.data.selection import create_selection, prepare_dataset
from support.tables import get_rows


@pytest.mark.parametrize("key", ["iris", "breast_cancer", "wine"])
def test_builtin_tables_match_scikit_learn(key):
    bunch, table = getattr(datasets, f"load_{key}")(), load_builtin(key)
    np.testing.assert_array_equal(
        prepare_dataset(table, create_selection(table)).dataset.X, bunch.data
    )
    classes = [table.columns[-1].format_cell(row) for row in range(len(table))]
    assert classes == bunch.target_names[bunch.target].tolist()


def test_simulated_table_matches_its_generator_and_the_reader():
    table = load_builtin("apgar_simulated")
    assert SIMULATED_FILE.read_text(encoding="utf-8") == generate_csv()
    assert get_rows(read_table(SIMULATED_FILE)) == get_rows(table)
    assert table.is_simulated and read_table(SIMULATED_FILE).is_simulated


def test_source_titles_are_unique():
    assert len(set(map(get_source_title, BUILTINS + GENERATORS))) == len(BUILTINS + GENERATORS)


@pytest.mark.parametrize("key", [key for key in GENERATORS if key not in REGRESSION_GENERATORS])
def test_generator_output_depends_on_seed_row_count_and_noise(key):
    dataset = generate_dataset(key, 50, 0.2, 1)
    assert dataset.X.shape == (50, 2)
    np.testing.assert_array_equal(dataset.X, generate_dataset(key, 50, 0.2, 1).X)
    assert not np.array_equal(dataset.X, generate_dataset(key, 50, 0.2, 2).X)
    assert not np.array_equal(dataset.X, generate_dataset(key, 50, 0.6, 1).X)
    assert set(generate_dataset(key, 4).is_positive) == {False, True}


def compute_training_accuracy(model, dataset):
    return model.fit(dataset.X, dataset.is_positive).score(dataset.X, dataset.is_positive)


def test_generated_datasets_have_their_named_properties():
    assert (
        compute_training_accuracy(
            SVC(kernel="linear", C=1e5), generate_dataset("separable", noise=1)
        )
        == 1
    )
    assert compute_training_accuracy(LogisticRegression(), generate_dataset("overlapping")) < 0.85
    assert generate_dataset("imbalanced").is_positive.mean() == 0.1
    assert np.corrcoef(generate_dataset("correlated").X.T)[0, 1] > 0.9
    assert np.divide(*generate_dataset("badly_scaled").X.std(axis=0)[::-1]) > 50
    for key in ("moons", "circles", "xor", "spiral"):
        dataset = generate_dataset(key, 400, 0.1)
        assert (
            compute_training_accuracy(LogisticRegression(), dataset)
            < 0.92
            < compute_training_accuracy(KNeighborsClassifier(), dataset)
        )


def test_iris_has_no_column_to_exclude():
    for index, column in enumerate(load_builtin("iris").columns):
        assert mark_exclusion(column, index).exclusion_reason is column.exclusion_reason is None
