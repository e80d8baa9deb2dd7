"""Asking the memory."""

from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import indent
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Text
from ideamine.app.context import App
from ideamine.app.ideas.wording import read_as
from ideamine.app.memory import memory_store
from ideamine.app.operation import Reply, operation
from ideamine.app.retrieval import answer, strengthen
from ideamine.base.caller import Caller
from ideamine.base.clock import age
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.memory import wording
from ideamine.memory.entries import Entry
from ideamine.memory.search import Hit as EpisodeHit
from ideamine.notes import designs
from ideamine.notes.access import audience_of
from ideamine.notes.search import Hit

_UNKNOWN_NAMED = 8
_NEAREST_NAMED = _MOST_ENTRIES = 3


@dataclass(frozen=True)
class Episode:
    memory: str
    """The id of its chat or saved context."""
    kind: str
    title: str
    text: str
    at: str
    source: str
    project: str | None
    weak: bool


@dataclass(frozen=True, kw_only=True)
class RecallResult(Reply):
    notes: list[Hit]
    episodes: list[Episode]
    entries: list[Entry]
    stale: dict[str, str]
    """By the id of an entry or a memory, what has become of its files."""
    weak: bool
    unknown_words: list[str]
    corrections: dict[str, str]
    notice: str | None


@operation(reads_chats=True, tag="notes")
def recall(
    app: App,
    caller: Caller,
    *,
    query: Text,
    k: Annotated[int, Field(ge=1, le=200)] = 6,
    episodes: Annotated[int, Field(ge=0, le=50)] = 2,
    folder: str | None = None,
    full: bool = False,
    browsing: bool = False,
) -> RecallResult:
    """The best section of each note that answers. While `browsing`, nothing is strengthened."""
    found = answer(
        app,
        caller,
        query,
        how_many=k,
        episodes=0 if folder else episodes,
        folder=folder,
        is_full=full,
        audience=audience_of(caller),
    )
    if not browsing:
        strengthen(app, caller, [h.path for h in found.notes if not (h.weak or h.via)])
    unknown = found.unknown_words[:_UNKNOWN_NAMED]
    remarks = [*read_as(found.corrections), *found.notices]
    if unknown:
        remarks.insert(0, f"No note contains: {', '.join(unknown)}.")
    now, is_weak = app.clock(), found.is_weak
    notes = [_whole_if_a_design(app, hit) for hit in found.notes]
    blocks = [_block(hit, now) for hit in notes]
    stated = [each.entry for each in found.entries if each.confidence >= 1][:_MOST_ENTRIES]
    stale = memory_store.stale_marks(
        app, [*(e.id for e in stated), *(h.memory.id for h in found.episodes)]
    )
    past = [
        stale.get(hit.memory.id, "") + _episode_block(hit, now)
        for hit in found.episodes
        if is_weak or hit.confidence >= 1
    ]
    rows = (stale.get(entry.id, "") + wording.entry_row(entry, now) for entry in stated)
    past += filter(None, ["\n".join(rows)])
    # Beside a chat that answers, notes that do not are only noise.
    blocks = past if past and not is_weak and all(h.weak for h in found.notes) else blocks + past
    if is_weak:
        blocks = [
            "Nothing matches well." + (" The nearest:" if blocks else ""),
            *blocks[:_NEAREST_NAMED],
        ]
    return RecallResult(
        notes=notes,
        episodes=[
            Episode(
                m.id, hit.kind, m.title, hit.text, hit.at, m.source, m.project, hit.confidence < 1
            )
            for hit in found.episodes
            if (m := hit.memory)
        ],
        entries=stated,
        stale=stale,
        weak=found.is_weak,
        unknown_words=unknown,
        corrections=found.corrections,
        notice=" ".join(found.notices) or None,
        message="\n\n".join(filter(None, [*blocks, "\n".join(remarks)])),
    )


def _whole_if_a_design(app: App, hit: Hit) -> Hit:
    with suppress(NotFound, InvalidInput):
        if hit.path.startswith(designs.FOLDER):
            text = designs.read(app.notes.folder(), hit.path, hit.title).text
            return replace(hit, snippet=text)
    return hit


def _block(hit: Hit, now: str) -> str:
    facts = [
        " › ".join(filter(None, [hit.path, hit.heading])),
        f"{hit.date} ({age(hit.date, now)})",
        hit.superseded_by and f"SUPERSEDED by {hit.superseded_by}",
        hit.via and f"connected to {hit.via}",
        hit.copies and f"also in {', '.join(hit.copies[:3])}",
    ]
    return "\n".join([" · ".join(str(fact) for fact in facts if fact), indent(hit.snippet, "  ")])


def _episode_block(hit: EpisodeHit, now: str) -> str:
    memory, origin = hit.memory, wording.origin(hit.memory, now, hit.at)
    return f'"{memory.title}" · {hit.kind} · {origin} · {memory.id}\n{indent(hit.text, "  ")}'
