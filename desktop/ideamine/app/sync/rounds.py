"""One round of sync with a hub, ours or the Node plugin's: a batch of changes, then of prompts."""

import os
from typing import TYPE_CHECKING, Any

from ideamine.app.context import App
from ideamine.app.sync import prompt_outbox
from ideamine.base.caller import Caller
from ideamine.base.errors import Unreachable
from ideamine.chats import prompt_log
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.node_plugin import hub, records
from ideamine.sync import history, link, member
from ideamine.sync.wire import Answer

if TYPE_CHECKING:
    from ideamine.base.web_client import WebClient

# The prompts of one request, which has to stay under the 1 MB that nginx takes by default.
_MAX_PROMPT_BYTES = 250_000
# Bounds the time that a first sync spends on running git in Claude Code's project folders.
_MAX_PROJECTS_IDENTIFIED = 100


def run_round(app: App, server: "WebClient", url: str, seconds: float) -> bool:
    """Runs a round with the hub at `url`, and returns whether another one is needed.

    `seconds` is the timeout of each request.
    """
    with app.archive.read() as db:
        state = link.read(db)
    # After a failure, the other kind of hub may have taken over the address.
    if state.url != url or state.problem:
        is_node = is_node_hub(server, seconds)
        if state.url != url or state.is_node_hub != is_node:
            state = _link_to_new_hub(app, url, is_node)
    if state.is_node_hub:
        has_more = _exchange_with_node_hub(app, server, seconds)
    else:
        has_more = _exchange_changes(app, server, seconds)
    return has_more or _send_prompts(app, server, seconds)


def is_node_hub(server: "WebClient", seconds: float = 10) -> bool:
    """Returns whether the server is the Node plugin's hub. Raises Unreachable if it is no hub."""
    ping = server.request("/api/ping", seconds=seconds)
    if ping.get("app") != "ideamine":
        raise Unreachable("That server is not an ideamine hub. Check the address.")
    return "owner" not in ping


def _link_to_new_hub(app: App, url: str, is_node: bool) -> link.Link:
    """Backs the archive up, queues everything for sending, and returns the new link."""
    app.archive.back_up_before("sync", app.clock())
    # So that ideas from other machines are matched to this one's projects from the start.
    for folder in ClaudeConfig.locate().known_projects()[:_MAX_PROJECTS_IDENTIFIED]:
        if os.path.isdir(folder):
            app.project_at(folder)
    with app.archive.write() as db:
        link.start_over(db, url, is_node_hub=is_node)
        prompt_log.mark_all_unsent(db)
        return link.read(db)


def _exchange_changes(app: App, server: "WebClient", seconds: float) -> bool:
    """Sends and receives one batch of changes. Returns whether either side has more."""
    with app.archive.read() as db:
        offer = member.make_offer(db)
        state = link.read(db)
    body = {"offer": offer.model_dump(mode="json"), "last_prompt": state.last_prompt}
    reply = server.request("/api/exchange", body, seconds=seconds)
    try:
        answer = Answer.model_validate(reply["answer"])
    except (KeyError, ValueError):
        raise Unreachable("The hub sent changes that this version cannot read. Upgrade.") from None

    # Most rounds are empty polls, which should not take the write lock.
    lacks_prompts = answer.start_over or reply.get("lacks_prompts")
    has_memstate = bool(reply.get("has_memstate"))
    has_link_changed = lacks_prompts or has_memstate != state.has_memstate
    if not (member.needs_write(offer, answer) or has_link_changed):
        return False

    with app.editing(Caller(actor="system"), "receive") as editor:
        member.apply_answer(editor, offer, answer)
        link.update(editor.db, has_memstate=has_memstate)
        if lacks_prompts:
            prompt_log.mark_all_unsent(editor.db)
            link.update(editor.db, last_prompt="")
        is_behind = answer.start_over or answer.cursor != answer.head
        return is_behind or bool(history.outbox_size(editor.db))


def _exchange_with_node_hub(app: App, server: "WebClient", seconds: float) -> bool:
    """Imports the hub's whole archive and sends a batch of edits. Returns whether it sent any."""
    _import_node_archive(app, server.request("/api/db", seconds=seconds))
    with app.archive.read() as db:
        batch = hub.next_batch(db)
    if not batch.requests:
        # The batch may still cover changes that needed no request.
        with app.archive.write() as db:
            hub.mark_sent(db, batch)
        return False

    with app.archive.write() as db:
        hub.mark_sending(db, batch)
    reply = server.request("/api/ops", {"ops": batch.requests}, seconds=seconds)
    _import_node_archive(app, reply, sent=batch)
    # If the same requests are due again, further rounds would repeat them forever.
    with app.archive.read() as db:
        is_stuck = hub.next_batch(db).requests == batch.requests
    errors = [result.get("error") for result in reply.get("results", ()) if not result.get("ok")]
    if errors:
        raise Unreachable(f"The hub did not take a change: {errors[0]}")
    if is_stuck:
        raise Unreachable("The hub did not take a change: no reason")
    return True


def _import_node_archive(app: App, reply: dict[str, Any], sent: hub.Batch | None = None) -> None:
    """Merges the archive in a Node hub's reply, and marks a batch as sent in one transaction."""
    file = records.from_json(reply.get("db"), "The hub's archive")
    with app.editing(Caller(actor="hub"), "import") as editor:
        if sent:
            hub.mark_sent(editor.db, sent)
        hub.apply_hub_changes(editor, file)


def _send_prompts(app: App, server: "WebClient", seconds: float) -> bool:
    """Sends one batch of the prompt log. Returns whether there was anything to send."""
    with app.archive.read() as db:
        batch = prompt_outbox.next_batch(app, db, _MAX_PROMPT_BYTES)
    if batch.is_empty:
        return False
    server.request("/api/prompts", batch.request, seconds=seconds)
    with app.archive.write() as db:
        prompt_outbox.mark_sent(db, batch)
    return True
