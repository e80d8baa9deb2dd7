"""Takes in the changes of another archive. Archives that have the same changes are equal."""

from collections.abc import Iterable
from dataclasses import replace

from ideamine.base.errors import Conflict
from ideamine.ideas import changes, masking, table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea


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
        history = masking.apply_marks(db, history)
        results.append((table.by_uid(db, uid), idea := changes.replay(history)))
        table.save(db, idea)
    return results
