"""Every control of the Descent tab, in order and by section. The sidebar and strips share it."""

from collections.abc import Callable

from descentlab.app.descent.controls import (
    data_controls,
    method_controls,
    network_controls,
    race_controls,
)
from descentlab.app.descent.controls.form import Form
from descentlab.app.descent.controls.rate_change_control import add_rate_change_row
from descentlab.app.descent.controls.rate_control import RateControl
from descentlab.app.messages.i18n import _
from descentlab.app.tables.target_selector import TargetSelector
from descentlab.data.experiments.descent_state import DESCENT_TASKS

type SectionFactory = Callable[[str, str, str], Form]  # Takes a key, a title and a tooltip.


def add_controls(
    main: Form,
    add_section: SectionFactory,
    request_file: Callable[[], None],
    request_preview: Callable[[], None],
) -> None:
    """Add the controls that are always shown to `main`, and the others to their sections."""
    data_controls.add_source_row(main, request_file)
    data_controls.add_function_row(main)
    target_selector = TargetSelector(embeds_guess_notice=False, tasks=DESCENT_TASKS)
    if not main.is_horizontal:
        data_controls.add_target_guess(main, target_selector)
    network_controls.add_model_rows(main)
    main.add_group("main")
    if main.includes_key("rate"):
        rate = RateControl(main.controller, is_compact=main.is_horizontal)
        main.add_row("rate", "", rate, rate.show_state)
    add_rate_change_row(main)
    race_controls.add_race_rows(main)

    form = add_section("data", _("Columns and classes"), _("Which rows and columns."))
    data_controls.add_table_rows(form, target_selector, request_preview)
    form = add_section("shape", _("Size and noise"), _("How the points are generated."))
    form.add_group("generator")
    tooltip = _("Scaling, curved boundaries and held-out rows.")
    form = add_section("feature", _("Features and test rows"), tooltip)
    form.add_group("scaling")
    form.add_group("features")
    tooltip = _("Learning-rate decay, early stopping and the order of the rows.")
    form = add_section("schedule", _("Schedule and stopping"), tooltip)
    form.add_group("schedule")
    tooltip = _("L1 and L2 regularization, and the decision threshold θ.")
    form = add_section("loss", _("Penalty and threshold"), tooltip)
    form.add_group("loss")
    form = add_section("start", _("Starting weights"), _("Type where the run begins."))
    method_controls.add_start_rows(form)
    network_controls.add_initialization_rows(form)
    form = add_section("contour", _("Contour view"), _("The slice, and what is drawn on it."))
    method_controls.add_contour_rows(form)
