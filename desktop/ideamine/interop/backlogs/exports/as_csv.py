"""Writes rows as CSV, and reads them from whatever a spreadsheet has made of that."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain

from ideamine.base.exports import CSV_FOOTER, with_checksum
from ideamine.base.text import count
from ideamine.interop.backlogs.exports.cell_edits import number_in
from ideamine.interop.backlogs.exports.reading import Export, parse_details
from ideamine.interop.backlogs.exports.rows import COLUMNS, Row
from ideamine.interop.backlogs.tables import formulas
from ideamine.interop.backlogs.tables.sheets import Sheet, describe_lines, plain_name

_DETAILS = "ideamine data"
_COLUMNS_BY_NAME = {plain_name(column): column for column in (*COLUMNS, _DETAILS)}
# Without its details, a table is ours if it has the numbers and this share of our columns.
_MIN_SHARE_OF_COLUMNS = 0.6

# Without the byte order mark, Excel takes the file for the system's code page.
HEADER = "\ufeff" + ",".join((*COLUMNS, _DETAILS)) + "\n"


def document(rows: Iterable[Row]) -> Iterator[str]:
    """Yields the table in pieces."""
    lines = map(_up_to_the_closing_brace, rows)
    first = next(lines, None)
    if first is None:
        return iter([HEADER])
    # The footer closes the last line, and each of the others is closed by the next.
    return with_checksum(chain([HEADER, first], ('}"\n' + line for line in lines)), CSV_FOOTER)


def is_ours(sheet: Sheet) -> bool:
    present = {_COLUMNS_BY_NAME.get(plain_name(name)) for name in sheet.names} - {None}
    if _DETAILS in present:
        return True
    return {"Number", "Lane"} <= present and len(present) >= _MIN_SHARE_OF_COLUMNS * len(COLUMNS)


def read(sheet: Sheet, name: str, date_order: str | None) -> Export:
    """Reads a table that `is_ours`."""
    positions: dict[str, int] = {}
    left_out = list(sheet.left_out)
    for position, heading in enumerate(sheet.names):
        column = _COLUMNS_BY_NAME.get(plain_name(heading))
        if column and column not in positions:
            positions[column] = position
        elif any(sheet.column(position)):
            left_out.append(f"the column {heading}")
    rows = []
    untitled = []
    for line, cells in sheet.rows:
        values = {column: formulas.unguard(cells[at]) for column, at in positions.items()}
        details = parse_details(values.pop(_DETAILS, ""), name, line)
        if (
            details
            or values.get("Title")
            or values.get("Text")
            or number_in(values.get("Number", ""))
        ):
            rows.append(Row(values, details, line))
        else:
            untitled.append(line)
    if untitled:
        left_out.append(
            f"{count(len(untitled), 'row')} without a title ({describe_lines(untitled)})"
        )
    return Export(name, rows, left_out=left_out, date_order=date_order)


def _up_to_the_closing_brace(row: Row) -> str:
    """Returns a row's line, without the brace and the quote that end its details."""
    cells = []
    for column in COLUMNS:
        cell = row.cells[column]
        if column in ("Title", "Tags", "Project", "Text", "Notes", "Why", "Brief"):
            cell = formulas.guard_text(cell)
        else:
            cell = formulas.guard(cell)
        cells.append(cell)
    # In ASCII and without a semicolon, so that no code page and no delimiter can damage it.
    details = json.dumps(row.details, separators=(",", ":")).replace(";", "\\u003b")
    # Every cell is quoted, since a spreadsheet may split at semicolons and tabs as well.
    quoted = ['"' + cell.replace('"', '""') + '"' if cell else "" for cell in (*cells, details)]
    return ",".join(quoted).removesuffix('}"')
