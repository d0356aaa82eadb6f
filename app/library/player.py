"""The offline player as a notebook's output."""

from dataclasses import dataclass, field
from html import escape

from descentlab.app import about
from descentlab.app.export.figure_options import PLAYER_OPTIONS

_HEADER_PIXELS = 130  # The title, the notes and the controls.


@dataclass(frozen=True)
class Player:
    """Jupyter stores the whole page in the notebook, so it plays without a kernel."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        size = PLAYER_OPTIONS.size
        height = f"calc({size.height_cm / size.width_cm:.1%} + {_HEADER_PIXELS}px)"
        # A percentage in a padding refers to the width, so the height follows the notebook's width.
        return (
            '<div style="max-width: 1040px">'
            f'<div style="position: relative; padding-top: {height}">'
            f'<iframe title="{about.NAME}" sandbox="allow-scripts" srcdoc="{escape(self.html)}" '
            'style="position: absolute; inset: 0; width: 100%; height: 100%; border: 0">'
            "</iframe></div></div>"
        )
