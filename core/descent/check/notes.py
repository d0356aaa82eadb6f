"""What a check assumed about the printed rows, and what it could not compare."""

from descentlab.core.descent.check.implementation import Implementation
from descentlab.core.descent.check.matching import Match
from descentlab.core.descent.check.printed_run import PrintedRun
from descentlab.core.descent.check.result import Note, NoteKind


def list_notes(printed: PrintedRun, correct: Implementation, match: Match) -> list[Note]:
    reading, last_step = match.reading, int(match.reading.steps[-1])
    has_weights = reading.loss_scale is None
    conditions = {
        Note(NoteKind.FINAL_VALUES_ONLY): reading.is_final,
        Note(NoteKind.LOSSES_ONLY): not has_weights,
        Note(NoteKind.LOSS_SCALE, reading.loss_scale or 1): reading.loss_scale not in (None, 1),
        Note(NoteKind.REORDERED_COLUMNS): reading.is_reordered,
        Note(NoteKind.MISSING_START): has_weights and not reading.is_final and reading.steps[0] > 0,
        Note(NoteKind.OWN_START): reading.has_own_start,
        Note(NoteKind.OMITTED_ROWS): printed.head_length is not None,
        Note(NoteKind.OTHER_LENGTH, last_step): last_step != correct.step_count,
        Note(NoteKind.PARTLY_CHECKED, match.last_step): match.fits and match.last_step < last_step,
        Note(NoteKind.AMPLIFIED_ROUNDING, match.loose_step or 0): match.loose_step is not None,
    }
    return [note for note, applies in conditions.items() if applies]
