"""A table whose rows are the fields of one dataclass. Lists and nested records are JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args, get_origin

from pydantic import TypeAdapter

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Record = TypeVar("_Record", bound="DataclassInstance")


class Rows(Generic[_Record]):
    """Reads and writes one table's rows as instances of a dataclass."""

    def __init__(self, table: str, record: type[_Record]) -> None:
        self.table = table
        self.record = record
        self._columns = [field.name for field in fields(record)]
        # SQLite returns a bool as a number.
        self._bool_columns = {field.name for field in fields(record) if field.type is bool}

    def get(self, db: Connection, **equal: object) -> _Record | None:
        """Returns a row whose fields have these values, as in `get(db, id=…)`, or None."""
        return self.first(db, self._equality(equal), *equal.values())

    def find(self, db: Connection, *, order_by: str = "", **equal: object) -> list[_Record]:
        """Returns the rows whose fields have these values. `order_by` names a field."""
        condition = self._equality(equal)
        if order_by:
            condition += f" ORDER BY {self._column(order_by)}"
        return self.where(db, condition, *equal.values())

    def has_any(self, db: Connection) -> bool:
        """Returns whether the table has a row."""
        return bool(db.execute(f"SELECT 1 FROM {self.table}").fetchone())

    def add(self, db: Connection, records: Iterable[_Record]) -> int:
        """Inserts the records whose key is new, skips the rest, and returns how many were new."""
        return self._insert(db, records, "DO NOTHING")

    def put(self, db: Connection, *records: _Record) -> None:
        """Inserts the records, or updates the rows that have their keys."""
        # REPLACE would delete the rows that refer to the old one.
        assignments = ", ".join(f"{name} = excluded.{name}" for name in self._columns)
        self._insert(db, records, f"DO UPDATE SET {assignments}")

    def remove(self, db: Connection, **equal: object) -> None:
        """Deletes the rows whose fields have these values."""
        self.delete(db, self._equality(equal), *equal.values())

    # The methods that take a condition in SQL are for the table's own package.

    def each(self, db: Connection, condition: str = "1", *values: object) -> Iterator[_Record]:
        """Yields the rows that meet the condition, reading them one at a time."""
        query = f"SELECT {', '.join(self._columns)} FROM {self.table} WHERE {condition}"
        for row in db.execute(query, values):
            stored: dict[str, Any] = dict(zip(self._columns, row, strict=True))
            for name, adapter in self._json_adapters.items():
                stored[name] = adapter.validate_json(stored[name])
            for name in self._bool_columns:
                stored[name] = bool(stored[name])
            yield self.record(**stored)

    def where(self, db: Connection, condition: str = "1", *values: object) -> list[_Record]:
        """Returns the rows that meet the condition, which may end in ORDER BY or LIMIT."""
        return list(self.each(db, condition, *values))

    def first(self, db: Connection, condition: str, *values: object) -> _Record | None:
        """Returns the first row that meets the condition, or None."""
        return next(iter(self.where(db, f"{condition} LIMIT 1", *values)), None)

    def count(self, db: Connection, condition: str) -> int:
        """Returns how many rows meet the condition."""
        return int(db.execute(f"SELECT count(*) FROM {self.table} WHERE {condition}").fetchone()[0])

    def delete(self, db: Connection, condition: str, *values: object) -> None:
        """Deletes the rows that meet the condition."""
        db.execute(f"DELETE FROM {self.table} WHERE {condition}", values)

    @cached_property
    def _json_adapters(self) -> dict[str, TypeAdapter[Any]]:
        """The adapter of each JSON column. They are slow to build, so that waits for first use."""
        types: dict[str, Any] = {field.name: field.type for field in fields(self.record)}
        return {name: TypeAdapter(hint) for name, hint in types.items() if _is_json(hint)}

    def _equality(self, names: Iterable[str]) -> str:
        return " AND ".join(f"{self._column(name)} = ?" for name in names)

    def _column(self, name: str) -> str:
        """Returns the name if it is a column's. It is checked because it goes into SQL as it is."""
        if name not in self._columns:
            raise KeyError(f"{self.table} has no column {name}")
        return name

    def _insert(self, db: Connection, records: Iterable[_Record], on_conflict: str) -> int:
        columns = ", ".join(self._columns)
        marks = ", ".join("?" for _ in self._columns)
        query = f"INSERT INTO {self.table} ({columns}) VALUES ({marks}) ON CONFLICT {on_conflict}"
        return max(0, db.executemany(query, map(self._to_row, records)).rowcount)

    def _to_row(self, record: _Record) -> list[object]:
        values = {name: getattr(record, name) for name in self._columns}
        for name, adapter in self._json_adapters.items():
            values[name] = adapter.dump_json(values[name]).decode()
        return list(values.values())


def counts_by_day(
    db: Connection, table: str, time: str, condition: str, since: str
) -> Counter[str]:
    """Counts the rows that meet the condition, by the local date of their column `time`."""
    query = f"""
        SELECT date({time}, 'localtime'), count(*) FROM {table}
        WHERE {time} >= ? AND {condition} GROUP BY 1
    """
    return Counter(dict(db.execute(query, (since,)).fetchall()))


def _is_json(hint: object) -> bool:
    """Returns whether a field of this type is stored as JSON: a list, a dict or a dataclass."""
    if get_origin(hint) in (list, dict):
        return True
    # The arguments cover a union, such as `Plan | None`.
    return any(isinstance(part, type) and is_dataclass(part) for part in (hint, *get_args(hint)))
