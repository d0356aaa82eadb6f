"""Seeded fuzzing of the readers, from tests/: `python -m fuzzing CASES FIRST_SEED [READER...]`.

Each input must give a usable result or an error message, within the limits on memory and time.
"""

import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

from fuzzing import documents, formulas, lessons, printed_runs

from descentlab.app.messages.formatter import format_message
from descentlab.app.runtime import kernel_cache
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress

MEMORY_BYTES = 2_000_000_000
TIMEOUT_CPU_SECONDS = 20
READERS = {
    "formula": formulas.check_formula,
    "run": printed_runs.check_printed_run,
    "experiment": documents.check_experiment,
    "record": documents.check_record,
    "lesson": lessons.check_lesson,
}


class CpuTimeout(BaseException):
    """Not an `Exception`, so that no reader can catch it."""


def _raise_timeout(_signal, _frame):
    raise CpuTimeout


def run_case(check_input, seed, directory):
    try:
        check_input(random.Random(seed), directory)
    except DescentLabError as error:
        message = format_message(error)
        assert "went wrong" not in message and "\n" not in message, message
        assert len(message) < 1000, message[:300]
        return "refused"
    return "read"


def fuzz_reader(name, seeds, directory):
    """Print the first failure of each origin, and return the count of each outcome."""
    outcomes, origins = Counter(read=0, refused=0, failed=0), set()
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, TIMEOUT_CPU_SECONDS)
        try:
            outcomes[run_case(READERS[name], seed, directory)] += 1
        except (Exception, CpuTimeout) as error:
            outcomes["failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (origin := (type(error), frame.filename, frame.lineno)) not in origins:
                origins.add(origin)
                print(
                    f"{name}, seed {seed}: {traceback.format_exc(limit=-5, chain=False)[:3000]}",
                    flush=True,
                )
    return outcomes


def main(case_count, first_seed, names):
    kernel_cache.load_backend(Progress())  # Compiling would count against a case's timeout.
    kernel_cache.load_network_backend(Progress())
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _raise_timeout)
    warnings.simplefilter("error")
    has_failed = False
    with tempfile.TemporaryDirectory() as directory:
        for name in names or READERS:
            seeds = range(first_seed, first_seed + case_count)
            outcomes = fuzz_reader(name, seeds, Path(directory))
            print(f"{name}: {dict(outcomes)}", flush=True)
            has_failed |= bool(outcomes["failed"]) or not (outcomes["read"] and outcomes["refused"])
    return has_failed


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
