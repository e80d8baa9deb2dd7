"""Words that lost to another machine's edit, whose author had not seen them."""

from collections.abc import Iterable

from ideamine.ideas import parsing
from ideamine.ideas.changes import Change


def overwritten(history: Iterable[Change]) -> dict[str, str]:
    """The title and the text that the last edit of each replaced unawares."""
    values: dict[str, str] = {}
    lost: dict[str, str] = {}
    for change in sorted(history, key=lambda change: (change.base, change.at, change.id)):
        for name in ("title", "text"):
            if name not in change.fields:
                continue
            old, new = change.fields[name]
            is_unaware = change.kind == "edit" and values.get(name, old) != old
            if is_unaware and change.verb == "triage":
                continue  # A model never overrides the user, so this changed nothing.
            lost.pop(name, None)
            if is_unaware and values[name] != new:
                lost[name] = values[name]
            values[name] = new
    if "text" in lost and lost.get("title") == parsing.title_of(lost["text"]):
        del lost["title"]  # It only followed from that text.
    return lost
