"""The files that random input opens: ordinary, degenerate and damaged ones."""

import shutil
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parents[1] / "data" / "fixtures"


def write_input_files(directory):
    rng = np.random.default_rng(0)
    x, y, z = rng.normal(size=(3, 60))
    label = np.where(x + y + z > 0, "yes", "no")
    dates = np.datetime64("2024-01-01") + np.arange(60)
    tables = {
        "plain.csv": {"a": x, "b": y, "c": z, "label": label},
        "hostile.csv": {"<b>x": x, "=1+1": y, "kind": rng.choice(list("pqr"), 60), "label": label},
        "extreme.csv": {"huge": 1e300 * x, "tiny": 1e-300 * y, "label": label},
        "collinear.csv": {"a": x, "twice": 2 * x, "flat": np.ones(60), "label": label},
        "blanks.csv": {"a": np.where(y > 1, "", x.astype(str)), "b": y, "label": label},
        "two rows.csv": {"a": [0, 1], "b": [1, 3], "label": ["no", "yes"]},
        "one class.csv": {"a": x, "b": y, "label": ["yes"] * 60},
        "four classes.csv": {"a": x, "b": y, "label": np.digitize(x + z, [-1, 0, 1])},
        "three.csv": {"a": x, "b": y, "class": np.take(list("pqr"), np.digitize(x + z, [-1, 1]))},
        "line.csv": {"a": x, "price": 1e5 * (3 + x + y)},
        "measurements.csv": {"a": x, "<i>b": y, "c": z, "<b>target": x * y + z},
        "one column.csv": {"a": x, "label": label},
        "new rows.csv": {"c": z + 1, "a": x[::-1], "b": y},
        "more rows.csv": {"a": y, "b": z, "c": x, "label": label},
        "unlabeled.csv": {"a": x, "b": y, "label": np.where(z > 1, "", label)},
        "visits.csv": {"patient": np.arange(60) // 3, "date": dates, "a": x, "label": label},
    }
    for name, columns in tables.items():
        rows = [columns, *zip(*columns.values(), strict=True)]
        (directory / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    (directory / "ragged.csv").write_text('a,b\n1,2,3\n"4\n')
    (directory / "damaged.descent").write_text("{")
    (directory / "ex1data1.txt").write_text(
        "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))
    )
    np.save(directory / "weights.npy", rng.normal(size=(5, 3)))
    for path in FIXTURES.glob("version-*"):
        shutil.copy(path, directory)
    return [*sorted(directory.iterdir()), directory / "output.descent", directory / "output.record"]
