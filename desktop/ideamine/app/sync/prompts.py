"""The operations of the prompt log: adding, receiving, listing and erasing prompts."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from sqlite3 import Connection
from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from ideamine.app import privacy
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client, prompt_outbox
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time, shift_time
from ideamine.base.errors import StorageFailure, Unreachable
from ideamine.base.projects import project_name
from ideamine.base.text import clip, count
from ideamine.chats import prompt_log
from ideamine.chats.prompt_log import Prompt
from ideamine.ideas import changes
from ideamine.interop.node_plugin.records import Time
from ideamine.memory import forgotten
from ideamine.store import meta

# How long a listing waits for the hub, before it shows this machine's prompts alone.
_HUB_SECONDS = 5
# A listing gives each prompt one line.
_MAX_LINE_LENGTH = 100
_LOG_IS_OFF = "No prompts. `ideamine config prompt_log on` keeps them from now on."


class _SentPrompt(BaseModel):
    id: Annotated[str, Field(min_length=1, max_length=64)]
    at: Time
    host: str | None = None
    session: str | None = None
    cwd: str | None = None
    prompt: str


class SentFate(BaseModel):
    """What has become of a chat on the machine that sent its prompts."""

    session: Annotated[str, Field(min_length=1, max_length=200)]
    fate: prompt_log.Fate


@dataclass(frozen=True, kw_only=True)
class PromptUploadReply(Reply):
    """How many prompts were new, and how many items were not understood."""

    added: int
    skipped: int


@operation()
def log_prompt(app: App, caller: Caller, *, prompt: str) -> Reply:
    """Keep a prompt that was typed on this machine."""
    if privacy.is_excluded(app, caller.folder):
        return Reply()
    host = socket.gethostname()
    with app.archive.write() as db:
        # A chat that goes on after it was forgotten must not show up again.
        fate = forgotten.fate_of_chat(db, caller.session)
        if caller.session and fate != "kept":
            prompt_log.set_fate(db, caller.session, fate)
        record = Prompt(caller.change_id, app.clock(), host, caller.session, caller.folder, prompt)
        prompt_log.add(db, [record])
    return Reply()


@operation(scope="hub")
def prompts(
    app: App,
    caller: Caller,
    *,
    prompts: list[Any],
    fates: Sequence[SentFate] = (),
    erased: Sequence[str] = (),
) -> PromptUploadReply:
    """Store the prompts of another machine, each once.

    `fates` says which chats are `forgotten`, `erased`, or `kept` again. `erased` has the ids of
    prompts to erase.
    """
    received = _parse_prompts(prompts)
    with app.archive.write() as db:
        erasures = 0
        for chat in fates:
            erasures += prompt_log.set_fate(db, chat.session, chat.fate)
        erasures += prompt_log.clear_received(db, erased)
        if erasures:
            meta.write(db, changes.SCRUB_DUE, caller.change_id)
        added = prompt_log.add(db, received, is_received=True)
    if erasures:
        with suppress(StorageFailure):  # The scrub stays due, and the chores try again.
            app.callbacks.scrub(app)
    return PromptUploadReply(added=added, skipped=len(prompts) - len(received))


@dataclass(frozen=True, kw_only=True)
class PromptList(Reply):
    """The prompts that were found, and a notice if the hub's are missing."""

    prompts: list[Prompt]
    """The oldest first."""
    has_earlier: bool
    """Whether `limit` has left any out."""
    notice: str | None


@operation(scope="hub", runs="in_command")
def list_prompts(
    app: App,
    caller: Caller,
    *,
    days: Annotated[int, Field(ge=0, le=36_500)] = 0,
    query: str = "",
    limit: Limit = 0,
) -> PromptList:
    """The latest prompts of every machine that contain these words. 0 `days` means all."""
    wanted = limit + 1 if limit else 0  # The one more tells whether there are earlier ones.
    by_id = {prompt.id: prompt for prompt in _local_prompts(app, caller, days, query, wanted)}
    notice = None
    if hub_client.hub_url(app):
        try:
            # Where both have a prompt, this machine's copy is shown.
            by_id = {prompt.id: prompt for prompt in _hub_prompts(app, days, query, wanted)} | by_id
        except Unreachable as error:
            notice = f"These are this machine's only. {error}"
    # A limit of 0 keeps them all.
    latest = sorted(by_id.values(), key=lambda prompt: prompt.at)[-limit:]

    if latest:
        blocks = _format_chats(latest)
    elif app.settings.is_on("prompt_log"):
        blocks = ["No prompts."]
    else:
        blocks = [_LOG_IS_OFF]
    has_earlier = len(by_id) > len(latest)
    if has_earlier:
        blocks.append(
            f"These are the latest {len(latest):,}. A limit of 0 lists the earlier ones too."
        )
    if notice:
        blocks.append(notice)
    message = "\n\n".join(blocks)
    return PromptList(prompts=latest, has_earlier=has_earlier, notice=notice, message=message)


@operation()
def clear_prompts(app: App, caller: Caller) -> Reply:
    """Erase the prompts that this archive holds, and on its hub those that it has sent."""
    with app.archive.write() as db:
        erased = prompt_log.clear(db)
        has_own_hub = hub_client.has_native_hub(app, db)
    app.archive.scrub()
    lines = [f"Erased {count(erased, 'prompt')}. Older backups keep theirs."]
    if has_own_hub:
        lines.append("The hub erases this machine's at the next sync.")
    elif hub_client.hub_url(app):
        lines.append("The Node plugin's hub keeps those that it was sent.")
    return Reply(message=" ".join(lines))


def _local_prompts(app: App, caller: Caller, days: int, query: str, limit: int) -> list[Prompt]:
    """Returns the matching prompts in this archive that the caller may see."""
    since = ""
    if days:
        since = shift_time(app.clock(), -timedelta(days=days))
    # Another device sees of this machine's own prompts only those that may be shared.
    shows_own = prompt_outbox.folder_filter(app) if caller.is_remote else lambda folder: True
    with app.archive.read() as db:
        return prompt_log.latest(
            db, since=since, query=query, limit=limit or None, shows_own=shows_own
        )


def _hub_prompts(app: App, days: int, query: str, limit: int) -> list[Prompt]:
    """Fetches the matching prompts from the hub. Raises Unreachable."""
    parameters = urlencode({"days": days, "query": query, "limit": limit})
    reply = hub_client.connection(app).request(f"/api/prompts?{parameters}", seconds=_HUB_SECONDS)
    received = _parse_prompts(reply.get("prompts") or [])
    # The Node plugin's hub ignores the query.
    matching = [prompt for prompt in received if prompt_log.matches_query(prompt, query)]
    with app.archive.read() as db:
        return [prompt for prompt in matching if _is_kept(db, prompt)]


def _is_kept(db: Connection, prompt: Prompt) -> bool:
    """Returns False for a prompt that was withdrawn here, which the hub may not know yet."""
    fates = {forgotten.fate_of_chat(db, prompt.session), prompt_log.fate_of(db, prompt.session)}
    return fates == {"kept"} and not prompt_log.is_erased(db, prompt.id)


def _parse_prompts(items: list[Any]) -> list[Prompt]:
    """Returns the items that are valid prompts, and skips the rest."""
    parsed = []
    for item in items:
        with suppress(ValidationError):
            parsed.append(Prompt(**dict(_SentPrompt.model_validate(item))))
    return parsed


def _format_chats(prompts: list[Prompt]) -> list[str]:
    """Returns a block of text for each run of prompts from one chat, under its project and host."""
    blocks = []
    chats = groupby(prompts, lambda prompt: (prompt.host, prompt.session, prompt.cwd))
    for (host, _, folder), chat in chats:
        project = project_name(folder) if folder else None
        lines = [" · ".join(name for name in (project, host) if name)]
        for prompt in chat:
            lines.append(f"  {local_time(prompt.at)}  {clip(prompt.prompt, _MAX_LINE_LENGTH)}")
        blocks.append("\n".join(lines))
    return blocks
