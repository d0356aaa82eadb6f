"""Measures `check` on random problems: right diagnoses of faulty runs, and false accusations.

Usage: python tests/simulations/run_check.py [TRIALS]. Each line has TRIALS correct and TRIALS
faulty runs, by code that shares nothing with the app.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from descentlab.core.descent.check.diagnosis import check_run
from descentlab.data.printed_run import parse_printed_run
from support.student_code import MODELS, draw_assignment, print_history

_PRECISE = ("numpy", "lines", "list", "%.18e", "%.6f", "%g")
CONDITIONS = (  # Mode, the printed rows, and their formats.
    ("batch", "steps", _PRECISE),
    ("batch", "steps", ("%.4f",)),
    ("batch", "steps", ("%.2f",)),
    ("batch", "final", _PRECISE),
    ("sgd", "steps", _PRECISE),
    ("sgd", "steps", ("%.4f",)),
    ("sgd", "epochs", _PRECISE),
    ("minibatch", "epochs", _PRECISE),
)
_EXTRA_SETTINGS = (
    *[{}] * 3,
    {"optimizer": "momentum"},
    {"optimizer": "adam", "rate": 0.02},
    {"penalty": "l2", "strength": 0.5},
)


@np.errstate(all="ignore")
def run_trial(seed, mode, rows, styles, is_faulty):
    """Return the fault, or None, and the check of a run in an order that the app does not know."""
    rng = np.random.default_rng(seed)
    model = MODELS[rng.integers(len(MODELS))]
    assignment = draw_assignment(rng, model, mode, **rng.choice(_EXTRA_SETTINGS))
    fault = str(rng.choice(assignment.faults)) if is_faulty else None
    start = assignment.draw_start(rng) if model == "network" or rng.random() < 0.3 else None
    omits_start = rows == "final" or rng.random() < 0.3
    history = assignment.train([fault], rng, start)
    if start is not None and omits_start:
        assignment.settings["start"] = tuple(start)
    stride = (len(history) - 1) // assignment.settings["epochs"]
    history = {"steps": history, "epochs": history[::stride], "final": history[-2:]}[rows]
    history = history[omits_start:]
    if model in ("regression", "squared", "logistic") and rng.random() < 0.3:
        history = np.roll(history, -1, axis=1)
    printed = parse_printed_run(print_history(history, str(rng.choice(styles))))
    return fault, check_run(printed, assignment.create_problem(), assignment.create_config())


def classify_outcome(fault, check):
    if fault is None:
        return "accepted" if check.matches else "false accusation"
    if check.matches:
        is_disclosed = check.verdict == "consistent" or fault in check.undetectable_faults
        return "not detectable, and said so" if is_disclosed else "missed"
    if fault not in check.diagnosis:
        return "wrong cause" if check.diagnosis else "no cause"
    return "named alone" if len(check.diagnosis) == 1 else "named among others"


def main(trial_count):
    for index, (mode, rows, styles) in enumerate(CONDITIONS):
        outcomes = Counter()
        for trial in range(2 * trial_count):
            fault, check = run_trial([index, trial], mode, rows, styles, is_faulty=trial % 2)
            outcomes[classify_outcome(fault, check)] += 1
        digits = "6 or more digits" if len(styles) > 1 else styles[0]
        print(f"{mode}, {rows}, {digits}: {dict(sorted(outcomes.items()))}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
