import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.tab import PAGE_TYPES
from descentlab.app.cli import figures, main
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command):
    try:
        return main(command.split())
    except SystemExit as error:
        return error.code


def read_svg_text(path):
    return " ".join(each.text for each in ElementTree.parse(path).findall(".//{*}text"))


def test_files_carry_their_physical_size():
    exports = "--export a.png --export a.svg --export a.pdf"
    assert run_command(f"fit --panel loss --size 12.7x7,62 --dpi 200 {exports}") == 0
    with Image.open("a.png") as image:
        assert image.size == (1000, 600) and image.info["dpi"] == pytest.approx((200, 200), 1e-3)
    root = ElementTree.parse("a.svg").getroot()
    assert (root.get("width"), root.get("height")) == ("127mm", "76.2mm")
    points_per_unit = 360 / float(root.get("viewBox").split()[2])
    sizes = {float(each.get("font-size")) for each in root.findall(".//{*}text")}
    assert min(sizes) * points_per_unit == pytest.approx(8, abs=0.1)
    box = re.search(rb"/MediaBox \[(.*?)\]", Path("a.pdf").read_bytes())[1]
    assert list(map(float, box.split())) == pytest.approx([0, 0, 360, 216], abs=0.5)


def test_parts_are_optional_but_the_simulated_notice_is_not():
    command = "fit --data apgar_simulated --panel data --size column --export a.svg"
    for option, has_parts in (("", True), ("--without title,caption", False)):
        assert run_command(f"{command} {option}") == 0
        text = read_svg_text("a.svg")
        assert ("Data and" in text, "Accuracy" in text) == (has_parts, has_parts)
        assert "Simulated data." in text


@pytest.mark.parametrize("page", ["results", "threshold"])
def test_tables_are_written_to_pdf_without_a_warning(page, qtlog):
    assert run_command(f"compare --models bayes --page {page} --export a.pdf") == 0
    assert [each.message for each in qtlog.records if "QPdfEngine" in each.message] == []


def test_cursor_is_optional():
    command = "fit --panel loss --export a.svg"
    for option, has_cursor in (("", True), ("--without cursor", False)):
        assert run_command(f"{command} {option}") == 0
        colors = {each.get("stroke") for each in ElementTree.parse("a.svg").iter()}
        assert (get_theme().accent in colors) == has_cursor


def test_gif_keeps_the_color_of_every_run():
    races = " ".join(f"--race rate={rate / 10_000}" for rate in range(2, 8))
    assert run_command(f"fit --epochs 3 {races} --export a.gif") == 0
    with Image.open("a.gif") as gif:
        gif.seek(gif.n_frames - 1)
        pixels = np.asarray(gif.convert("RGB"))
    assert tuple(pixels[0, 0]) == ImageColor.getrgb(get_theme().surface)
    for color in get_theme().series:
        assert (pixels == ImageColor.getrgb(color)).all(axis=2).sum() > 30, color


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--size 500x10 --export a.png", "between 3 and 120"),
        ("--size nanx10 --export a.png", "--size"),
        ("--size 10 --export a.png", "WIDTHxHEIGHT"),
        ("--dpi 0 --export a.png", "dpi must be"),
        ("--size 100x100 --dpi 1200 --export a.png", "megapixels"),
        ("--without legend --export a.png", "list of parts"),
        ("--size column --export a.py", "only to a figure"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "compare"])
def test_invalid_figure_options_are_refused(command, options, expected, capsys, tmp_path):
    assert run_command(f"{command} {options}") != 0
    assert expected in capsys.readouterr().err and not list(tmp_path.glob("a.*"))


def test_compare_waits_for_the_results_of_the_selected_panel():
    assert run_command("compare --models bayes --panel stability --export a.svg") == 0
    text = read_svg_text("a.svg")
    assert "first in" in text and "Computing" not in text and "Simulated data." in text


@pytest.mark.parametrize("page", sorted(figures.PANELS_BY_PAGE.keys() - {"table"}))
def test_each_page_has_the_requested_size(page):
    assert run_command(f"compare --models bayes --page {page} --dpi 96 --export a.png") == 0
    with Image.open("a.png") as image:
        assert image.size == (1280, 720)


def test_options_name_every_classifiers_panel():
    store = ComparisonStore()
    pages = {key: page_type(store) for key, page_type in PAGE_TYPES.items()}
    assert {
        key: {panel.key for panel in page.findChildren(Panel)} for key, page in pages.items()
    } == {key: set(panels) for key, panels in figures.PANELS_BY_PAGE.items()}


def test_race_all_pins_each_other_optimizer_and_drops_no_run(capsys):
    assert run_command("fit --epochs 5 --rate 0.00123 --race all --save a.descent") == 0
    state = json.loads(Path("a.descent").read_text("utf-8"))["descent"]
    assert state["settings"]["rate"] == 0.00123
    assert len({run["settings"]["optimizer"] for run in state["pinned"]}) == 6
    assert run_command("fit --epochs 5 --race all --race rate=0.1") != 0
    assert "7 pinned runs" in capsys.readouterr().err
