"""Masks the secrets in the columns that hold a model's or a chat's text.

Ideas are not among them, since an idea is masked by a change that syncs like any other.
"""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.base.secrets import masked, masked_json
from ideamine.store import feed


@dataclass(frozen=True)
class Table:
    """A table that may hold secrets, and how to go through it."""

    name: str
    key: str
    """The column by which it is read in batches. Not the rowid, which a VACUUM may change."""
    texts: tuple[str, ...] = ()
    """The columns of plain text."""
    json: tuple[str, ...] = ()
    """The columns of JSON, in which only the strings are masked."""
    feed_kind: str | None = None
    """The kind under which a changed `key` goes into the feed, so that the indexes follow."""
    condition: str = "1"
    """SQL that selects the rows to mask."""
    keys_at_once: int = 200
    """The size of a batch. It is smaller where one key stands for a lot of text."""


@dataclass(frozen=True)
class Correction:
    """One value that has a secret, and the same value masked."""

    key: str
    column: str
    old: str
    new: str


TABLES = (
    Table(
        "memories",
        "id",
        ("title", "summary", "gist"),
        ("key_points", "next_steps", "tags", "commits"),
        feed_kind="memory",
    ),
    Table("turns", "memory", ("text",), feed_kind="memory", keys_at_once=10),
    Table("episodes", "memory", ("text", "sequel"), feed_kind="memory", keys_at_once=20),
    Table("corrections", "memory", ("was", "now", "context")),
    Table("loose_ends", "id", ("text",)),
    # An entry from a project's note mirrors what the user typed there, and so is left alone.
    Table("entries", "id", ("text", "detail"), feed_kind="entry", condition="source != 'note'"),
    Table("project_notes", "project", json=("lines",)),
    Table("facts", "id", ("text",)),
    Table("forgotten_entries", "id", ("text", "detail")),
    Table("forgotten_facts", "id", ("text",)),
    Table("whole_backgrounds", "run", json=("lines",)),
    Table("reminders", "id", ("text",)),
    Table("contexts", "idea", ("asked", "answered")),
    Table("prompts", "id", ("prompt",)),
    Table("builds", "id", json=("commits",)),
    Table(
        "runs",
        "id",
        ("error",),
        ("brief", "background", "research", "steps", "plan", "imported"),
        keys_at_once=10,
    ),
    Table("discoveries", "id", json=("quest", "research", "market", "opportunities")),
    Table("candidates", "id", json=("proposal", "parts")),
    Table("roadmaps", "place", json=("research", "suggestions")),
    Table("happenings", "seq", ("text",), ("keys",)),
    # These name notes, and the folder of a council's notes is named after a title.
    Table("told", "key", ("key",)),
    Table("note_uses", "path", ("path",)),
    Table("note_pairs", "path", ("other", "path")),
    Table("jobs", "id", ("message",)),
    Table("node_requests", "id", json=("result",)),
    Table("meta", "key", json=("value",), condition="key LIKE 'cache %' OR key LIKE '%news%'"),
)


def keys_after(db: Connection, table: Table, key: str | int | None) -> list[str | int]:
    """Returns the batch of the table's keys that follows `key`, or the first batch for None."""
    # No one value comes before every key: in a text column, -1 would sort after "!Inbox".
    comparison = "IS NOT" if key is None else ">"
    query = f"""
        SELECT DISTINCT {table.key} FROM {table.name} WHERE {table.key} {comparison} ?
        ORDER BY {table.key} LIMIT {table.keys_at_once}
    """
    return [row[0] for row in db.execute(query, (key,))]


def corrections(db: Connection, table: Table, keys: list[str | int]) -> list[Correction]:
    """Returns what has to be masked in the rows from the first of these keys to the last."""
    columns = (*table.texts, *table.json)
    query = f"""
        SELECT {table.key}, {", ".join(columns)} FROM {table.name}
        WHERE {table.key} BETWEEN ? AND ? AND ({table.condition})
    """
    needed = []
    for key, *values in db.execute(query, (keys[0], keys[-1])):
        for column, old in zip(columns, values, strict=True):
            if not old:
                continue
            new = masked_json(old) if column in table.json else masked(old)
            if new != old:
                needed.append(Correction(key, column, old, new))
    return needed


def correct(db: Connection, table: Table, correction: Correction) -> None:
    """Stores the masked value, unless the value has changed since it was read."""
    column = correction.column
    # OR REPLACE, since two keys may become the same once they are masked.
    db.execute(
        f"UPDATE OR REPLACE {table.name} SET {column} = ? WHERE {table.key} = ? AND {column} = ?",
        (correction.new, correction.key, correction.old),
    )
    if table.feed_kind:
        feed.append(db, table.feed_kind, correction.key)
    if table.feed_kind == "memory":
        db.execute("UPDATE memories SET redacted = 1 WHERE id = ?", (correction.key,))
