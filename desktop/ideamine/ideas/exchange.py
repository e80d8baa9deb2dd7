"""Applies the changes that another archive sends, including its requests to mask secrets.

Release 1.0.0 left secrets in the history of ideas. Masking rewrites a history in place, which
sending changes cannot convey. So it appends a *mask marker*: a change with no fields, which is
synced like any other. Each archive that receives one masks the changes before it in the same way.
The histories stay equal, and no edit that was made meanwhile is overruled.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from sqlite3 import Connection

from ideamine.base.caller import new_id
from ideamine.base.errors import Conflict
from ideamine.base.secrets import masked, masked_data
from ideamine.ideas import changes, table
from ideamine.ideas.changes import Change
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea
from ideamine.store import meta

MASK_VERB = "mask"
"""The verb of a mask marker."""

# The values of `source` for which a model wrote the idea. With any other, the user typed it.
_MODEL_SOURCES = ("mcp", "chat", "council", "discovery", "roadmap")
# Prefixes of the names of the fields that hold free text.
_TEXT_FIELDS = ("title", "text", "tags", "triage", NOTE_FIELD)


def receive(
    editor: Editor, incoming: Iterable[Change], *, is_from_hub: bool = False
) -> list[tuple[Idea | None, Idea]]:
    """Applies the changes that are new here, and returns each changed idea before and after.

    `incoming` is in the order of the sender's history. Afterwards two ideas may share a number:
    see `Editor.settle_numbers`.
    """
    db = editor.db

    # Store all the changes first, so that each idea is replayed only once.
    uids = []
    for change in incoming:
        if changes.is_applied(db, change.id):
            continue
        # The text of an idea that was purged here must not come back.
        to_store = replace(change, fields={}) if table.is_purged(db, change.idea) else change
        changes.append(db, to_store, editor.now, is_sent=is_from_hub)
        uids.append(change.idea)

    results = []
    for uid in dict.fromkeys(uids):
        if table.is_purged(db, uid):
            continue
        history = changes.for_idea(db, uid)
        creations = [change for change in history if change.kind == "create"]
        if not creations:
            raise Conflict(f"Changes to idea {uid} came without its creation. Send all of them.")
        if not any(creation.fields for creation in creations):
            continue  # The sender has purged it, and the purge is further on in its history.
        history = _apply_mask_markers(db, history)
        before = table.by_uid(db, uid)
        after = changes.replay(history)
        table.save(db, after)
        results.append((before, after))
    return results


def has_secrets(history: Sequence[Change]) -> bool:
    """Returns whether masking would alter an idea's history."""
    return _masked_history(history) != list(history)


def mask(editor: Editor, uid: str) -> None:
    """Masks the secrets in an idea and its history. The editor's verb must be `MASK_VERB`."""
    idea = table.by_uid(editor.db, uid)
    if idea:
        editor.edit(idea, {}, at=idea.updated)  # This empty change is the marker.
        history = _apply_mask_markers(editor.db, changes.for_idea(editor.db, uid))
        table.save(editor.db, changes.replay(history))


def _apply_mask_markers(db: Connection, history: list[Change]) -> list[Change]:
    """Masks the stored changes that come before the last marker, and returns the new history."""
    marker_base = max((change.base for change in history if change.verb == MASK_VERB), default=0)
    earlier = [change for change in history if change.base < marker_base]
    later = [change for change in history if change.base >= marker_base]
    rewritten = _masked_history(earlier)
    for before, after in zip(earlier, rewritten, strict=True):
        if after != before:
            changes.rewrite_fields(db, after)
            meta.write(db, changes.SCRUB_DUE, new_id())  # The old text is still in the indexes.
    return rewritten + later


def _masked_history(history: Sequence[Change]) -> list[Change]:
    """Returns the changes with their secrets masked, except in what the user typed at the capture.

    Later changes are masked, because they do not record whether the user or a model wrote them.
    """
    captures = _typed_captures(history)
    typed_texts = [capture.get("text", "") for capture in captures]
    # If the user typed a secret, masking a later edit of that text would cost them one that they
    # meant to keep.
    keep_text = any(masked(text) != text for text in typed_texts)

    def mask_value(name: str, value: object) -> object:
        if not name.startswith(_TEXT_FIELDS) or (name == "text" and keep_text):
            return value
        is_as_typed = any(capture.get(name) == value for capture in captures)
        if is_as_typed and name in ("title", "text", "tags"):
            return value
        return masked_data(value)

    rewritten = []
    for change in history:
        fields = {
            name: (mask_value(name, old), mask_value(name, new))
            for name, (old, new) in change.fields.items()
        }
        rewritten.append(replace(change, fields=fields))
    return rewritten


def _typed_captures(history: Sequence[Change]) -> list[Fields]:
    """Returns the values of each creation that the user typed."""
    captures = []
    for change in history:
        if change.kind == "create":
            values = {name: new for name, (_, new) in change.fields.items()}
            if values.get("source") not in _MODEL_SOURCES:
                captures.append(values)
    return captures
