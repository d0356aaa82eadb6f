import io

import numpy as np
import pandas as pd
import pytest

from descentlab.core.descent.check import errors
from descentlab.data.printed_run import decode_run, format_array, parse_printed_run

WEIGHTS = np.array([[0, 0, 0], [0.125, -1.5, 2e-7], [0.25, -2.75, 30.5]])


def save_array(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        str(WEIGHTS),
        repr(WEIGHTS),
        str(WEIGHTS.tolist()),
        str([list(row) for row in WEIGHTS]),
        str([tuple(row) for row in WEIGHTS.tolist()]),
        str(list(WEIGHTS[:, :, None])),
        "\r\n".join(map(str, WEIGHTS[:, :, None])),
        "Training...\n"
        + "\n".join(f"Epoch {i}/2: w = {w}, loss = 1.5" for i, w in enumerate(WEIGHTS)),
        "\n".join(f"w: {w[:2]}, b: {w[2]}" for w in WEIGHTS) + "\nDone in 0.5 s",
        pd.DataFrame(WEIGHTS).to_csv(),
        pd.DataFrame(WEIGHTS).to_csv(index=False),
        pd.DataFrame(WEIGHTS).to_string(),
        pd.DataFrame(WEIGHTS, columns=["w0", "w1", "w2"]).assign(loss=1.5).to_string(),
        pd.DataFrame(WEIGHTS, columns=["w0", "w1", "w2"])
        .assign(loss=1.5)
        .to_csv(sep=";", decimal=","),
        "# bias a b\n0 0 0\n0.125 −1.5 2e-7\n\n0.25\t-2.75\t30.5\n",
        decode_run(save_array(WEIGHTS)),
        decode_run(str(WEIGHTS).encode("utf-16")),
    ],
)
def test_printed_forms_give_the_same_weights(text):
    assert parse_printed_run(text).values.tolist() == WEIGHTS.tolist()


def test_labeled_losses_keep_their_step_numbers():
    printed = parse_printed_run("Iteration    0: Cost 7.93e+04\nIteration 1000: Cost 3.41e+00")
    assert (printed.is_loss, printed.counters.tolist()) == (True, [0, 1000])
    assert printed.tolerances.ravel() == pytest.approx([50, 0.005])


def test_tolerance_counts_the_zeros_that_numpy_omits():
    printed = parse_printed_run("[0. 0. 0.]\n[0.  0.5  0.08281293]\n[1.2e-17 1.1e-01 2.5e-01]")
    assert printed.tolerances[:2] == pytest.approx(np.full((2, 3), 5e-9), abs=5e-8)
    assert printed.tolerances[1, 2] == pytest.approx(5e-9)


def test_rows_that_numpy_omits_are_located():
    history = np.arange(1503).reshape(501, 3) / 7
    printed = parse_printed_run(repr(history))
    assert (printed.head_length, len(printed.values)) == (3, 6)


@pytest.mark.parametrize(
    ("read", "error"),
    [
        (lambda: parse_printed_run("import os"), errors.NoNumbersError),
        (lambda: parse_printed_run("1,2,3\n4,5\n6,7,8"), errors.RaggedRowError),
        (lambda: parse_printed_run(str(np.ones((40, 40)))), errors.OmittedColumnsError),
        (lambda: parse_printed_run("1 " * 10**7 + "1"), errors.RunTooLargeError),
        (lambda: decode_run(save_array(np.array([{}], object))), errors.NotNumericArrayError),
        (lambda: decode_run(save_array(WEIGHTS)[:-9]), errors.NotNumericArrayError),
        (
            lambda: decode_run(save_array(WEIGHTS).replace(b"False", b"\0alse")),
            errors.NotNumericArrayError,
        ),
        (lambda: format_array([[1, 2], [3]]), errors.NotNumericArrayError),
        (lambda: format_array(["a"]), errors.NotNumericArrayError),
    ],
)
def test_unreadable_input_raises(read, error):
    with pytest.raises(error):
        read()


@pytest.mark.parametrize(
    "template",
    [
        "epoch {0}\n[{1} {2}]",
        "Epoch: {0}\nloss: 9.5\nw: [{1}]\nb: {2}",
        "step {0}\n[[{1}]\n [{2}]]",
    ],
)
def test_lines_of_one_iteration_form_one_row(template):
    rows = [(5, 0.5, 1.5), (10, 0.25, 1.75), (15, 0.125, 1.875)]
    printed = parse_printed_run("\n".join(template.format(*row) for row in rows))
    assert printed.values.tolist() == [list(row[1:]) for row in rows]
    assert printed.counters.tolist() == [5, 10, 15]


@pytest.mark.parametrize("noise", ["9" * 200_000 + "x", "shape=(" * 50_000], ids=["digits", "open"])
def test_long_token_is_skipped_without_backtracking(noise):
    assert parse_printed_run(f"[0.5 1.5]\n{noise}").values.tolist() == [[0.5, 1.5]]


def test_feature_names_are_not_taken_for_metrics():
    printed = parse_printed_run("bias,accelerations,grade,accuracy,grad_norm\n1,2,3,4,5")
    assert printed.values.tolist() == [[1, 2, 3]]


def test_final_weights_may_span_several_lines():
    printed = parse_printed_run("Training on 30 samples\nw: [0.5 1.5]\nb: 2.5\nDone in 3 seconds")
    assert printed.values.tolist() == [[0.5, 1.5, 2.5]]
