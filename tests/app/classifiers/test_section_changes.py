"""A collapsed section lists its changed settings, and a strip shows controls by key."""

from dataclasses import replace

from descentlab.app.classifiers.control_strip import ControlStrip
from descentlab.core.evaluation.estimators import list_default_models
from descentlab.data.experiments.comparison_edits import apply_settings


def test_collapsed_sections_list_changes_from_the_defaults(user):
    sidebar, store = user.tab.sidebar, user.model
    labels = sidebar.config_section.changes_label, sidebar.models_section.changes_label
    store.set_config(replace(store.state.config, models=list_default_models()))
    assert not any(label.isVisible() for label in labels)
    store.apply_edit(apply_settings, {"test_size": 0.25, "standardize": False})
    models = tuple(key for key in list_default_models() if key != "forest")
    store.set_config(replace(store.state.config, models=models))
    assert [label.text() for label in labels if label.isVisible()] == [
        "Test rows: 25% · Standardize: off",
        "Without: Random forest",
    ]


def test_strip_shows_only_the_given_controls(user, qtbot):
    strip = ControlStrip(user.model, ["balanced", "threshold"])
    qtbot.addWidget(strip)
    strip.show()
    widgets = strip.config_section.settings.widgets
    assert [key for key, widget in widgets.items() if widget.isVisible()] == ["balanced"]
    assert strip.keys == {"balanced"} and not strip.table_combo.isVisible()
    widgets["balanced"].click()
    assert user.model.state.config.balance_classes
