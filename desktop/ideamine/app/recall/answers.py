"""The `recall` operation, which answers a query from notes, past chats and entries."""

from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import indent
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Text
from ideamine.app.context import App
from ideamine.app.ideas.wording import correction_lines
from ideamine.app.memory import memory_store
from ideamine.app.notes.designs import in_order_of_look
from ideamine.app.operation import Reply, operation
from ideamine.app.retrieval import Answer, answer, strengthen
from ideamine.base.caller import Caller
from ideamine.base.clock import age
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.memory import wording
from ideamine.memory.entries import Entry
from ideamine.memory.search import EpisodeHit
from ideamine.notes import designs
from ideamine.notes.access import audience_of
from ideamine.notes.search import Hit

# A model reads the reply, so each of its lists is kept short.
_MAX_UNKNOWN_WORDS = 8
_MAX_ENTRIES = 3
_MAX_COPIES_LISTED = 3
# How many results are shown when none matches well.
_MAX_WEAK_RESULTS = 3


@dataclass(frozen=True)
class Episode:
    """A passage of a past chat or saved context that matches the query."""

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
    """What the query has found. `weak` means that nothing matches well."""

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
    """The best section of each note that answers.

    `browsing` is for a search at each keystroke: nothing is reranked or strengthened.
    """
    results = answer(
        app,
        caller,
        query,
        how_many=k,
        episodes=0 if folder else episodes,  # Chats are in no folder of the vault.
        folder=folder,
        is_full=full,
        audience=audience_of(caller),
        rerank=not browsing,
    )
    results = replace(results, notes=in_order_of_look(app, caller, query, results.notes))
    if not browsing:
        # Only a good match counts as a use of its note, and not one reached through a link.
        strengthen(app, caller, [hit.path for hit in results.notes if not (hit.weak or hit.via)])

    now = app.clock()
    notes = [_expand_design(app, hit) for hit in results.notes]
    # A confidence below 1 marks a weak match.
    entries = [hit.entry for hit in results.entries if hit.confidence >= 1][:_MAX_ENTRIES]
    ids = [entry.id for entry in entries] + [hit.memory.id for hit in results.episodes]
    stale = memory_store.stale_warnings(app, ids)
    unknown_words = results.unknown_words[:_MAX_UNKNOWN_WORDS]

    blocks = _format_results(results, notes, entries, stale, now)
    remarks = _format_remarks(results, unknown_words)
    if remarks:
        blocks.append(remarks)
    return RecallResult(
        notes=notes,
        episodes=[_to_episode(hit) for hit in results.episodes],
        entries=entries,
        stale=stale,
        weak=results.is_weak,
        unknown_words=unknown_words,
        corrections=results.corrections,
        notice=" ".join(results.notices) or None,
        message="\n\n".join(blocks),
    )


def _to_episode(hit: EpisodeHit) -> Episode:
    return Episode(
        memory=hit.memory.id,
        kind=hit.kind,
        title=hit.memory.title,
        text=hit.text,
        at=hit.at,
        source=hit.memory.source,
        project=hit.memory.project,
        weak=hit.confidence < 1,
    )


def _expand_design(app: App, hit: Hit) -> Hit:
    """Returns the hit with its whole text if it is a design, and any other hit unchanged."""
    with suppress(NotFound, InvalidInput):
        if hit.path.startswith(designs.FOLDER):
            text = designs.read_design(app.notes.folder(), hit.path, hit.title).text
            return replace(hit, snippet=text)
    return hit


def _format_results(
    results: Answer, notes: list[Hit], entries: list[Entry], stale: dict[str, str], now: str
) -> list[str]:
    """Returns the blocks of the message: the notes, then the episodes, then the entries."""
    note_blocks = [_format_note(hit, now) for hit in notes]
    memory_blocks = []
    for hit in results.episodes:
        if results.is_weak or hit.confidence >= 1:
            memory_blocks.append(stale.get(hit.memory.id, "") + _format_episode(hit, now))
    if entries:
        rows = [stale.get(entry.id, "") + wording.entry_row(entry, now) for entry in entries]
        memory_blocks.append("\n".join(rows))

    blocks = note_blocks + memory_blocks
    if results.is_weak and not blocks:
        return ["Nothing matches well."]
    if results.is_weak:
        return ["Nothing matches well. The nearest:", *blocks[:_MAX_WEAK_RESULTS]]
    # Beside a chat that answers, notes that do not are only noise.
    if memory_blocks and all(hit.weak for hit in notes):
        return memory_blocks
    return blocks


def _format_remarks(results: Answer, unknown_words: list[str]) -> str:
    """Returns the lines on unknown words, corrected spellings and the state of the search."""
    lines = []
    if unknown_words:
        lines.append(f"No note contains: {', '.join(unknown_words)}.")
    lines += correction_lines(results.corrections)
    lines += results.notices
    return "\n".join(lines)


def _format_note(hit: Hit, now: str) -> str:
    location = hit.path
    if hit.heading:
        location += f" › {hit.heading}"
    facts = [location, f"{hit.date} ({age(hit.date, now)})"]
    if hit.superseded_by:
        facts.append(f"SUPERSEDED by {hit.superseded_by}")
    if hit.via:
        facts.append(f"connected to {hit.via}")
    if hit.copies:
        facts.append(f"also in {', '.join(hit.copies[:_MAX_COPIES_LISTED])}")
    return " · ".join(facts) + "\n" + indent(hit.snippet, "  ")


def _format_episode(hit: EpisodeHit, now: str) -> str:
    memory = hit.memory
    origin = wording.origin(memory, now, hit.at)
    return f'"{memory.title}" · {hit.kind} · {origin} · {memory.id}\n{indent(hit.text, "  ")}'
