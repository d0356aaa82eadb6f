"""The child process that extracts the cells of binary table files.

A few kilobytes of workbook can request terabytes of memory, which aborts the process, and the
native parsers cannot be interrupted. This package does not import pandas, so it starts quickly.
"""

import marshal
import os
import sys

COMMAND = "read-sheet"


def main() -> int:
    """Read a request from standard input. Write a summary, then batches of rows."""
    with os.fdopen(0, "rb") as input_file, os.fdopen(1, "wb") as output_file:
        file_format, memory_limit, arguments = marshal.load(input_file)
        if sys.platform == "linux":
            import resource

            hard_limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
            if hard_limit == resource.RLIM_INFINITY or hard_limit > memory_limit:
                resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
        if file_format == "workbook":
            from descentlab.data.extraction.workbook import extract_workbook

            messages = extract_workbook(**arguments)
        else:
            from descentlab.data.extraction.statistical import extract_dataset

            messages = extract_dataset(file_format, **arguments)
        for message in messages:
            marshal.dump(marshal.dumps(message), output_file)
    return 0
