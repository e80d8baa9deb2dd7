"""Joins this machine to a hub, and exchanges changes and prompts with it."""

import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, Unreachable
from ideamine.base.files import delete_file, read_text, write_file
from ideamine.base.limits import NAMED_IN_A_MESSAGE
from ideamine.base.text import count
from ideamine.chats import prompt_log
from ideamine.chats.prompt_log import ChatFate, Erasure, FolderTest, Prompt
from ideamine.ideas import table
from ideamine.ideas.editor import Renumbering
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.node_plugin import hub as node_plugin_hub
from ideamine.interop.node_plugin import records
from ideamine.interop.node_plugin.hub import Batch, mark_sent
from ideamine.sync import history, hub, link, member
from ideamine.sync.wire import Answer

if TYPE_CHECKING:
    from ideamine.base.web_client import WebClient

PLAIN_HTTP = "This is plain HTTP, so the network can read the token and every idea."

_PROMPT_BYTES = 250_000
_ASKING_AGAIN_SECONDS = 30
_clients: dict[tuple[str, str], "WebClient"] = {}
_clients_lock = threading.Lock()

_WITHDRAWN_AT_ONCE = 1_000


def hub_url(app: App) -> str:
    return app.settings.get("sync_url").rstrip("/")


def has_own_hub(app: App, db: Connection) -> bool:
    """One of ours, as against none or the Node plugin's."""
    return bool(hub_url(app)) and not link.read(db).is_node_hub


def hub_has_memstate(app: App) -> bool:
    with app.archive.read() as db:
        known = link.read(db)
    return bool(hub_url(app)) and (known.has_memstate or known.is_node_hub)


def connection(app: App) -> "WebClient":
    """Kept, since making one takes longer than a request, and TLS longer still."""
    from ideamine.base.web_client import WebClient

    which = hub_url(app), _token(app)
    with _clients_lock:
        if which not in _clients:
            _clients[which] = WebClient("The hub", *which)
        return _clients[which]


def join(app: App, url: str, token: str | None) -> None:
    """Nothing changes here unless a hub answers there, and lets us in."""
    from ideamine.base.web_client import WebClient

    token = (token or "").strip() or (_token(app) if url == hub_url(app) else "")
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("That is not a token. Copy it again from `ideamine token new NAME`.")
    server = WebClient("The hub", url, token)
    try:
        if _is_node_hub(server):
            server.request("/api/db")
        elif server.request("/api/hub", {}).get("archive_at") == whereabouts(app):
            raise Conflict("That is this machine's own server. Run this on the others.")
    finally:
        server.close()
    write_file(app.home.state / "hub-token", f"{url}\n{token}")
    app.settings.set("sync_url", url)


def leave(app: App) -> None:
    with _lock(app), app.editing(Caller(actor="system"), "renumber") as editor:
        app.settings.set("sync_url", "")
        link.start_over(editor.db, "")
        link.note_renumbered(editor.db, editor.settle_numbers(table.shared_numbers(editor.db)))
    delete_file(app.home.state / "hub-token")


def run(app: App, *, seconds: float | None = None) -> bool:
    """Whether all is sent and received, which may not be so within `seconds`. Raises a failure."""
    deadline = None if seconds is None else time.monotonic() + seconds
    app.home.create()
    try:
        with _lock(app).acquire(timeout=-1 if seconds is None else seconds):
            (app.home.state / "last-sync").touch()
            patience = 60 if seconds is None else max(seconds, 1)
            while hub_url(app) and _one_round(app, patience):
                if deadline and time.monotonic() > deadline:
                    return False
    except Timeout:
        return False
    except IdeamineError as failure:
        _note_problem(app, str(failure))
        raise
    _note_problem(app, None)
    return True


def has_outbox(app: App) -> bool:
    with app.archive.read() as db:
        return bool(history.outbox_size(db) or unsent_prompts(app, db, 0).items)


def is_due(app: App) -> bool:
    """For a command that runs with no owner."""
    if not hub_url(app):
        return False
    with suppress(FileNotFoundError):
        rest = time.time() - (app.home.state / "last-sync").stat().st_mtime
        is_recent = abs(rest) < _ASKING_AGAIN_SECONDS
        with app.archive.read() as db:
            is_failing = link.read(db).problem
        return not is_recent or (not is_failing and has_outbox(app))
    return True


def claim(app: App, uids: Sequence[str]) -> list[str]:
    """Those of the ideas that this machine may triage. Raises Unreachable."""
    if not hub_url(app):
        with app.archive.write() as db:
            return hub.claim(db, "the hub", uids, app.clock())
    run(app)
    with app.archive.read() as db:
        known = link.read(db)
    if known.is_node_hub:  # The Node plugin's hub grants no claims.
        return list(uids)
    granted = connection(app).request("/api/claim", {"holder": known.holder, "uids": list(uids)})
    return [uid for uid in uids if uid in granted.get("uids", ())]


def news(app: App) -> list[str]:
    """What a reply should add: that the hub is away, and once, the numbers that have changed."""
    with app.archive.read() as db:
        moves, problem = link.renumbered(db), hub_url(app) and link.read(db).problem
        waiting = history.outbox_size(db) if problem else 0
    lines = []
    if moves:
        with app.archive.write() as db:
            link.forget_renumbered(db)
        lines.append(f"The hub gave new numbers: {renumbered(moves)}.")
    if problem:
        kept = f" {count(waiting, 'change')} kept here until it is back." if waiting else ""
        lines.append(f"{problem}{kept}")
    return lines


def whereabouts(app: App) -> str:
    """Tells this archive from a copy of it, which has the same device id."""
    return records.derived_uid(app.archive.device, socket.gethostname(), app.home.archive)


def _one_round(app: App, seconds: float) -> bool:
    """Whether another is needed."""
    server = connection(app)
    with app.archive.read() as db:
        known = link.read(db)
    if known.url != hub_url(app) or known.problem:
        known = _meet(app, known, _is_node_hub(server, seconds))
    has_more = (_node_round if known.is_node_hub else _own_round)(app, server, seconds)
    return has_more or _send_prompts(app, server, seconds)


def _meet(app: App, known: link.Link, is_node_hub: bool) -> link.Link:
    if (known.url, known.is_node_hub) == (hub_url(app), is_node_hub):
        return known
    app.archive.back_up_before("sync", app.clock())
    # So that ideas from other machines are known for this one's projects from the start.
    for folder in filter(os.path.isdir, ClaudeConfig.locate().known_projects()[:100]):
        app.project_at(folder)
    with app.archive.write() as db:
        link.start_over(db, hub_url(app), is_node_hub=is_node_hub)
        prompt_log.mark_all_unsent(db)
        return link.read(db)


def _own_round(app: App, server: "WebClient", seconds: float) -> bool:
    with app.archive.read() as db:
        offer, known = member.offer(db), link.read(db)
    body = {"offer": offer.model_dump(mode="json"), "last_prompt": known.last_prompt}
    reply = server.request("/api/exchange", body, seconds=seconds)
    try:
        answer = Answer.model_validate(reply["answer"])
    except (KeyError, ValueError):
        raise Unreachable("The hub sent changes that this version cannot read. Upgrade.") from None
    lacks_prompts = answer.start_over or reply.get("lacks_prompts")
    has_memstate = bool(reply.get("has_memstate"))
    if not (member.is_news(offer, answer) or lacks_prompts or has_memstate != known.has_memstate):
        return False
    with app.editing(Caller(actor="system"), "receive") as editor:
        member.accept(editor, offer, answer)
        link.update(editor.db, has_memstate=has_memstate)
        if lacks_prompts:
            prompt_log.mark_all_unsent(editor.db)
            link.update(editor.db, last_prompt="")
        is_behind = answer.start_over or answer.cursor != answer.head
        return is_behind or bool(history.outbox_size(editor.db))


def _node_round(app: App, server: "WebClient", seconds: float) -> bool:
    def absorb(reply: dict[str, Any], sent: Batch | None = None) -> None:
        file = records.from_json(reply.get("db"), "The hub's archive")
        with app.editing(Caller(actor="hub"), "import") as editor:
            if sent:
                mark_sent(editor.db, sent)
            node_plugin_hub.absorb(editor, file)

    absorb(server.request("/api/db", seconds=seconds))
    with app.archive.read() as db:
        batch = node_plugin_hub.next_batch(db)
    if not batch.requests:
        with app.archive.write() as db:
            node_plugin_hub.mark_sent(db, batch)
        return False
    reply = server.request("/api/ops", {"ops": batch.requests}, seconds=seconds)
    absorb(reply, batch)
    with app.archive.read() as db:
        is_stuck = node_plugin_hub.next_batch(db).requests == batch.requests
    refusals = [each.get("error") for each in reply.get("results", ()) if not each.get("ok")]
    if is_stuck or refusals:
        raise Unreachable(f"The hub did not take a change: {next(iter(refusals), 'no reason')}")
    return True


def _send_prompts(app: App, server: "WebClient", seconds: float) -> bool:
    with app.archive.read() as db:
        outbox = unsent_prompts(app, db, _PROMPT_BYTES)
    if not outbox.items:
        return False
    server.request("/api/prompts", {"prompts": outbox.items}, seconds=seconds)
    with app.archive.write() as db:
        mark_prompts_sent(db, outbox)
    return True


def _is_node_hub(server: "WebClient", seconds: float = 10) -> bool:
    ping = server.request("/api/ping", seconds=seconds)
    if ping.get("app") != "ideamine":
        raise Unreachable("That server is not an ideamine hub. Check the address.")
    return "owner" not in ping


def _note_problem(app: App, problem: str | None) -> None:
    with app.archive.read() as db:
        is_known = link.read(db).problem == problem
    if not is_known:
        with app.archive.write() as db:
            link.update(db, problem=problem)


def _token(app: App) -> str:
    """It is for one address, and is sent to no other that the settings may come to name."""
    with suppress(FileNotFoundError):
        url, _, token = read_text(app.home.state / "hub-token").partition("\n")
        return token if url == hub_url(app) else ""
    return ""


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "sync.lock")


@dataclass(frozen=True)
class Outbox:
    fates: list[ChatFate]
    erasures: list[Erasure]
    prompts: list[Prompt]

    @property
    def items(self) -> list[dict[str, Any]]:
        """In one list, since an older hub skips an unknown item but refuses an unknown key."""
        return [*map(asdict, self.fates), *map(asdict, self.erasures), *map(asdict, self.prompts)]


def may_share_prompt(app: App) -> FolderTest:
    """Tests a prompt's folder by today's settings, whatever they were when it was typed."""
    is_on = app.settings.is_on("prompt_log")
    return cache(lambda folder: is_on and not privacy.is_excluded(app, folder))


def unsent_prompts(app: App, db: Connection, most_bytes: int) -> Outbox:
    """What the hub is to get next. It hears of what is withdrawn even with the log off."""
    prompts = []
    if app.settings.is_on("prompt_log"):
        prompts = prompt_log.unsent(db, most_bytes, may_share_prompt(app))
    if link.read(db).is_node_hub:  # It cannot take a prompt back.
        return Outbox([], [], prompts)
    fates = prompt_log.unsent_fates(db, _WITHDRAWN_AT_ONCE)
    return Outbox(fates, prompt_log.unsent_erasures(db, _WITHDRAWN_AT_ONCE), prompts)


def mark_prompts_sent(db: Connection, sent: Outbox) -> None:
    prompt_log.mark_fates_sent(db, sent.fates)
    prompt_log.mark_erasures_sent(db, sent.erasures)
    prompt_log.mark_sent(db, sent.prompts)
    if sent.prompts:
        link.update(db, last_prompt=sent.prompts[-1].id)


def renumbered(moves: Sequence[Renumbering]) -> str:
    named = ", ".join(f"#{each.old} → #{each.new}" for each in moves[:NAMED_IN_A_MESSAGE])
    return named + (
        f" and {len(moves) - NAMED_IN_A_MESSAGE:,} more" if len(moves) > NAMED_IN_A_MESSAGE else ""
    )
