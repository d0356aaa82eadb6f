"""The Help menu's dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QPlainTextEdit,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from descentlab.app import about
from descentlab.app.messages.i18n import _
from descentlab.app.runtime import log
from descentlab.app.shell.licenses import collect_licenses
from descentlab.app.widgets.controls import create_label, init_widget
from descentlab.app.widgets.theme import get_theme

_ICON_SIZE = 64
_NATIVE_TEXT = QKeySequence.SequenceFormat.NativeText


def _create_close_button(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _create_bold_label(text: str, scale: float = 1.0) -> QLabel:
    label = create_label(text)
    font = label.font()
    font.setBold(True)
    font.setPixelSize(round(scale * label.fontInfo().pixelSize()))
    label.setFont(font)
    return label


def _create_text_view(key: str, name: str, tooltip: str) -> QPlainTextEdit:
    text_view = init_widget(QPlainTextEdit(), key, name, tooltip)
    text_view.setReadOnly(True)
    text_view.setTabChangesFocus(True)
    return text_view


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("About Descent Lab"))
        icon = QLabel()
        icon.setPixmap(self.windowIcon().pixmap(_ICON_SIZE))
        theme, summary = get_theme(), QVBoxLayout()
        tagline = _("Watch a model learn, and check every number it shows.")
        summary.addWidget(_create_bold_label(f"{about.NAME} {about.VERSION}", 1.5))
        summary.addWidget(create_label(tagline))
        summary.addWidget(create_label(_("Free software under the MIT license."), theme.muted))
        header = QHBoxLayout()
        header.setSpacing(14)
        header.addWidget(icon)
        header.addLayout(summary, 1)

        pages = QTabWidget()
        credits_view = _create_text_view("credits", _("Credits"), _("Where the data comes from."))
        credits_view.setPlainText("\n\n".join(_list_credits()))
        pages.addTab(credits_view, _("Credits"))
        pages.addTab(self._create_license_page(), _("Licenses"))
        log_label = create_label(_("Log file: {path}").format(path=log.get_log_path()), theme.muted)
        log_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        column = QVBoxLayout(self)
        column.addLayout(header)
        for widget in (pages, log_label, _create_close_button(self)):
            column.addWidget(widget)
        self.resize(round(960 * theme.scale), round(480 * theme.scale))

    def _create_license_page(self) -> QWidget:
        self._licenses = collect_licenses()
        self._license_view = _create_text_view(
            "license_text", _("License"), _("The chosen library's license.")
        )
        titles = init_widget(
            QListWidget(), "licenses", _("Libraries"), _("Choose a library to read its license.")
        )
        titles.addItems(list(self._licenses))
        titles.currentTextChanged.connect(self._show_license)
        titles.setCurrentRow(0)
        page = QWidget()
        row = QHBoxLayout(page)
        row.addWidget(titles, 3)
        row.addWidget(self._license_view, 7)
        return page

    def _show_license(self, title: str) -> None:
        self._license_view.setPlainText(self._licenses[title])


def _list_credits() -> list[str]:
    return [
        _(
            "Iris: measured by Edgar Anderson and published by R. A. Fisher (1936). "
            "Breast cancer: W. H. Wolberg, W. N. Street and O. L. Mangasarian, University of "
            "Wisconsin. Wine: M. Forina and others. All three come from the UCI Machine "
            "Learning Repository, by way of scikit-learn."
        ),
        _("The Apgar table that comes with the app is simulated. It describes no real births."),
        _(
            "“Get real recordings” downloads the CTU-UHB study, which is not part of the app: "
            "Chudáček, Spilka, Burša, Janků, Hruban, Huptych and Lhotská, Open access "
            "intrapartum CTG database, BMC Pregnancy and Childbirth 14:16, 2014. It is hosted "
            "by PhysioNet (Goldberger et al., Circulation 101(23), 2000)."
        ),
    ]


class ShortcutsDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Keyboard shortcuts"))
        groups = QGridLayout()
        cells = ((0, 0, 1, 1), (1, 0, 1, 1), (0, 1, 2, 1))
        for (title, shortcuts), cell in zip(_list_shortcuts().items(), cells, strict=True):
            group = QGroupBox(title)
            form = QFormLayout(group)
            form.setHorizontalSpacing(16)
            for names, description in shortcuts.items():
                keys = (QKeySequence(name).toString(_NATIVE_TEXT) for name in names.split())
                form.addRow(_create_bold_label(" / ".join(keys)), create_label(description))
            groups.addWidget(group, *cell)
        column = QVBoxLayout(self)
        column.addLayout(groups)
        column.addWidget(_create_close_button(self))


def _list_shortcuts() -> dict[str, dict[str, str]]:
    return {
        _("Playback"): {
            "Space": _("Play or pause"),
            "Left Right": _("One step back or forward"),
            "PgUp PgDown": _("One epoch back or forward"),
            "Home End": _("First or last step"),
            "- +": _("Slower or faster"),
        },
        _("Scenes"): {
            "Ctrl+K": _("Capture a scene"),
            "Ctrl+PgUp Ctrl+PgDown": _("Previous or next scene"),
            "PgUp PgDown": _("The same, in presentation mode"),
        },
        _("Everywhere"): {
            "Ctrl+1 Ctrl+2": _("Change tab"),
            "Ctrl+N": _("New experiment"),
            "Ctrl+O": _("Open a table or experiment"),
            "Ctrl+V": _("Paste a table"),
            "Ctrl+T": _("Textbook presets"),
            "Ctrl+R": _("Check my run"),
            "Ctrl+S": _("Save the experiment"),
            "Ctrl+Z Ctrl+Y": _("Undo or redo"),
            "Ctrl+Shift+C": _("Copy all panels as a picture"),
            "Tab Shift+Tab": _("Next or previous control"),
            "Ctrl+L": _("Show or close the lessons"),
            "F5": _("Presentation mode"),
            "F11": _("Full screen"),
        },
    }
