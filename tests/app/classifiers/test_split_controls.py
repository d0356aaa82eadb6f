import numpy as np
import pytest
from PySide6.QtWidgets import QWidget
from simulations.dependence import generate_autoregression

from descentlab.data.read_options import PastedText
from descentlab.data.readers import read_table


def create_visits_table():
    rng = np.random.default_rng(0)
    outcomes, dates = rng.choice(["yes", "no"], 40), np.datetime64("2020-01-01") + np.arange(200)
    rows = (f"P{i // 5:03},{dates[i]},{rng.normal():.3f},{outcomes[i // 5]}" for i in range(200))
    return read_table(PastedText("\n".join(["patient_id,date,x,outcome", *rows])))


def test_split_is_stated_and_can_be_changed_and_reset(user):
    assert not user.tab.findChild(QWidget, "compare_change_split").isVisible()
    user.load(create_visits_table())
    caption, initial = user.tab.pages["results"].split_caption, user.model.state.selection
    assert "patient_id" in caption.text()
    user.click("change_split")
    assert user["group_column"].currentText() == "patient_id"

    user.choose("group_column", "None")
    user.choose("time_column", "None")
    assert "patient_id" not in caption.text() and "date" not in caption.text()
    user.choose("time_column", "date")
    split = user.model.comparison.split
    assert "date" in caption.text() and split.train.indices.max() < split.test.indices.min()
    assert not user.tab.sidebar.config_section.settings.widgets["stratify"].isVisible()

    user.click("defaults")
    assert user.model.state.selection == initial and "patient_id" in caption.text()


def test_split_choosers_are_hidden_without_candidates(user):
    rows = ["u,yes", "u,no", "v,yes", "v,no"] * 10
    user.load(read_table(PastedText("\n".join(["kind,outcome", *rows]))))
    user.click("protocol_fold")
    config = user.tab.sidebar.config_section
    assert config.settings.widgets["seed"].isVisible()
    assert not config.time.isVisible() and not config.group.isVisible()


def test_few_groups_give_too_little_evidence(user):
    rng = np.random.default_rng(0)
    rows = (f"S{i // 30},{rng.normal():.3f},{'ab'[i // 30 % 2]}" for i in range(240))
    user.load(read_table(PastedText("\n".join(["site,x,outcome", *rows]))))
    user.click("protocol_fold")
    user.choose("group_column", "site")
    answers = user.tab.pages["results"].verdict_panel.answers
    assert {label.text() for label in answers} == {"Too little independent evidence to tell."}


@pytest.mark.parametrize(
    ("coefficient", "expected_caption"), [(1.0, "row order"), (0.7, "Blocks of consecutive rows")]
)
def test_split_by_row_order_can_be_disabled_and_restored(user, coefficient, expected_caption):
    series = generate_autoregression(np.random.default_rng(0), (1000, 2), coefficient)
    rows = (f"{x:.5f},{'ab'[int(y > 0)]}" for x, y in series)
    user.load(read_table(PastedText("\n".join(["x,outcome", *rows]))))
    caption = user.tab.pages["results"].split_caption
    assert expected_caption in caption.text()
    user.click("change_split")
    assert user["time_column"].currentText() == "Automatic"
    user.choose("time_column", "None")
    assert caption.text().startswith("700 training and 300 test rows, stratified, seed 0. One")
    user.choose("time_column", "Automatic")
    assert expected_caption in caption.text()
