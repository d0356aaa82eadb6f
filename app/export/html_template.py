"""Renders the Jinja templates of exported HTML pages."""

from pathlib import Path

import jinja2

from descentlab.app import about
from descentlab.app.messages.i18n import get_language


def render_template(path: Path, /, **values: object) -> str:
    """Escape `values` unless the template marks them safe. It also gets `language`, `generator`."""
    template = jinja2.Template(
        path.read_text(encoding="utf-8"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    generator = f"{about.NAME} {about.VERSION}"
    return str(template.render(language=get_language(), generator=generator, **values))
