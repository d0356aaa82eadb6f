"""The figure options that `fit` and `compare` share. Qt is imported only to write a figure."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

from descentlab.app.api.run_comparison import RunComparison
from descentlab.app.cli.parser import UsageError
from descentlab.app.export.figure_options import (
    ANIMATION_SUFFIXES,
    IMAGE_SUFFIXES,
    PAGE_SIZES,
    PARTS,
    PLAYER_OPTIONS,
    FigureOptions,
    PageSize,
    compute_pixel_size,
)
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import parse_number
from descentlab.app.shell.qt_imports import import_qt_libraries
from descentlab.core.errors import OutOfRangeError
from descentlab.core.progress import current_progress
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.tab_layout import TabLayout

FIGURE_SUFFIXES = (*IMAGE_SUFFIXES, *ANIMATION_SUFFIXES)
DESCENT_PANELS = {
    "data": "data_panel",
    "contours": "contour_panel",
    "loss": "loss_panel",
    "arithmetic": "arithmetic_panel",
    "race": "race_panel",
    "check": "check_panel",
    "sigmoid": "sigmoid_panel",
    "margins": "margin_panel",
    "degrees": "degree_panel",
    "penalty": "penalty_panel",
    "formula": "formula_panel",
    "network": "network_panel",
    "hidden": "hidden_panel",
    "layers": "layer_panel",
    "line": "line_panel",
}
PANELS_BY_PAGE = {
    "results": ("verdict", "accuracy", "scores"),
    "threshold": ("roc", "precision_recall", "confusion", "classes", "cell_rows"),
    "calibration": ("calibration", "brier"),
    "model": ("tree", "validation_curve", "learning_curve"),
    "search": ("search",),
    "stability": ("stability",),
    "features": ("distributions", "odds", "importance"),
    "regions": ("regions",),
    "case": ("case_form", "case"),
    "predict": ("table_predictions",),
    "table": ("table",),
}
PAGES_BY_PANEL = {panel: page for page, panels in PANELS_BY_PAGE.items() for panel in panels}
_WORKER_TIMEOUT_SECONDS = 60


def add_figure_options(
    parser: ArgumentParser, panels: Iterable[str], pages: Iterable[str] = ()
) -> None:
    group = parser.add_argument_group(_("figures"))
    selection = group.add_mutually_exclusive_group()
    for option, names, description in (
        ("--panel", list(panels), _("draw only this panel: {names}")),
        ("--page", list(pages), _("draw all panels of this page: {names}")),
    ):
        if names:
            description = description.format(names=", ".join(names))
            selection.add_argument(option, choices=names, metavar="NAME", help=description)
    group.add_argument(
        "--size",
        type=_parse_size,
        help=_("slide, page, column, or WIDTHxHEIGHT in centimeters, such as 12x8 (slide)"),
    )
    group.add_argument("--dpi", type=int, metavar="N", help=_("the resolution of a PNG or GIF"))
    group.add_argument(
        "--without",
        type=_parse_parts,
        metavar=",".join(PARTS),
        help=_("the parts to omit from a figure"),
    )


def read_figure_options(args: Namespace, panel_key: str | None) -> FigureOptions:
    """Validate the options against each figure in `args.export`, before any computation."""
    suffixes = {path.suffix.lower() for path in args.export}.intersection(FIGURE_SUFFIXES)
    for name in ("panel", "page", "size", "dpi", "without"):
        applicable = suffixes - {".html"} if name in ("size", "dpi") else suffixes
        if getattr(args, name, None) is not None and not applicable:
            message = _("{option} applies only to a figure (see --export).")
            raise UsageError(message.format(option=f"--{name}"))
    size = args.size or PAGE_SIZES["slide"]
    options = FigureOptions(panel_key, size, args.dpi, frozenset(PARTS) - set(args.without or ()))
    for suffix in suffixes & {".png", ".gif"}:
        compute_pixel_size(size.width_cm, size.height_cm, options.dpi, suffix == ".gif")
    return options


def _parse_size(text: str) -> PageSize:
    if text.lower() in PAGE_SIZES:
        return PAGE_SIZES[text.lower()]
    try:
        lengths = text.lower().removesuffix("cm").replace("×", "x").split("x")
        width_cm, height_cm = map(parse_number, lengths)
    except ValueError:
        message = _("“{text}” is not slide, page, column, or WIDTHxHEIGHT in centimeters")
        raise ArgumentTypeError(message.format(text=text)) from None
    try:
        return PageSize(width_cm, height_cm)
    except OutOfRangeError as error:
        raise ArgumentTypeError(format_message(error)) from None


def _parse_parts(text: str) -> list[str]:
    parts = [part.strip().lower() for part in text.split(",")]
    if not set(parts) <= set(PARTS):
        message = _("“{text}” is not a list of parts from: {known}")
        raise ArgumentTypeError(message.format(text=text, known=", ".join(PARTS)))
    return parts


def export_run_figure(
    state: DescentState, known: RunComparison, layout: TabLayout, options: FigureOptions, path: Path
) -> None:
    import_qt_libraries()
    from descentlab.app.descent.animation import AnimationRecorder
    from descentlab.app.descent.headless import open_figure
    from descentlab.app.export.images import save_image
    from descentlab.app.runtime.executor import wait_for_executors, wait_until

    errors: list[Exception | None] = []
    if path.suffix.lower() == ".html":  # A page has no physical size.
        options = replace(PLAYER_OPTIONS, panel_key=options.panel_key, parts=options.parts)
    with open_figure(state, known, layout, options) as (tab, canvas):
        _check_panel(options.panel_key, tab.panels)
        if path.suffix.lower() in ANIMATION_SUFFIXES:
            recorder = AnimationRecorder(tab, path, canvas)
            recorder.finished.connect(errors.append)
            if progress := current_progress.get():
                recorder.progressed.connect(lambda percent: progress.report(percent / 100))
            wait_until(lambda: bool(errors))
        else:
            save_image(tab.panel_area, path, canvas)
    wait_for_executors(_WORKER_TIMEOUT_SECONDS)
    if errors and errors[0] is not None:
        raise errors[0]


def _check_panel(key: str | None, available_keys: Container[str]) -> None:
    if key is not None and key not in available_keys:
        names = {each: name for name, each in DESCENT_PANELS.items()}
        available = ", ".join(name for each, name in names.items() if each in available_keys)
        message = _("--panel {name} does not apply to this run. Its panels are: {names}.")
        raise UsageError(message.format(name=names[key], names=available))


def export_comparison_figures(
    state: ComparisonState, layout: TabLayout, options: FigureOptions, paths: list[Path]
) -> None:
    from descentlab.app.classifiers.headless import open_figure
    from descentlab.app.classifiers.store import ComparisonStore
    from descentlab.app.export import offscreen
    from descentlab.app.export.images import save_image
    from descentlab.app.runtime.executor import wait_for_executors

    if options.panel_key is not None:
        layout = replace(layout, page=PAGES_BY_PANEL[options.panel_key])
    offscreen.ensure_application()
    store = ComparisonStore(state)
    try:
        store.start()
        with open_figure(store, layout, options) as (page, canvas):
            for path in paths:
                save_image(page, path, canvas)
    finally:
        store.shutdown()
        wait_for_executors(_WORKER_TIMEOUT_SECONDS)
        offscreen.delete_object(store)
