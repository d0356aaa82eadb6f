"""`check_size.py MEGABYTES PATH...`: fail if a file or directory is larger than the limit."""

import sys
from pathlib import Path


def measure_bytes(path):
    """Return the apparent size, as `du --bytes` does. Links are not followed."""
    return sum(each.lstat().st_size for each in (path, *path.rglob("*")))


if __name__ == "__main__":
    max_bytes = round(float(sys.argv[1]) * 1e6)
    for path in map(Path, sys.argv[2:]):
        if (byte_count := measure_bytes(path)) > max_bytes:
            sys.exit(f"{path} has {byte_count:,} bytes, over the limit of {max_bytes:,}.")
