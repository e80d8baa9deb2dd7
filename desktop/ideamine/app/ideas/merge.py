"""The operation `merge`, and its reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.ideas import issue_remarks, wording
from ideamine.app.operation import Changed, Id, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import changes, expected_lanes, merging, table
from ideamine.ideas.model import Idea, Lane


@dataclass(frozen=True, kw_only=True)
class Merged(Changed):
    """The reply of `merge`."""

    remarks: list[str]
    """What else it did, in sentences that the message has too."""


@operation(scope="hub", brings_news=True)
def merge(app: App, caller: Caller, *, id: Id, into: Id, lanes: Sequence[Lane] = ()) -> Merged:
    """Add an idea's text, notes and tags to another, and drop it as a duplicate of that.

    The other also gets the rating, brief, title and waits that it lacks. Ideas that waited on the
    duplicate wait on it instead. `lanes` is as for `update`, for `id` and then `into`.
    """
    with app.editing(caller, "merge") as editor:
        (idea,) = table.resolve_references(editor.db, [id])
        (kept,) = table.resolve_references(editor.db, [into])
        if idea.uid == kept.uid:
            raise InvalidInput("Name two different ideas.")
        if not editor.recorded_changes():
            if kept.lane == "dropped":
                raise Conflict(f"#{kept.number} is dropped. Reopen it, or merge into another idea.")
            if idea.dup_of == kept.uid and idea.lane == "dropped":
                raise Conflict(
                    f"#{idea.number} is dropped as a duplicate of #{kept.number} already."
                )
            expected_lanes.check(editor.db, [id, into], lanes)
            merging.merge(editor, idea, kept)
        kept, idea = table.by_uids(editor.db, [kept.uid, idea.uid])
        remarks = _remarks(editor.db, editor.recorded_changes(), idea, kept)
    if on_github := issue_remarks.after_move(app, [idea]):
        remarks.append(on_github)
    lines = [
        f"✓ Merged #{idea.number} into #{kept.number} {clip(kept.title, 60)}",
        *remarks,
        f"`{wording.command(caller, 'undo')}` takes this back.",
    ]
    message = "\n  ".join(lines)
    return Merged(action=caller.change_id, ideas=[kept, idea], remarks=remarks, message=message)


def _remarks(
    db: Connection, recorded: Sequence[changes.Change], duplicate: Idea, kept: Idea
) -> list[str]:
    """Says what a merge did that affects what is built next, or what counts as done."""
    fields = {change.idea: change.fields for change in recorded}
    of_kept = fields.get(kept.uid, {})
    before = kept.with_fields({name: old for name, (old, _) in of_kept.items()})
    gained = {
        "title": before.title != kept.title,
        "rating": _rating(before) != _rating(kept),
        "brief": _brief(before) != _brief(kept),
        "snooze": before.snoozed_until != kept.snoozed_until,
        "waits": bool(set(kept.waits_on) - set(before.waits_on)),
    }
    remarks = []
    if names := [name for name, is_gained in gained.items() if is_gained]:
        remarks.append(f"Carried over: {', '.join(names)}.")
    if before.lane != kept.lane:
        remarks.append(f"#{kept.number} is now in {kept.lane.capitalize()}.")
    if fields.get(duplicate.uid, {}).get("status") == ("done", "dropped"):
        remarks.append(f"#{duplicate.number} was done, and now counts as dropped.")
    uids = [change.idea for change in recorded if change.verb == changes.REDIRECT_VERB]
    if waiting := [idea.number for idea in table.by_uids(db, uids) if kept.uid in idea.waits_on]:
        remarks.append(f"Now waiting on #{kept.number}: {wording.numbers(waiting)}.")
    return remarks


def _rating(idea: Idea) -> tuple[object, ...] | None:
    return (idea.triage.impact, idea.triage.size, idea.triage.model) if idea.triage else None


def _brief(idea: Idea) -> str:
    return idea.triage.brief if idea.triage else ""
