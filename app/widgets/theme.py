"""Colors and sizes. Widgets read `get_theme()` when built; the window rebuilds them on a change."""

from dataclasses import dataclass, replace

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    is_dark: bool
    window: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    negative: str  # Drawn as circles. The two class colors are Okabe and Ito's blue and orange.
    positive: str  # Drawn as triangles.
    other_classes: tuple[str, ...]  # The third to the tenth class. Each has its own marker too.
    success: str
    warning: str
    error: str
    series: tuple[str, ...]  # Runs and models, which also differ by dash or label.
    gradient: str  # The gradient's term of the update rule, and its arrow.
    momentum: str
    low_loss: str  # The loss scale is gray, so that every hue on it belongs to a mark.
    high_loss: str
    high_score: str  # A heat map runs from `surface` to this.
    negative_region: str  # The class regions at their strongest.
    positive_region: str
    negative_midtone: str  # Halfway there. A dark orange is brown, so it shifts toward purple.
    positive_midtone: str
    low_facet: str  # The loss scale in 3-D, where it must also stand out from `surface`.
    high_facet: str
    scale: float = 1.0  # Multiplies font sizes and line widths in presentation mode.

    def __hash__(self) -> int:
        """Cheaper than a hash of every field, since a theme keys the caches of each frame."""
        return hash((self.is_dark, self.scale))

    @property
    def classes(self) -> tuple[str, ...]:
        """The ten class colors by class index."""
        return self.negative, self.positive, *self.other_classes

    @property
    def before(self) -> str:
        """The color of the weights before a step."""
        return self.muted

    @property
    def after(self) -> str:
        """The color of the weights after a step, which is that of the current run."""
        return self.series[0]

    def get_term_color(self, term: str) -> str:
        """Return the color of `term`: "before", "gradient", "momentum" or "after"."""
        return str(getattr(self, term))


LIGHT = Theme(
    is_dark=False,
    window="#f1f3f6",
    surface="#ffffff",
    border="#d3d8e0",
    text="#1b2330",
    muted="#5b6675",
    accent="#2459c7",
    negative="#0072b2",
    positive="#e08a00",
    other_classes=(
        *("#1dad7a", "#aa457a", "#5b2f9e", "#b63717"),
        *("#4eb3da", "#898f3f", "#3d4450", "#e394ae"),
    ),
    success="#17753f",
    warning="#9a5b00",
    error="#c22a2a",
    series=("#c71859", "#04776a", "#6e2603", "#1a2fd6", "#aa0491", "#74700b", "#08415e"),
    gradient="#7445d6",
    momentum="#146127",
    low_loss="#ffffff",
    high_loss="#ccd0d6",
    high_score="#3b8be6",
    negative_region="#a9d3f0",
    positive_region="#fbd9a0",
    negative_midtone="#d4e9f8",
    positive_midtone="#fdecd0",
    low_facet="#ffffff",
    high_facet="#ccd0d6",
)
DARK = Theme(
    is_dark=True,
    window="#181c23",
    surface="#222832",
    border="#3b4453",
    text="#e7ebf1",
    muted="#a3aebe",
    accent="#6ea2ff",
    negative="#56b4e9",
    positive="#f0a830",
    other_classes=(
        *("#35b487", "#bf5daa", "#8f7bf5", "#e8603c"),
        *("#b4ebf9", "#dfe86a", "#909aa1", "#ffc5c9"),
    ),
    success="#5fd08d",
    warning="#f0b64e",
    error="#ff8080",
    series=("#ff6a8c", "#6ae5c6", "#ea7a43", "#7984ff", "#ce7db9", "#f2f2b5", "#08ccd8"),
    gradient="#dac2f0",
    momentum="#26d970",
    low_loss="#373e49",
    high_loss="#12151b",
    high_score="#2f74ea",
    negative_region="#10509a",
    positive_region="#a83f22",
    negative_midtone="#1b3b69",
    positive_midtone="#662c48",
    low_facet="#66738a",
    high_facet="#3d4759",
)
_FONT_PIXELS = 12
_PRESENTATION_SCALE, _SMALL_PRESENTATION_SCALE = 1.4, 1.25
_SMALL_SCREEN_WIDTH = 1500  # In pixels. Narrower screens scale less, to leave space for the plots.
_Role = QPalette.ColorRole
_current_theme = LIGHT


def get_theme() -> Theme:
    return _current_theme


def apply_theme(app: QApplication, dark: bool = False, presentation: bool = False) -> None:
    global _current_theme
    is_small_screen = app.primaryScreen().size().width() < _SMALL_SCREEN_WIDTH
    scale = _SMALL_PRESENTATION_SCALE if is_small_screen else _PRESENTATION_SCALE
    _current_theme = replace(DARK if dark else LIGHT, scale=scale if presentation else 1.0)
    if app.style().name() != "fusion":
        app.setStyle("Fusion")
    font = QFont(app.font())
    font.setPixelSize(round(_FONT_PIXELS * _current_theme.scale))
    app.setFont(font)
    palette = _create_palette(_current_theme)
    app.setPalette(palette)
    if dark:  # Fusion outlines indicators with a darkened Window color, invisible in this theme.
        palette.setColor(_Role.Window, QColor(_current_theme.text))
    for class_name in ("QCheckBox", "QRadioButton"):
        app.setPalette(palette, class_name)  # type: ignore[arg-type]


def _create_palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.surface), QColor(theme.window))
    for roles, color in (
        ((_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText), theme.text),
        ((_Role.Base, _Role.ToolTipBase, _Role.HighlightedText), theme.surface),
        ((_Role.AlternateBase,), theme.window),
        ((_Role.Highlight, _Role.Link, _Role.Accent), theme.accent),
        ((_Role.PlaceholderText,), theme.muted),
        ((_Role.Mid,), theme.border),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    disabled_color = QColor(theme.muted)
    disabled_color.setAlpha(150)
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, disabled_color)
    return palette
