"""Stage 1: identify the format of a source, and decode text to UTF-8."""

import codecs
import locale
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from descentlab.data import errors
from descentlab.data.read_options import MAX_BYTES, FrameSource, PastedText, TableSource

_BINARY_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]@",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00\x01]",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS XPORT": rb"HEADER RECORD\*{7}LIB",
}
_UNSUPPORTED_SIGNATURES = {
    "PDF": rb"%PDF-",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "7z": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "RData": rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]",
    "Parquet": rb"PAR1\x15",
    "Feather": rb"ARROW1\x00|FEA1\x00",
    "HDF5": rb"\x89HDF",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "NumPy": rb"\x93NUMPY",
    "SQLite": rb"SQLite format 3\x00",
    "HTML/XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:',
}
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19]")
_PREFIX_BYTES = 4096


@dataclass(frozen=True)
class Content:
    data: bytes  # UTF-8, unless `binary_format` is set.
    binary_format: str | None = None
    path: Path | None = None
    encoding: str | None = None
    is_legacy_encoding: bool = False  # Assumed, because the text is not Unicode.


def decode_source(source: TableSource, encoding: str | None) -> Content:
    """Return the content of `source`. An `encoding` of None is detected."""
    if isinstance(source, PastedText):
        return Content(source.text.encode(errors="replace").removeprefix(codecs.BOM_UTF8))
    assert not isinstance(source, FrameSource)  # It has no bytes.
    data = _read_bytes(source) if isinstance(source, Path) else source.data
    if len(data) > MAX_BYTES:
        raise errors.TooLargeError(errors.LimitKind.BYTES, MAX_BYTES)
    for name, signature in _BINARY_SIGNATURES.items():
        if re.match(signature, data):
            return Content(data, name, source if isinstance(source, Path) else None)
    for name, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data):
            raise errors.UnsupportedFormatError(name)
    data, actual_encoding = _transcode(data, encoding)
    prefix = data[:_PREFIX_BYTES]
    if len(_CONTROL_CHARACTER.findall(prefix)) > 2 + len(prefix) / 20:
        raise errors.NotATableError
    is_legacy = encoding is None and not actual_encoding.startswith("utf")
    return Content(data.removeprefix(codecs.BOM_UTF8), None, None, actual_encoding, is_legacy)


def get_legacy_encoding() -> str:
    """Return the system's Windows code page, or Windows-1252 where there is none."""
    encoding = locale.getencoding() if sys.platform == "win32" else "utf-8"
    return "cp1252" if codecs.lookup(encoding).name == "utf-8" else encoding


def _read_bytes(path: Path) -> bytes:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise errors.TooLargeError(errors.LimitKind.BYTES, MAX_BYTES)
    with path.open("rb") as file:
        return file.read(size or MAX_BYTES + 1)  # A pipe has no size.


def _transcode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is not None:
        try:
            return data.decode(encoding).encode(), encoding
        except LookupError, ValueError:
            raise errors.EncodingError(encoding) from None
    # With no chunks to score, the first encoding that decodes every byte wins. With scoring,
    # UTF-8 that contains U+2212 minus signs is detected as Windows-1252.
    candidates = ["utf_8", "utf_16", get_legacy_encoding()]
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=candidates).best()
    if match is None:
        raise errors.NotATableError
    return data if match.encoding == "utf_8" else str(match).encode(), match.encoding
