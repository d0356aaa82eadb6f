import re
from dataclasses import replace
from pathlib import Path

import pytest

from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS, has_disallowed_changes
from descentlab.app.messages import lessons as _messages  # noqa: F401
from descentlab.app.messages.formatter import format_message
from descentlab.core.descent.config import TrainingConfig
from descentlab.data.datasets.painting import create_blank_dataset
from descentlab.data.experiments.descent_state import DescentState, GeneratedData, PaintedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import save_experiment
from descentlab.data.lessons.loader import MAX_BYTES, InvalidLessonError, load_lesson
from descentlab.data.lessons.settings import SETUP_TYPES

MANUAL = (Path(__file__).parents[2] / "docs" / "lecturers.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
STEP = 'title = "T"\n[[step]]\ntext = "x"\n'
GOAL = STEP + '[[step.goal]]\ntext = "g"\n'


@pytest.fixture
def load_content(tmp_path):
    def load_content(content):
        path = tmp_path / "mine.lesson"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_lesson(path, TAB_SCHEMAS)

    return load_content


@pytest.mark.parametrize("tab", TAB_SCHEMAS)
@pytest.mark.parametrize("key", ["iris", "wine"])
def test_built_in_table_has_two_classes(load_content, tab, key):
    (step,) = load_content(f'tab = "{tab}"\n{STEP}setup = {{ data = "{key}" }}').steps
    assert (step.state.source if tab == "descent" else step.state).selection.task == "binary"


def test_manual_example_loads_with_bom_and_crlf(load_content):
    clean, saved = (
        load_content(EXAMPLE),
        load_content(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig")),
    )
    assert clean.steps == saved.steps
    (step,) = clean.steps
    assert step.state == DescentState(
        source=GeneratedData(shape="blobs"), training=TrainingConfig(epochs=30)
    )
    assert step.text.get_translation("es") == "This run converges. Let us break it."
    assert step.goals[0].text.get_translation("es") == "Haz que el descenso diverja."


def test_manual_lists_every_lesson_key():
    for tab, schema in TAB_SCHEMAS.items():
        names = {*SETUP_TYPES[tab], *schema.metrics, *schema.controls, *schema.panels}
        per_model = re.compile(
            r"with_\w+|(baseline|logistic|bayes|forest|knn|tree|boosting|network)_accuracy"
        )
        assert {n for n in names if f"`{n}`" not in MANUAL and not per_model.match(n)} == set()


def test_setups_accumulate_and_pinned_runs_inherit_step_settings(load_content):
    first, second = load_content(
        STEP + 'setup = { rate = 0.5, epoch = 3 }\ncontrols = ["rate"]\n[[step]]\n'
        'text = """a\nb\n\n  c"""\nsetup = { epoch = "end", pinned = [{ mode = "sgd" }] }'
    ).steps
    assert (first.state.epoch, second.state.epoch, second.controls) == (3, None, ("rate",))
    assert second.state.pinned_runs[0].training == TrainingConfig(learning_rate=0.5, mode="sgd")
    assert second.text.get_translation("en") == "a b\n\nc"


def test_whole_floats_are_valid_integers(load_content):
    epochs = load_content(STEP + "setup.epochs = 1e3").steps[0].state.training.epochs
    assert epochs == 1000 and isinstance(epochs, int)


def test_naming_the_optimizer_resets_its_parameters(load_content):
    first, second = load_content(
        STEP + 'setup = { optimizer = "momentum", parameters = [0.5] }\n'
        '[[step]]\ntext = "x"\nsetup.optimizer = "momentum"'
    ).steps
    assert first.state.training.optimizer_parameters == (0.5,)
    assert second.state.training.optimizer_parameters == ()


def test_initial_state_loads_from_sibling_experiment(load_content, tmp_path):
    state = DescentState(
        source=PaintedData(create_blank_dataset()), training=TrainingConfig(epochs=7)
    )
    save_experiment(Experiment(state), tmp_path / "class.descent")
    (step,) = load_content('experiment = "class.descent"\n' + STEP + "setup.rate = 0.25").steps
    assert step.state.training == TrainingConfig(epochs=7, learning_rate=0.25)
    assert step.state.source.dataset.X.tolist() == [[-1, -1], [1, 1]]


def test_changes_without_control_are_disallowed(load_content):
    (step,) = load_content(STEP).steps
    faster, padded = (
        DescentState(source=step.state.source, training=TrainingConfig().replace_values(change))
        for change in ({"rate": 0.1}, {"start": (0.0, 0.0, 0.0)})
    )
    assert has_disallowed_changes(replace(step, controls=("epochs",)), faster, "descent")
    assert not has_disallowed_changes(replace(step, controls=("rate",)), faster, "descent")
    assert not has_disallowed_changes(step, padded, "descent")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "“title”: it is needed"),
        ('title = "T"', "“step”: it is needed"),
        ('title = "T"\n[step]\ntext = "x"', "“step”: it must be a list of tables"),
        (STEP + "setup.rate = 0,5", "Line 4 is not valid TOML"),
        (STEP + "setup.rtae = 1", "“step[1].setup.rtae”: no entry of that name belongs here. Did"),
        (STEP + 'setup.rate = "fast"', "“step[1].setup.rate”: it must be a number"),
        (STEP + "setup.rate = nan", "“step[1].setup.rate”: it must be a number"),
        (STEP + "setup.epochs = 0", "“step[1].setup.epochs”: epochs must be between 1 and"),
        (STEP + 'setup.mode = "fast"', "“step[1].setup.mode”: mode must be one of batch, mini"),
        (STEP + 'setup = { optimizer = "newton", mode = "sgd" }', "setup”: Newton's method needs"),
        (STEP + "setup.noise = 0.5", "“step[1].setup.noise”: it applies only to generated"),
        (STEP + 'controls = ["speed"]', "“step[1].controls”: controls must be one of"),
        (STEP + "panels = []", "“step[1].panels”: it must name at least one"),
        (STEP + 'hint.fr = "x"', "“step[1].hint.fr”: no entry"),
        (STEP + 'question = { text = "q", choices = ["a"], answer = 0 }', "answer must be between"),
        (STEP + '[[step]]\nhint = "x"', "“step[2].text”: it is needed"),
        (STEP + "setup.epochs = 2.5", "“step[1].setup.epochs”: it must be a whole number"),
        (STEP + "setup.start = [0, inf]", "“step[1].setup.start[2]”: it must be a number"),
        (STEP + "setup.reach = -1", "“step[1].setup.reach”: bounds must be between"),
        (STEP + "setup.pinned = [{}, { epochs = 0 }]", "“step[1].setup.pinned[2].epochs”: epochs"),
        (
            STEP + "hnit = 1",
            "“step[1].hnit”: no entry of that name belongs here. Did you mean “hint",
        ),
        (STEP + "hint = {}", "“step[1].hint”: it must be some text"),
        (STEP + 'hint.es = " "', "“step[1].hint.es”: it must be some text"),
        pytest.param(STEP + f'hint = "{"x" * 3001}"', "hint”: it is longer than", id="long text"),
        pytest.param(
            STEP + "[[step]]\n" * 50, "“step”: it is longer than the limit of 50", id="steps"
        ),
        ('tab = "classifiers"\n' + STEP + 'setup.models = ["lasso"]', "models must be one of"),
        (GOAL + "rate.mn = 1", "“step[1].goal[1].rate.mn”: no entry"),
        (GOAL + "test_share = 30", "test_share must be between 0 and 1, not 30"),
        ('tab = "classifiers"\n' + GOAL + "test_size = 30", "test_size must be between 0 and 1"),
        (GOAL, "“step[1].goal[1]”: a goal needs"),
        (GOAL + "accuracy.min = 90", "goal[1].accuracy”: accuracy must be between 0 and 1, not 90"),
        (GOAL + "rate = { min = 2, max = 1 }", "“step[1].goal[1].rate”: it needs a min"),
        (GOAL + 'run = "import os"', "“step[1].goal[1].run”: no entry"),
        ('experiment = "../x.descent"\n' + STEP, "“experiment”: it must be the name of"),
        ('experiment = "gone.descent"\n' + STEP, "“experiment”: Cannot use"),
        ("version = 3\nvideo = 1", "format 3. Update the app"),
        ('title = "Lección"'.encode("cp1252"), "not UTF-8"),
        pytest.param("#" * (MAX_BYTES + 1), "may have up to", id="large"),
        pytest.param("a" + ".a" * 40_000 + " = 1", "More than 100 dots", id="dotted"),
        pytest.param("a = " + "[" * 40_000, "not valid TOML", id="nested"),
    ],
)
def test_error_names_file_entry_and_cause(load_content, content, expected):
    with pytest.raises(InvalidLessonError) as caught:
        load_content(content)
    assert format_message(caught.value).startswith("mine.lesson was not opened.")
    assert expected in format_message(caught.value)
