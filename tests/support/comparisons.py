"""Small problems for the classifiers, and scikit-learn pipelines to check them against."""

from dataclasses import replace

import numpy as np

from descentlab.app.runtime import kernel_cache
from descentlab.core.dataset import Dataset, Feature
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.readers import read_table
from descentlab.data.selection import Selection

SMALL_GRID = SearchGrid(LogRange(1, 1000, 4), LogRange(1e-3, 1, 3), fold_count=3)
QUICK_MODELS = ("logistic", "bayes")
INJECTION_NAMES = ("<b>x", "=1+1", 'a"); print(1)#')


def load_search_kernel():
    """From the cache, as the app does, rather than compiled at every run."""
    kernel_cache.load_svm_path(Progress())


def set_row_limits(monkeypatch, **max_row_counts):
    for model, count in max_row_counts.items():
        monkeypatch.setitem(ESTIMATORS, model, replace(ESTIMATORS[model], max_row_count=count))


def make_dataset(values, positive, features=None):
    values = np.array(values, dtype=float)
    features = features or tuple(Feature(f"x{at}") for at in range(values.shape[1]))
    return Dataset("test", values, features, np.array(positive, dtype=bool), ("no", "yes"))


def make_gaussians(rows=120, columns=4, positive_fraction=0.6, distance=1.2, seed=0):
    """Two classes `distance` standard deviations apart; the best AUC is Φ(distance / √2)."""
    rng = np.random.default_rng(seed)
    positive = rng.random(rows) < positive_fraction
    values = rng.normal(size=(rows, columns)) + positive[:, None] * distance / np.sqrt(columns)
    return make_dataset(values * np.arange(1, columns + 1) + 10, positive)


def repeat_rows(dataset, times):
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(dataset)), times))
    return make_dataset(dataset.X[rows], dataset.is_positive[rows], dataset.features)


def make_mixed_dataset(rows=120, seed=0):
    """A category between two numbers, with blanks in all three."""
    rng = np.random.default_rng(seed)
    base = make_gaussians(rows, 2, seed=seed)
    category = (rng.integers(2, size=rows) + base.is_positive).astype(float)
    values = np.column_stack([base.X[:, 0], category, base.X[:, 1]])
    values[rng.random(values.shape) < 0.07] = np.nan
    features = (Feature("a"), Feature("kind", ("p", "q", "r")), Feature("b"))
    return make_dataset(values, base.is_positive, features)


def write_injection_table(path, rows=80):
    """Columns and classes whose names look like markup, formulas and code."""
    import csv

    data = make_gaussians(rows, 2)
    kinds = np.random.default_rng(1).choice(["@SUM(A1)", "<i>k", '"""'], rows)
    classes = np.where(data.is_positive, "=2+2", "<script>n")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*INJECTION_NAMES, "class"])
        writer.writerows(zip(*data.X.round(3).T.tolist(), kinds, classes, strict=True))
    return path


def make_grid_search(grid, standardize=True, balanced=False, **options):
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    svm = SVC(class_weight="balanced" if balanced else None)
    values = {"svc__C": grid.c_range.to_array(), "svc__gamma": grid.gamma_range.to_array()}
    pipeline = make_pipeline(*[StandardScaler()] * standardize, svm)
    return GridSearchCV(pipeline, values, **{"cv": grid.fold_count, **options})


def create_clinic_state(directory, target="outcome"):
    """Return a state whose features include names. Every private cell contains "zz"."""
    rng = np.random.default_rng(0)
    lines = ["record_id,mother,doctor,seen,age,ward,outcome"]
    for index in range(120):
        cells = (
            7_770_000 + 13 * index,
            f"zzmother{index // 4}",
            rng.choice(["Zzruiz", "Zzsmith"]),
            rng.choice(["Ana Zzlopez", "Bo Zzchen"]),
            "ask Zzdoctor" if index == 5 else round(rng.normal(30, 5), 2),
            "zzrare" if index < 6 else rng.choice(["north", "south"], p=[0.7, 0.3]),
            rng.choice(["yes", "no"]),
        )
        lines.append(",".join(map(str, cells)))
    path = directory / "clinic.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    table = read_table(path)
    features = tuple(name for name in table.column_names if name != target)
    selection = Selection(target, table.get_column(target).labels[0], features)
    return ComparisonState(table, selection, EvaluationConfig(models=QUICK_MODELS))


def write_three_class_table(path, row_count=240):
    """Two features, and an outcome whose rarest class is "ill" and whose commonest is "well"."""
    values = np.random.default_rng(0).normal(size=(row_count, 3)).round(3)
    classes = np.take(["well", "suspect", "ill"], np.digitize(values @ [1, 1, 0.7], [0.3, 1.7]))
    lines = (f"{row[0]},{row[1]},{name}" for row, name in zip(values, classes, strict=True))
    path.write_text("\n".join(["a,b,class", *lines]), encoding="utf-8")
    return path
