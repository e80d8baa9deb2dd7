"""Which prompts may leave this machine, for a hub or for its devices."""

from dataclasses import asdict, dataclass
from functools import cache
from sqlite3 import Connection
from typing import Any

from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.chats import prompt_log
from ideamine.chats.prompt_log import ChatFate, Erasure, FolderTest, Prompt
from ideamine.sync import link

_WITHDRAWN_AT_ONCE = 1_000


@dataclass(frozen=True)
class Outbox:
    fates: list[ChatFate]
    erasures: list[Erasure]
    prompts: list[Prompt]

    @property
    def items(self) -> list[dict[str, Any]]:
        """In one list, since an older hub skips an unknown item but refuses an unknown key."""
        return [*map(asdict, self.fates), *map(asdict, self.erasures), *map(asdict, self.prompts)]


def may_leave(app: App) -> FolderTest:
    """Tests a prompt's folder by today's settings, whatever they were when it was typed."""
    is_on = app.settings.is_on("prompt_log")
    return cache(lambda folder: is_on and not memory_store.is_excluded(app, folder))


def outbox(app: App, db: Connection, most_bytes: int) -> Outbox:
    """What the hub is to get next. It hears of what is withdrawn even with the log off."""
    prompts = []
    if app.settings.is_on("prompt_log"):
        prompts = prompt_log.unsent(db, most_bytes, may_leave(app))
    if link.read(db).is_node_hub:  # It cannot take a prompt back.
        return Outbox([], [], prompts)
    fates = prompt_log.unsent_fates(db, _WITHDRAWN_AT_ONCE)
    return Outbox(fates, prompt_log.unsent_erasures(db, _WITHDRAWN_AT_ONCE), prompts)


def mark_sent(db: Connection, sent: Outbox) -> None:
    prompt_log.mark_fates_sent(db, sent.fates)
    prompt_log.mark_erasures_sent(db, sent.erasures)
    prompt_log.mark_sent(db, sent.prompts)
    if sent.prompts:
        link.update(db, last_prompt=sent.prompts[-1].id)
