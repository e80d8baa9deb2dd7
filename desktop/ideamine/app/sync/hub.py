"""What a hub does for its devices, and how its user admits them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.setting_types import web_address
from ideamine.chats import prompt_log
from ideamine.ideas.editor import SYSTEM
from ideamine.sync import hub as sync_hub
from ideamine.sync.devices import Device
from ideamine.sync.hub import answer, is_news, knows, take
from ideamine.sync.wire import Answer, Name, Offer


@dataclass(frozen=True, kw_only=True)
class Hub(Reply):
    archive_at: str
    has_prompts: bool
    has_memstate: bool


@operation(scope="hub")
def hub(app: App, caller: Caller) -> Hub:
    """Which archive this is, and what it has besides ideas."""
    with app.archive.read() as db:
        has_prompts = app.settings.is_on("prompt_log") or prompt_log.has_any(db)
    return Hub(
        archive_at=hub_client.whereabouts(app),
        has_prompts=has_prompts or bool(hub_client.hub_url(app)),
        has_memstate=bool(app.settings.get("memstate_url") or hub_client.hub_has_memstate(app)),
    )


@dataclass(frozen=True, kw_only=True)
class Exchanged(Reply):
    answer: Answer
    lacks_prompts: bool = False
    has_memstate: bool = False


@operation(scope="hub")
def exchange(app: App, caller: Caller, *, offer: Offer, last_prompt: str = "") -> Exchanged:
    """Take a machine's changes, each once, and give it those that it has not seen."""
    require_being_a_hub(app)
    numbers = []
    if is_news(offer):
        with app.editing(Caller(actor=SYSTEM), "receive") as editor:
            numbers = take(editor, offer) if knows(editor.db, offer) else []
    with app.archive.read() as db:
        if not knows(db, offer):
            return Exchanged(answer=Answer(start_over=True))
        return Exchanged(
            answer=answer(db, offer, numbers),
            lacks_prompts=bool(last_prompt) and not prompt_log.has(db, last_prompt),
            has_memstate=bool(app.settings.get("memstate_url")),
        )


@dataclass(frozen=True, kw_only=True)
class Claimed(Reply):
    uids: list[str]


@operation(scope="hub")
def claim(
    app: App, caller: Caller, *, holder: Name, uids: Annotated[Sequence[str], Field(max_length=100)]
) -> Claimed:
    """Reserve ideas for one machine's triage."""
    with app.archive.write() as db:
        return Claimed(uids=sync_hub.claim(db, holder, uids, app.clock()))


def require_being_a_hub(app: App) -> None:
    if hub_client.hub_url(app):
        raise Conflict("This machine has joined another hub. Join that one.")


@dataclass(frozen=True, kw_only=True)
class Admitted(Reply):
    devices: list[Device]
    token: str | None = None


@operation(uses_archive=False, runs="in_command")
def tokens(
    app: App, caller: Caller, *, new: str | None = None, revoke: str | None = None
) -> Admitted:
    """The devices that may reach this hub. `new` gives one a token, and `revoke` takes it away."""
    if new is not None:
        token = app.devices.add(new, app.clock())
        return Admitted(devices=app.devices.all(), token=token, message=token)
    if revoke is not None:
        app.devices.revoke(revoke)
        return Admitted(devices=app.devices.all(), message=f"Revoked the token of {revoke}.")
    lines = [
        f"{each.name:<24} made {local_time(each.created)}, "
        + (f"last seen {local_time(each.last_seen)}" if each.last_seen else "never used")
        for each in app.devices.all()
    ]
    nobody = "No device has a token. `ideamine token new NAME` makes one."
    return Admitted(devices=app.devices.all(), message="\n".join(lines) or nobody)


@dataclass(frozen=True, kw_only=True)
class Pairing(Reply):
    url: str
    picture: str
    """The QR code, as a data URL."""
    warning: str | None


@operation(uses_archive=False)
def pair(app: App, caller: Caller, *, name: str, url: str | None = None) -> Pairing:
    """A link that gives one phone a token. `url` is where that phone reaches this hub."""
    import segno

    host = app.running_host()
    if not host.is_hub:
        raise Conflict("The tray app is not a hub. Turn on the setting hub.")
    app.devices.check_name(name)
    base = (url or _own_address(app, host.address.port)).rstrip("/")
    try:
        link = f"{web_address(base)}/#/?pair={host.pairing_code(name)}"
    except ValueError as error:
        raise InvalidInput(f"{base!r} is not valid: {error}.") from None
    code, drawing = segno.make(link, micro=False), io.StringIO()
    code.terminal(out=drawing, compact=True, border=2)
    warning = None
    if base.startswith("http:"):
        warning = (
            f"{hub_client.PLAIN_HTTP} Installing, sharing and capturing offline need HTTPS too."
        )
    lines = [drawing.getvalue(), link, "Scan it or open it on the phone, once, within ten minutes."]
    picture = code.svg_data_uri(scale=6, light="#fff")
    return Pairing(
        url=link,
        picture=picture,
        warning=warning,
        message="\n".join([*lines, *filter(None, [warning])]),
    )


def _own_address(app: App, port: int) -> str:
    if not (hosts := app.settings.get("serve_hosts").replace(",", " ").split()):
        raise InvalidInput(
            "Set serve_hosts to the name under which the phone reaches this machine."
        )
    if app.settings.get("serve_address") == "127.0.0.1":  # Then a proxy stands before us.
        return f"https://{hosts[0]}"
    return f"http://{hosts[0]}" if ":" in hosts[0] else f"http://{hosts[0]}:{port}"
