"""Takes the claim on an idea for a build or a chat. If this machine has a hub, the hub decides.

The hub makes the claim in its own archive, where all machines compete for one write lock, and sync
brings it here. If the hub cannot decide, the claim is made here. Two such claims are concurrent
edits of one key, so every machine ends up with the same one.
"""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub, hub_client
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, IdeamineError, NotFound, Unreachable
from ideamine.ideas import claims, edits, table
from ideamine.ideas.claims import Claim, ClaimKind
from ideamine.ideas.editor import SYSTEM, Editor
from ideamine.ideas.model import Idea
from ideamine.ideas.undo import undo_action
from ideamine.sync.wire import Name

UNKNOWN_CHAT = "mcp over http"
"""The holder for MCP over HTTP, which has no sessions to tell its chats apart."""

# For each of the three steps with the hub: sync, ask, and sync again. A hook may be waiting.
_HUB_STEP_SECONDS = 1


def take(
    app: App,
    caller: Caller,
    uid: str,
    claim_kind: ClaimKind,
    holder: str,
    *,
    needs_hub: bool = False,
    only_queued: bool = False,
    then: Callable[[Editor, Idea], None] | None = None,
) -> Idea:
    """Claims an idea, and returns it in Doing. Its holder may claim it again.

    Raises Conflict if it is not to be had, as `claims.take` decides, and Unreachable if `needs_hub`
    and the hub is away. `then` runs in the transaction that makes or confirms the claim here. If
    it raises, a new claim is taken back.
    """
    claim = new_claim(app, claim_kind, holder)
    if claim_kind == "build":
        # An action of its own, which `undo` passes over: cancelling is the way to stop a build.
        caller = replace(caller, actor=SYSTEM, change_id=new_id())
    with (
        granted_by_hub(app, caller, uid, claim, needs_hub=needs_hub, only_queued=only_queued),
        app.editing(caller, "update") as editor,
    ):
        idea = table.by_uid(editor.db, uid)
        if not idea:
            raise Conflict("That idea has been purged.")
        now = editor.time_after(idea)
        idea = editor.edit(idea, claims.take(idea, claim, now, only_queued=only_queued))
        if claim_kind == "chat":
            await_end_of_chat(app)
        if then:
            then(editor, idea)
    return idea


def take_back(app: App, caller: Caller, uid: str, holder: str) -> None:
    """Undoes the claim that the caller's action has made, for work that could not begin."""
    with suppress(NotFound), app.editing(replace(caller, change_id=new_id()), "undo") as editor:
        idea = table.by_uid(editor.db, uid)
        if idea and claims.is_held_by(idea, holder):
            # This finds nothing to undo if the holder had the idea before that action.
            undo_action(editor, idea=idea, action=caller.change_id)


def new_claim(app: App, kind: ClaimKind, holder: str) -> Claim:
    """Returns the claim of a build or a chat on this machine."""
    return Claim(kind, holder, socket.gethostname(), app.archive.device, app.clock())


def await_end_of_chat(app: App) -> None:
    """Has the hook report the end of chats. Call it in the transaction that makes the claim."""
    app.home.builds_marker.touch()


def held_by_chats(app: App, db: Connection) -> list[tuple[Idea, Claim]]:
    """Returns the ideas that this machine's chats hold, each with its claim."""
    held = []
    for idea in table.in_lanes(db, ["doing"]):
        claim = claims.claim_of(idea)
        if claim and claim.kind == "chat" and claim.device == app.archive.device:
            held.append((idea, claim))
    return held


def release_chat(app: App, holder: str, *, only: str | None = None, requeue: bool = True) -> None:
    """Releases the claims of a chat that has ended, or `only` that on the idea with this uid.

    Without `requeue`, its ideas stay in Doing.
    """
    with app.archive.read() as db:
        held = held_by_chats(app, db)
    uids = [idea.uid for idea, claim in held if claim.holder == holder and only in (None, idea.uid)]
    if not uids:  # Most chats have none, and should not take the write lock.
        return
    with app.editing(Caller(actor=SYSTEM), "build") as editor:
        for idea in table.by_uids(editor.db, uids):
            if not claims.is_held_by(idea, holder):
                continue
            if requeue:
                queue_again(editor, idea)
            else:
                editor.edit(idea, claims.drop(idea))


def queue_again(editor: Editor, idea: Idea) -> None:
    """Puts back an idea that a chat has left in Doing, with a note."""
    at = editor.time_after(idea)
    note = edits.annotate("Queued again: its build ended without closing it.", at)
    editor.edit(idea, edits.move(idea, "reopen", at) | note)


@operation(internal=True, tag="models")
def client_left(app: App, caller: Caller) -> Reply:
    """Drop the claims of an MCP client that has no hooks, and leave its ideas in Doing.

    It may come back for them, under another id.
    """
    if caller.session:
        release_chat(app, caller.session, requeue=False)
    return Reply()


@contextmanager
def granted_by_hub(
    app: App,
    caller: Caller,
    uid: str,
    claim: Claim,
    *,
    needs_hub: bool = False,
    only_queued: bool = False,
) -> Iterator[None]:
    """Gets the hub's consent, if there is a hub, for a block that makes the claim here."""
    if not hub_client.hub_url(app):
        yield
        return
    try:
        _ask_hub(app, caller, uid, claim, only_queued=only_queued)
    except Unreachable:
        if needs_hub:
            raise
    try:
        yield
    except Exception:
        take_back(app, caller, uid, claim.holder)
        raise


def _ask_hub(app: App, caller: Caller, uid: str, claim: Claim, *, only_queued: bool) -> None:
    """Has the hub make a claim. Raises Conflict if it refuses, and Unreachable if it is away."""
    from ideamine.base.web_client import Refused  # Loads httpx, which only sync needs here.

    hub_client.run(app, seconds=_HUB_STEP_SECONDS)  # The hub decides by what it has been sent.
    with app.archive.read() as db:
        if not hub_client.has_native_hub(app, db):
            return
    body = {
        "uid": uid,
        **asdict(claim),
        "action": caller.change_id,
        "actor": caller.actor,
        "only_queued": only_queued,
    }
    try:
        reply = hub_client.connection(app).request(
            "/api/claim_idea", body, seconds=_HUB_STEP_SECONDS
        )
    except Refused as refused:
        # The hub lacks the idea, so no other machine has it.
        if refused.status == NotFound.http_status:
            return
        raise
    with suppress(IdeamineError):  # The hub has decided, whether or not its change arrives now.
        hub_client.run(app, seconds=_HUB_STEP_SECONDS)
    if reply.get("refusal"):
        raise Conflict(str(reply["refusal"]))


@dataclass(frozen=True, kw_only=True)
class ClaimDecision(Reply):
    """Whether a machine may build an idea."""

    refusal: str | None = None
    """Why it may not. With none, the claim is made."""


@operation(scope="hub", tag="sync")
def claim_idea(
    app: App,
    caller: Caller,
    *,
    uid: Name,
    kind: ClaimKind,
    holder: str,
    host: str,
    device: Name,
    since: str,
    action: Name,
    actor: Name,
    only_queued: bool = False,
) -> ClaimDecision:
    """Claim an idea for a build or a chat on one machine, unless another has it.

    The change is recorded under that machine's `device`, `actor` and `action`, for its `undo`.
    """
    hub.require_hub_role(app)
    claim = Claim(kind, holder, host, device, since)
    with app.editing(Caller(actor=actor, change_id=action), "update") as editor:
        idea = table.by_uid(editor.db, uid)
        if not idea:
            raise NotFound("The hub has no such idea. Sync first.")
        try:
            values = claims.take(idea, claim, editor.time_after(idea), only_queued=only_queued)
        except Conflict as conflict:
            return ClaimDecision(refusal=str(conflict))
        replace(editor, device=device).edit(idea, values)
    return ClaimDecision()
