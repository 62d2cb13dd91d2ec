"""Splits the text of a truth table or a state table into cells."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nnembed.formats.sheets.sheet import Row, text_sheet

HEAD = 4000  # This many characters are enough to tell how a table is laid out.
_TRAILING_COMMENT = re.compile(
    r"(?im)^((?:[-+\d,;|\t ]|\b(?:[a-z]|true|false)\b)*+)(?:%|(?<=[\t ])(?:#|//)).*"
)
_MARKDOWN_RULE = re.compile(r"(?m)^[ |]*+:?-++:? *+\|[ |:-]*+$")
_MARKUP = re.compile(r"(\*\*|__|`|\$)(.+)\1")  # These are bold, code and mathematics.
_SCRIPT = re.compile(r"</?su[bp]>|\\(?=_)|\^(?=\{?[+*'])|(?<=[_^])\{([^{}]*)\}")
_ONLY_CONDITIONS = re.compile(r"(?m)^[ |]*+(?:\w++ ?= ?[01HL]++[ |]*+){2,}+$")


def table_rows(text: str) -> Iterator[Row]:
    """Returns the rows of a table in delimited text, in Markdown or lined up with spaces.

    Comments after a row are dropped. A state table's cells may hold commas and spaces, which can outnumber
    the real separators, so this looks further than `text_sheet` does.
    """
    if any(mark in text for mark in ("%", "#", "//")):
        text = _TRAILING_COMMENT.sub(r"\1", text)
    sheet = text_sheet(text)
    if sheet.separator == "|" and _MARKDOWN_RULE.search(text[:HEAD]):
        return (Row(line, list(map(_without_markup, cells))) for line, cells in sheet.rows)
    if sheet.separator not in (",", " ", "|"):
        return sheet.rows
    lines = [line for line in text[:HEAD].split("\n")[:-1] if line.strip()]
    conditions = _ONLY_CONDITIONS.search(text[:HEAD])
    if conditions and (sheet.separator != "|" or re.search(r"[01HL]  +\w", conditions[0])):
        return _lined_up_rows(text, text.count("\n", 0, conditions.start()) + 1)
    tabs = [line.count("\t") for line in lines if re.search(r"[^,]\t", line) and ",\t" not in line]
    is_tabbed = len(set(tabs)) == 1 and 2 * len(tabs) > len(lines)
    if is_tabbed and (sheet.separator == "," or (sheet.separator == " " and "\t\t" in "".join(lines[:3]))):
        return (Row(line - 1, cells) for line, cells in text_sheet(f"sep=\t\n{text}").rows)
    barred = [line for line in lines if re.search(r'[^\s,"]\s*\|', line)]
    if sheet.separator == "," and 2 * len(barred) > len(lines):
        return text_sheet(text.replace("|", ",|,")).rows  # A header such as "PS | NS, z" has both.
    return sheet.rows


@lru_cache(maxsize=4096)
def _without_markup(cell: str) -> str:
    """Returns the text that a Markdown cell shows, such as A for **A** and Q_1+ for $Q_{1}^+$."""
    while (found := _MARKUP.fullmatch(cell)) and found[1] not in found[2]:
        cell = found[2].strip()
    return _SCRIPT.sub(r"\1", cell)


def _lined_up_rows(text: str, conditions_line: int) -> Iterator[Row]:
    """Reads a state table as a book prints it, lined up with spaces, and with x=0 and x=1 in one row."""
    for number, line in enumerate(text.split("\n"), 1):
        line = re.sub(r" ?([=,/]) ?", r"\1", line.strip(" |"))
        has_wide_gaps = number < conditions_line and ("  " in line or "|" in line)
        cells = re.split(r"[ |]{2,}|\|" if has_wide_gaps else r"[\s|]+", line)
        if line:
            yield Row(number, cells)
