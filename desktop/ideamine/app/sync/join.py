"""The `sync` operation: joins a hub, syncs with it, leaves it, or reports on it."""

from contextlib import suppress
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client, picture_transfer
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.setting_types import web_address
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
        return _leave(app, seconds)
    lines = []
    if url:
        try:
            url = web_address(url.strip()).rstrip("/")
        except ValueError as error:
            raise InvalidInput(f"That is not a hub's address: {error}.") from None
        hub_client.join(app, url, token)
        lines.append(f"Joined. The ideas of both are merged, after a backup in {app.home.backups}.")
        if app.settings.is_on("prompt_log"):
            lines.append("The hub also gets your prompts, since prompt_log is on.")
        if url.lower().startswith("http:"):
            lines.append(f"! {hub_client.PLAIN_HTTP}")
    if now and not hub_client.hub_url(app):
        raise Conflict("This machine has no hub. Join one with `ideamine sync URL --token TOKEN`.")
    if url or now:
        hub_client.run(app, seconds=seconds)
        picture_transfer.run(app, seconds=None if seconds is None else _BRIEF_PICTURE_SECONDS)
    return _status(app, lines)


def _leave(app: App, seconds: float | None) -> SyncStatus:
    """Tries a last sync, and leaves the hub whether or not that works."""
    if not hub_client.hub_url(app):
        return _status(app, [])
    is_current = False
    with suppress(IdeamineError):
        is_current = hub_client.run(app, seconds=seconds)
        picture_transfer.run(app, seconds=None if seconds is None else _BRIEF_PICTURE_SECONDS)
    last = picture_transfer.progress(app)
    hub_client.leave(app)
    if is_current and (last.to_send or last.to_fetch):
        pictures = count(last.to_send + last.to_fetch, "picture")
        line = f"Left the hub, with all ideas. {pictures} had not travelled: join again for that."
    elif is_current:
        line = "Left the hub, with a full copy."
    else:
        line = "Left the hub, which does not answer. Joining again exchanges the last changes."
    return _status(app, [line])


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
