"""When each field of an idea was last edited, so that machines sharing a file merge by field."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from ideamine.ideas import changes
from ideamine.ideas.changes import Change
from ideamine.ideas.model import NOTE_FIELD

VERSION = "updated"
"""The key, among an idea's times, of the `updated` of the version that they describe."""

# These go by the time of the status, or a mix of two moves could give an open idea an end.
_DECIDED_BY = {"started": "status", "closed": "status"}


def read(db: Connection) -> dict[str, dict[str, str]]:
    """Returns the time of the last edit, by uid and then by field.

    Notes are left out, since a later version deletes none.
    """
    times: dict[str, dict[str, str]] = defaultdict(dict)
    for uid, updated, name, at in changes.last_edits(db):
        times[uid][VERSION] = updated
        if not name.startswith(NOTE_FIELD):
            times[uid][name] = at
    return dict(times)


def edited_later_here(
    fields: Iterable[str], history: list[Change], theirs: Mapping[str, str]
) -> set[str]:
    """Returns the `fields` whose last edit in our `history` is later than the other machine's."""
    ours: dict[str, str] = {}
    for change in history:
        if change.kind == "edit":
            for name in change.fields:
                ours[name] = max(change.at, ours.get(name, ""))
    later = set()
    for name in fields:
        deciding = _DECIDED_BY.get(name, name)
        if not name.startswith(NOTE_FIELD) and ours.get(deciding, "") > theirs.get(deciding, ""):
            later.add(name)
    return later
