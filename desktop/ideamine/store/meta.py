"""A database's key-value table, with JSON values."""

import json
from sqlite3 import Connection
from typing import Any


def read(db: Connection, key: str) -> Any:
    """Returns the value of a key, or None if it has none."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else None


def is_anything_due(db: Connection) -> bool:
    """Returns whether any key that ends in " due" has a value. Such keys mark pending work."""
    query = "SELECT 1 FROM meta WHERE key LIKE '% due' AND value != 'null'"
    return bool(db.execute(query).fetchone())


def write(db: Connection, key: str, value: object) -> None:
    """Stores a value, replacing any earlier one."""
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))
