"""The rows for pinning a run and for racing all optimizers."""

from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from descentlab.app.descent.controls.form import Form
from descentlab.app.messages.i18n import _, ngettext, pgettext
from descentlab.app.widgets.controls import create_label, create_tool_button, get_small_font
from descentlab.app.widgets.theme import get_theme
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.experiments.descent_state import MAX_PINNED_RUNS, DescentState, ViewConfig


def add_race_rows(form: Form) -> None:
    _add_pin_button(form)
    _add_race_button(form)
    _add_seed_race_button(form)
    _add_replacement_notice(form)
    spec = ViewConfig.get_specs()["move_all_starts"]
    form.add_setting(spec, is_available=lambda state, _values: bool(state.pinned_runs))


def _add_pin_button(form: Form) -> None:
    controller = form.controller
    text = pgettext("verb", "Pin") if form.is_horizontal else _("Pin this run")
    button = create_tool_button("pin", text, _("Keep this run on screen while you try others."))

    def pin_run() -> None:
        state = controller.state
        controller.session.set_pinned_runs((*state.pinned_runs, state.run_config))

    def update_button(state: DescentState, _values: SettingValues) -> None:
        pinned = state.pinned_runs
        button.setEnabled(len(pinned) < MAX_PINNED_RUNS and state.run_config not in pinned)

    button.clicked.connect(pin_run)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    form.add_row("pin", "", button, update_button)


def _add_race_button(form: Form) -> None:
    controller = form.controller
    text = pgettext("verb", "Race") if form.is_horizontal else _("Race optimizers")
    tooltip = _(
        "Run every optimizer that supports these settings, each at the learning rate that did"
        " best in trial runs. Other parameters, such as momentum, are not tuned."
        " The runs replace the pinned ones."
    )
    button = create_tool_button("race_all", text, tooltip)

    def update_button(_state: DescentState, _values: SettingValues) -> None:
        button.setEnabled(not controller.race.is_busy)
        button.setText(_("Tuning…") if controller.race.is_busy else text)

    button.clicked.connect(lambda: controller.race.start_race(controller.snapshot.comparison))
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    button.setMinimumWidth(button.sizeHint().width())
    form.add_row("race_all", "", button, update_button, beside="pin")


def _add_seed_race_button(form: Form) -> None:
    controller = form.controller
    tooltip = _(
        "Train this network from four other random starts as well. The runs replace the pinned"
        " ones."
    )
    button = create_tool_button("race_seeds", _("Race seeds"), tooltip)
    button.clicked.connect(lambda: controller.race.race_seeds(controller.state))
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    form.add_row(
        "race_seeds",
        "",
        button,
        lambda state, _values: button.setEnabled(not state.is_rate_automatic),
        lambda state, _values: state.training.is_network,
    )


def _add_replacement_notice(form: Form) -> None:
    race, notice = form.controller.race, QWidget()
    label = create_label(color=get_theme().warning, wrap=not form.is_horizontal)
    label.setObjectName("race_notice")
    label.setFont(get_small_font(label.font()))
    button = create_tool_button("undo_race", _("Undo"), _("Bring the earlier pinned runs back."))
    button.clicked.connect(form.controller.session.undo)
    layout = QHBoxLayout(notice)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(label, 1)
    layout.addWidget(button)

    def update_label(_state: DescentState, _values: SettingValues) -> None:
        count = race.replaced_count or 0
        template = ngettext(
            "The race replaced {count} pinned run.", "The race replaced {count} pinned runs.", count
        )
        label.setText(template.format(count=count))

    form.add_row(
        "race_all", "", notice, update_label, lambda _state, _values: bool(race.replaced_count)
    )
