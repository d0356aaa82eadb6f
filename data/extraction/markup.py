"""What calamine does not report about a sheet, read from the XML of xlsx and ods files."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

CellRange = tuple[tuple[int, int], tuple[int, int]]  # First and last (row, column), from 0.

_HIDDEN_TAG = re.compile(rb'<(?:\w+:)?(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')
_UNCOMPUTED_FORMULA = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v ?/>|<v></v>)?\s*</c>")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_ODS_FEATURES = (b"-spanned=", b"table:visibility=", b"table:formula=")


@dataclass
class SheetMarkup:
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    merged_ranges: list[CellRange] = field(default_factory=list)  # Only for ods.
    uncomputed_formula_count: int = 0


def read_markup(data: bytes, sheet_name: str) -> SheetMarkup:
    """Return the markup of sheet `sheet_name`; it is empty for xls and xlsb files."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                return _parse_ods(archive.read("content.xml"), sheet_name)
            return _parse_xlsx(archive.read(_find_sheet_part(archive, sheet_name)))
    except zipfile.BadZipFile, KeyError:
        return SheetMarkup()


def _find_sheet_part(archive: zipfile.ZipFile, sheet_name: str) -> str:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = {element.get("name"): element for element in workbook.iterfind(".//{*}sheet")}
    attributes = {key.rpartition("}")[2]: value for key, value in sheet[sheet_name].items()}
    target = {element.get("Id"): element.attrib["Target"] for element in relations}
    return "xl/" + target[attributes["id"]].removeprefix("/").removeprefix("xl/")


def _parse_xlsx(xml: bytes) -> SheetMarkup:
    markup = SheetMarkup()
    has_hidden_cells = b'hidden="1"' in xml or b'hidden="true"' in xml
    for tag, text in _HIDDEN_TAG.findall(xml) if has_hidden_cells else ():
        bounds = [int(number) for number in re.findall(rb'\b(?:r|min|max)="(\d+)"', text)]
        if bounds:
            ranges = markup.hidden_rows if tag == b"row" else markup.hidden_columns
            ranges.append(range(min(bounds) - 1, max(bounds)))
    for match in _UNCOMPUTED_FORMULA.finditer(xml):
        # A formula whose stored result is the empty string has the type "str".
        cell_start = xml.rfind(b"<c ", 0, match.start())
        markup.uncomputed_formula_count += b't="str"' not in xml[cell_start : match.start()]
    return markup


def _parse_ods(xml: bytes, sheet_name: str) -> SheetMarkup:
    def get_count(element: ElementTree.Element, attribute: str) -> int:
        return int(element.get(f"{_ODS_TABLE}number-{attribute}", 1))

    markup = SheetMarkup()
    if not any(feature in xml for feature in _ODS_FEATURES):
        return markup
    is_selected, indices = False, {"row": 0, "column": 0}
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        axis = element.tag.removeprefix(f"{_ODS_TABLE}table-")
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            is_selected = element.get(f"{_ODS_TABLE}name") == sheet_name
        if event == "start" or axis not in indices:
            continue
        if is_selected:
            row, column = indices[axis], 0
            indices[axis] += get_count(element, f"{axis}s-repeated")
            if element.get(f"{_ODS_TABLE}visibility", "visible") != "visible":
                ranges = markup.hidden_rows if axis == "row" else markup.hidden_columns
                ranges.append(range(row, indices[axis]))
            for cell in element:
                height, width = get_count(cell, "rows-spanned"), get_count(cell, "columns-spanned")
                if height * width > 1:
                    last = (row + height - 1, column + width - 1)
                    markup.merged_ranges.append(((row, column), last))
                if cell.get(f"{_ODS_TABLE}formula") and not (
                    cell.get(_ODS_VALUE_TYPE) or len(cell)
                ):
                    markup.uncomputed_formula_count += 1
                column += get_count(cell, "columns-repeated")
        element.clear()
    return markup
