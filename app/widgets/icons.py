"""Button icons, from SVG resources. Qt's standard set has no zoom-to-fit icon."""

from functools import cache

from PySide6.QtGui import QIcon, QImage, QPixmap

from descentlab import resources
from descentlab.app.widgets.theme import get_theme


def create_icon(name: str) -> QIcon:
    """Return `resources/icons/{name}.svg` in the theme's text color."""
    return QIcon(QPixmap.fromImage(_render_svg(name, get_theme().text)))


@cache
def _render_svg(name: str, color: str) -> QImage:
    svg = (resources.DIRECTORY / "icons" / f"{name}.svg").read_bytes()
    return QImage.fromData(svg.replace(b"currentColor", color.encode()))
