from descentlab.app.runtime.undo_history import UndoHistory


def test_rapid_changes_with_one_merge_key_form_one_undo_step():
    history = UndoHistory()
    for state, gesture in ((0, None), (1, "rate"), (2, "rate"), (3, "rate")):
        history.push(state, gesture)
    assert [history.undo(4), history.undo(1), history.redo(0), history.redo(1)] == [1, 0, 1, 4]
