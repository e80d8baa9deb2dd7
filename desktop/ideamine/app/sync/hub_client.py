"""This machine as a member of a hub: joins it, leaves it, and runs sync when that is due."""

import socket
import threading
import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.sync import prompt_outbox, rounds
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.files import delete_file, read_text, write_file
from ideamine.base.limits import MAX_LISTED_IN_MESSAGE
from ideamine.base.setting_types import unquoted
from ideamine.base.text import count
from ideamine.ideas import table
from ideamine.ideas.editor import Renumbering
from ideamine.interop.node_plugin import records
from ideamine.sync import history, hub, link

if TYPE_CHECKING:
    from ideamine.base.web_client import WebClient

PLAIN_HTTP = "This is plain HTTP, so the network can read the token and every idea."

# Standalone commands poll the hub at most this often, so that a run of them stays quick.
_MIN_POLL_SECONDS = 30
# The timeout of one request in a sync that has no time limit.
_REQUEST_SECONDS = 60

# Holds the hub's address on its first line, and the token on the second.
_TOKEN_FILE = "hub-token"
# Its modification time is when the last sync began.
_LAST_SYNC_FILE = "last-sync"

# By address and token.
_clients: dict[tuple[str, str], "WebClient"] = {}
_clients_lock = threading.Lock()


def hub_url(app: App) -> str:
    """Returns the address of the hub that this machine has joined, or an empty string."""
    return app.settings.get("sync_url").rstrip("/")


def has_native_hub(app: App, db: Connection) -> bool:
    """Returns whether this machine has joined a hub that runs this app, not the Node plugin."""
    return bool(hub_url(app)) and not link.read(db).is_node_hub


def hub_has_memstate(app: App) -> bool:
    """Returns whether memstate may be read through the hub. A Node hub is assumed to offer it."""
    with app.archive.read() as db:
        state = link.read(db)
    return bool(hub_url(app)) and (state.has_memstate or state.is_node_hub)


def connection(app: App) -> "WebClient":
    """Returns the client for the hub. It is cached, as making one takes longer than a request."""
    url = hub_url(app)
    token = _read_token(app)
    with _clients_lock:
        if (url, token) not in _clients:
            _clients[url, token] = _new_client(url, token)
        return _clients[url, token]


def join(app: App, url: str, token: str | None) -> None:
    """Stores a hub's address and token. Changes nothing unless the hub answers and accepts it."""
    from ideamine.base.web_client import TokenRefused  # Loads httpx, which only sync needs here.

    token = unquoted(token or "").strip("`").removeprefix("Bearer ")
    if not token and url == hub_url(app):
        token = _read_token(app)
    # It is sent in an HTTP header.
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("That is not a token. Copy it again from the hub.", field="token")
    server = _new_client(url, token)
    try:
        if rounds.is_node_hub(server):
            server.request("/api/db")  # Raises if this machine is not let in.
        elif server.request("/api/hub", {}).get("archive_at") == archive_identity(app):
            raise Conflict("That is this machine's own server. Join it from the others.")
    except IdeamineError as error:
        error.field = "token" if isinstance(error, TokenRefused) else "url"
        raise
    finally:
        server.close()
    _store_link(app, url, token)


def _store_link(app: App, url: str, token: str) -> None:
    write_file(app.home.state / _TOKEN_FILE, f"{url}\n{token}")
    app.settings.set("sync_url", url)


def leave(app: App) -> Callable[[], None]:
    """Forgets the hub and its token, and keeps all ideas. Returns the way back."""
    url, token = hub_url(app), _read_token(app)

    def rejoin() -> None:
        if hub_url(app):
            raise Conflict("Not undone, since this machine has joined a hub again.")
        _store_link(app, url, token)

    with _lock(app), app.editing(Caller(actor="system"), "renumber") as editor:
        app.settings.set("sync_url", "")
        link.start_over(editor.db, "")
        # No hub is left to decide between ideas that have the same number.
        moves = editor.settle_numbers(table.shared_numbers(editor.db))
        link.record_renumbered(editor.db, moves)
    delete_file(app.home.state / _TOKEN_FILE, durable=True)
    return rejoin


def run(app: App, *, seconds: float | None = None) -> bool:
    """Syncs until all is sent and received, or `seconds` have passed. Returns whether it finished.

    A failure is recorded for later replies, and raised.
    """
    if seconds is None:
        deadline = None
        lock_seconds = -1.0  # Waits without a limit.
        request_seconds: float = _REQUEST_SECONDS
    else:
        deadline = time.monotonic() + seconds
        lock_seconds = seconds
        request_seconds = max(seconds, 1)
    app.home.create()
    try:
        with _lock(app).acquire(timeout=lock_seconds):
            (app.home.state / _LAST_SYNC_FILE).touch()
            # The address is read for each round, since the user may change it meanwhile.
            while hub_url(app):
                if not rounds.run_round(app, connection(app), hub_url(app), request_seconds):
                    break
                if deadline and time.monotonic() > deadline:
                    return False
    except Timeout:  # Another sync is under way.
        return False
    except IdeamineError as error:
        _record_problem(app, str(error))
        raise
    _record_problem(app, None)
    return True


def has_outbox(app: App) -> bool:
    """Returns whether any change or prompt is waiting to be sent."""
    with app.archive.read() as db:
        return bool(history.outbox_size(db)) or not prompt_outbox.next_batch(app, db, 0).is_empty


def is_due(app: App) -> bool:
    """Returns whether a standalone command should sync now."""
    if not hub_url(app):
        return False
    try:
        elapsed = time.time() - (app.home.state / _LAST_SYNC_FILE).stat().st_mtime
    except FileNotFoundError:
        return True
    with app.archive.read() as db:
        is_failing = link.read(db).problem
    if abs(elapsed) >= _MIN_POLL_SECONDS:  # It is negative if the clock was set back.
        return True
    # Changes go out at once, unless every command would then wait for a hub that is away.
    return not is_failing and has_outbox(app)


def claim(app: App, uids: Sequence[str]) -> list[str]:
    """Reserves ideas for this machine's triage, and returns the uids that it gets.

    Raises Unreachable if the hub is away.
    """
    if not hub_url(app):
        # This machine may be a hub, whose devices compete for the same ideas.
        with app.archive.write() as db:
            return hub.claim(db, "the hub", uids, app.clock())
    run(app)  # The hub grants only ideas that it has.
    with app.archive.read() as db:
        state = link.read(db)
    if state.is_node_hub:  # The Node plugin's hub has no claims.
        return list(uids)
    reply = connection(app).request("/api/claim", {"holder": state.holder, "uids": list(uids)})
    return [uid for uid in uids if uid in reply.get("uids", ())]


def take_warnings(app: App) -> list[str]:
    """Returns warnings for a reply: the renumbered ideas, once, and why sync is failing."""
    problem = None
    waiting = 0
    with app.archive.read() as db:
        moves = link.renumbered(db)
        if hub_url(app):
            problem = link.read(db).problem
        if problem:
            waiting = history.outbox_size(db)
    lines = []
    if moves:
        with app.archive.write() as db:
            link.forget_renumbered(db)
        lines.append(f"The hub gave new numbers: {format_renumberings(moves)}.")
    if problem and waiting:
        lines.append(f"{problem} {count(waiting, 'change')} kept here until it is back.")
    elif problem:
        lines.append(problem)
    return lines


def format_renumberings(moves: Sequence[Renumbering]) -> str:
    """Formats renumberings as in `#4 → #21, #5 → #22 and 3 more`."""
    text = ", ".join(f"#{move.old} → #{move.new}" for move in moves[:MAX_LISTED_IN_MESSAGE])
    if len(moves) > MAX_LISTED_IN_MESSAGE:
        text += f" and {len(moves) - MAX_LISTED_IN_MESSAGE:,} more"
    return text


def archive_identity(app: App) -> str:
    """Returns an id that tells this archive even from a copy, which has the same device id."""
    return records.derived_uid(app.archive.device, socket.gethostname(), app.home.archive)


def _new_client(url: str, token: str) -> "WebClient":
    from ideamine.base.web_client import WebClient  # Loads httpx, which only sync needs here.

    return WebClient("The hub", url, token)


def _read_token(app: App) -> str:
    """Returns the hub's token, or an empty string."""
    try:
        url, _, token = read_text(app.home.state / _TOKEN_FILE).partition("\n")
    except FileNotFoundError:
        return ""
    # If the setting has been changed by hand, the new address must not get the old one's token.
    if url != hub_url(app):
        return ""
    return token


def _record_problem(app: App, problem: str | None) -> None:
    """Stores why sync fails, or None. Takes the write lock only if that has changed."""
    with app.archive.read() as db:
        if link.read(db).problem == problem:
            return
    with app.archive.write() as db:
        link.update(db, problem=problem)


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "sync.lock")
