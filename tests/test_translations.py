import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from babel.messages import Message
from PySide6.QtWidgets import QAbstractButton, QDialogButtonBox, QLabel, QMenu, QWidget

from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.cli import main
from descentlab.app.cli.parser import get_commands
from descentlab.app.messages import i18n
from support.window import find_action, open_window, wait_until

script = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "lib" / "translations.py"))
)


@pytest.fixture(scope="module")
def catalogs():
    return {code: script.build_catalog(code) for code in script.TRANSLATED_LANGUAGES}


@pytest.fixture(scope="module")
def find_english(catalogs):
    """Return a function that finds untranslated messages and English function words in a text."""
    labels = {
        each.id for each in catalogs["es"] if each.id != each.string and not each.pluralizable
    }
    words = re.compile(r"(?<![\w:-])(?:the|of|and|is|with|this|are|from|not)(?![\w-])", re.I)
    return lambda text: [text] if text and text in labels else words.findall(text)


@pytest.mark.parametrize("code", script.TRANSLATED_LANGUAGES)
def test_every_text_is_translated(catalogs, code):
    assert script.list_problems(catalogs[code]) == []


@pytest.mark.parametrize("code", script.TRANSLATED_LANGUAGES)
def test_the_compiled_catalog_is_current(catalogs, code):
    compiled = script.get_catalog_path(code).with_suffix(".mo").read_bytes()
    is_current = compiled == script.compile_mo(catalogs[code])
    assert is_current, "run scripts/translations"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (Message("Row {row}", "Fila {row}"), None),
        (Message("Row {row}", ""), "untranslated"),
        (Message("Row {row}", "Fila {row}", flags=["fuzzy"]), "untranslated"),
        (Message(("{n} row", "{n} rows"), ("{n} fila", "")), "untranslated"),
        (Message("Row {row}", "Fila {fila}"), "placeholders differ"),
        (Message(("{n} row", "{n} rows"), ("{n} fila", "filas")), "placeholders differ"),
        (Message("invalid: %(value)r", "no vale: %(valor)r"), "placeholders differ"),
        (Message("&File", "Archivo"), "mnemonics differ"),
    ],
)
def test_find_problem_detects_invalid_translations(message, expected):
    assert script.find_problem(message) == expected


@pytest.fixture
def switch_language(qtbot, monkeypatch):
    monkeypatch.setattr(ComparisonStore, "start", lambda _model: None)
    with open_window(qtbot) as window:

        def set_language(code):
            find_action(window, f"language_{code}").trigger()
            wait_until(qtbot, lambda: window.menus.actions()[0].text() == i18n._("&File"))
            return window

        yield set_language
        window.appearance.set_language("en")  # Uninstalls Qt's translator for later tests.


def test_mnemonics_are_unique_in_each_menu(switch_language):
    for code in i18n.LANGUAGES:
        bar = switch_language(code).menus
        for menu in (bar, *bar.findChildren(QMenu)):
            texts = [action.text() for action in menu.actions()]
            keys = re.findall(r"&(\w)", " ".join(texts).lower())
            assert len(keys) == len(set(keys)), texts


def test_the_window_switches_to_spanish(switch_language, find_english):
    window = switch_language("es")
    texts = set()
    for view in (window.get_view("descent"), window.get_view("classifiers")):
        for widget in view.findChildren(QWidget):
            texts |= {widget.accessibleName(), widget.toolTip()}
            if isinstance(widget, QLabel | QAbstractButton):
                texts.add(widget.text())
    assert {"Tasa de aprendizaje η", "Matriz de confusión", "Reproducir"} <= texts
    assert "Aún desciende: 0.18 por encima de la mejor pérdida posible." in texts
    assert [text for text in texts if find_english(text)] == []
    qt_buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    assert qt_buttons.buttons()[0].text() == "Cancelar"


def test_commands_and_report_use_the_system_language(tmp_path, monkeypatch, capsys, find_english):
    monkeypatch.setenv("LANGUAGE", "es_MX:en")
    table, report = tmp_path / "t.csv", tmp_path / "informe.html"
    table.write_text("Notas\nedad;species\n1,5;a\n2,5;b\n3,5;a\n4,5;b\n")
    for arguments, expected in (
        (["fit"], "Se excluyen 50 filas de otras clases."),
        (["compare", "--models", "bayes", "--export", report], "Bayes ingenuo"),
        (["inspect", table], "La línea 1 es un título"),
    ):
        assert main(list(map(str, arguments))) == 0
        output = capsys.readouterr().out
        assert expected in output
        assert find_english(output) == []
    assert "species" in output, "inspect must give the name that --target takes"
    page = report.read_text(encoding="utf-8")
    assert '<html lang="es">' in page and "<h2>Veredicto</h2>" in page
    assert find_english(page) == []


@pytest.mark.parametrize("name", ["", *get_commands()])
def test_help_is_translated(name, capsys, find_english):
    with pytest.raises(SystemExit):
        main([*name.split(), "--language", "es", "--help"])
    output = capsys.readouterr().out
    assert output.startswith("uso: descentlab")
    assert find_english(output) == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("fit --epochs 0", "«epochs» debe estar entre 1 y"),
        ("fit --mode lento", "opción no válida: 'lento'"),
        ("compare --target nada", "No hay ninguna columna «nada»"),
        ("inspect", "faltan estos argumentos: FILE"),
        ("inspect nada.csv", "no existe ese archivo"),
        ("selftest --nada", "argumentos no reconocidos: --nada"),
    ],
)
def test_errors_are_translated(arguments, expected, capsys, find_english):
    assert main([*arguments.split(), "--language", "es"]) == 2
    output = capsys.readouterr().err
    assert expected in output
    assert find_english(output) == []
