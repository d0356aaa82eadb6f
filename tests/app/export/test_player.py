import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from descentlab.app.cli import main
from descentlab.app.export import player
from descentlab.app.export.gif import get_pixels, to_pil_image
from support.browser import open_browser

MARKUP = "<img src=x onerror=document.title=1>{{7*7}}"


def test_opening_run_is_under_two_megabytes(qapp, tmp_path):
    assert main(["fit", "--export", str(tmp_path / "run.html")]) == 0
    assert (tmp_path / "run.html").stat().st_size < 2_000_000


def test_overlay_restores_its_frame_at_its_position():
    background = np.full((70, 100), 0xFFFFFFFF, np.uint32)
    frame = background.copy()
    frame[40:, 37:60] = 0xFF000000
    assert player._encode_difference(background, background) is None
    overlay = player._encode_difference(frame, background)
    left, top, width = np.array(re.findall(r"([\d.]+)%", overlay["style"]), float) * (1, 0.7, 1)
    patch = Image.open(io.BytesIO(base64.b64decode(overlay["source"].partition(",")[2])))
    assert patch.width == pytest.approx(width)
    shown = to_pil_image(background)
    shown.paste(patch, (round(left), round(top)), patch.convert("RGBA"))
    assert np.abs(np.asarray(shown, float) - to_pil_image(frame)).max() < 40


def read_pixels(image, size):
    return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BOX), dtype=float)


def test_page_plays_the_frames_in_a_browser(qapp, tmp_path, monkeypatch):
    table_path, page_path = tmp_path / "&lt;i&gt;{{2+2}}.csv", tmp_path / "run.html"
    rows = np.random.default_rng(0).normal(size=(40, 2)).round(2)
    lines = [f"{a},{b},{'</script>' if a > b else '<b>'}" for a, b in rows]
    table_path.write_text("\n".join([f"{MARKUP},</title>,y", *lines]))
    expected_frames = []

    def write_player(page, frames, *args):
        box = page.panels[0].rect.adjusted(0, 0, 1, 1).getCoords()
        expected_frames.extend(to_pil_image(get_pixels(each)).crop(box) for each in frames)
        player.write_player(page, frames, *args)

    monkeypatch.setattr("descentlab.app.descent.animation.write_player", write_player)
    assert main(["fit", str(table_path), "--epochs", "3", "--export", str(page_path)]) == 0

    with open_browser() as browser:
        browser.set_window_size(1100, 900)
        browser.get(page_path.as_uri())
        label, figure = (
            browser.find_element("id", "label"),
            browser.find_element("tag name", "figure"),
        )

        def find_shown_frame():
            size = (120, 90)
            shown = read_pixels(Image.open(io.BytesIO(figure.screenshot_as_png)), size)
            errors = [np.abs(shown - read_pixels(each, size)).mean() for each in expected_frames]
            assert min(errors) < 4
            return np.argmin(errors)

        assert browser.title.startswith("&lt;i&gt;{{2+2}}")
        assert len(browser.find_elements("css selector", "script")) == 1
        assert label.text.startswith("Step 3 of 3") and find_shown_frame() == 3
        browser.find_element("id", "position").send_keys(Keys.HOME)
        assert label.text == "Step 0 of 3, epoch 0. Loss 20" and find_shown_frame() == 0
        browser.find_element("id", "forward").click()
        assert label.text.startswith("Step 1 of 3") and find_shown_frame() == 1
        ActionChains(browser).send_keys(Keys.LEFT, Keys.LEFT).perform()
        assert label.text.startswith("Step 0 of 3")
        play_button = browser.find_element("id", "play")
        play_button.click()
        WebDriverWait(browser, 20, 0.05).until(lambda _: label.text.startswith("Step 3"))
        assert play_button.text == "Play"

        browser.set_window_size(400, 800)
        page_width = browser.execute_script("return document.documentElement.clientWidth")
        assert figure.size["width"] == pytest.approx(page_width - 24, abs=1)
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.get_log("browser") == []
