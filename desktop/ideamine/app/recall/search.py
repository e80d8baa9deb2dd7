"""The `search` operation: one search over ideas, notes, chats, rules and plans."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import Field

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Text
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.memory import memory_store
from ideamine.app.notes.designs import in_order_of_look
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import NOTES_FOLDER
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import table
from ideamine.memory.search import EntryHit, EpisodeHit
from ideamine.notes.access import audience_of
from ideamine.notes.search import Hit

# In characters. A match has one line for its title, and one for its snippet.
_MAX_TITLE_LENGTH = 80
_MAX_SNIPPET_LENGTH = 140
_MAX_QUERY_SHOWN = 60
# Weak matches are shown only if there is no good one, and then only this many.
_MAX_WEAK_MATCHES = 3

Kind = Literal["idea", "note", "plan", "chat", "rule", "entry"]


@dataclass(frozen=True)
class Match:
    """One result of the search, of any kind."""

    kind: Kind
    name: str
    """What a user types for it: #12, a path or an id."""
    title: str
    snippet: str
    view: str
    """Where the dashboard shows it."""
    weak: bool


@dataclass(frozen=True, kw_only=True)
class SearchReply(Reply):
    """The matches of all kinds, the best first."""

    matches: list[Match]
    more: list[Kind]
    """The kinds that have good matches beyond the `limit`."""


@operation(reads_chats=True, tag="loop")
def search(
    app: App,
    caller: Caller,
    *,
    query: Text,
    limit: Annotated[int, Field(ge=1, le=50)] = 12,
    browsing: bool = False,
) -> SearchReply:
    """Search everything. Good matches come first, and the kinds take turns.

    `browsing` is for a search at each keystroke: nothing is reranked.
    """
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    # One more of each kind shows whether it goes on.
    rankings = [_search_ideas(app, query, limit + 1)]
    searches_everything = app.settings.is_on("search_everything")
    if searches_everything:
        rankings += _search_memory(app, caller, query, limit + 1, rerank=not browsing)
    ranked = _interleave(rankings)
    best = ranked[:limit]
    more = list(dict.fromkeys(match.kind for match in ranked[limit:] if not match.weak))
    matches = [match for match in best if not match.weak]
    if not matches:
        matches = best[:_MAX_WEAK_MATCHES]

    lines = [_format_match(match) for match in matches]
    if not matches:
        lines.append(f'Nothing matches "{clip(query, _MAX_QUERY_SHOWN)}".')
    if more:
        lines.append(f"There are more of these kinds: {', '.join(more)}.")
    if any(match.weak for match in matches):
        lines.append("? marks a weak match.")
    if not searches_everything:
        lines.append("Only ideas were searched, as search_everything is off.")
    return SearchReply(matches=matches, more=more, message="\n".join(lines))


def _interleave(rankings: list[list[Match]]) -> list[Match]:
    """Merges the rankings by rank, as their scores cannot be compared. Weak matches go last."""
    ranked = [(rank, match) for ranking in rankings for rank, match in enumerate(ranking)]
    # The sort is stable, so matches of equal rank keep the order of their kinds.
    ranked.sort(key=lambda pair: (pair[1].weak, pair[0]))
    return [match for _, match in ranked]


def _format_match(match: Match) -> str:
    mark = "?" if match.weak else " "
    text = f"{mark} {match.kind:<5} {clip(match.title, _MAX_TITLE_LENGTH)} · {match.name}"
    if match.snippet:
        text += f"\n        {match.snippet}"
    return text


def _search_ideas(app: App, query: str, limit: int) -> list[Match]:
    indexing.refresh_ideas(app)
    is_weak = {hit.key: hit.is_weak for hit in app.finder.search(query, limit=limit).hits}
    with app.archive.read() as db:
        ideas = table.by_uids(db, list(is_weak))
    return [
        Match(
            kind="idea",
            name=f"#{idea.number} ({idea.lane})",
            title=idea.title,
            snippet="",
            view=f"idea/{idea.number}",
            weak=is_weak[idea.uid],
        )
        for idea in ideas
    ]


def _search_memory(
    app: App, caller: Caller, query: str, limit: int, *, rerank: bool
) -> list[list[Match]]:
    """Returns four rankings: of the entries, the notes, the plans and the chats."""
    results = retrieval.answer(
        app,
        caller,
        query,
        how_many=limit,
        episodes=limit,
        in_every_project=True,
        audience=audience_of(caller),
        rerank=rerank,
    )
    ids = [hit.memory.id for hit in results.episodes] + [hit.entry.id for hit in results.entries]
    stale = memory_store.stale_warnings(app, ids)
    notes = in_order_of_look(app, caller, query, results.notes)
    # A project's note only repeats its entries.
    files = [_note_match(hit) for hit in notes if not hit.path.startswith(NOTES_FOLDER)]
    return [
        [_entry_match(hit, stale) for hit in results.entries],
        [match for match in files if match.kind == "note"],
        [match for match in files if match.kind == "plan"],
        [_chat_match(hit, stale) for hit in results.episodes],
    ]


def _note_match(hit: Hit) -> Match:
    is_plan = hit.path.startswith(f"{packets.FOLDER}/")
    return Match(
        kind="plan" if is_plan else "note",
        name=hit.path,
        title=hit.title,
        snippet=clip(hit.snippet, _MAX_SNIPPET_LENGTH),
        view=f"notes?{urlencode({'note': hit.path})}",
        weak=hit.weak,
    )


def _chat_match(hit: EpisodeHit, stale: dict[str, str]) -> Match:
    memory = hit.memory
    return Match(
        kind="chat",
        name=memory.id,
        title=memory.title,
        snippet=stale.get(memory.id, "") + clip(hit.text, _MAX_SNIPPET_LENGTH),
        view=f"memories?memory={memory.id}",
        weak=hit.confidence < 1,
    )


def _entry_match(hit: EntryHit, stale: dict[str, str]) -> Match:
    entry = hit.entry
    is_rule = entry.kind == "rule"
    snippet = stale.get(entry.id, "") + clip(entry.detail, _MAX_SNIPPET_LENGTH)
    place = {"tab": "rules"}
    if not is_rule:
        place = {"tab": "focus", "folder": entry.project or ""}
    return Match(
        kind="rule" if is_rule else "entry",
        name=entry.id,
        title=entry.text,
        snippet=snippet.strip(),
        view=f"guidance?{urlencode(place)}",
        weak=hit.confidence < 1,
    )
