"""Which panels the Descent tab has for a snapshot, and their default arrangements."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.api.solution_lines import has_same_network
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.widgets.panel import Panel
from descentlab.core.dataset import Task
from descentlab.data.experiments.arrangement import Arrangement, create_row

ARITHMETIC, RACE, CHECK = "arithmetic_panel", "race_panel", "check_panel"
NETWORK, HIDDEN, LAYERS = "network_panel", "hidden_panel", "layer_panel"

type _Condition = Callable[[PlaybackSnapshot], bool]


@dataclass(frozen=True)
class PanelSpec:
    key: str  # In layouts. Of the specs with one key, the first that applies is used.
    lesson_key: str
    class_path: str  # "module:Class" within this package, which is imported on first use.
    applies_to: _Condition = lambda _snapshot: True

    def create_panel(self, controller: DescentController) -> Panel:
        panel: Panel = resolve_name(f"{__package__}.{self.class_path}")(controller)
        assert panel.key == self.key
        return panel


def _is_binary(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.task is Task.BINARY


def _has_classes(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.task in (Task.BINARY, Task.MULTICLASS)


def _is_linear_model(snapshot: PlaybackSnapshot) -> bool:
    return _has_data(snapshot) and not snapshot.run.config.is_network


def _is_regression(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.task is Task.REGRESSION


def _has_data(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.task is not None


def _with_inputs(count: int, condition: _Condition) -> _Condition:
    return lambda each: condition(each) and each.data_problem.expansion.input_count == count


def _has_known_optimum(snapshot: PlaybackSnapshot) -> bool:
    return _is_regression(snapshot) and snapshot.risk.is_convex


def _has_degree(snapshot: PlaybackSnapshot) -> bool:
    return _has_known_optimum(snapshot) and snapshot.problem.config.expansion == "polynomial"


def _has_penalty(snapshot: PlaybackSnapshot) -> bool:
    return _has_known_optimum(snapshot) and bool(snapshot.risk.penalty)


def _has_rival_network(snapshot: PlaybackSnapshot) -> bool:
    if snapshot.state.view.is_by_hand:  # The numbers on the diagram need this panel's width.
        return False
    state = snapshot.comparison.state
    return any(has_same_network(state.run_config, config) for config in state.pinned_runs)


def _has_plane(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.parameter_count >= 2


def _is_function(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.task is None


def _is_function_of_one_variable(snapshot: PlaybackSnapshot) -> bool:
    return _is_function(snapshot) and snapshot.parameter_count == 1


def _is_network(snapshot: PlaybackSnapshot) -> bool:
    return snapshot.run.config.is_network


def _has_hidden_layer(snapshot: PlaybackSnapshot) -> bool:
    return _is_network(snapshot) and bool(snapshot.run.config.hidden_sizes)


PANEL_SPECS = (
    PanelSpec(NETWORK, "network", "network.diagram_panel:DiagramPanel", _is_network),
    PanelSpec("formula_panel", "formula", "arithmetic.formula_panel:FormulaPanel", _is_function),
    PanelSpec(
        "data_panel",
        "data",
        "contours.function_curve:FunctionCurvePanel",
        _is_function_of_one_variable,
    ),
    PanelSpec("data_panel", "data", "contours.basin_panel:BasinPanel", _is_function),
    *(
        PanelSpec("data_panel", "data", class_path, condition)
        for class_path, condition in (
            ("points.class_curve_panel:ClassCurvePanel", _with_inputs(1, _has_classes)),
            ("points.data_panel:DataPanel", _has_classes),
            ("points.regression_panels:RegressionCurvePanel", _with_inputs(1, _is_regression)),
            ("points.regression_panels:RegressionPlanePanel", _with_inputs(2, _is_regression)),
            ("points.regression_panels:PredictionPanel", _is_regression),
        )
    ),
    PanelSpec("degree_panel", "degrees", "curves.sweep_panels:DegreePanel", _has_degree),
    PanelSpec("penalty_panel", "penalty", "curves.sweep_panels:PenaltyPanel", _has_penalty),
    PanelSpec("contour_panel", "contours", "contours.contour_panel:ContourPanel", _has_plane),
    PanelSpec("loss_panel", "curve", "curves.loss_panel:LossPanel"),
    PanelSpec("sigmoid_panel", "sigmoid", "points.output_panels:SigmoidPanel", _is_binary),
    PanelSpec("margin_panel", "margins", "points.output_panels:MarginPanel", _is_binary),
    PanelSpec(
        ARITHMETIC, "arithmetic", "arithmetic.arithmetic_panel:ArithmeticPanel", _is_linear_model
    ),
    PanelSpec(
        ARITHMETIC,
        "arithmetic",
        "arithmetic.function_arithmetic:FunctionArithmeticPanel",
        _is_function,
    ),
    PanelSpec(ARITHMETIC, "arithmetic", "network.arithmetic:NetworkArithmeticPanel", _is_network),
    PanelSpec(HIDDEN, "hidden", "network.hidden_panel:HiddenPanel", _has_hidden_layer),
    PanelSpec(LAYERS, "layers", "network.layer_panel:LayerPanel", _is_network),
    PanelSpec(
        CHECK,
        "check",
        "arithmetic.check_panel:CheckPanel",
        lambda each: bool(each.state.checked_run),
    ),
    PanelSpec("line_panel", "line", "curves.line_panel:LinePanel", _has_rival_network),
    PanelSpec(RACE, "race", "curves.comparison_panel:ComparisonPanel"),
)

# In each tuple, the first arrangement whose panels all exist is used, or else the last.
DEFAULT_ARRANGEMENTS = (
    Arrangement(
        (
            create_row(58, network_panel=37, data_panel=38, line_panel=25),
            create_row(42, loss_panel=25, contour_panel=30, arithmetic_panel=45),
        )
    ),
    Arrangement(
        (
            create_row(58, network_panel=60, data_panel=40),
            create_row(42, loss_panel=25, contour_panel=30, arithmetic_panel=45),
        )
    ),
    Arrangement(
        (
            create_row(15, formula_panel=100),
            create_row(51, contour_panel=50, data_panel=50),
            create_row(34, loss_panel=40, arithmetic_panel=60),
        )
    ),
    Arrangement(
        (
            create_row(60, data_panel=66, formula_panel=34),
            create_row(40, loss_panel=46, arithmetic_panel=54),
        )
    ),
    *(
        Arrangement((first_row, create_row(40, loss_panel=46, arithmetic_panel=54)))
        for first_row in (
            create_row(60, data_panel=42, degree_panel=29, penalty_panel=29),
            create_row(60, data_panel=56, degree_panel=44),
            create_row(60, data_panel=36, contour_panel=35, penalty_panel=29),
        )
    ),
    Arrangement(
        (
            create_row(60, data_panel=50, contour_panel=50),
            create_row(40, loss_panel=46, arithmetic_panel=54),
        )
    ),
)
PRESENTATION_ARRANGEMENTS = (
    Arrangement((create_row(60, network_panel=46, data_panel=33, loss_panel=21),)),
    Arrangement((create_row(60, data_panel=42, degree_panel=30, loss_panel=28),)),
    Arrangement((create_row(60, data_panel=36, contour_panel=36, loss_panel=28),)),
)


def select_panel_specs(snapshot: PlaybackSnapshot) -> dict[str, PanelSpec]:
    """Return the specs that apply to `snapshot`, by key."""
    specs: dict[str, PanelSpec] = {}
    for spec in PANEL_SPECS:
        if spec.key not in specs and spec.applies_to(snapshot):
            specs[spec.key] = spec
    return specs
