"""Plays each built-in lesson in the window, with wrong and then correct input."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from descentlab.app.descent.network.row_trace import RowTrace
from descentlab.app.descent.tab import DescentTab
from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS, allows_start_drag, list_changed_keys
from descentlab.app.plotting.legend import Legend
from descentlab.app.plotting.plot import Plot
from descentlab.data.lessons.loader import load_builtin_lessons
from descentlab.data.lessons.markup import list_formulas
from support.diagram import click_layer_button, click_weight


@dataclass
class StepSolution:
    """An action is the name of a `LessonDriver` method, with its arguments."""

    answer: object = None
    wrong_answer: object = None
    action: tuple = ()
    wrong_action: tuple = ()
    extra_actions: tuple = ()  # Other actions whose results the step's text gives.


def solve_by_typing(answer, key, correct, wrong, *extra_actions):
    extra_actions = tuple(("type_text", key, value) for value in extra_actions)
    return StepSolution(
        answer,
        answer and answer % 2 + 1,
        ("type_text", key, correct),
        ("type_text", key, wrong),
        extra_actions,
    )


def solve_by_start(answer, correct, wrong):
    return StepSolution(answer, answer % 2 + 1, ("type_start", *correct), ("type_start", *wrong))


def solve_by_selection(answer, key, correct, wrong):
    return StepSolution(
        answer,
        answer and answer % 2 + 1,
        ("select_option", key, correct),
        ("select_option", key, wrong),
    )


def solve_by_click(answer, correct, wrong):
    return StepSolution(answer, answer % 2 + 1, ("click", correct), ("click", wrong))


def drag_boundary(driver):
    """Slide its middle into the gap between the species, then turn it by its left end."""
    driver.drag("data_plot", (-0.5, -0.7), (-0.5, -0.3), (-0.5, -0.05))
    driver.wait_until_idle()
    bias, weight_1, weight_2 = driver.controller.goal_values["start"]
    driver.drag(
        "data_plot", (-2.6, -(bias - 2.6 * weight_1) / weight_2), (-2.6, 0.4), (-2.6, -0.35)
    )


def open_svm_search(driver):
    driver.click("compare_model_svm")
    driver.open_page("search")


def add_first_layer(driver):
    click_layer_button(driver.find_control("network_plot"), "add_layer", 0)


def advance_two_stages(driver):
    for _stage in range(2):
        driver.click("stage_next")


def click_edge(index, driver):
    click_weight(driver.find_control("network_plot"), index)


def train_with_tanh(driver):
    driver.select_option("activation", "tanh")
    driver.wait_until_idle()
    driver.click("last")


def find_lesson_number(title):
    titles = [lesson.title.get_translation("en") for lesson in load_builtin_lessons(TAB_SCHEMAS)]
    return titles.index(title) + 1


SOLUTIONS = {
    1: [
        solve_by_start(2, (0, 0, 1), (0, 1, 1)),
        solve_by_start(3, (0, "-0,6", -1), (0, -0.6, 1)),
        StepSolution(2, 1, (drag_boundary,), ("type_start", 1, 1, 0)),
    ],
    2: [
        StepSolution("4,65", 7.26),
        solve_by_start(1, (1, 5, 3), (1, 3, 2)),
        solve_by_start(2, (1, 5, 3), (1, 5, 4)),
        StepSolution(None, None, ("type_start", 0, 0, 1), ("type_start", 1, 0, 1)),
    ],
    3: [
        StepSolution(2, 1, ("drag", "contour_plot", (-0.2, 1)), ("drag", "contour_plot", (3, 3))),
        StepSolution(0.083, -0.083, ("press_keys", "Right"), ("click", "last")),
        StepSolution(3, 1, ("press_keys", "End"), ("click", "step_forward")),
    ],
    4: [
        solve_by_typing(3, "rate", 0.0001, 0.01),
        solve_by_typing(None, "rate", 0.005, 0.002, 0.01),
        solve_by_typing(3, "rate", 0.013, 0.012),
        StepSolution(0.0128, 0.0125),
    ],
    5: [
        solve_by_selection(2, "mode", "sgd", "minibatch"),
        StepSolution(2, 1, ("click", "both_modes"), ("select_option", "log_loss", "log")),
        solve_by_typing(1, "rate", 0.05, 0.5),
        solve_by_selection(None, "schedule", "cosine", "constant"),
    ],
    6: [
        solve_by_click(3, "standardize", "first"),
        solve_by_typing(3, "epochs", 800, 400),
        solve_by_click(2, "standardize", "first"),
    ],
    7: [
        StepSolution(0.88, 0.12),
        solve_by_click(1, "last", "step_forward"),
        solve_by_selection(3, "loss", "logistic", "hinge"),
        solve_by_typing(2, "epochs", 5000, 50),
    ],
    8: [
        solve_by_selection(2, "optimizer", "momentum", "adam"),
        solve_by_typing(1, "momentum", 0.99, 0.7),
        solve_by_selection(3, "optimizer", "adam", "momentum"),
    ],
    9: [
        solve_by_selection(2, "expansion", "polynomial", "radial"),
        solve_by_typing(2, "degree", 6, 3),
        solve_by_typing(None, "strength", 1, 0.01, 100),
        solve_by_typing(2, "rows", 1000, 100),
    ],
    10: [
        StepSolution(67, 66),
        solve_by_click(2, "compare_model_logistic", "compare_model_bayes"),
        StepSolution(2, 1, (open_svm_search,), ("open_page", "search")),
        solve_by_typing(1, "compare_seed", 5, 3),
        solve_by_typing(3, "compare_threshold", 0.9, 0.3),
    ],
    find_lesson_number("Fitting a line"): [
        solve_by_start(2, (4, 3), (7, 0)),
        solve_by_click(2, "last", "step_forward"),
        solve_by_selection(1, "loss", "absolute", "squared"),
        solve_by_typing(2, "degree", 15, 9),
        solve_by_typing(None, "strength", 0.01, 100),
    ],
    find_lesson_number("Local minima and saddles"): [
        solve_by_start(2, (-1,), (1,)),
        solve_by_start(1, (0, -2), (2, 2)),
        solve_by_start(2, (2, 0.01), (1, 0)),
        solve_by_typing(1, "gradient_noise", 0.1, 1),
        solve_by_selection(2, "optimizer", "adam", "momentum"),
    ],
    find_lesson_number("Finding a bug in your own descent"): [
        solve_by_selection(2, "reduction", "mean", "sum"),
        solve_by_click(2, "seek_mismatch", "last"),
        StepSolution(3, 1),
        solve_by_selection(1, "mode", "sgd", "minibatch"),
    ],
    find_lesson_number("Three classes and softmax"): [
        StepSolution(0.67, 0.5),
        StepSolution(2, 1, ("press_keys", "Right"), ("click", "last")),
        solve_by_selection(1, "penalty", "l2", "l1"),
        StepSolution(30, 20),
    ],
    find_lesson_number("XOR and the hidden layer"): [
        StepSolution(1, 2, (add_first_layer,), ("type_text", "hidden", 2)),
        StepSolution(2, 1, ("click", "last"), ("click", "step_forward")),
        solve_by_selection(3, "activation", "linear", "relu"),
        solve_by_click(2, "product", "squares"),
    ],
    find_lesson_number("One step of backpropagation"): [
        StepSolution(0.68, 0.83, ("click", "stage_next"), (advance_two_stages,)),
        StepSolution(0.75, -0.25, (advance_two_stages,), ("click", "stage_next")),
        StepSolution(0.32, 0.6, ("click", "stage_next"), ("click", "stage_back")),
        StepSolution(-0.346, -0.654, (partial(click_edge, 1),), (partial(click_edge, 5),)),
    ],
    find_lesson_number("Initialization and vanishing gradients"): [
        solve_by_selection(2, "init", "zeros", "he"),
        StepSolution(1, 2, ("select_option", "edges", "gradients"), ("click", "last")),
        StepSolution(2, 1, (train_with_tanh,), ("click", "last")),
        solve_by_selection(2, "init", "he", "zeros"),
    ],
}


def perform_action(driver, action):
    method, *arguments = action
    if callable(method):
        method(driver)
    else:
        getattr(driver, method)(*arguments)
    driver.wait_until_idle()


def list_outcome_widgets(driver):
    """Return the visible widgets that state a result before the student has predicted it."""
    names = ("use_rate", "rate_map", "rate_map_caption")
    widgets = [widget for name in names for widget in driver.find_visible(name)]
    widgets += [label for label in driver.find_visible("status") if label.text()]
    for panel in driver.find_visible("contour_panel"):
        widgets += [legend for legend in panel.findChildren(Legend) if legend.isVisible()]
    return widgets


def check_stray_clicks(driver, step):
    """Click and drag all over each plot, unless the step asks for that."""
    if allows_start_drag(step):
        return
    edits_diagram = bool({"hidden", "selected_weight"} & set(step.controls))
    for plot in driver.view.findChildren(Plot):
        if plot.isVisible() and not (edits_diagram and plot.objectName() == "network_plot"):
            driver.click_across(plot)
    driver.wait_until_idle()
    changed_keys = list_changed_keys(step, driver.view.model.state)
    plotted_settings = {"strength"} if "penalty" in step.panels else set()  # Set by a click.
    assert set(changed_keys) <= {"epoch", "bounds", *plotted_settings}
    if changed_keys or driver.controller.lesson.tab == "classifiers":
        driver.click("lesson_reset")
        driver.wait_until_idle()


def collect_displayed_numbers(driver):
    goal_values, model = driver.controller.goal_values, driver.view.model
    numbers = [value for value in goal_values.values() if isinstance(value, int | float | tuple)]
    numbers = [value for value in numbers if np.asarray(value).dtype.kind in "if"]
    if isinstance(driver.view, DescentTab) and model.snapshot.task is None:
        numbers += [model.snapshot.current.weights]
    elif isinstance(driver.view, DescentTab) and model.snapshot.run.config.is_network:
        trace, step = RowTrace(model.snapshot), model.snapshot.current.trace
        numbers += [trace.loss, trace.parameters, step.after.parameters, step.gradient]
        numbers += [array for layer in trace.values for array in layer[:3]]
        numbers += [model.snapshot.run.config.learning_rate]
        numbers += [layer.deltas for layer in trace.gradients]
    elif isinstance(driver.view, DescentTab):
        snapshot, terms = model.snapshot, model.snapshot.current.trace.terms
        analysis, problem = snapshot.comparison.current.analysis, snapshot.problem
        limit = analysis.stable_rate_limit or np.nan
        numbers += [snapshot.current.weights, terms.gradient, problem.inputs[0], terms.outputs[0]]
        numbers += [terms.output_gradients[0] ** 2 / 2, analysis.optimum.loss, limit, 2 / limit]
        numbers += [
            problem.expansion.term_count,
            len(problem.train),
            [step_snapshot.loss for step_snapshot in snapshot.steps],
        ]
        if snapshot.state.view.slice_mode == "fixed":
            design_matrix, labels = (
                problem.train.design_matrix,
                problem.train.targets - snapshot.state.view.fixed_weights[0],
            )
            weights, (squares,), *_rest = np.linalg.lstsq(design_matrix[:, 1:], labels)
            numbers += [weights, squares / 2]
    else:
        split = model.comparison.split
        numbers += [len(split.full), len(split.train), len(split.test)]
        for result in model.comparison.results.values():
            cells = result.confusion.counts.diagonal()
            numbers += [result.interval, cells, result.confusion.supports[0]]
        if (grid_search := model.comparison.search) is not None:
            numbers += [grid_search.scores.size, grid_search.scores.shape]
    return np.abs(np.concatenate([np.ravel(item) for item in numbers]))


def find_numbers(text):
    return re.findall(r"(?<![\d.])\d+(?:\.\d+)?%?", re.sub(r"(?<=\d)\u00a0(?=\d{3})", "", text))


def list_formula_sources(markdown):
    return [formula.source for formula in list_formulas(markdown)]


def matches_any_number(stated, numbers):
    digits = stated.removesuffix("%")
    decimals = len(digits.partition(".")[2])
    scale = 100 if stated.endswith("%") else 1
    return (
        np.abs(scale * numbers - float(digits)) <= 0.5001 * 10.0**-decimals * ("." in digits) + 1e-9
    ).any()


# Stated numbers that the app does not compute: definitions and plain arithmetic.
CONSTANTS = {
    4: {"1%": 0.01},
    5: {"1%": 0.01},
    6: {"1%": 0.01},
    7: {"0.88": 1 / (1 + np.exp(-2))},
    8: {"1%": 0.01},
    10: {"95%": 0.95, "0.5": 0.5},
    find_lesson_number("Three classes and softmax"): {
        "0.67": np.exp(2) / np.exp([2, 1, 0]).sum(),
        "0.33": 1 / 3,
        "30": 10 * 3,
    },
    find_lesson_number("Initialization and vanishing gradients"): {"0.01": 0.01},
}


@pytest.mark.parametrize("number", SOLUTIONS)
def test_lesson_requires_correct_input_and_states_computed_numbers(driver, number):
    driver.start_lesson(number)
    lesson, displayed = driver.controller.lesson, [list(CONSTANTS.get(number, {}).values())]
    for step, solution in zip(lesson.steps, SOLUTIONS[number], strict=True):
        driver.wait_until_idle()
        displayed.append(collect_displayed_numbers(driver))
        assert not driver.can_continue and not driver.controller.has_disallowed_changes
        assert not any(goal.is_met(driver.controller.goal_values) for goal in step.goals)
        assert not driver.view.sidebar.isVisible()
        if solution.answer is not None:
            assert not list_outcome_widgets(driver)
            driver.submit_answer(solution.wrong_answer)
        if lesson.tab == "descent":
            assert bool(driver.find_visible("rate_map")) == ("rate" in step.controls)
            assert bool(driver.read_text("status")) == ("playback" in step.panels)
        check_stray_clicks(driver, step)
        if solution.action:
            assert not driver.read_text("lesson_verdict").startswith(("✓", "✗"))
            for action in (
                solution.wrong_action,
                "reset",
                solution.action,
                *solution.extra_actions,
            ):
                if action == "reset":
                    assert (
                        not driver.controller.current_step.has_met_goals and not driver.can_continue
                    )
                    driver.click("lesson_reset")
                    driver.wait_until_idle()
                else:
                    perform_action(driver, action)
                    displayed.append(collect_displayed_numbers(driver))
            assert driver.read_text("lesson_goal_1").startswith("✓")
        if solution.answer is not None:
            assert driver.read_text("lesson_verdict").startswith("✗")
            assert not driver.can_continue and not driver.read_text("lesson_explanation")
            driver.submit_answer(solution.answer)
            assert driver.read_text("lesson_verdict").startswith("✓")
        assert driver.can_continue
        assert driver.read_text("lesson_explanation") == step.explanation.get_translation(
            "en"
        ).replace("\u00a0", " ")
        assert driver.window.size().toTuple() == (1366, 768)
        if step is not lesson.steps[-1]:
            driver.click("lesson_next")

    driver.click("lesson_leave")
    assert driver.find_control(f"lesson_{number}").accessibleName().endswith("(finished)")
    numbers = np.concatenate(displayed)
    texts = [text for step in lesson.steps for text in (step.text, step.explanation)]
    stated = {item for text in texts for item in find_numbers(text.get_translation("en"))}
    # Small whole numbers are mostly parts of formulas.
    claims = {item for item in stated if not item.isdigit() or int(item) > 10}
    assert {item for item in claims if not matches_any_number(item, numbers)} == set()


def test_every_text_is_in_both_languages_with_the_same_numbers():
    lessons = load_builtin_lessons(TAB_SCHEMAS)
    assert len(lessons) == len(SOLUTIONS)
    for lesson in lessons:
        for text in (
            lesson.title,
            lesson.summary,
            *(t for s in lesson.steps for t in s.collect_texts().values()),
        ):
            english, spanish = text.translations["en"], text.translations["es"]
            assert sorted(find_numbers(english)) == sorted(find_numbers(spanish)), spanish
            assert sorted(list_formula_sources(english)) == sorted(list_formula_sources(spanish))
            assert english != spanish or english == "No"


def test_iris_species_overlap_as_lesson_1_states():
    from sklearn.datasets import load_iris

    points = load_iris().data[:, [1, 3]]
    assert set(map(tuple, points[50:100])) & set(map(tuple, points[100:]))
