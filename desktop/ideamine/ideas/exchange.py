"""Takes in the changes of another archive, and masks the secrets that 1.0.0 left in a history."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from sqlite3 import Connection

from ideamine.base.caller import new_id
from ideamine.base.errors import Conflict
from ideamine.base.secrets import masked, masked_data
from ideamine.ideas import changes, table
from ideamine.ideas.changes import Change
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import NOTE_FIELD, Idea
from ideamine.store import meta

MASK_VERB = "mask"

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
    end = max((change.base for change in history if change.verb == MASK_VERB), default=0)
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


def receive(
    editor: Editor, incoming: Iterable[changes.Change], *, is_from_hub: bool = False
) -> list[tuple[Idea | None, Idea]]:
    """Apply the changes that are new here, given in the order of their archive's history.

    Gives each idea that they touched, before and after. Numbers may now clash.
    """
    db = editor.db
    touched: dict[str, None] = {}
    for change in incoming:
        if not changes.is_applied(db, change.id):
            kept = replace(change, fields={}) if table.is_purged(db, change.idea) else change
            changes.append(db, kept, editor.now, is_sent=is_from_hub)
            touched[change.idea] = None
    results = []
    for uid in touched:
        if table.is_purged(db, uid):
            continue
        history = changes.of_idea(db, uid)
        if not (creations := [change for change in history if change.kind == "create"]):
            raise Conflict(f"Changes to idea {uid} came without its creation. Send all of them.")
        if not any(creation.fields for creation in creations):
            continue  # The sender has purged it, and the purge is further on in its history.
        history = apply_marks(db, history)
        results.append((table.by_uid(db, uid), idea := changes.replay(history)))
        table.save(db, idea)
    return results
