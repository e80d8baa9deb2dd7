"""Joining a hub, and leaving it."""

from contextlib import suppress
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.setting_types import web_address
from ideamine.base.text import count, without_password
from ideamine.ideas import table
from ideamine.ideas.model import LIVE_LANES
from ideamine.sync import history, link

# A chat's hook and a page cannot wait for a large archive. The app does the rest.
_BRIEF_SECONDS = 2


@dataclass(frozen=True, kw_only=True)
class Synced(Reply):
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
) -> Synced:
    """Join the hub at `url`, exchange changes `now`, or leave. With none, how things stand."""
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
        lines += [f"! {hub_client.PLAIN_HTTP}"] if url.lower().startswith("http:") else []
    if now and not hub_client.hub_url(app):
        raise Conflict("This machine has no hub. Join one with `ideamine sync URL --token TOKEN`.")
    if url or now:
        hub_client.run(app, seconds=seconds)
    return _state(app, lines)


def _leave(app: App, seconds: float | None) -> Synced:
    if not hub_client.hub_url(app):
        return _state(app, [])
    is_current = False
    with suppress(IdeamineError):
        is_current = hub_client.run(app, seconds=seconds)
    hub_client.leave(app)
    behind = "Left the hub, which does not answer. Joining again exchanges the last changes."
    return _state(app, ["Left the hub, with a full copy." if is_current else behind])


def _state(app: App, lines: list[str]) -> Synced:
    url = without_password(hub_client.hub_url(app)) or None
    with app.archive.read() as db:
        waiting, problem = (history.outbox_size(db), link.read(db).problem) if url else (0, None)
        ideas = count(sum(table.lane_counts(db)[lane] for lane in LIVE_LANES), "idea")
    outbox = f"{count(waiting, 'change')} to send" if waiting else "nothing to send"
    heading = (
        f"ideamine sync: {url} · {ideas} · {outbox}" if url else f"ideamine sync: off · {ideas}"
    )
    news = [f"! {line}" for line in hub_client.news(app)]
    return Synced(
        url=url, waiting=waiting, problem=problem, message="\n".join([heading, *lines, *news])
    )
