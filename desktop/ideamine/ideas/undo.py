"""Undo appends the inverse of an action. Nothing is ever taken out of the history."""

from dataclasses import dataclass, field
from datetime import timedelta

from ideamine.base.errors import NotFound
from ideamine.ideas import changes, claims, edits, references, table
from ideamine.ideas.editor import Editor, just_after
from ideamine.ideas.model import Fields, Idea

# How long a removed idea can be restored before it is purged.
REMOVAL_RETENTION = timedelta(days=30)

# These only follow from a move. Taking them back without it would give a done idea no end.
_PART_OF_STATUS = {"started", "closed"}
# The verbs of changes to ideas that an action was not about.
_SIDE_EFFECTS = (changes.PIN_VERB, changes.REDIRECT_VERB)


@dataclass
class UndoResult:
    """Which kind of action was undone, and on which ideas."""

    verb: str
    uids: list[str] = field(default_factory=list)
    changed_since: dict[str, list[str]] = field(default_factory=dict)
    """By uid, the fields that were left alone because someone has changed them again."""


def undo_action(
    editor: Editor, *, idea: Idea | None = None, action: str | None = None
) -> UndoResult:
    """Reverts the actor's last action, or its last one on `idea`, or the given `action`.

    Raises NotFound if there is nothing to undo.
    """
    uid = idea.uid if idea else None
    to_undo = changes.last_undoable(editor.db, editor.device, editor.actor, idea=uid, action=action)
    ends_in_removal = bool(to_undo) and bool(to_undo[-1].fields.get("removed", (None, None))[1])
    if idea and idea.removed and not ends_in_removal:
        # It was removed on another machine, or by undoing its capture.
        editor.edit(idea, edits.restore(editor.time_after(idea)))
        return UndoResult("remove", [idea.uid])
    if not to_undo:
        raise NotFound("Nothing to undo.")

    if idea and to_undo[0].verb == "merge":  # Half a merge would leave an idea in two places.
        return undo_action(editor, action=to_undo[0].action)

    changes.mark_undone(editor.db, to_undo)
    meant = [change for change in to_undo if change.verb not in _SIDE_EFFECTS] or to_undo
    result = UndoResult(meant[0].verb, list(dict.fromkeys(change.idea for change in meant)))
    for change in reversed(to_undo):
        current = table.by_uid(editor.db, change.idea)
        if not current:
            continue  # It has been purged.
        if change.kind == "create":
            editor.remove(current)
            continue
        inverse, changed_since = _invert(change, current, editor.time_after(current))
        if change.verb == changes.PIN_VERB:
            editor.edit(current, inverse, at=just_after(current))
            continue
        editor.edit(current, inverse)
        if changed_since:
            result.changed_since.setdefault(current.uid, []).extend(changed_since)
    return result


def _invert(change: changes.Change, idea: Idea, now: str) -> tuple[Fields, list[str]]:
    """Returns the fields that revert an edit, and the names of those that have changed since."""
    current = idea.to_fields()
    changed_since = [
        name
        for name, (_, new) in change.fields.items()
        if name != "extra" and not references.is_same(name, current.get(name), new)
    ]
    left_alone = set(changed_since)
    if "status" in changed_since:
        left_alone |= _PART_OF_STATUS
    inverse = {name: old for name, (old, _) in change.fields.items() if name not in left_alone}
    if "extra" in inverse:
        inverse["extra"], changed_keys = _invert_extra(*change.fields["extra"], idea)
        changed_since += changed_keys
    if "removed" in inverse and inverse["removed"] is None:
        inverse |= edits.restore(now)
    return inverse, [name for name in changed_since if name not in _PART_OF_STATUS]


def _invert_extra(
    old: Fields | None, new: Fields | None, idea: Idea
) -> tuple[Fields | None, list[str]]:
    """Returns `extra` with a change reverted, and the keys that have changed since and stay.

    The claim is treated apart. One that has ended never comes back, as its holder may be gone, and
    the present one stays unless this change made it.
    """
    before = claims.without_claim(old) or {}
    after = claims.without_claim(new) or {}
    current = claims.without_claim(dict(idea.extra)) or {}
    changed_since = [
        key
        for key in before | after
        if before.get(key) != after.get(key) != current.get(key)
        and not changes.is_merged_list(key, before, after, current)
    ]
    extra = changes.merge_extra(
        {key: value for key, value in after.items() if key not in changed_since},
        {key: value for key, value in before.items() if key not in changed_since},
        current,
    )
    claim = idea.extra.get(claims.KEY)
    made_it = (old or {}).get(claims.KEY) != claim == (new or {}).get(claims.KEY)
    if claims.claim_of(idea) and not made_it:
        extra[claims.KEY] = claim
    return extra or None, changed_since
