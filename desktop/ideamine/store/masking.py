"""Masks the secrets in the columns that hold a model's or a chat's text. Ideas are not here."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.base.secrets import masked, masked_json
from ideamine.store import feed


@dataclass(frozen=True)
class Table:
    name: str
    key: str
    """The column that it is read by. Not the rowid, which a VACUUM may change."""
    texts: tuple[str, ...] = ()
    json: tuple[str, ...] = ()
    feed_kind: str | None = None
    """What tells the indexes that `key` has changed."""
    condition: str = "1"
    keys_at_once: int = 200


@dataclass(frozen=True)
class Correction:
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
    # One from a project's note follows that note, which is the user's to write.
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
    """The next batch of the table's keys."""
    query = f"""
        SELECT DISTINCT {table.key} FROM {table.name} WHERE {table.key} > ?
        ORDER BY {table.key} LIMIT {table.keys_at_once}
    """
    # SQLite orders every text after every number.
    return [each for (each,) in db.execute(query, (-1 if key is None else key,))]


def corrections(db: Connection, table: Table, keys: list[str | int]) -> list[Correction]:
    """What has to change in the rows from the first of these keys to the last."""
    columns = (*table.texts, *table.json)
    query = f"""
        SELECT {table.key}, {", ".join(columns)} FROM {table.name}
        WHERE {table.key} BETWEEN ? AND ? AND ({table.condition})
    """
    found = []
    for key, *values in db.execute(query, (keys[0], keys[-1])):
        for column, old in zip(columns, values, strict=True):
            mask = masked_json if column in table.json else masked
            if old and (new := mask(old)) != old:
                found.append(Correction(key, column, old, new))
    return found


def correct(db: Connection, table: Table, correction: Correction) -> None:
    """A value that was changed since it was read is left alone."""
    column = correction.column
    db.execute(
        f"UPDATE OR REPLACE {table.name} SET {column} = ? WHERE {table.key} = ? AND {column} = ?",
        (correction.new, correction.key, correction.old),
    )
    if table.feed_kind:
        feed.append(db, table.feed_kind, correction.key)
    if table.feed_kind == "memory":
        db.execute("UPDATE memories SET redacted = 1 WHERE id = ?", (correction.key,))
