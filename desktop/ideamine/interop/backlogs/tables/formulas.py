"""Keeps a spreadsheet from taking a cell's text for a formula, and undoes that exactly.

The guard is an apostrophe in front. A text that starts with one of its own gets another.
"""

import regex

# The last four are the full-width forms, which Excel takes for these in East Asia.
_SIGN = r"[=+\-@＝＋－＠]"
_FORMULA = regex.compile(rf"['\t\r]|[\s\p{{Cf}}]*+{_SIGN}")
# What a spreadsheet would store as a number, a date or a truth value, and so write differently:
# "007", "1/2", "1e5", "50%", "Mar 1", "3 pm", "true".
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_VALUE = regex.compile(
    rf"(?i)true|false|(?=.{{0,40}}\d)"
    rf"(?:[\d\p{{Sc}} .,:/%()+-]|(?<=\d)[et]|[ap]m\b|{_MONTH}){{1,40}}"
)
# Where the list separator is a semicolon, Excel ignores the quotes of a file with commas. It then
# starts a cell after each semicolon and line break. Only what could do harm there is guarded, a
# function's call or a link to a program, so that a list's bullets stay as they are.
_HARMFUL = rf"'*+[ \"]*+{_SIGN}(?:[^;\t\n]*?\w\(|[^;\t\n|]*+\|[^;\t\n]*!)"
_INNER_FORMULA = regex.compile(rf"(?<=[;\t\n])(?={_HARMFUL})")
_GUARDED_INNER_FORMULA = regex.compile(rf"(?<=[;\t\n])'(?={_HARMFUL})")


def guard(cell: str) -> str:
    """Returns a cell of which no spreadsheet makes a formula."""
    cell = _INNER_FORMULA.sub("'", cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def guard_text(cell: str) -> str:
    """Returns a cell of which no spreadsheet makes a formula, a number or a date."""
    return f"'{cell}" if _VALUE.fullmatch(cell) else guard(cell)


def unguard(cell: str) -> str:
    """Undoes `guard` and `guard_text`."""
    if "'" not in cell:
        return cell
    if cell.startswith("'") and (_FORMULA.match(cell, 1) or _VALUE.fullmatch(cell, 1)):
        cell = cell[1:]
    return _GUARDED_INNER_FORMULA.sub("", cell)


def without_foreign_guard(cell: str) -> str:
    """Drops the apostrophe that Linear, Jira and Trello put before a formula's sign."""
    if cell.startswith(("'=", "'+", "'-", "'@")):
        return cell[1:]
    return cell
