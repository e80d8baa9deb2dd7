"""The operations that a hub offers to its devices, and those that manage the devices' tokens."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base import hosts
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.settings import named
from ideamine.chats import prompt_log
from ideamine.ideas.editor import SYSTEM
from ideamine.sync import hub as sync_hub
from ideamine.sync.devices import Device
from ideamine.sync.hub import apply_offer, make_answer, needs_write, shares_history
from ideamine.sync.wire import Answer, Name, Offer


@dataclass(frozen=True, kw_only=True)
class HubInfo(Reply):
    archive_at: str
    """Identifies the archive, so that a machine does not join itself."""
    has_prompts: bool
    has_memstate: bool


@operation(scope="hub")
def hub(app: App, caller: Caller) -> HubInfo:
    """Identify this hub's archive, and say whether it has prompts and memstate."""
    with app.archive.read() as db:
        has_prompts = app.settings.is_on("prompt_log") or prompt_log.has_any(db)
    return HubInfo(
        archive_at=hub_client.archive_identity(app),
        has_prompts=has_prompts or bool(hub_client.hub_url(app)),
        has_memstate=bool(app.settings.get("memstate_url") or hub_client.hub_has_memstate(app)),
    )


@dataclass(frozen=True, kw_only=True)
class ExchangeReply(Reply):
    """The hub's answer, and whether it has lost the prompts that the machine sent before."""

    answer: Answer
    lacks_prompts: bool = False
    has_memstate: bool = False


@operation(scope="hub")
def exchange(app: App, caller: Caller, *, offer: Offer, last_prompt: str = "") -> ExchangeReply:
    """Store a machine's changes, each once, and return those that it has not seen."""
    require_hub_role(app)
    numbers = []
    if needs_write(offer):
        with app.editing(Caller(actor=SYSTEM), "receive") as editor:
            if shares_history(editor.db, offer):
                numbers = apply_offer(editor, offer)
    with app.archive.read() as db:
        if not shares_history(db, offer):
            return ExchangeReply(answer=Answer(start_over=True))
        return ExchangeReply(
            answer=make_answer(db, offer, numbers),
            lacks_prompts=bool(last_prompt) and not prompt_log.has(db, last_prompt),
            has_memstate=bool(app.settings.get("memstate_url")),
        )


@dataclass(frozen=True, kw_only=True)
class ClaimReply(Reply):
    """The ideas that the machine may triage."""

    uids: list[str]


@operation(scope="hub")
def claim(
    app: App, caller: Caller, *, holder: Name, uids: Annotated[Sequence[str], Field(max_length=100)]
) -> ClaimReply:
    """Reserve ideas for one machine's triage."""
    with app.archive.write() as db:
        return ClaimReply(uids=sync_hub.claim(db, holder, uids, app.clock()))


def require_hub_role(app: App) -> None:
    """Raises Conflict if this machine is itself a member of a hub."""
    if hub_client.hub_url(app):
        raise Conflict("This machine has joined another hub. Join that one.")


@dataclass(frozen=True, kw_only=True)
class DeviceList(Reply):
    """The devices that have a token, and the new token if one was just made."""

    devices: list[Device]
    token: str | None = None
    undo: str | None = None
    """What a page sends to undo the change, if there was one."""


@operation(uses_archive=False, runs="in_command")
def tokens(
    app: App,
    caller: Caller,
    *,
    new: str | None = None,
    revoke: str | None = None,
    created: str | None = None,
) -> DeviceList:
    """The devices that may reach this hub. `new` gives one a token, and `revoke` takes it away.

    With `created`, only the token that was made at that time is revoked.
    """
    if new is not None:
        name, now = new.strip(), app.clock()
        token = app.devices.add(name, now)
        undo = app.reversals.offer(caller.change_id, partial(app.devices.revoke, name, now))
        return DeviceList(devices=app.devices.all(), token=token, undo=undo, message=token)
    if revoke is not None:
        undo = app.reversals.offer(caller.change_id, app.devices.revoke(revoke, created))
        message = f"Revoked the token of {revoke}."
        return DeviceList(devices=app.devices.all(), undo=undo, message=message)
    devices = app.devices.all()
    if not devices:
        message = "No device has a token. `ideamine token new NAME` makes one."
        return DeviceList(devices=[], message=message)
    return DeviceList(devices=devices, message="\n".join(map(_format_device, devices)))


def _format_device(device: Device) -> str:
    last_use = "never used"
    if device.last_seen:
        last_use = f"last seen {local_time(device.last_seen)}"
    return f"{device.name:<24} made {local_time(device.created)}, {last_use}"


@dataclass(frozen=True, kw_only=True)
class Pairing(Reply):
    """A link that gives a phone its token."""

    url: str
    picture: str
    """The QR code, as a data URL."""
    warning: str | None


@operation(uses_archive=False)
def pair(app: App, caller: Caller, *, name: str, url: str | None = None) -> Pairing:
    """A link that gives one phone a token. `url` is where that phone reaches this hub."""
    import segno  # Slow to import, and only pairing draws a QR code.

    host = app.running_host()
    if not host.is_hub:
        raise Conflict(f"The tray app is not a hub. Turn on {named('hub', caller)} first.")
    name = name.strip()
    app.devices.check_name(name)
    try:
        base = hosts.typed_address(url or _own_address(app, caller, host.address.port)).rstrip("/")
    except ValueError as error:
        raise InvalidInput(f"That address is not valid: {error}.", field="url") from None
    link = f"{base}/#/?pair={host.pairing_code(name)}"

    code = segno.make(link, micro=False)  # Many cameras cannot read a Micro QR code.
    drawing = io.StringIO()
    code.terminal(out=drawing, compact=True, border=2)
    lines = [drawing.getvalue(), link, "Scan it or open it on the phone, once, within ten minutes."]
    warning = None
    if base.startswith("http:"):
        warning = (
            f"{hub_client.PLAIN_HTTP} Installing, sharing and capturing offline need HTTPS too."
        )
        lines.append(warning)
    picture = code.svg_data_uri(scale=6, light="#fff")
    return Pairing(url=link, picture=picture, warning=warning, message="\n".join(lines))


def _own_address(app: App, caller: Caller, port: int) -> str:
    """Returns the address at which a phone reaches this hub, going by the settings."""
    setting = named("serve_hosts", caller)
    try:
        name = hosts.host_names(app.settings.get("serve_hosts")).partition(",")[0]
    except ValueError as error:  # Release 1.0.0 stored any text.
        raise InvalidInput(f"Correct {setting} first: {error}.") from None
    if not name:
        raise InvalidInput(f"Set {setting} to the name under which the phone reaches this machine.")
    # A hub that listens on loopback only can be reached only through a proxy.
    if app.settings.get("serve_address") == "127.0.0.1":
        return f"https://{name}"
    if ":" in name:  # The name already has a port.
        return f"http://{name}"
    return f"http://{name}:{port}"
