"""Masks the secrets that release 1.0.0 left in an idea's history.

History is rewritten in place, and a change with the verb `mask` and no fields marks up to where.
The mark is synced like any change. Each archive that gets it rewrites its own history in the same
way, so that they stay equal, and no edit made meanwhile is overruled.
"""

from collections.abc import Sequence
from dataclasses import replace
from sqlite3 import Connection

from ideamine.base.caller import new_id
from ideamine.base.secrets import masked, masked_data
from ideamine.ideas import changes, table
from ideamine.ideas.changes import Change
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import NOTE_FIELD
from ideamine.store import meta

VERB = "mask"

_WRITTEN_BY_A_MODEL = ("mcp", "chat", "council", "discovery", "roadmap")
_WORDED_FIELDS = ("title", "text", "tags", "triage", NOTE_FIELD)


def has_secrets(history: Sequence[Change]) -> bool:
    return _masked(history) != list(history)


def mask(editor: Editor, uid: str) -> None:
    """Masks an idea and its history. The editor's verb is `VERB`."""
    if idea := table.by_uid(editor.db, uid):
        editor.edit(idea, {}, at=idea.updated)
        history = apply_marks(editor.db, changes.of_idea(editor.db, uid))
        table.save(editor.db, changes.replay(history))


def apply_marks(db: Connection, history: list[Change]) -> list[Change]:
    """Masks the changes that stand before the last mark. Gives the history as it then is."""
    end = max((change.base for change in history if change.verb == VERB), default=0)
    covered = [change for change in history if change.base < end]
    rewritten = _masked(covered)
    for before, after in zip(covered, rewritten, strict=True):
        if after != before:
            changes.rewrite_fields(db, after)
            meta.write(db, changes.SCRUB_DUE, new_id())  # The old text is still in the indexes.
    return rewritten + [change for change in history if change.base >= end]


def _masked(history: Sequence[Change]) -> list[Change]:
    """What the user typed at the capture stays. Later changes do not tell who wrote them."""
    typed = [
        {name: new for name, (_, new) in change.fields.items()}
        for change in history
        if change.kind == "create" and _is_typed(change)
    ]
    # Else an edit of that text would cost the user a secret that they meant to keep.
    keeps_its_text = any(masked(each.get("text", "")) != each.get("text", "") for each in typed)

    def clean(name: str, value: object) -> object:
        if not name.startswith(_WORDED_FIELDS) or (name == "text" and keeps_its_text):
            return value
        if name in ("title", "text", "tags") and any(each.get(name) == value for each in typed):
            return value
        return masked_data(value)

    return [
        replace(
            change,
            fields={
                name: (clean(name, old), clean(name, new))
                for name, (old, new) in change.fields.items()
            },
        )
        for change in history
    ]


def _is_typed(creation: Change) -> bool:
    _, source = creation.fields.get("source", (None, None))
    return source not in _WRITTEN_BY_A_MODEL
