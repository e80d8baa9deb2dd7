"""The operations `rm`, `restore_ideas` and `undo`.

Each is one transaction. If its action has recorded changes already, the request is a retry: it
gets a reply, and changes nothing.
"""

from collections.abc import Sequence

from ideamine.app.context import App
from ideamine.app.ideas import issue_remarks, wording
from ideamine.app.operation import Changed, Id, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, StorageFailure
from ideamine.council import runs
from ideamine.ideas import changes, edits, expected_lanes, table
from ideamine.ideas.model import Lane
from ideamine.ideas.undo import UndoResult, undo_action
from ideamine.publishing import state


@operation(scope="hub", brings_news=True)
def rm(
    app: App, caller: Caller, *, ids: Sequence[Id], purge: bool = False, lanes: Sequence[Lane] = ()
) -> Changed:
    """Remove ideas, which can be undone for 30 days. `purge` erases their text for good.

    `lanes` is as for `update`.
    """
    if not ids:
        raise InvalidInput("Name the ideas to remove.")
    with app.editing(caller, "purge" if purge else "remove") as editor:
        if not editor.recorded_changes():
            expected_lanes.check(editor.db, ids, lanes)
            for idea in table.resolve_references(editor.db, ids, removed=purge):
                if purge:
                    editor.purge(idea)
                else:
                    editor.edit(idea, {"removed": editor.time_after(idea)})
        ideas = editor.changed_ideas()
        recorded = editor.recorded_changes()
        purged_numbers = table.purged_numbers(editor.db, [change.idea for change in recorded])
        purged_uids = [change.idea for change in recorded if change.kind == "purge"]
        merge_targets = changes.merged_into(editor.db, purged_uids)

    if purged_numbers:
        message = _finish_purge(app, caller, purged_numbers, purged_uids)
    else:
        message = wording.removed(ideas, caller)
    if merge_targets:
        targets = wording.numbers(merge_targets)
        message += f"\nA merge copied it to {targets}, whose notes or history keep it."
    return Changed(action=caller.change_id, ideas=ideas, message=message)


def _finish_purge(app: App, caller: Caller, numbers: list[int], uids: list[str]) -> str:
    """Erases purged text from the other files, and returns a message on where it may remain."""
    try:
        app.callbacks.scrub(app)
    except StorageFailure as failure:
        raise StorageFailure(
            f"Purged {wording.numbers(numbers)}, but its text is not yet erased from every file. "
            f"{failure} ideamine finishes this by itself."
        ) from failure

    if caller.is_remote:  # Another device is not shown this machine's paths.
        return f"✗ Purged {wording.numbers(numbers)} for good, except in older backups."
    message = _describe_local_copies(app, numbers)
    if app.settings.get("sync_url"):
        message += (
            "\nThe hub and your other machines erase it as they sync, except in their backups."
        )
    # A plan is the user's own document, so a purge only names it.
    with app.archive.read() as db:
        for uid in uids:
            for run in runs.ROWS.find(db, idea=uid):
                message += "\nIts plan keeps it, until you delete that in the Workspace, "
                message += f"or with `ideamine runs rm {run.id}`."
    return message


def _describe_local_copies(app: App, numbers: list[int]) -> str:
    """Returns the message of a purge, with the files that it has not erased."""
    message = (
        f"✗ Purged {wording.numbers(numbers)} for good. The text is in no file of ideamine's, "
        f"except older backups in {app.home.backups}."
    )
    with app.archive.read() as db:
        is_published = state.was_ever_published(db)
    if is_published:
        message += "\nA published copy keeps it until that is published again, or deleted."
    if app.copy.state().problem:
        message += f"\n{app.home.ideas_json} is damaged and was left alone, so it may hold it too."
    outbox = app.home.folder / "outbox.jsonl"
    if outbox.exists():
        message += f"\n{outbox} is the Node plugin's, and may hold it too."
    return message


@operation(scope="hub", brings_news=True)
def restore_ideas(app: App, caller: Caller, *, ids: Sequence[Id]) -> Changed:
    """Bring back removed ideas, as one action. Unlike `undo`, it never takes back anything else."""
    if not ids:
        raise InvalidInput("Name the ideas to restore.")
    with app.editing(caller, "restore") as editor:
        if not editor.recorded_changes():
            named = table.resolve_references(editor.db, ids, removed=True)
            removed = [idea for idea in named if idea.removed]
            if not removed:
                numbers = wording.numbers([idea.number for idea in named])
                raise Conflict(f"{numbers} {'is' if len(named) == 1 else 'are'} not removed.")
            for idea in removed:
                editor.edit(idea, edits.restore(editor.time_after(idea)))
        ideas = editor.changed_ideas()
    message = f"↩ Restored {wording.numbers([idea.number for idea in ideas])}"
    return Changed(action=caller.change_id, ideas=ideas, message=message)


@operation(scope="hub", brings_news=True)
def undo(app: App, caller: Caller, *, id: Id | None = None, action: str | None = None) -> Changed:
    """Take back your last action, your last one on idea `id`, or the given `action`.

    A field that has changed since is left alone, and named.
    """
    with app.editing(caller, "undo") as editor:
        recorded = editor.recorded_changes()
        if recorded:
            result = UndoResult("last action", [change.idea for change in recorded])
        else:
            idea = None
            if id is not None:
                (idea,) = table.resolve_references(editor.db, [id], removed=True)
            result = undo_action(editor, idea=idea, action=action)
        ideas = table.by_uids(editor.db, result.uids)
    message = wording.undone(result, ideas)
    if result.verb == "link":
        message += "\n  Its issue stays on GitHub."
    elif on_github := issue_remarks.after_move(app, ideas):
        message += f"\n  {on_github}"
    return Changed(action=caller.change_id, ideas=ideas, message=message)
