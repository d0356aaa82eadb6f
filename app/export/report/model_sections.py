"""What the models are: their hyperparameters, equation, tree, importances and curves."""

import numpy as np

from descentlab.app.export.redaction import list_odds_ratios
from descentlab.app.export.report import figures
from descentlab.app.export.report.blocks import Block, Figure, Grid, Items, Paragraph, Section
from descentlab.app.messages import evaluation_methods as methods
from descentlab.app.messages import evaluation_odds as odds_text
from descentlab.app.messages import models as model_text
from descentlab.app.messages.evaluation import (
    format_class_names,
    format_name,
    get_model_name,
    get_model_summary,
)
from descentlab.app.messages.evaluation_results import describe_correction
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number, format_percent
from descentlab.core.evaluation.equation import EquationTerm, compute_equation
from descentlab.core.evaluation.learning_results import (
    DRAWN_TREE_DEPTH,
    extract_tree,
    list_validation_curves,
)
from descentlab.core.evaluation.results import Comparison, FittedModel
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_COEFFICIENT_DIGITS = 6


def build_methods_section(comparison: Comparison) -> Section:
    rows = [
        [
            get_model_name(model),
            get_model_summary(model),
            model_text.format_hyperparameters(result.fitted, comparison.config).replace(
                " = ", "\u00a0=\u00a0"
            ),
        ]
        for model, result in comparison.results.items()
    ]
    preparation = _(
        "A category becomes one column of 0 and 1 for each of its values. A missing value that is "
        "kept becomes the median or the commonest category. All of this, and all tuning, is "
        "learned from training rows only, inside every fold too."
    )
    header = [_("Model"), _("Description"), _("Hyperparameters")]
    blocks: list[Block] = [
        Paragraph(" ".join(methods.describe_config(comparison))),
        Paragraph(preparation),
        Paragraph(f"{methods.describe_methods(comparison)} {describe_correction(comparison)}"),
        Grid(
            _("The models, with scikit-learn's names for their hyperparameters"),
            header,
            rows,
            is_text=True,
        ),
    ]
    return Section(_("Methods"), blocks)


def build_tuning_section(snapshot: ComparisonSnapshot) -> Section:
    comparison, blocks = snapshot.comparison, list[Block]()
    if (search := comparison.search) is not None and search.scores.size > 1:
        caption = _("From {low} (light) to {high} (dark); the best cell is outlined.").format(
            low=format_percent(search.scores.min()), high=format_percent(search.scores.max())
        )
        blocks.append(Figure(f"{_('SVM search')}. {caption}", [figures.draw_search(search)]))
    key = _("The band is ± 1 SD of the held-out folds, and the dashed line is the training rows.")
    validation_plots = [
        figures.draw_score_curves(
            result.model,
            (curve.setting, curve.values.astype(float), True),
            curve.metric,
            (curve.scores, curve.train_scores),
            curve.best_index,
        )
        for result in comparison.candidates
        if not result.spec.uses_grid
        for curve in list_validation_curves(result.fitted.search)
    ]
    if validation_plots:
        caption = _("Validation curves, with the chosen value circled.")
        blocks.append(Figure(f"{caption} {key}", validation_plots))
    return Section(
        _("Tuning and learning curves") if snapshot.learning_curves else _("Tuning"),
        blocks + _build_learning_blocks(snapshot, key),
    )


def _build_learning_blocks(snapshot: ComparisonSnapshot, key: str) -> list[Block]:
    if not (curves := snapshot.learning_curves):
        return []
    plots = [
        figures.draw_score_curves(
            model,
            (_("Training rows"), curve.row_counts, False),
            "auc",
            (curve.scores, curve.train_scores),
        )
        for model, curve in curves.items()
    ]
    answers = [
        f"{get_model_name(model)}: {model_text.answer_learning_question(curve)} "
        f"{model_text.describe_learning_curve(curve)}"
        for model, curve in curves.items()
    ]
    return [
        Figure(f"{_('Learning curves.')} {key}", plots),
        Paragraph(_("Would more rows help?")),
        Items(answers),
    ]


def build_specification_section(snapshot: ComparisonSnapshot) -> Section:
    comparison, blocks = snapshot.comparison, list[Block]()
    if comparison.linear_result is not None:
        blocks.append(Paragraph(_("The equation of logistic regression, from the training rows:")))
        blocks += _build_equation_blocks(snapshot, comparison.linear_result.fitted)
        blocks += _build_odds_tables(snapshot)
    features = comparison.dataset.features
    withheld = [index for index, each in enumerate(features) if each.name in snapshot.label_codes]
    for result in comparison.candidates:
        if result.spec.has_tree:
            root = extract_tree(result.fitted, DRAWN_TREE_DEPTH)
            caption = _(
                "The decision tree, to {depth} levels at most. A leaf gives its class, and how "
                "many of its training rows have it."
            ).format(depth=DRAWN_TREE_DEPTH)
            blocks.append(Figure(caption, [figures.draw_tree(root, comparison.dataset, withheld)]))
    return Section(_("The fitted models"), blocks + _build_importance_tables(snapshot))


def _build_equation_blocks(snapshot: ComparisonSnapshot, fitted: FittedModel) -> list[Block]:
    equation, dataset = compute_equation(fitted), snapshot.comparison.dataset
    classes = [format_class_names(dataset)[index] for index in equation.class_indices]

    def is_withheld(term: EquationTerm) -> bool:
        feature = dataset.features[term.feature_index]
        codes = set(snapshot.label_codes.get(feature.name, {}).values())
        if term.category is None or term.reference is None:
            return bool(codes)
        return not codes.isdisjoint(
            feature.categories[code] for code in (term.category, term.reference)
        )

    def format_term(term: EquationTerm) -> str:
        feature = dataset.features[term.feature_index]
        if term.category is None:
            return format_name(feature.name)
        return f"[{format_name(feature.name)} = {format_name(feature.categories[term.category])}]"

    terms = [term for term in equation.terms if not is_withheld(term)]
    coefficients = np.array([equation.intercepts, *(term.coefficients for term in terms)])
    labels = [_("Intercept"), *map(format_term, terms)]
    rows = [
        [label, *(format_number(value, _COEFFICIENT_DIGITS) for value in values)]
        for label, values in zip(labels, coefficients.tolist(), strict=True)
    ]
    notes = [_("Features are in their own units.")]
    if any(term.category is not None for term in terms):
        notes.append(
            _("A bracket is 1 if it holds, and otherwise 0. The commonest category has no term.")
        )
    if len(terms) < len(equation.terms):
        notes.append(_("The terms of withheld values are omitted, so the equation is incomplete."))
    if snapshot.comparison.config.decision.is_calibrated:
        notes.append(_("These probabilities are those before recalibration."))
    caption = _("Coefficients of the logistic equation")
    if len(classes) > 1:
        formula = _("P(class) = exp(z) / (the sum of exp(z) over all classes)")
        sums = _("Each class's z is its intercept, plus each of its coefficients times its term.")
        table = Grid(caption, [_("Term"), *classes], rows, " ".join([sums, *notes]))
        return [Paragraph(formula, "formula"), table, *_describe_imputation(snapshot, fitted)]
    products = (
        f" + {value}\u00a0×\u00a0{label}".replace("+ −", "− ", value[0] == "−")
        for label, value in rows[1:]
    )
    return [
        Paragraph(f"P({classes[0]}) = 1 / (1 + exp(−z))", "formula"),
        Paragraph(f"z = {rows[0][1]}{''.join(products)}", "formula"),
        Grid(caption, [_("Term"), _("Coefficient")], rows, " ".join(notes)),
        *_describe_imputation(snapshot, fitted),
    ]


def _describe_imputation(snapshot: ComparisonSnapshot, fitted: FittedModel) -> list[Paragraph]:
    dataset, values = snapshot.comparison.dataset, []
    for index in np.flatnonzero(np.isnan(dataset.X).any(axis=0)).tolist():
        feature, fill = dataset.features[index], fitted.encoder.fill_values[index]
        if feature.categories:
            values.append(
                f"{format_name(feature.name)} = {format_name(feature.categories[int(fill)])}"
            )
        elif feature.name not in snapshot.label_codes:
            values.append(
                f"{format_name(feature.name)} = {format_number(fill, _COEFFICIENT_DIGITS)}"
            )
    sentence = _("A missing value is replaced by: {values}.").format(values="; ".join(values))
    return [Paragraph(sentence, "note")] if values else []


def _build_odds_tables(snapshot: ComparisonSnapshot) -> list[Grid]:
    ratios, classes = list_odds_ratios(snapshot), format_class_names(snapshot.comparison.dataset)
    rows_by_title: dict[str, list[list[str]]] = {}
    for odds in ratios:
        row = [odds_text.format_odds_label(odds), odds_text.format_odds_ratio(odds)]
        rows_by_title.setdefault(odds_text.format_odds_title(odds, classes), []).append(row)
    note = odds_text.describe_odds_ratios(snapshot.comparison, ratios)
    return [
        Grid(_("Odds ratios"), ["", title], rows, note) for title, rows in rows_by_title.items()
    ]


def _build_importance_tables(snapshot: ComparisonSnapshot) -> list[Block]:
    if not (results := snapshot.importances):
        return []
    rows = [
        [
            format_name(feature.name),
            *(
                f"{round(losses.mean(), 3) + 0.0:.3f} ± {losses.std():.3f}".replace("-", "−")
                for losses in (result.importances[index] for result in results.values())
            ),
        ]
        for index, feature in enumerate(snapshot.comparison.dataset.features)
    ]
    note = methods.describe_importance(next(iter(results.values())))
    caption = _("Permutation importance (mean ± SD)")
    return [Grid(caption, ["", *map(get_model_name, results)], rows, note)]
