"""Seeded fuzzing of the table reader: `python -m support.table_fuzz CASES [FIRST_SEED]`.

Each input must give a usable table or an error message, within the limits on memory and time.
"""

import io
import json
import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path

import pandas as pd
import xlwt

from descentlab.app.messages.formatter import register_all_types
from descentlab.app.messages.registry import format_message
from descentlab.app.messages.table_summary import summarize_column
from descentlab.core.errors import DescentLabError
from descentlab.data.experiments.table_schemas import TableSchema, from_json, to_json
from descentlab.data.read_options import ColumnRole, ReadOptions
from descentlab.data.readers import read_table
from descentlab.data.selection import create_selection, prepare_dataset
from support.tables import NAMES, ROWS, format_table

MEMORY_BYTES = 2_000_000_000
TIMEOUT_SECONDS = 20
_WORKBOOK_FRACTION = 0.04  # Each costs a process.
_FRAGMENTS = [
    *",;\t|\"' \n\r#%{}?.-0\0\ufeff\xa0",
    *["\n\n", '""', "1e999", "-inf", "NaN", "1.234", "1,234", "sep=;\n", "Total", "@data\n", "$5"],
    *["2024-01-01", "9" * 400, "٣", "²", "Apgar 1", "Unnamed: 0", "column 1", "size", "1e308"],
]
_ARFF = "@relation r\n@attribute x real\n@attribute 'y z' {a,b}\n@data\n1,a\n2,'b'\n{0 3,1 b}\n"


def _generate_workbooks():
    for engine in ("openpyxl", "odf"):
        buffer = io.BytesIO()
        pd.DataFrame(ROWS, columns=NAMES).to_excel(buffer, engine=engine)
        yield buffer.getvalue()
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for line, row in enumerate([NAMES, *ROWS]):
        for index, cell in enumerate(row):
            sheet.write(line, index, cell)
    book.save(buffer)
    yield buffer.getvalue()


def _mutate_bytes(rng, content):
    content = bytearray(content)
    for _change in range(rng.choice([1, 2, 4, 12])):
        index, length = rng.randint(0, len(content)), rng.choice([0, 0, 1, 3, 30])
        fragment = rng.choice(_FRAGMENTS).encode() * rng.choice([1, 1, 1, 2, 40])
        copied = content[rng.randint(0, len(content)) :][:40]
        content[index : index + length] = rng.choices(
            [fragment, copied, b"", rng.randbytes(1)], [9, 3, 3, 1]
        )[0]
    return bytes(content[: rng.randint(0, len(content))] if rng.random() < 0.1 else content)


def _mutate_workbook(rng, content):
    if not content.startswith(b"PK") or rng.random() < 0.2:
        damaged = bytearray(content)
        for _change in range(rng.choice([1, 5, 40])):
            damaged[rng.randrange(len(damaged))] = rng.choice([0, 255, rng.randrange(256)])
        return bytes(damaged)
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            has_cells = name.endswith(("sheet1.xml", "content.xml"))
            new.writestr(name, _mutate_bytes(rng, old.read(name)) if has_cells else old.read(name))
    return buffer.getvalue()


def _generate_text(rng):
    if rng.random() < 0.15:
        separator, width = rng.choice(",;\t "), rng.randint(1, 4)
        rows = (rng.choices(_FRAGMENTS, k=width) for _row in range(rng.randint(1, 8)))
        return "\n".join(map(separator.join, rows)).encode()
    text = format_table(rng.choice(",;\t |"), names=rng.choice([NAMES, NAMES, None]))
    text += format_table(names=None) * 200 if "," in text and rng.random() < 0.2 else ""
    text = rng.choice([text, text, text, _ARFF])
    return _mutate_bytes(rng, text.encode(rng.choice(["utf-8"] * 8 + ["utf-16", "cp1252"])))


def _generate_options(rng):
    if rng.random() < 0.7:
        return ReadOptions()
    return ReadOptions(
        separator=rng.choice([None, *",;\t |"]),
        decimal=rng.choice([None, ".", ","]),
        header=rng.choice([None, None, -1, 0, 1, 2, 7]),
        roles=((rng.choice([*NAMES, "column 0"]), rng.choice(list(ColumnRole))),),
    )


def _check_input(path, options):
    """Check the result of reading `path`, and return whether it is a table."""
    table = None
    try:
        table = read_table(path, options)
        assert len(table) and len(set(table.column_names)) == len(table.column_names)
        saved = json.loads(json.dumps(to_json(TableSchema.encode(table))))
        assert len(from_json(saved, TableSchema).decode()) == len(table)
        subjects = list(table.diagnostics)
        assert all(summarize_column(column, None) for column in table.columns)
        subjects += prepare_dataset(table, create_selection(table)).diagnostics
    except DescentLabError as error:
        subjects = [error]
    register_all_types()
    assert all(
        format_message.dispatch(type(subject)) is not format_message.dispatch(object)
        for subject in subjects
    )
    assert all(format_message(subject).replace("\xa0", " ").isprintable() for subject in subjects)
    return table is not None


def _raise_timeout(_signal, _frame):
    raise TimeoutError


def main(cases, first=0):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGALRM, _raise_timeout)
    workbooks, read, failed = list(_generate_workbooks()), 0, 0
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table"
        for seed in range(first, first + cases):
            rng = random.Random(seed)
            is_workbook = rng.random() < _WORKBOOK_FRACTION
            content = (
                _mutate_workbook(rng, rng.choice(workbooks)) if is_workbook else _generate_text(rng)
            )
            path.write_bytes(content)
            signal.alarm(TIMEOUT_SECONDS)
            try:
                read += _check_input(path, _generate_options(rng))
            except Exception:
                failed += 1
                print(f"seed {seed}: {content[:200]!r}\n{traceback.format_exc(limit=-2)}")
    print(f"{cases} inputs: {read} read, {cases - read - failed} refused, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
