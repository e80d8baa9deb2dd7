"""Reads any table, with the reader for the tool that wrote it."""

from collections.abc import Mapping
from datetime import date
from pathlib import PurePath

from ideamine.base.errors import InvalidInput
from ideamine.interop.backlogs.items import Backlog
from ideamine.interop.backlogs.tables import columns, rows, sheets, todoist, tools
from ideamine.interop.backlogs.tables.cells import Cells
from ideamine.interop.backlogs.tables.sheets import Sheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
# How a zip file starts, as every newer workbook is one, and how Excel's older format does.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def refuse_workbook(data: bytes, name: str) -> None:
    """Raises InvalidInput for a spreadsheet in its program's own format, also if it is renamed."""
    suffix = PurePath(name).suffix.lower()
    if not data.startswith(_WORKBOOK_STARTS):
        return
    if suffix in (*WORKBOOK_SUFFIXES, *_TABLE_SUFFIXES) or b"xl/workbook" in data:
        raise InvalidInput(f"{name} is a workbook. Save its sheet as CSV (UTF-8), and import that.")
    raise InvalidInput(f"{name} is not text. If it is a zip file, import the files inside it.")


def is_a_table(text: str, name: str) -> bool:
    """Goes by the extension, or else by whether the text starts with a header."""
    if PurePath(name).suffix.lower() in _TABLE_SUFFIXES:
        return True
    return sheets.starts_with_header(text, columns.weigh)


def parse(text: str, name: str) -> Sheet:
    """Splits a table into cells. Raises InvalidInput."""
    return sheets.parse(text, name, columns.weigh)


def read(sheet: Sheet, name: str, choices: Mapping[str, str], today: date) -> Backlog:
    """Reads the items. Raises UnclearColumns, and InvalidInput if `choices` does not fit."""
    if tools.is_todoist(sheet):
        return todoist.read(sheet, name, choices, today)
    tool = tools.writer_of(sheet)
    layout = columns.lay_out(sheet, name, {**tool.columns, **choices})
    return rows.read(Cells(layout, name, choices, today), tool, name)
