"""A model's summary of a chat, in place of the extracted one. What the user has edited stays."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.app.models.calls import Shape, ask
from ideamine.base.clock import shifted
from ideamine.base.text import cut
from ideamine.memory import corrections, table
from ideamine.memory.model import Memory
from ideamine.store import meta

_CHARACTERS_SENT, _OF_ONE_TURN = 24_000, 1_500
# An imported history is not worth a call for each of its chats.
_RECENT = timedelta(days=1)
_TRIED = "summaries tried"


class _Summary(Shape):
    title: str
    summary: str
    key_points: list[str]
    next_steps: list[str]


def summarize(
    app: App, memory: Memory, is_cancelled: Callable[[], bool], *, background: bool
) -> Memory:
    with app.archive.read() as db:
        turns = [(turn.role, cut(turn.text, _OF_ONE_TURN)) for turn in table.turns(db, memory.id)]
    half = _CHARACTERS_SENT // _OF_ONE_TURN
    is_long = sum(len(text) for _, text in turns) > _CHARACTERS_SENT
    shown = [*turns[: half // 4], *turns[-3 * half // 4 :]] if is_long else turns
    chat = {"title": memory.title, "turns": shown}
    summary = ask(app, "summary", chat, _Summary, is_cancelled, background=background).value
    latest = memory_store.by_id(app, memory.id)
    parts: dict[str, Any] = dict(summary) | {"title": summary.title.strip() or latest.title}
    written = replace(latest, **parts, gist="", written_by="model").without_secrets()
    with app.archive.read() as db:
        better = corrections.keeping_edits(written, latest, corrections.of_memory(db, latest.id))
    memory_store.store(app, better)
    return better


def improve_one(app: App, is_cancelled: Callable[[], bool]) -> None:
    """For the owner's timer. Each state of a chat is tried once."""
    if not (app.settings.is_on("summaries") and app.settings.is_on("memory")):
        return
    with app.archive.read() as db:
        tried = meta.read(db, _TRIED) or []
        recent = table.unsummarized_chats(db, shifted(app.clock(), -_RECENT))
    memory = next((each for each in recent if each.fingerprint not in (None, *tried)), None)
    if memory and not app.models.why_background_waits("memory"):
        with app.archive.write() as db:
            meta.write(db, _TRIED, [*tried[-500:], memory.fingerprint])
        summarize(app, memory, is_cancelled, background=True)
