"""The claim on an idea: who is building it, so that nobody else starts on it too.

A claim is a key in the idea's `extra`, and so it syncs with the idea. It lasts for one stay in
Doing: whatever takes the idea out of that lane deletes the key. An idea that the user has moved to
Doing by hand has no claim.
"""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, get_args

from ideamine.base.errors import Conflict
from ideamine.base.text import clip
from ideamine.ideas import edits
from ideamine.ideas.model import Fields, Idea

ClaimKind = Literal["build", "chat"]

KEY = "claimed_by"
"""The key of the claim in an idea's `extra`."""


@dataclass(frozen=True)
class Claim:
    """Who is building an idea."""

    kind: ClaimKind
    holder: str
    """The id of the build or of the chat."""
    host: str
    """The name of its machine, for messages."""
    device: str = field(default="", compare=False)
    """The id of that machine's archive. Unlike the name, it is unique and never changes."""
    since: str = field(default="", compare=False)


def claim_of(idea: Idea) -> Claim | None:
    """Returns the claim on an idea, if it has one."""
    if idea.lane != "doing":
        return None
    return _parse(idea.extra.get(KEY))


def is_held_by(idea: Idea, holder: str) -> bool:
    claim = claim_of(idea)
    return claim is not None and claim.holder == holder


def take(idea: Idea, claim: Claim, now: str, *, only_queued: bool = False) -> Fields:
    """Returns the fields that claim an idea and move it to Doing, or none if the holder has it.

    Raises Conflict if the idea is not to be had. With `only_queued`, it must be in Do or Maybe.
    """
    held = claim_of(idea)
    if held and held.holder == claim.holder:
        return {}
    if held:
        raise _taken_error(idea.number, held)
    if idea.removed:
        raise removed_error(idea)
    if claim.kind == "build" and idea.lane in ("done", "dropped"):
        raise Conflict(
            f"#{idea.number} is {idea.lane}. `ideamine reopen {idea.number}` queues it again.",
            on_page=f"#{idea.number} is {idea.lane}. Reopen it first.",
        )
    if only_queued and idea.lane not in ("do", "maybe"):
        raise Conflict(f"#{idea.number} has left the queue. Name it to build it all the same.")
    return edits.move(idea, "doing", now) | assign(idea, claim)


def assign(idea: Idea, claim: Claim) -> Fields:
    """Returns the field that gives an idea this claim, whoever has it now."""
    return edits.with_extra(idea, **{KEY: asdict(claim)})


def release(idea: Idea, holder: str, now: str) -> Fields:
    """Returns the fields that put an idea back where it waited, or none unless `holder` has it."""
    if not is_held_by(idea, holder):
        return {}
    return edits.move(idea, "reopen", now) | drop(idea)


def drop(idea: Idea) -> Fields:
    """Returns the field that deletes an idea's claim, and leaves the idea in its lane."""
    return {"extra": without_claim(dict(idea.extra))}


def drop_if_lapsed(values: Fields) -> Fields:
    """Returns the field that deletes the claim if an idea with these fields is not in Doing."""
    extra = values.get("extra")
    if not extra or (values.get("status") == "doing" and not values.get("removed")):
        return {}
    return {"extra": without_claim(extra)}


def drop_if_restarted(before: Fields, after: Fields) -> Fields:
    """Returns the field that deletes the claim if an edit begins another stay in Doing with it.

    The Node plugin keeps keys that it does not know, and we may see only the last of its moves.
    """
    claim = (before.get("extra") or {}).get(KEY)
    is_kept = claim and claim == (after.get("extra") or {}).get(KEY)
    if is_kept and before.get("started") != after.get("started"):
        return {"extra": without_claim(after["extra"])}
    return {}


def without_claim(extra: dict[str, Any] | None) -> dict[str, Any] | None:
    """Returns the value of an `extra` field without its claim."""
    if not extra or not _parse(extra.get(KEY)):
        return extra or None
    return {key: value for key, value in extra.items() if key != KEY} or None


def _parse(stored: object) -> Claim | None:
    """Returns a stored claim. An edited ideas.json can hold anything under its key."""
    if not isinstance(stored, dict) or stored.get("kind") not in get_args(ClaimKind):
        return None
    values: Fields = {each.name: stored.get(each.name) for each in fields(Claim)}
    if not all(isinstance(value, str) for value in values.values()):
        return None
    return Claim(**values)


def removed_error(idea: Idea) -> Conflict:
    """Returns the refusal to build or to close an idea that is removed."""
    return Conflict(
        f"#{idea.number} is removed. `ideamine undo {idea.number}` brings it back.",
        on_page=f"#{idea.number} is removed. Restore it first.",
    )


def _taken_error(number: int, claim: Claim) -> Conflict:
    """Returns the refusal that says who has an idea, and how to release it."""
    host = clip(claim.host, 60)
    if claim.kind == "chat":
        problem = f"#{number} is taken: a chat on {host} is building it."
        remedy = f"If that has stopped, `ideamine reopen {number}` releases it."
    else:
        problem = f"#{number} is taken: a build on {host} has it."
        remedy = (
            f"`ideamine builds cancel {number}` there releases it, "
            f"or `ideamine reopen {number}` if that build is gone."
        )
    on_page = f"{problem} If that has stopped, move the idea out of Doing to release it."
    return Conflict(f"{problem} {remedy}", on_page=on_page)
