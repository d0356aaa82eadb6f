import pytest

from descentlab import resources
from descentlab.app.widgets import theme
from descentlab.app.widgets.icons import create_icon

ICON_NAMES = sorted(
    {path.stem for path in resources.DIRECTORY.glob("icons/*.svg")} - {"descentlab"}
)


@pytest.mark.parametrize("name", ICON_NAMES)
def test_icon_has_the_text_color_of_the_current_theme(qapp, name):
    for dark in (True, False):
        theme.apply_theme(qapp, dark)
        image = create_icon(name).pixmap(64).toImage()
        colors = [image.pixelColor(x, y) for x in range(0, 64, 2) for y in range(0, 64, 2)]
        assert {color.name() for color in colors if color.alpha() == 255} == {
            theme.get_theme().text
        }
        assert colors[0].alpha() == 0
