"""A few of the Classifiers tab's controls, beside a lesson's text."""

from collections.abc import Collection

from PySide6.QtWidgets import QVBoxLayout

from descentlab.app.classifiers.sidebar import ComparisonControls
from descentlab.app.classifiers.store import ComparisonStore


class ControlStrip(ComparisonControls):
    """Shows the controls with `keys` in a column, without section headers."""

    def __init__(self, store: ComparisonStore, keys: Collection[str]) -> None:
        super().__init__(store)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.body)
        for button in (
            self.open_button,
            self.preview_button,
            self.recordings_button,
            self.send_button,
        ):
            button.hide()
        self.table_combo.setVisible("data" in keys)
        self.target_selector.setVisible("target" in keys)
        config_keys = self.config_section.restrict_controls(keys)
        self.keys = config_keys | {"data", "target", "features", "models"}.intersection(keys)
        for section, is_shown in (
            (self.features_section, "features" in keys),
            (self.config_section, bool(config_keys)),
            (self.models_section, "models" in keys),
        ):
            section.setVisible(is_shown)
            section.toggle_button.setChecked(is_shown)
            section.toggle_button.hide()
