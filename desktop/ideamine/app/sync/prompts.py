"""The prompts that were typed, and the memories of a memstate server."""

import socket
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
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time, shifted
from ideamine.base.errors import StorageFailure, Unreachable
from ideamine.base.projects import project_name
from ideamine.base.text import clip, count
from ideamine.chats import prompt_log
from ideamine.chats.prompt_log import Prompt
from ideamine.ideas import changes
from ideamine.interop.node_plugin.records import Time
from ideamine.memory import forgotten
from ideamine.store import meta

_HUB_SECONDS = 5
_LOG_IS_OFF = "No prompts. `ideamine config prompt_log on` keeps them from now on."


class _Sent(BaseModel):
    id: Annotated[str, Field(min_length=1, max_length=64)]
    at: Time
    host: str | None = None
    session: str | None = None
    cwd: str | None = None
    prompt: str


class _SentErasure(BaseModel):
    erased: str


class _SentFate(BaseModel):
    session: Annotated[str, Field(min_length=1, max_length=200)]
    fate: prompt_log.Fate


@dataclass(frozen=True, kw_only=True)
class AddedPrompts(Reply):
    added: int
    skipped: int


@operation()
def log_prompt(app: App, caller: Caller, *, prompt: str) -> Reply:
    """Keep a prompt that was typed on this machine."""
    if privacy.is_excluded(app, caller.folder):
        return Reply()
    where = (socket.gethostname(), caller.session, caller.folder)
    with app.archive.write() as db:
        fate = forgotten.fate_of_chat(db, caller.session)
        if caller.session and fate != "kept":
            prompt_log.set_fate(db, caller.session, fate)
        prompt_log.add(db, [Prompt(caller.change_id, app.clock(), *where, prompt)])
    return Reply()


@operation(scope="hub")
def prompts(app: App, caller: Caller, *, prompts: list[Any]) -> AddedPrompts:
    """Take in the prompts of another machine, each once.

    An item `{session, fate}` says that a chat is `forgotten`, `erased`, or `kept` again. An item
    `{erased}` has the id of a prompt to erase.
    """
    sound, fates, erasures = _sound(prompts), [], []
    for each in prompts:
        with suppress(ValidationError):
            fates.append(_SentFate.model_validate(each))
        with suppress(ValidationError):
            erasures.append(_SentErasure.model_validate(each).erased)
    with app.archive.write() as db:
        erased = sum(prompt_log.set_fate(db, each.session, each.fate) for each in fates)
        erased += prompt_log.clear_received(db, erasures)
        if erased:
            meta.write(db, changes.SCRUB_DUE, caller.change_id)
        added = prompt_log.add(db, sound, is_received=True)
    if erased:
        with suppress(StorageFailure):  # It stays due, and the chores try again.
            app.callbacks.scrub(app)
    return AddedPrompts(added=added, skipped=len(prompts) - len(sound) - len(fates) - len(erasures))


@dataclass(frozen=True, kw_only=True)
class PromptList(Reply):
    prompts: list[Prompt]
    """The oldest first."""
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
    """The latest prompts of every machine that hold these words. 0 `days` means all."""
    since = shifted(app.clock(), -timedelta(days=days)) if days else ""
    shows_own = hub_client.may_share_prompt(app) if caller.is_remote else lambda folder: True
    with app.archive.read() as db:
        own = prompt_log.latest(
            db, since=since, query=query, limit=limit or None, shows_own=shows_own
        )
    found = {each.id: each for each in own}
    notice = None
    if hub_client.hub_url(app):
        asked = urlencode({"days": days, "query": query, "limit": limit})
        try:
            reply = hub_client.connection(app).request(
                f"/api/prompts?{asked}", seconds=_HUB_SECONDS
            )
            # The Node plugin's hub does not search.
            theirs = (p for p in _sound(reply.get("prompts") or []) if prompt_log.holds(p, query))
            with app.archive.read() as db:
                found = {p.id: p for p in theirs if _is_kept(db, p)} | found
        except Unreachable as failure:
            notice = f"These are this machine's only. {failure}"
    listed = sorted(found.values(), key=lambda each: each.at)[-limit:]
    nothing = "No prompts." if app.settings.is_on("prompt_log") else _LOG_IS_OFF
    blocks = [*(_chats(listed) or [nothing]), *filter(None, [notice])]
    return PromptList(prompts=listed, notice=notice, message="\n\n".join(blocks))


@operation()
def clear_prompts(app: App, caller: Caller) -> Reply:
    """Erase the prompts that this archive holds, and on its hub those that it has sent."""
    with app.archive.write() as db:
        erased, has_own_hub = prompt_log.clear(db), hub_client.has_own_hub(app, db)
    app.archive.scrub()
    lines = [f"Erased {count(erased, 'prompt')}. Older backups keep theirs."]
    if has_own_hub:
        lines.append("The hub erases this machine's at the next sync.")
    elif hub_client.hub_url(app):
        lines.append("The Node plugin's hub keeps those that it was sent.")
    return Reply(message=" ".join(lines))


def _is_kept(db: Connection, prompt: Prompt) -> bool:
    """Whether to show one of the hub's, which may not have heard yet what was withdrawn here."""
    fates = {forgotten.fate_of_chat(db, prompt.session), prompt_log.fate_of(db, prompt.session)}
    return fates == {"kept"} and not prompt_log.is_erased(db, prompt.id)


def _sound(given: list[Any]) -> list[Prompt]:
    sound = []
    for each in given:
        with suppress(ValidationError):
            sound.append(Prompt(**dict(_Sent.model_validate(each))))
    return sound


def _chats(listed: list[Prompt]) -> list[str]:
    return [
        "\n".join(
            [
                " · ".join(filter(None, [folder and project_name(folder), host])),
                *(f"  {local_time(each.at)}  {clip(each.prompt, 100)}" for each in chat),
            ]
        )
        for (host, _, folder), chat in groupby(listed, lambda p: (p.host, p.session, p.cwd))
    ]
