"""A scikit-learn program that repeats a comparison. It holds its data, and needs no file."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from descentlab.app.export import comparison_decision_code as decisions
from descentlab.app.export.expected_results import generate_expectations
from descentlab.app.export.text import CodeCell, format_literal
from descentlab.app.messages.evaluation import get_disclaimer, get_model_name, get_simulated_notice
from descentlab.app.messages.evaluation_methods import describe_split, list_method_cautions
from descentlab.app.messages.i18n import _
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.estimators.base import EstimatorCode
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.core.evaluation.results import (
    Comparison,
    GridSearchResult,
    ModelResult,
    SplitMethod,
)
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.table import format_float

_IMPORTS = {  # Those that the generated code uses are kept.
    "importlib.metadata": ["version"],
    "sklearn.compose": ["make_column_transformer"],
    "sklearn.impute": ["SimpleImputer"],
    "sklearn.metrics": ["accuracy_score", "roc_auc_score"],
    "sklearn.model_selection": ["GridSearchCV", "train_test_split"],
    "sklearn.pipeline": ["make_pipeline"],
    "sklearn.preprocessing": ["OneHotEncoder", "StandardScaler"],
}

_REPORT = """
def compute_scores(model, X):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    decisions = model.decision_function(X)
    return decisions if decisions.ndim == 2 else np.column_stack([-decisions, decisions])


def compute_auc(model, X, y):
    # The mean over the scored classes that occur in y, each against the rest.
    scores = dict(zip(model.classes_, compute_scores(model, X).T))
    aucs = [
        roc_auc_score(y == label, scores[label]) if label in scores else 0.5
        for label in scored_labels
        if 0 < (y == label).sum() < len(y)
    ]
    return np.mean(aucs) if aucs else float("nan")


def print_scores(models, X, y):
    results = {}
    for name, model in models.items():
        results[name] = accuracy_score(y, model.predict(X)), compute_auc(model, X, y)
        print("{:9} accuracy {:.6f}  AUC {:.6f}".format(name, *results[name]))
    return results
"""


@dataclass
class _Step:
    """A step's code in each section of the script."""

    definitions: list[str] = field(default_factory=list)
    row_indices: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)


def build_cells(snapshot: ComparisonSnapshot) -> list[CodeCell]:
    comparison = snapshot.comparison
    results, config = comparison.results.values(), comparison.config
    codes = {
        result: result.spec.generate_code(result.fitted.subset.encode(config)) for result in results
    }
    split = _generate_split(comparison)
    fits = {result: _generate_fit(comparison, result, code) for result, code in codes.items()}
    fold_codes = [
        code for result in results for code in decisions.list_fold_codes(comparison, result.fitted)
    ]
    fold_definitions = {code.definitions for code in fold_codes}
    fold_definitions -= {code.definitions for code in codes.values()}
    method = [
        *generate_expectations(comparison),
        CodeCell(describe_split(comparison), "\n\n".join(split.definitions)),
        CodeCell(
            _("Every model learns its encoding from its own training rows."),
            _generate_pipeline(comparison.dataset, comparison.config.standardize),
        ),
        *(
            CodeCell(
                _("Tune and fit {model}. This may take minutes.").format(
                    model=get_model_name(result.model)
                )
                if result.spec.search_space
                else get_model_name(result.model),
                "\n\n".join(fit.definitions),
            )
            for result, fit in fits.items()
        ),
        *decisions.generate_decision_cells(comparison, sorted(fold_definitions)),
        CodeCell(_("Judge them on the test rows."), _REPORT),
    ]
    steps = [split, *fits.values()]
    row_indices = [line for step in steps for line in step.row_indices]
    calls = [line for step in steps for line in step.calls]
    imports = _generate_imports(
        "".join(cell.code for cell in method), [*codes.values(), *fold_codes]
    )
    title = [
        _("A comparison of classifiers from Descent Lab, with the rows it used."),
        get_simulated_notice() if comparison.dataset.is_simulated else "",
        *list_method_cautions(comparison),
        get_disclaimer(),
    ]
    data = _("The last column is the class. Classes and categories are indices into their lists.")
    return [
        CodeCell(" ".join(filter(None, title)), imports),
        *method,
        CodeCell(data, "\n".join([_generate_data(snapshot), *row_indices])),
        CodeCell(
            _("Fit the models."),
            "\n".join(
                ["models = {}", *calls, "check_results(print_scores(models, X[test], y[test]))"]
            ),
        ),
    ]


def _generate_imports(script: str, codes: Iterable[EstimatorCode]) -> str:
    names_by_module = defaultdict[str, set[str]](set)
    for imports in (_IMPORTS, decisions.IMPORTS, *(code.imports for code in codes)):
        for module, names in imports.items():
            names_by_module[module] |= {name for name in names if re.search(rf"\b{name}\b", script)}
    lines = [
        f"from {module} import {', '.join(sorted(names))}"
        for module, names in sorted(names_by_module.items())
        if names
    ]
    return "\n".join(["import numpy as np", *lines])


def _generate_data(snapshot: ComparisonSnapshot) -> str:
    dataset, full = snapshot.comparison.dataset, snapshot.comparison.split.full
    classes = [dataset.class_names[index] for index in full.class_order]
    scored_labels = sorted(map(full.class_order.index, list_scored_classes(len(classes))))
    lines = [
        f"target = {format_literal(snapshot.state.selection.target)}",
        f"classes = {format_literal(classes)}",
        f"{scored_labels = }",
        f"features = {format_literal([feature.name for feature in dataset.features])}",
    ]
    if any(feature.categories for feature in dataset.features):
        lines.append(
            f"categories = {format_literal([each.categories for each in dataset.features])}"
        )
    table = np.column_stack([dataset.X, full.labels])
    rows = "\n".join(" ".join(map(format_float, row.tolist())) for row in table)
    lines.append(f'table = np.loadtxt("""\\\n{rows}\n""".splitlines())')
    return "\n".join([*lines, "X, y = table[:, :-1], table[:, -1].astype(int)"])


def _format_array(values: IntArray) -> str:
    return f"np.array({textwrap.fill(format_literal(values), 80, subsequent_indent='    ')})"


def _generate_split(comparison: Comparison) -> _Step:
    row_split, split = comparison.split, comparison.config.split
    has_merged_stratum = row_split.is_stratified and 1 in row_split.full.class_counts
    if row_split.method is SplitMethod.RANDOM and not has_merged_stratum:
        stratify = ", stratify=y" if row_split.is_stratified else ""
        options = f"test_size={split.test_size!r}, random_state={split.seed}{stratify}"
        body = [f"return train_test_split(np.arange(len(y)), {options})"]
        return _Step([_format_function("split_rows(y)", body)], [], ["train, test = split_rows(y)"])
    arrays = {"train": row_split.train.indices, "test": row_split.test.indices}
    checks = ["assert not np.isin(test, train).any()"]
    if row_split.is_grouped:
        arrays["groups"] = row_split.full.groups
        checks.append("assert not np.isin(groups[test], groups[train]).any()")
    if row_split.full.time_ranks is not None and row_split.train.time_ranks is not None:
        arrays["time_ranks"] = row_split.full.time_ranks
        checks.append("assert time_ranks[train].max() < time_ranks[test].min()")
    return _Step(
        [_format_function("check_split(train, test)", checks)],
        [f"{name} = {_format_array(values)}" for name, values in arrays.items()],
        ["check_split(train, test)"],
    )


def _format_function(signature: str, body: list[str]) -> str:
    return f"def {signature}:\n" + textwrap.indent("\n".join(body), "    ")


def _generate_pipeline(dataset: Dataset, standardize: bool) -> str:
    has_missing = bool(np.isnan(dataset.X).any())
    numbers = ['SimpleImputer(strategy="median", keep_empty_features=True)'] * has_missing
    numbers += ["StandardScaler()"] * standardize
    if not any(feature.categories for feature in dataset.features):
        return f"def pipeline(model):\n    return make_pipeline({', '.join([*numbers, 'model'])})"
    categories = ['SimpleImputer(strategy="most_frequent")'] * has_missing
    categories += ['OneHotEncoder(handle_unknown="ignore", sparse_output=False)']
    number_steps = f"make_pipeline({', '.join(numbers)})" if numbers else '"passthrough"'
    return f"""
def pipeline(model):
    number = {number_steps}
    category = make_pipeline({", ".join(categories)})
    columns = [(category if names else number, [at]) for at, names in enumerate(categories)]
    return make_pipeline(make_column_transformer(*columns), model)
"""


def _define_rows(comparison: Comparison, name: str, rows: IntArray) -> tuple[str, list[str]]:
    """Return the variable that holds `rows`, and the lines that define it for a subsample."""
    if len(rows) == len(comparison.split.train):
        return "train", []
    return name, [f"{name} = {_format_array(rows)}"]


def _generate_fit(comparison: Comparison, result: ModelResult, code: EstimatorCode) -> _Step:
    model, search = result.model, result.fitted.search
    step = _Step([code.definitions.strip("\n")] if code.definitions else [])
    body, parameter, argument = [f"model = pipeline({code.constructor})"], "", ""
    if search is not None:
        _add_search(step, comparison, model, body[0], search)
        body.append("model.set_params(**params)")
        best = "  ".join(f"{name} {{model[-1].{name}:.6g}}" for name in search.candidates)
        body.append(f'print(f"{best}")')
        parameter, argument = ", params", f", {model}_search.best_params_"
    elif result.fitted.params:
        body.append(f"model[-1].set_params(**{result.fitted.params!r})")
    rows, definition = _define_rows(comparison, f"{model}_rows", result.fitted.subset.indices)
    step.definitions.append(
        _format_function(f"fit_{model}(X, y{parameter})", [*body, "return model.fit(X, y)"])
    )
    step.row_indices += definition
    step.calls.append(f'models["{model}"] = fit_{model}(X[{rows}], y[{rows}]{argument})')
    step.calls += decisions.generate_decision_calls(comparison, result.fitted)
    return step


def _add_search(
    step: _Step, comparison: Comparison, model: str, constructor: str, search: GridSearchResult
) -> None:
    rows, lines = _define_rows(comparison, f"{model}_search_rows", search.row_indices)
    folds = str(search.fold_count)
    if comparison.split.method is not SplitMethod.RANDOM:
        # `GridSearchCV` gets all rows, and these folds select the training rows among them.
        rows, folds = ":", f"{model}_folds"
        pairs = (", ".join(map(_format_array, fold)) for fold in search.fold_rows)
        lines = [f"{folds} = [", *(f"    ({pair})," for pair in pairs), "]"]
        step.calls.append(f"for fold in {folds}:\n    check_split(*fold)")
    grid = ", ".join(
        f'f"{{step}}__{name}": {_format_candidates(values)}'
        for name, values in search.candidates.items()
    )
    scoring = "compute_auc" if search.metric == "auc" else f'"{search.metric}"'
    body = [
        constructor,
        "step = model.steps[-1][0]",
        f"grid = {{{grid}}}",
        f"search = GridSearchCV(model, grid, cv=folds, scoring={scoring}, refit=False)",
        "return search.fit(X, y)",
    ]
    step.definitions.append(_format_function(f"search_{model}(X, y, folds)", body))
    step.row_indices += lines
    step.calls.append(f"{model}_search = search_{model}(X[{rows}], y[{rows}], {folds})")


def _format_candidates(values: FloatArray | IntArray) -> str:
    """Return a call of `np.logspace` if that reproduces `values`, and otherwise a list."""
    if values.dtype.kind == "f" and values.min() > 0:
        start, stop = np.log10(values[[0, -1]]).tolist()
        if np.allclose(np.logspace(start, stop, len(values)), values, rtol=1e-14, atol=0):
            return f"np.logspace({format_float(start)}, {format_float(stop)}, {len(values)})"
    return repr(values.tolist())
