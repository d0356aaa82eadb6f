"""The check of a printed run, against student code that shares nothing with the app."""

import numpy as np
import pytest
from simulations import run_check

from descentlab.app.api.run_check import check_history
from descentlab.app.messages.check import FAULT_TEXTS, describe_verdict, list_check_notes
from descentlab.core.descent.check import errors
from descentlab.core.descent.check.diagnosis import FAULT_CODES
from descentlab.core.descent.check.result import NoteKind
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import FunctionProblem
from descentlab.data.experiments.function_source import FunctionSource
from support.descent import make_config, make_iris_problem, make_run
from support.student_code import MODELS, Assignment, draw_assignment, print_history

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Faulty student code overflows.


def create_lab(**settings):
    dataset = make_iris_problem().dataset
    defaults = {"mode": "batch", "reduction": "sum", "rate": 0.001, "epochs": 20}
    return Assignment("squared", dataset.X, dataset.y, defaults | settings)


def check(assignment, history, style="numpy"):
    text = print_history(history, style)
    return check_history(text, assignment.create_problem(), assignment.create_config())


def list_note_kinds(result):
    return [note.kind for note in result.notes]


def list_fault_cases():
    cases = {}
    for index, model in enumerate(MODELS):
        settings = {"penalty": "l2", "strength": 0.5, "reduction": ("sum", "mean")[index % 2]}
        settings |= {"epochs": 4}
        settings |= {"optimizer": "adam"} if model == "regression" else {}
        assignment = draw_assignment(np.random.default_rng(index), model, "batch", **settings)
        cases = dict.fromkeys(assignment.faults, assignment) | cases if index else cases
        cases |= {"missing_bias_correction": assignment} if not index else {}
    return cases


FAULT_CASES = list_fault_cases()


def test_every_fault_has_a_case_and_a_text():
    assert {*FAULT_CASES, "history_not_copied"} == {*FAULT_CODES} == FAULT_TEXTS.keys()


@pytest.mark.parametrize("fault", FAULT_CASES)
def test_fault_is_named_at_its_first_wrong_step(fault):
    assignment = FAULT_CASES[fault]
    start = assignment.draw_start(np.random.default_rng(0))
    history, correct = assignment.train([fault], start=start), assignment.train(start=start)
    result = check(assignment, history, "%.18e")
    step = np.flatnonzero(~np.isclose(history, correct, atol=1e-9).all(axis=1))[0]
    assert (result.matches, result.first_mismatch_step, result.diagnosis) == (False, step, [fault])
    assert result.mismatch.expected == pytest.approx(correct[step])


@pytest.mark.parametrize("style", ["numpy", "lines", "list", "%.3f", "%.4g", "%.2e"])
@pytest.mark.parametrize(("is_bias_last", "first_row"), [(False, 1), (True, 0)])
def test_digits_bias_last_and_missing_start_are_allowed(style, is_bias_last, first_row):
    lab = create_lab(epochs=8)
    history = np.roll(lab.train(), -is_bias_last, axis=1)[first_row:]
    result = check(lab, history, style)
    assert (result.verdict, result.reading.is_reordered) == ("match", is_bias_last)
    assert (NoteKind.MISSING_START in list_note_kinds(result)) == bool(first_row)


def test_error_of_two_units_in_the_last_digit_has_no_known_cause():
    history = create_lab().train().round(4)
    history[13, 2] += 2e-4
    result = check(create_lab(), history, "%.4f")
    assert (result.first_mismatch_step, result.diagnosis) == (13, [])


def test_correct_run_lists_the_faults_that_it_cannot_reveal():
    # The bias's gradient is zero throughout, so it does not matter whether or when it is applied.
    result = check(create_lab(), create_lab().train())
    assert result.undetectable_faults == ("frozen_bias", "sequential_update")


def test_faults_with_the_same_numbers_are_all_listed():
    lab = create_lab(epochs=5)
    lab.features, lab.labels = np.array([[1.0], [3.0]]), np.array([0, 1])
    lab.settings["reduction"] = "mean"  # With two rows, the sum is twice the mean.
    result = check(lab, lab.train(["doubled_gradient"]))
    assert result.diagnosis == ["sum_instead_of_mean", "doubled_gradient"]


def test_two_faults_together_are_named():
    faults = ("gradient_sign", "sample_standard_deviation")
    assert check(create_lab(), create_lab().train(faults)).explanations == (faults,)


def test_another_rate_is_reported_and_no_fault_is_blamed():
    result = check(create_lab(), create_lab(rate=0.0037).train())
    assert (result.diagnosis, result.notes[0]) == ([], (NoteKind.OTHER_RATE, 0.0037))


def test_history_of_references_is_recognized():
    history = np.tile(create_lab().train()[-1], (21, 1))
    assert check(create_lab(), history).diagnosis == ["history_not_copied"]


def test_overflowing_run_is_still_diagnosed():
    lab = create_lab(rate=0.01, epochs=500)
    history = lab.train(["not_standardized"])
    assert np.isnan(history[-1]).all()
    assert check(lab, history).diagnosis == ["not_standardized"]


def test_single_precision_is_no_fault():
    result = check(create_lab(), create_lab().train(dtype=np.float32), "%.18e")
    assert (result.verdict, list_note_kinds(result)) == ("match", [NoteKind.SINGLE_PRECISION])


def test_any_start_is_allowed_unless_one_is_set():
    history = create_lab().train(start=np.array([0.31415, -1.27182, 2.14142]))
    assert check(create_lab(), history, "%.3f").matches
    result = check(create_lab(start=(0.0, 0.0, 0.0)), history)
    assert (result.first_mismatch_step, result.diagnosis) == (0, [])


def test_final_weights_give_what_they_can():
    lab = create_lab()
    assert NoteKind.FINAL_VALUES_ONLY in list_note_kinds(result := check(lab, lab.train()[-1]))
    assert result.matches
    assert check(lab, lab.train()[-2]).diagnosis == ["off_by_one"]
    assert check(lab, lab.train(["sequential_update"])[-1]).diagnosis == ["sequential_update"]
    converged = create_lab(rate=0.005, epochs=90)
    assert "doubled_gradient" in check(converged, converged.train()[-1], "%.6f").undetectable_faults


@pytest.mark.parametrize("scale", [1, 2, 0.01])
def test_losses_give_what_they_can(scale):
    lab, data = create_lab(), make_iris_problem().train

    def compute_losses(faults):
        return (
            scale * ((lab.train(faults) @ data.design_matrix.T - data.targets) ** 2).sum(1)[1:] / 2
        )

    assert check(lab, compute_losses([])).matches
    assert check(lab, compute_losses(["doubled_gradient"]), "%.5f").diagnosis == [
        "doubled_gradient"
    ]


@pytest.mark.parametrize("optimizer", ["plain", "adam"])
def test_sgd_with_another_shuffle_is_right_and_its_rows_are_found(optimizer):
    assignment = draw_assignment(np.random.default_rng(5), "logistic", "sgd", optimizer=optimizer)
    result = check(assignment, assignment.train(rng=np.random.default_rng(77)))
    rng, count = np.random.default_rng(77), len(assignment.labels)
    expected = [rng.permutation(count) for _epoch in range(assignment.settings["epochs"])]
    assert result.matches
    assert list(result.samples) == np.concatenate(expected).tolist()


@pytest.mark.parametrize("fault", ["gradient_sign", "sample_standard_deviation", "off_by_one"])
def test_sgd_fault_is_named_in_an_unknown_order(fault):
    lab = create_lab(mode="sgd", epochs=2, rate=0.01)
    assert check(lab, lab.train([fault], np.random.default_rng(3)), "%.6f").diagnosis == [fault]


def test_sgd_by_epoch_says_what_cannot_be_checked():
    lab = draw_assignment(np.random.default_rng(1), "regression", "sgd", epochs=2)
    count = len(lab.labels)
    result = check(lab, lab.train(rng=np.random.default_rng(3))[::count])
    assert (result.matches, result.verdict) == (True, "consistent")
    assert "could not be checked exactly" in describe_verdict(result)
    assert "single steps cannot be checked" in list_check_notes(result)[0]
    assert check(lab, lab.train()[::count]).verdict == "match"  # The file's order is known.
    faulty = lab.train(["gradient_sign"], np.random.default_rng(3))[::count]
    assert check(lab, faulty).diagnosis == ["gradient_sign"]


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "adam", "rate": 0.1, "epochs": 60},  # It amplifies the bias's rounding noise.
        {"optimizer": "newton", "loss": "logistic", "rate": 1.0},
        {"line_search": True, "rate": 1.0, "penalty": "l1", "proximal": True},
        {"mode": "minibatch", "loss": "hinge", "schedule": "cosine", "rate_changes": ((14, 0.01),)},
    ],
)
def test_own_runs_of_the_app_match(settings):
    run = make_run(**{"epochs": 5, **settings})
    assert check_history(run.path, make_iris_problem(), run.config).verdict == "match"


def test_function_without_data_is_checked():
    function = FunctionSource("x^2 + 2y^2").load_function()
    problem, config = FunctionProblem(PreprocessingConfig(), function), make_config(rate=0.1)
    path = np.array([-5, -2]) * np.array([0.8, 0.6]) ** np.arange(6)[:, None]
    assert check_history(path, problem, config).matches
    uphill = np.array([-5, -2]) * np.array([1.2, 1.4]) ** np.arange(6)[:, None]
    assert check_history(uphill, problem, config).diagnosis == ["gradient_sign"]


def test_unsuitable_input_raises():
    with pytest.raises(errors.WrongColumnCountError):
        check(create_lab(), np.ones((5, 4)) / 3)
    with pytest.raises(errors.RandomGradientError):
        check_history("1 2", make_iris_problem(), make_config(model="network", dropout=0.5))
    with pytest.raises(errors.TooLongToCheckError):
        check_history("0.1 0.2 0.3", make_iris_problem(), make_config(mode="sgd", epochs=10**6))


def test_weights_that_never_move_do_not_match():
    assert check(create_lab(), np.zeros((4, 3))).first_mismatch_step == 1


def test_one_column_for_each_step_is_accepted():
    assert check(create_lab(), create_lab().train().T).matches


def test_random_numbers_are_blamed_on_no_fault_with_a_wide_spread():
    assignment = draw_assignment(np.random.default_rng(1), "regression", "sgd", epochs=3, rate=0.2)
    size = len(assignment.train()[0])
    result = check(assignment, np.random.default_rng(0).normal(size=(4, size)) - 9)
    assert (result.matches, result.diagnosis) == (False, [])


def test_diverging_run_printed_line_by_line_in_both_notations_matches():
    lab = create_lab(rate=0.03, epochs=30)
    assert check(lab, lab.train(), "lines").matches


def test_fault_that_magnifies_rounding_does_not_explain_a_correct_shuffle():
    _fault, check = run_check.run_trial([6, 102], *run_check.CONDITIONS[6], is_faulty=False)
    assert check.verdict == "consistent"
