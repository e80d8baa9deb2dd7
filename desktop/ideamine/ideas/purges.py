"""What a purge leaves of an idea, and taking one field's earlier values out of its history."""

import json
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.ideas import changes


@dataclass(frozen=True)
class Purged:
    uid: str


def asked_for(db: Connection) -> list[Purged]:
    """The ideas that a user has purged. One that merely expired may be in use elsewhere."""
    query = "SELECT DISTINCT idea FROM changes WHERE kind = 'purge' AND verb = 'purge' ORDER BY 1"
    return [Purged(uid) for (uid,) in db.execute(query)]


def overwrite_history(db: Connection, uid: str, name: str, value: object) -> None:
    """Puts `value` in place of every value that a field of this idea has had."""
    for change in changes.of_idea(db, uid):
        if name in change.fields:
            both = [None if each is None else value for each in change.fields[name]]
            fields = json.dumps({**change.fields, name: both}, ensure_ascii=False)
            db.execute("UPDATE changes SET fields = ? WHERE id = ?", (fields, change.id))
