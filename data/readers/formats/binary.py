"""Workbooks and SPSS, Stata and SAS files, which `data.extraction` opens in a child process."""

import io
import marshal
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, starmap
from typing import Any

from descentlab.core.progress import Progress
from descentlab.data import diagnostics, errors, extraction
from descentlab.data.cleanup import start_child_process
from descentlab.data.read_options import MAX_BYTES, MAX_SHEET_CELLS, ReadOptions
from descentlab.data.readers.decoding import Content
from descentlab.data.readers.grid import Declaration, Grid, Record, take_head
from descentlab.data.table import ColumnKind, normalize_text

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_BASE_MEMORY_BYTES = 400_000_000
_WORKBOOK_MEMORY_FACTOR = 20  # Per unpacked byte. Real workbooks need under half of this.
_DATASET_MEMORY_BYTES = 100 * MAX_SHEET_CELLS
_OUT_OF_MEMORY = re.compile(rb"Cell limit|memory allocation|MemoryError|capacity overflow")
_POLL_SECONDS = 0.05


def split_workbook(content: Content, options: ReadOptions, progress: Progress) -> Grid:
    memory_limit = _WORKBOOK_MEMORY_FACTOR * _get_unpacked_size(content.data)
    arguments = {"path": content.path and str(content.path), "sheet_name": options.sheet}
    summary, records = _extract_cells(content, arguments, memory_limit, progress)
    if summary.get("error") == "password":
        raise errors.EncryptedWorkbookError
    if summary.get("error") == "unknown_sheet":
        raise errors.UnknownSheetError(options.sheet or "", tuple(summary["sheets"]))
    head, settings = take_head(records, options.header), ReadOptions(sheet=summary["sheet"])
    grid = Grid(head, records, summary["row_count"], settings, sheets=tuple(summary["sheets"]))
    if formula_count := summary["uncomputed_formula_count"]:
        if len(grid.sample) < 2:
            raise errors.NoStoredValuesError
        grid.diagnostics.append(diagnostics.UncomputedFormulas(formula_count))
    if len(grid.sheets) > 1 and options.sheet is None:
        grid.diagnostics.append(diagnostics.SheetSelected(summary["sheet"], grid.sheets))
    if any(summary["hidden_counts"]):
        grid.diagnostics.append(diagnostics.HiddenCells(*summary["hidden_counts"]))
    return grid


def split_dataset(content: Content, options: ReadOptions, progress: Progress) -> Grid:
    arguments = {"encoding": options.encoding and options.encoding.replace("_", "-")}
    summary, records = _extract_cells(content, arguments, _DATASET_MEMORY_BYTES, progress)
    declarations = [
        Declaration(normalize_text(name), ColumnKind.CATEGORY if is_categorical else None, labels)
        for name, is_categorical, labels in summary["columns"]
    ]
    return Grid(take_head(records), records, summary["row_count"], ReadOptions(), ".", declarations)


def _get_unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        raise errors.CorruptWorkbookError from None
    if not _WORKBOOK_PARTS.intersection(part.filename.replace("\\", "/").lower() for part in parts):
        raise errors.UnsupportedFormatError("ZIP")
    size = sum(part.file_size for part in parts)
    if size > MAX_BYTES:
        raise errors.TooLargeError(errors.LimitKind.UNPACKED, MAX_BYTES)
    return size


def _extract_cells(
    content: Content, arguments: dict[str, Any], memory_limit: int, progress: Progress
) -> tuple[dict[str, Any], Iterator[Record]]:
    """Run the child process, and return its summary and its rows."""
    arguments |= {"data": content.data, "max_cells": MAX_SHEET_CELLS}
    request = (content.binary_format, _BASE_MEMORY_BYTES + memory_limit, arguments)
    is_frozen = getattr(sys, "frozen", False)
    command = [extraction.COMMAND] if is_frozen else ["-P", "-m", extraction.__name__]
    with start_child_process(
        [sys.executable, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread reserves memory.
    ) as child:
        # `communicate` resumes reading after a timeout, but not writing, so it gets no input.
        assert child.stdin is not None
        try:
            with suppress(OSError), child.stdin:
                child.stdin.write(marshal.dumps(request))
            child.stdin = None
            while True:
                progress.check_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    output, error_output = child.communicate(timeout=_POLL_SECONDS)
                    break
        finally:
            child.kill()
    is_workbook = content.binary_format == "workbook"
    if child.returncode and not _OUT_OF_MEMORY.search(error_output):
        file_format = content.binary_format or ""
        raise errors.CorruptWorkbookError if is_workbook else errors.CorruptFileError(file_format)
    messages = _iterate_messages(output)
    if child.returncode or (summary := next(messages)).get("error") == "too_large":
        limit = errors.LimitKind.SHEET if is_workbook else errors.LimitKind.CELLS
        raise errors.TooLargeError(limit, MAX_SHEET_CELLS)
    return summary, starmap(Record, enumerate(chain.from_iterable(messages), 1))


def _iterate_messages(output: bytes) -> Iterator[Any]:
    stream = io.BytesIO(output)
    while stream.tell() < len(output):
        yield marshal.loads(marshal.load(stream))
