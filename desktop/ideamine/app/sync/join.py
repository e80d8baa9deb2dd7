"""The `sync` operation: joins a hub, syncs with it, leaves it, or reports on it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client, picture_transfer
from ideamine.base import addresses, hosts
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.setting_types import unquoted
from ideamine.base.settings import named
from ideamine.base.text import count, without_password
from ideamine.ideas import table
from ideamine.ideas.model import LIVE_LANES
from ideamine.sync import history, link

# A chat's hook and a page cannot wait for a large archive. The app does the rest.
_BRIEF_SECONDS = 2
_BRIEF_PICTURE_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class SyncStatus(Reply):
    """The hub that this machine has joined, if any, and how sync with it is going."""

    url: str | None
    waiting: int
    """Changes that the hub does not have yet."""
    problem: str | None
    undo: str | None = None
    """What a page sends to join the hub again that was just left."""


@dataclass(frozen=True, kw_only=True)
class HubLink(Reply):
    """The hub that this machine has joined, if any, and what is still to be sent to it."""

    url: str | None
    changes: int
    pictures: int
    problem: str | None


@operation(runs="in_command")
def sync(
    app: App,
    caller: Caller,
    *,
    url: str | None = None,
    token: str | None = None,
    now: bool = False,
    off: bool = False,
) -> SyncStatus:
    """Join the hub at `url`, exchange changes `now`, or leave. With none, show the status."""
    seconds = None if caller.source == "cli" else _BRIEF_SECONDS
    if off:
        return _leave(app, caller, seconds)
    lines = []
    if url is not None or token:
        url = _hub_address(app, url or "")
        hub_client.join(app, url, token)
        lines.append(f"Joined. The ideas of both are merged, after a backup in {app.home.backups}.")
        if app.settings.is_on("prompt_log"):
            setting = named("prompt_log", caller)
            lines.append(f"The hub also gets your prompts, since {setting} is on.")
        if url.lower().startswith("http:"):
            lines.append(f"! {hub_client.PLAIN_HTTP}")
    if now and not hub_client.hub_url(app):
        how = "with `ideamine sync URL --token TOKEN`"
        if caller.source == "web":
            how = "under Settings → Sync"
        raise Conflict(f"This machine has no hub. Join one {how}.")
    if url or now:
        hub_client.run(app, seconds=seconds)
        picture_transfer.run(app, seconds=None if seconds is None else _BRIEF_PICTURE_SECONDS)
    return _status(app, lines)


@operation(internal=True)
def hub_link(app: App, caller: Caller) -> HubLink:
    """How sync is going. Unlike `sync`, it leaves the news of renumbered ideas for a reply."""
    url = hub_client.hub_url(app)
    if not url:
        return HubLink(url=None, changes=0, pictures=0, problem=None)
    pictures = picture_transfer.progress(app).to_send
    with app.archive.read() as db:
        return HubLink(
            url=addresses.redact_url(url),
            changes=history.outbox_size(db),
            pictures=pictures,
            problem=link.read(db).problem,
        )


def _hub_address(app: App, typed: str) -> str:
    """Returns the hub's address as it is stored. Raises InvalidInput."""
    address = addresses.restore_redacted(unquoted(typed), hub_client.hub_url(app))
    if not address:
        raise InvalidInput(
            "Give the hub's address, such as https://ideas.example.com.", field="url"
        )
    if "pair=" in address:
        raise InvalidInput(
            "That link is for a phone. A machine joins with the hub's address and a token.",
            field="url",
        )
    # A name with no port is behind a proxy. A browser's address bar adds the page after a #.
    if re.fullmatch(r"(?i)([\w-]+\.)+[a-z]+/?", address):
        address = f"https://{address}"
    try:
        return hosts.typed_address(address.partition("/#")[0]).rstrip("/")
    except ValueError as error:
        raise InvalidInput(f"That is not a hub's address: {error}.", field="url") from None


def _leave(app: App, caller: Caller, seconds: float | None) -> SyncStatus:
    """Tries a last sync, and leaves the hub whether or not that works."""
    if not hub_client.hub_url(app):
        return _status(app, ["This machine has no hub to leave."])
    is_current = False
    with suppress(IdeamineError):
        is_current = hub_client.run(app, seconds=seconds)
        picture_transfer.run(app, seconds=None if seconds is None else _BRIEF_PICTURE_SECONDS)
    last = picture_transfer.progress(app)
    undo = app.reversals.offer(caller.change_id, hub_client.leave(app))
    if is_current and (last.to_send or last.to_fetch):
        pictures = count(last.to_send + last.to_fetch, "picture")
        line = f"Left the hub, with all ideas. {pictures} had not travelled: join again for that."
    elif is_current:
        line = "Left the hub, with a full copy."
    else:
        line = "Left the hub, which does not answer. Joining again exchanges the last changes."
    return replace(_status(app, [line]), undo=undo)


def _status(app: App, lines: list[str]) -> SyncStatus:
    """Returns the status, with these lines between its heading and its warnings."""
    url = without_password(hub_client.hub_url(app)) or None
    waiting = 0
    problem = None
    with app.archive.read() as db:
        if url:
            waiting = history.outbox_size(db)
            problem = link.read(db).problem
        counts = table.lane_counts(db)
    ideas = count(sum(counts[lane] for lane in LIVE_LANES), "idea")
    if not url:
        heading = f"ideamine sync: off · {ideas}"
    elif waiting:
        heading = f"ideamine sync: {url} · {ideas} · {count(waiting, 'change')} to send"
    elif to_send := picture_transfer.progress(app).to_send:
        heading = f"ideamine sync: {url} · {ideas} · {count(to_send, 'picture')} to send"
    else:
        heading = f"ideamine sync: {url} · {ideas} · nothing to send"
    warnings = [f"! {line}" for line in hub_client.take_warnings(app)]
    warnings += [f"! {line}" for line in picture_transfer.notices(app)]
    message = "\n".join([heading, *lines, *warnings])
    return SyncStatus(url=url, waiting=waiting, problem=problem, message=message)
