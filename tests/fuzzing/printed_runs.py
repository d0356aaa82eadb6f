"""A real run's weights or losses, printed in several styles and then damaged."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
from fuzzing.training import train_briefly

from descentlab.app.api.run_check import resembles_run
from descentlab.core.errors import DescentLabError
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.printed_run import decode_run

_FRAGMENTS = [
    *'[](),;\t \n\r.-+e0=:#"\0−٣²',
    *("...", "nan", "inf", "-inf", "1e308", "1e999", "1e-999", "9" * 400, "0." + "1" * 5000),
    *("epoch ", "step 99999999999999 ", "loss ", "w0 ", "array(", "np.float64(", "shape=("),
]


@cache
def _compute_run():
    return train_briefly(DescentState()).current.run


def _format_values(rng, values):
    rows = values.tolist()
    counters = [index * rng.choice([1, 1, 10, 10**12]) for index in range(len(rows))]
    cells = [",".join(map(str, [step, *row])) for step, row in zip(counters, rows, strict=True)]
    return rng.choice(
        [
            str(values),
            repr(values),
            str(rows),
            "\n".join(map(str, values)),
            "\n".join(["step,w0,w1,w2", *cells]),
            "\n".join(["epoch,loss", *cells]),
            "\n".join(f"Epoch {i}/9: loss {row[0]:.3f} w = {row}" for i, row in enumerate(rows)),
        ]
    )


def generate_content(rng):
    run = _compute_run()
    values = rng.choice([run.path, run.path, run.losses[:, None], run.path[-1:], run.path.T])
    values = values * rng.choice([1, 1, 1, -1, 0, 1e300, 1e-320, np.nan])
    if is_binary := rng.random() < 0.15:
        np.save(buffer := io.BytesIO(), values)
        content = buffer.getvalue()
    else:
        content = _format_values(rng, values).encode()
    for _change in range(rng.choice([0, 1, 1, 2, 6])):
        index = rng.randint(0, len(content))
        fragment = rng.choice(_FRAGMENTS).encode()
        fragment *= 1 if is_binary or len(fragment) > 30 else rng.choice([1] * 12 + [3, 30_000])
        content = content[:index] + fragment + content[index + rng.choice([0, 1, 1, 20]) :]
    return content


def check_printed_run(rng, _directory):
    text = decode_run(generate_content(rng))
    resembles_run(text, _compute_run())
    state = DescentState(checked_run=text)
    training = state.training.replace_values({"mode": rng.choice(["batch", "batch", "sgd"])})
    check = train_briefly(replace(state, training=training)).check
    if isinstance(check, DescentLabError):
        raise check
