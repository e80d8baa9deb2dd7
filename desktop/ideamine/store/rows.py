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
    def __init__(self, table: str, record: type[_Record]) -> None:
        self.table, self.record = table, record
        self._columns = [each.name for each in fields(record)]
        self._flags = {each.name for each in fields(record) if each.type is bool}

    @cached_property
    def _nested(self) -> dict[str, TypeAdapter[Any]]:
        kinds: dict[str, Any] = {each.name: each.type for each in fields(self.record)}
        return {name: TypeAdapter(kind) for name, kind in kinds.items() if _is_nested(kind)}

    def get(self, db: Connection, **equal: object) -> _Record | None:
        """Returns a row whose fields have these values, as in `get(db, id=…)`, or None."""
        return self.first(db, self._equality(equal), *equal.values())

    def find(self, db: Connection, *, order_by: str = "", **equal: object) -> list[_Record]:
        """Returns the rows whose fields have these values. `order_by` names a field."""
        condition = self._equality(equal)
        if order_by:
            condition += f" ORDER BY {self._column(order_by)}"
        return self.where(db, condition, *equal.values())

    def remove(self, db: Connection, **equal: object) -> None:
        """Deletes the rows whose fields have these values."""
        self.delete(db, self._equality(equal), *equal.values())

    def _equality(self, names: Iterable[str]) -> str:
        return " AND ".join(f"{self._column(name)} = ?" for name in names)

    def _column(self, name: str) -> str:
        if name not in self._columns:
            raise KeyError(f"{self.table} has no column {name}")
        return name

    # The methods that take a condition in SQL are for the table's own package.

    def each(self, db: Connection, condition: str = "1", *values: object) -> Iterator[_Record]:
        query = f"SELECT {', '.join(self._columns)} FROM {self.table} WHERE {condition}"
        for row in db.execute(query, values):
            stored: dict[str, Any] = dict(zip(self._columns, row, strict=True))
            stored |= {name: of.validate_json(stored[name]) for name, of in self._nested.items()}
            yield self.record(**stored | {name: bool(stored[name]) for name in self._flags})

    def where(self, db: Connection, condition: str = "1", *values: object) -> list[_Record]:
        return list(self.each(db, condition, *values))

    def first(self, db: Connection, condition: str, *values: object) -> _Record | None:
        return next(iter(self.where(db, f"{condition} LIMIT 1", *values)), None)

    def has_any(self, db: Connection) -> bool:
        return bool(db.execute(f"SELECT 1 FROM {self.table}").fetchone())

    def count(self, db: Connection, condition: str) -> int:
        return int(db.execute(f"SELECT count(*) FROM {self.table} WHERE {condition}").fetchone()[0])

    def delete(self, db: Connection, condition: str, *values: object) -> None:
        db.execute(f"DELETE FROM {self.table} WHERE {condition}", values)

    def add(self, db: Connection, records: Iterable[_Record]) -> int:
        """How many were new. One whose key is there already is left out."""
        return self._insert(db, records, "DO NOTHING")

    def put(self, db: Connection, *records: _Record) -> None:
        """Not by REPLACE, which would delete the rows that refer to the old one."""
        assignments = ", ".join(f"{name} = excluded.{name}" for name in self._columns)
        self._insert(db, records, f"DO UPDATE SET {assignments}")

    def _insert(self, db: Connection, records: Iterable[_Record], on_conflict: str) -> int:
        columns, places = ", ".join(self._columns), ", ".join("?" * len(self._columns))
        query = f"INSERT INTO {self.table} ({columns}) VALUES ({places}) ON CONFLICT {on_conflict}"
        return max(0, db.executemany(query, map(self._values, records)).rowcount)

    def _values(self, record: _Record) -> list[object]:
        values = {name: getattr(record, name) for name in self._columns}
        values |= {name: of.dump_json(values[name]).decode() for name, of in self._nested.items()}
        return list(values.values())


def _is_nested(kind: object) -> bool:
    classes = (each for each in (kind, *get_args(kind)) if isinstance(each, type))
    return get_origin(kind) in (list, dict) or any(map(is_dataclass, classes))


def counts_by_day(
    db: Connection, table: str, time: str, condition: str, since: str
) -> Counter[str]:
    """By the local day of the column `time`."""
    query = (
        f"SELECT date({time}, 'localtime'), count(*) FROM {table} WHERE {time} >= ? AND {condition}"
    )
    return Counter(dict(db.execute(f"{query} GROUP BY 1", (since,)).fetchall()))
