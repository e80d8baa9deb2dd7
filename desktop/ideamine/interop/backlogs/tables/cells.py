"""Gives the cells of a table's rows by field, and keeps count of those that say nothing to us."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache

from ideamine.base.text import clip
from ideamine.interop.backlogs.tables import dates, words
from ideamine.interop.backlogs.tables.columns import Layout
from ideamine.interop.backlogs.tables.formulas import without_foreign_guard
from ideamine.interop.backlogs.tables.sheets import Row, describe_lines

_DATE_FIELDS = ("due", "created", "started", "updated", "done", "archived", "canceled")
_MAX_EXAMPLES = 5


class Cells:
    """Reads the cells of one table."""

    def __init__(self, layout: Layout, name: str, choices: Mapping[str, str], today: date) -> None:
        self.layout = layout
        self.today = today
        self._name = name
        self._chosen_order = dates.chosen_order(choices.get(dates.CHOICE))
        self._unknown: dict[str, dict[str, None]] = defaultdict(dict)
        self._orders_shown = cache(self._find_orders_shown)

    def all_of(self, row: Row, field: str) -> list[str]:
        """Returns a field's cells that are not blank."""
        cells = [row.cells[position] for position in self.layout.positions.get(field, ())]
        return [without_foreign_guard(cell) for cell in cells if not words.is_blank(cell)]

    def get(self, row: Row, field: str) -> str:
        """Returns the cell of a field that has one column, or "" if it is blank."""
        positions = self.layout.positions.get(field)
        if not positions or words.is_blank(row.cells[positions[0]]):
            return ""
        return without_foreign_guard(row.cells[positions[0]])

    def moment(self, row: Row, field: str, cell: str) -> dates.Moment | None:
        """Reads a date of a field. Raises UnclearDates if it may be either of two."""
        found = dates.readings(cell, self.today)
        if not found:
            return None
        moment = dates.pick(found, None) or dates.pick(found, self._order_of(field))
        if not moment:
            unclear = dates.UnclearDates(self._name, row.line, self.layout.name_of(field), cell)
            unclear.choice = self.layout.choice(unclear.choice.unclear)
            unclear.known = self.layout.chosen()
            raise unclear
        return moment

    @staticmethod
    def due_phrase(cell: str) -> str | None:
        """Returns a cell if the day that it names may depend on today, as "friday" does."""
        return cell if cell and len(re.findall(r"\d+", cell)) < 3 else None

    def report(self, field: str, cell: str) -> str:
        """Counts a value that is not understood, and returns the line that keeps it in the text."""
        column = self.layout.name_of(field)
        self._unknown[column][cell] = None
        return f"{column}: {cell}"

    def remarks(self) -> list[str]:
        """Says what was not understood."""
        remarks = [
            f"Not understood under {column}, and kept in the text: {examples(list(cells))}."
            for column, cells in self._unknown.items()
        ]
        if lines := self.layout.sheet.overlong:
            remarks.append(
                f"There are more cells than columns on {describe_lines(lines)}. If a text there "
                "lacks its quotation marks, the cells after it are under the wrong columns."
            )
        return remarks

    def _order_of(self, field: str) -> dates.Order | None:
        """Goes by the user's word, then by the field's whole column, and then by the others."""
        if self._chosen_order:
            return self._chosen_order
        orders = self._orders_shown(field) or set().union(*map(self._orders_shown, _DATE_FIELDS))
        return next(iter(orders)) if len(orders) == 1 else None

    def _find_orders_shown(self, field: str) -> set[dates.Order]:
        cells = {self.get(row, field) for row in self.layout.sheet.rows}
        return dates.orders_shown(cells, self.today)


def examples(values: Sequence[str]) -> str:
    named = ", ".join(clip(value, 24) for value in values[:_MAX_EXAMPLES])
    return f"{named}, …" if len(values) > _MAX_EXAMPLES else named


def with_facts(text: str, facts: Sequence[str]) -> str:
    """Returns a text with lines such as "Owner: design" below it."""
    return "\n\n".join(filter(None, [text, "\n".join(facts)]))
