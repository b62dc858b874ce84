"""Finds the < and > that an .xlsx cell shows only through its number format."""

import io
import operator
import re
import zipfile
from collections.abc import Iterator

_LITERAL = r'"[^"]*"|\\.'
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_SIGN_IN_STYLES = re.compile(r'formatCode="[^"]*(?:&lt;|&gt;|[>≤≥])')


def _section(number_format: str, value: float) -> str:
    """A format has a section for each condition, or else for positives, negatives and zero."""
    sections: list[str] = re.findall(rf"((?:{_LITERAL}|[^;])*)(?:;|$)", number_format)[:-1][:3]
    if not _CONDITION.search(number_format):
        place = 0 if value > 0 else 1 if value < 0 else 2
        return sections[place if place < len(sections) else 0]
    for section in sections:
        condition = _CONDITION.search(section)
        if not condition or _TESTS[condition[1]](value, float(condition[2])):
            return section
    return ""


def censored_text(number_format: str, value: float) -> str | None:
    """What a number reads as, if its format gives it a < or >."""
    section = re.sub(r"\[[^]]*\]", "", _section(number_format, value))
    if not (sign := re.search(r"[<>≤≥]", section)):
        return None
    if not re.search(r"[0#?]|General", re.sub(_LITERAL, "", section)):
        return re.sub(r'["\\]', "", section)
    # With just three decimals, the point could pass for a thousands mark.
    return sign[0] + re.sub(r"\.\d{3}$", r"\g<0>0", f"{abs(value):.15g}")


def censored_cells(content: bytes) -> Iterator[tuple[str, int, int, str]]:
    """The sheet, row and column from 0, and text of each. Few workbooks have such a format."""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        styles = book.read("xl/styles.xml") if "xl/styles.xml" in book.namelist() else b""
    if not _SIGN_IN_STYLES.search(styles.decode(errors="replace")):
        return
    import openpyxl

    for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.rows for cell in row):
            is_number = type(cell.value) in (int, float)
            if is_number and (text := censored_text(cell.number_format, cell.value)):
                yield sheet.title, cell.row - 1, cell.column - 1, text
