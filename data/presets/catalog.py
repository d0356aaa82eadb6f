"""Every preset by key, in the order of the gallery."""

from descentlab.data.presets.courses import COURSE_PRESETS
from descentlab.data.presets.labs import LAB_PRESETS

PRESETS = {preset.key: preset for preset in (*LAB_PRESETS, *COURSE_PRESETS)}
