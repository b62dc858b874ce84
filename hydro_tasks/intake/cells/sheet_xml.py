"""What a workbook says beyond its values: hidden rows, unsaved formulas and its calendar."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

# In .xls, the record that sets the calendar is followed by the one on precision.
_XLS_1904 = b"\x22\x00\x02\x00\x01\x00\x0e\x00\x02\x00"
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"[^>]*(?<!/)>')
# A formula that gives text has the type "str", and an empty text is a saved value.
_UNSAVED = re.compile(
    rb'<c (?![^>]*\bt="str")[^>]*?\br="([A-Z]+)(\d+)"[^>]*>'
    rb"<f\b[^>]*?(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>)?</c>"
)


def _part(content: bytes, name: str) -> bytes:
    if not content.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        return book.read(name) if name in book.namelist() else b""


def counts_from_1904(content: bytes) -> bool:
    in_xlsx = re.search(rb'date1904="(?:1|true)"', _part(content, "xl/workbook.xml"))
    return bool(in_xlsx) or (not content.startswith(b"PK") and _XLS_1904 in content)


def sheet_xml(content: bytes, name: str) -> bytes:
    """A sheet of an .xlsx file. Other formats have none."""
    book, links = (_part(content, f"xl/{n}") for n in ("workbook.xml", "_rels/workbook.xml.rels"))
    if not (book and links):
        return b""
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        if sheet.get("name") == name:
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            return _part(content, "xl/" + targets.get(link, "").removeprefix("/xl/"))
    return b""


def hidden_rows(xml: bytes) -> tuple[int, ...]:
    return tuple(map(int, _HIDDEN_ROW.findall(xml))) if b" hidden=" in xml else ()


def unsaved_formulas(xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row and column from 0, and the formula, of each cell that would otherwise be empty."""
    for letters, row_no, formula in _UNSAVED.findall(xml) if b"<f" in xml else ():
        column_no = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
        yield int(row_no) - 1, column_no - 1, f"formula ={html.unescape(formula.decode())}"
