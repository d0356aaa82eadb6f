"""Exercises against an oracle that reads only the printed question."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.cli import main
from descentlab.app.exercises.generation import ExerciseSource, generate_exercises
from descentlab.app.exercises.gift import format_gift
from descentlab.app.exercises.sheet import format_key, format_sheet
from descentlab.core.descent.exercises.questions import NoVariantError, Question
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.experiments.experiment import Experiment, Scene
from descentlab.data.experiments.experiment_file import load_descent_state, save_experiment
from descentlab.data.experiments.function_source import FunctionSource
from support.browser import open_browser
from support.exercise_oracle import PrintedQuestion
from support.gift import parse_gift

LINE, CLASSES = GeneratedData(shape="line"), GeneratedData(shape="blobs", class_count=4)
MARKUP = "<img src=x onerror=alert(1)> a::b {=1~2#3} \\n &&058; // $CATEGORY: 5/6\n\nend:\\"


def create_state(source=None, **settings):
    state = DescentState(source=source) if source else DescentState()
    return state.replace_run_config(state.run_config.apply_settings({"epochs": 8} | settings))


SCENES = {
    "iris": create_state(),
    "diverged": create_state(rate=5.0, epochs=200),
    "raw_mean": create_state(standardize=False, reduction="mean", penalty="l2", strength=1e-4),
    "logistic_adam": create_state(loss="logistic", optimizer="adam", rate=0.1, schedule="cosine"),
    "hinge_sgd": create_state(loss="hinge", mode="sgd", penalty="l2", optimizer="nesterov"),
    "perceptron": create_state(loss="perceptron", optimizer="adagrad", schedule="inverse"),
    "polynomial": create_state(expansion="polynomial", degree=6, loss="logistic"),
    "newton": create_state(loss="logistic", optimizer="newton", rate=1.0, penalty="l2"),
    "lasso": create_state(LINE, penalty="l1", proximal=True, line_search=True, rate=0.01),
    "huber": create_state(LINE, loss="huber", delta=0.7, mode="minibatch", reduction="mean"),
    "absolute": create_state(LINE, loss="absolute", optimizer="rmsprop", schedule="step"),
    "softmax": create_state(CLASSES, loss="softmax", optimizer="momentum", mode="minibatch"),
    "network": create_state(model="network", loss="logistic", dropout=0.2),
    "relu": create_state(CLASSES, model="network", loss="softmax", hidden=(3,), activation="relu"),
    "valley": create_state(FunctionSource("valley"), rate=0.4, gradient_noise=0.1),
    "parabola": create_state(FunctionSource("(x - 1)^2"), optimizer="newton", rate=1.0),
    "rosenbrock": create_state(FunctionSource("rosenbrock"), line_search=True, rate=1.0),
    "coupled": create_state(
        FunctionSource("x^2 + x*y + 3y^2"), optimizer="adam", schedule="cosine", epochs=1
    ),
    "waves": create_state(FunctionSource("sin(x*y) + log(x)"), optimizer="adam", rate=0.1),
}


def generate(state, variant_count=2, seed=0, questions=None, title="Scene"):
    source = ExerciseSource(1, title, state)
    questions = questions or [each for each in Question if not source.find_exclusion(each)]
    return generate_exercises("Set", {source: questions}, variant_count, seed, Progress())


def list_questions(*arguments, **options):
    return parse_gift(format_gift(generate(*arguments, **options)))


def run_exercises(capsys, *arguments):
    status = main(["exercises", *map(str, arguments)])
    return status, *capsys.readouterr()


@pytest.fixture
def course(tmp_path):
    titles = {"iris": MARKUP, "hinge_sgd": "Hinge"}
    scenes = tuple(Scene(title, Experiment(SCENES[key])) for key, title in titles.items())
    save_experiment(Experiment(SCENES["valley"], scenes=scenes), path := tmp_path / "a&b.descent")
    return path


@pytest.mark.parametrize("key", SCENES)
def test_printed_question_determines_the_answer(key):
    questions = list_questions(SCENES[key], 1)
    assert len(questions) >= 3
    for question in questions:
        printed, (right, *wrong) = PrintedQuestion(question.text), question.answers
        assert printed.compute_response() == pytest.approx(right.value, abs=right.tolerance / 50)
        assert right.fraction == 1 and len(printed.rows) <= 4 and len(printed.names) <= 21
        for each in wrong:
            assert abs(each.value - right.value) > each.tolerance + 1.9 * right.tolerance
            assert question.grade_response(each.value) is each and each.fraction == 0
        answer_line = html.unescape(question.general_feedback.rpartition("Answer:")[2])
        stated = re.findall(r"(?:>|, )([^ <>]+) = ([−\d.]+)", answer_line)
        assert stated
        for symbol, value in stated:
            expected = printed.solve()[symbol]
            assert float(value.replace("−", "-")) == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("key", ["iris", "softmax", "logistic_adam", "relu"])
def test_student_faults_get_their_feedback(key):
    for question in list_questions(SCENES[key], 2, questions=[Question.WEIGHTS]):
        printed = PrintedQuestion(question.text)
        row_count = 2 if key == "softmax" else len(printed.rows)
        factors = {
            "wrong sign": -1,
            "doubled gradient": 2,
            "mean instead of sum": 1 / row_count,
            "frozen bias": printed.is_penalized,
        }
        for name, factor in factors.items():
            response = printed.compute_response(alter_gradient=lambda g, k=factor: k * g)
            answer = question.grade_response(response)
            assert answer.fraction == 0 and name in answer.feedback
        assert any("sequential update" in each.feedback for each in question.answers)


def test_loss_and_rate_faults_get_their_feedback():
    loss, rate = list_questions(SCENES["iris"], 1, questions=[Question.LOSS, Question.RATE])
    assert "missing ½" in loss.grade_response(2 * loss.answers[0].value).feedback
    assert "mean instead of sum" in loss.grade_response(loss.answers[0].value / 3).feedback
    assert "1/λmax" in rate.grade_response(rate.answers[0].value / 2).feedback


def test_variants_are_distinct_and_depend_only_on_the_seed():
    def list_texts(count, seed):
        questions = list_questions(SCENES["parabola"], count, seed, [Question.GRADIENT])
        return [each.text for each in questions]

    texts = list_texts(50, 1)
    assert len(set(texts)) == 50 and texts[:3] == list_texts(3, 1) != list_texts(3, 2)


def test_function_without_a_slope_gets_an_error():
    with pytest.raises(NoVariantError, match="Flat"):
        generate(create_state(FunctionSource("x - x + 1")), 1, 0, [Question.WEIGHTS], "Flat")


def test_private_rows_do_not_affect_the_exercises(tmp_path):
    """Two tables with the same rounded moments, but no row in common, give the same questions."""
    texts = []
    for seed in (0, 1):
        rows = np.random.default_rng(seed).normal(size=(40, 2))
        lines = [f"{a},{b},{['ill', 'well'][index % 2]}" for index, (a, b) in enumerate(rows)]
        (table := tmp_path / f"{seed}.csv").write_text("\n".join(["secret,dose,class", *lines]))
        path = table.with_suffix(".descent")
        assert main(["fit", str(table), "--rate", "0.01", "--save", str(path)]) == 0
        exercise_set = generate(load_descent_state(path), 1)
        texts.append(format_gift(exercise_set) + format_key(exercise_set))
    assert texts[0] == texts[1] and "Random rows" in texts[0] and "secret" not in texts[0]


def test_command_writes_three_files(course, tmp_path, capsys):
    gift, sheet, key = (tmp_path / name for name in ("a.gift", "a.html", "key.html"))
    options = "--variants", 2, "--gift", gift, "--sheet", sheet, "--key", key, "--json"
    status, output, _errors = run_exercises(capsys, course, *options)
    result, questions = json.loads(output), parse_gift(gift.read_text(encoding="utf-8"))
    answers = [each["answer"] for exercise in result["exercises"] for each in exercise["variants"]]
    assert status == 0 and len(answers) == 2 * (4 + 3) and "quadratic" in result["notes"][0]
    assert [each.answers[0].value for each in questions] == pytest.approx(answers, abs=1e-2)
    assert html.unescape(questions[0].name) == f"Next weights 1 ({MARKUP.replace('\n', ' ')})"
    assert "<" not in questions[0].name
    assert {each.category.count("/") for each in questions} == {2}
    sheet_text, key_text = (path.read_text(encoding="utf-8") for path in (sheet, key))
    assert "Answer" not in sheet_text and key_text.count("Answer:") == len(answers)
    articles = re.findall(r"<article>.*?</article>", sheet_text, re.DOTALL)
    assert PrintedQuestion(articles[1]).solve()["L"] == pytest.approx(answers[2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scene 3", "no scene 3"),
        ("--scene 1:loss --scene 2:rate", "quadratic bowl"),
        ("--scene 2 --ask loss,rate", "quadratic bowl"),
        ("--ask hessian", "weights,loss,gradient,rate"),
        ("--variants 1001", "between 1 and 1000"),
        ("--seed=-1", "seed must be"),
        ("--gift a.csv", "must end in .gift"),
        ("--sheet a.html --key ./a.html", "different files"),
    ],
)
def test_bad_options_get_a_message(course, capsys, monkeypatch, options, message):
    monkeypatch.chdir(course.parent)
    status, _output, errors = run_exercises(capsys, course, *options.split())
    assert status == 2 and message in errors


def test_pages_show_markup_as_text(tmp_path):
    exercise_set = generate(SCENES["softmax"], 1, title=MARKUP)
    with open_browser() as browser:
        for format_page in (format_sheet, format_key):
            path = tmp_path / f"{format_page.__name__}.html"
            path.write_text(format_page(replace(exercise_set, title=MARKUP)), encoding="utf-8")
            browser.get(path.as_uri())
            assert "<img src=x onerror=alert(1)>" in browser.find_element("tag name", "h2").text
            assert not browser.find_elements("css selector", "img, script, link")
            assert not browser.get_log("browser")
