"""When each field of an idea was last edited.

Machines that share a home put this in ideas.json. A later version of an idea then replaces only
the fields that were edited later, and an edit to another field made meanwhile is kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from ideamine.ideas.changes import Change
from ideamine.ideas.model import NOTE_FIELD

VERSION = "updated"
"""Among an idea's times, the `updated` of the version that they describe."""

# A mix of two moves could give an open idea an end.
_GOES_WITH = {"started": "status", "closed": "status"}


def of_edited_ideas(db: Connection) -> dict[str, dict[str, str]]:
    """By uid, then by field. Notes are left out, since a later version deletes none."""
    query = """
        SELECT uid, updated, field.key, max(changes.at)
        FROM changes JOIN ideas ON uid = changes.idea, json_each(fields) AS field
        WHERE kind = 'edit' AND lane != 'removed' GROUP BY uid, field.key
    """
    times: dict[str, dict[str, str]] = defaultdict(dict)
    for uid, updated, field, at in db.execute(query):
        times[uid][VERSION] = updated
        if not field.startswith(NOTE_FIELD):
            times[uid][field] = at
    return dict(times)


def edited_later_here(
    fields: Iterable[str], history: list[Change], theirs: Mapping[str, str]
) -> set[str]:
    """Those of `fields` whose last edit in our `history` is later than the other machine's."""
    ours: dict[str, str] = {}
    for change in history:
        if change.kind == "edit":
            ours |= {field: max(change.at, ours.get(field, "")) for field in change.fields}
    later = set()
    for field in fields:
        deciding = _GOES_WITH.get(field, field)
        if not field.startswith(NOTE_FIELD) and ours.get(deciding, "") > theirs.get(deciding, ""):
            later.add(field)
    return later
