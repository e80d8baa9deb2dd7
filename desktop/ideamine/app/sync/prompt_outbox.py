"""Decides which prompts, and which withdrawals of prompts, a machine sends to its hub."""

from dataclasses import asdict, dataclass
from functools import cache
from sqlite3 import Connection
from typing import Any

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.chats import prompt_log
from ideamine.chats.prompt_log import ChatFate, FolderTest, Prompt
from ideamine.sync import link

# Bounds the fates, and likewise the erasures, in one request.
_MAX_WITHDRAWALS = 1_000


@dataclass(frozen=True)
class Batch:
    """What one request adds to the hub's prompt log, and what it withdraws."""

    fates: list[ChatFate]
    erasures: list[str]
    """The ids of erased prompts."""
    prompts: list[Prompt]

    @property
    def is_empty(self) -> bool:
        return not (self.fates or self.erasures or self.prompts)

    @property
    def request(self) -> dict[str, Any]:
        """The arguments of `/api/prompts`. The Node plugin's hub knows only `prompts`."""
        body: dict[str, Any] = {"prompts": list(map(asdict, self.prompts))}
        if self.fates:
            body["fates"] = list(map(asdict, self.fates))
        if self.erasures:
            body["erased"] = self.erasures
        return body


def folder_filter(app: App) -> FolderTest:
    """Returns a test of whether the prompts typed in a folder may leave this machine.

    It goes by today's settings, whatever they were when a prompt was typed.
    """
    is_on = app.settings.is_on("prompt_log")
    return cache(lambda folder: is_on and not privacy.is_excluded(app, folder))


def next_batch(app: App, db: Connection, max_bytes: int) -> Batch:
    """Returns what to send next. Withdrawals are sent even while the prompt log is off."""
    prompts = []
    if app.settings.is_on("prompt_log"):
        prompts = prompt_log.unsent(db, max_bytes, folder_filter(app))
    if link.read(db).is_node_hub:  # The Node plugin's hub cannot withdraw a prompt.
        return Batch([], [], prompts)
    fates = prompt_log.unsent_fates(db, _MAX_WITHDRAWALS)
    erasures = prompt_log.unsent_erasures(db, _MAX_WITHDRAWALS)
    return Batch(fates, erasures, prompts)


def mark_sent(db: Connection, batch: Batch) -> None:
    """Records that the hub has received the batch."""
    prompt_log.mark_fates_sent(db, batch.fates)
    prompt_log.mark_erasures_sent(db, batch.erasures)
    prompt_log.mark_sent(db, batch.prompts)
    if batch.prompts:
        link.update(db, last_prompt=batch.prompts[-1].id)
