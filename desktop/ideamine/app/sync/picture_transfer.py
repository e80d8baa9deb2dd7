"""Sends the hub the pictures that it lacks, and fetches those that this machine lacks.

An idea travels with only the records of its pictures. Their files follow here, under a lock of
their own, so that a large one holds up no idea. Each run asks the hub what is missing, so nothing
is lost if the hub is restored, replaced or upgraded.
"""

import base64
import hashlib
import time
from dataclasses import asdict, dataclass
from typing import Any

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.sync import hub_client, hub_pictures
from ideamine.base.errors import IdeamineError, InvalidInput, NotFound, Unreachable
from ideamine.base.text import count
from ideamine.ideas import pictures
from ideamine.store import meta
from ideamine.sync import history, link
from ideamine.sync.picture_parts import PART_BYTES, IncomingPictures

_STATE_KEY = "picture transfer"
# Half of the requests that a hub allows a device, so that the exchange of ideas is never refused.
_REQUEST_PAUSE_SECONDS = 0.04
# Enough for a part on a line of 50 kbit/s.
_REQUEST_SECONDS = 120
_NODE_HUB = "The Node plugin's hub takes no pictures. They travel once the hub runs this app."


@dataclass(frozen=True)
class Progress:
    """How the last run has ended."""

    situation: str = ""
    """A hash of all that it went by. A change calls for another run."""
    to_send: int = 0
    to_fetch: int = 0
    problem: str | None = None


class _OutOfTime(Exception):
    """The run's time is up. The next one goes on from there."""


def progress(app: App) -> Progress:
    """Returns how the last run has ended, or a blank if this machine has no hub."""
    if not hub_client.hub_url(app):
        return Progress()
    with app.archive.read() as db:
        return Progress(**(meta.read(db, _STATE_KEY) or {}))


def is_due(app: App) -> bool:
    """Returns whether anything has changed that the last run went by."""
    if not hub_client.hub_url(app):
        return False
    with app.archive.read() as db:
        is_hub_away = link.read(db).problem
    return not is_hub_away and _situation(app) != progress(app).situation


def run(app: App, *, seconds: float | None = None) -> None:
    """Transfers pictures until none can travel, or for `seconds`. `notices` reports a failure."""
    if not hub_client.hub_url(app):
        return
    lock = FileLock(app.home.state / "picture-transfer.lock")
    try:
        with lock.acquire(timeout=-1 if seconds is None else 0):
            before = progress(app)
            after = _Transfer(app, seconds).run(before)
            if after != before:
                with app.archive.write() as db:
                    meta.write(db, _STATE_KEY, asdict(after))
    except Timeout:  # Another process is at it.
        return


def notices(app: App) -> list[str]:
    """Says how many pictures have not travelled yet, and why."""
    with app.archive.read() as db:
        used = pictures.in_use(db)
    absent = len(used - app.pictures.ids())
    last = progress(app)
    parts = []
    if last.to_send:
        parts.append(f"{count(last.to_send, 'picture')} not on the hub yet")
    if absent:
        parts.append(f"{count(absent, 'picture')} not on this machine yet")
    if not parts:
        return []
    reason = last.problem or "A picture travels when the machine that has it syncs."
    return [f"{', and '.join(parts)}. {reason}"]


def _situation(app: App) -> str:
    with app.archive.read() as db:
        used = pictures.in_use(db)
        if not used:
            return ""
        state = link.read(db)
        # The hub asks for a picture only once it has the idea. The holder is new for a new hub.
        facts = (bool(history.outbox_size(db)), state.holder, state.problem)
    return hashlib.sha256(ascii([sorted(used), *facts]).encode()).hexdigest()[:16]


class _Transfer:
    """One run."""

    def __init__(self, app: App, seconds: float | None) -> None:
        self._app = app
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._problem: str | None = None

    def run(self, before: Progress) -> Progress:
        app = self._app
        situation = _situation(app)
        with app.archive.read() as db:
            used = pictures.in_use(db)
            is_node_hub = link.read(db).is_node_hub
        here = used & app.pictures.ids()
        absent = used - here
        if not used:
            return Progress()
        if is_node_hub:
            return Progress(situation, len(here), len(absent), _NODE_HUB)

        unsent = None
        try:
            missing = self._request("missing_pictures")["missing"]
            unsent = here.intersection(missing)
            for id in sorted(unsent):
                if self._send(id, missing[id]):
                    unsent.remove(id)
            for id in sorted(absent.difference(missing)):
                if self._fetch(id):
                    absent.remove(id)
        except _OutOfTime:
            situation = "unfinished"
        except IdeamineError as error:
            self._problem = str(error)
        except (KeyError, TypeError, ValueError):
            self._problem = "The hub sent pictures that this version cannot read. Upgrade."
        to_send = before.to_send if unsent is None else len(unsent)
        return Progress(situation, to_send, len(absent), self._problem)

    def _send(self, id: str, offset: int) -> bool:
        """Sends a picture from `offset` on, and returns whether the hub needs it no longer."""
        try:
            data, _ = self._app.pictures.read(id)
            if hashlib.sha256(data).hexdigest() != id:
                raise InvalidInput(f"{self._app.pictures.path(id)} is damaged. Attach it again.")
            if offset >= len(data):
                offset = 0
            while offset < len(data):
                part = base64.b64encode(data[offset : offset + PART_BYTES]).decode()
                arguments = {"id": id, "size": len(data), "offset": offset, "data": part}
                offset = self._request("put_picture_part", **arguments)["received"]
        except NotFound:  # It was detached or purged meanwhile.
            return True
        except InvalidInput as error:
            self._problem = str(error)
            return False
        return True

    def _fetch(self, id: str) -> bool:
        """Fetches the rest of a picture, and returns whether it is here now."""
        offset = IncomingPictures(self._app.home).received(id)
        try:
            while not self._app.pictures.path(id):
                reply = self._request("picture_part", id=id, offset=offset)
                if offset >= reply["size"] > 0:  # What is here is of no use.
                    self._app.pictures.delete(id)
                    offset = 0
                    continue
                part = base64.b64decode(reply["data"])
                offset = hub_pictures.store_part(self._app, id, reply["size"], offset, part)
        except NotFound:  # It was detached or purged meanwhile.
            return False
        except InvalidInput as error:
            self._problem = str(error)
            return False
        return True

    def _request(self, name: str, **arguments: object) -> dict[str, Any]:
        """Calls an operation of the hub. A refusal that is about one picture keeps its kind."""
        from ideamine.base.web_client import Refused  # Loads httpx, which only sync needs here.

        seconds: float = _REQUEST_SECONDS
        if self._deadline:
            seconds = self._deadline - time.monotonic()
            if seconds <= 0:
                raise _OutOfTime
        if arguments:
            time.sleep(_REQUEST_PAUSE_SECONDS)
        server = hub_client.connection(self._app)
        try:
            return server.request(f"/api/{name}", arguments, seconds=seconds)
        except Refused as refusal:
            if refusal.status == 404:
                raise NotFound(str(refusal)) from None
            if refusal.status == 400:
                raise InvalidInput(str(refusal)) from None
            raise
        except Unreachable:
            if self._deadline and time.monotonic() >= self._deadline:
                raise _OutOfTime from None
            raise
