"""One search over ideas, notes, chats, rules and plans."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import Field

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Text
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.memory import memory_store
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import NOTES_FOLDER
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import table
from ideamine.notes.access import audience_of

_SNIPPET = 140


@dataclass(frozen=True)
class Match:
    kind: Literal["idea", "note", "plan", "chat", "rule", "entry"]
    name: str
    """What a user types for it: #12, a path or an id."""
    title: str
    snippet: str
    view: str
    """Where the dashboard shows it."""
    weak: bool


@dataclass(frozen=True, kw_only=True)
class Everything(Reply):
    matches: list[Match]


@operation(reads_chats=True, tag="loop")
def search(
    app: App, caller: Caller, *, query: Text, limit: Annotated[int, Field(ge=1, le=50)] = 12
) -> Everything:
    """Sure matches come first. The kinds take turns, as their scores cannot be compared."""
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    kinds = [list(_ideas(app, query, limit))]
    if is_whole := app.settings.is_on("search_everything"):
        kinds += _remembered(app, caller, query, limit)
    ranked = sorted(
        ((match.weak, place, match) for kind in kinds for place, match in enumerate(kind)),
        key=lambda each: each[:2],
    )
    matches = [match for *_, match in ranked[:limit]]
    matches = [match for match in matches if not match.weak] or matches[:3]
    lines = [
        f"{'?' if m.weak else ' '} {m.kind:<5} {clip(m.title, 80)} · {m.name}"
        + (f"\n        {m.snippet}" if m.snippet else "")
        for m in matches
    ]
    lines = lines or [f'Nothing matches "{clip(query, 60)}".']
    if any(match.weak for match in matches):
        lines.append("? marks a weak match.")
    if not is_whole:
        lines.append("Only ideas were searched, as search_everything is off.")
    return Everything(matches=matches, message="\n".join(lines))


def _ideas(app: App, query: str, limit: int) -> Iterator[Match]:
    indexing.refresh_ideas(app)
    is_weak = {hit.key: hit.is_weak for hit in app.finder.search(query, limit=limit).hits}
    with app.archive.read() as db:
        ideas = table.by_uids(db, list(is_weak))
    for idea in ideas:
        name = f"#{idea.number} ({idea.lane})"
        yield Match("idea", name, idea.title, "", f"idea/{idea.number}", is_weak[idea.uid])


def _remembered(app: App, caller: Caller, query: str, limit: int) -> list[list[Match]]:
    found = retrieval.answer(
        app,
        caller,
        query,
        how_many=limit,
        episodes=limit,
        in_every_project=True,
        audience=audience_of(caller),
    )
    keys = [*(hit.memory.id for hit in found.episodes), *(n.entry.id for n in found.entries)]
    stale = memory_store.stale_marks(app, keys)
    notes = [
        Match(
            "plan" if hit.path.startswith(f"{packets.FOLDER}/") else "note",
            hit.path,
            hit.title,
            clip(hit.snippet, _SNIPPET),
            f"notes?{urlencode({'note': hit.path})}",
            hit.weak,
        )
        for hit in found.notes
        if not hit.path.startswith(NOTES_FOLDER)  # A project's note only repeats its entries.
    ]
    chats = [
        Match(
            "chat",
            hit.memory.id,
            hit.memory.title,
            stale.get(hit.memory.id, "") + clip(hit.text, _SNIPPET),
            f"memories?memory={hit.memory.id}",
            hit.confidence < 1,
        )
        for hit in found.episodes
    ]
    stated = [
        Match(
            "rule" if entry.kind == "rule" else "entry",
            entry.id,
            entry.text,
            (stale.get(entry.id, "") + clip(entry.detail, _SNIPPET)).strip(),
            f"guidance?tab={'rules' if entry.kind == 'rule' else 'focus'}",
            near.confidence < 1,
        )
        for near in found.entries
        if (entry := near.entry)
    ]
    return [stated, *([m for m in notes if m.kind == kind] for kind in ("note", "plan")), chats]
