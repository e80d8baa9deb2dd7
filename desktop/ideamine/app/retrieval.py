"""Puts one query to everything that is remembered: notes, chats and entries."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.app import indexing, privacy
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.errors import EmbedderUnavailable, InvalidInput, NotFound
from ideamine.base.text import clip
from ideamine.memory import entries
from ideamine.memory.model import Memory
from ideamine.memory.search import EVERY_PROJECT, EntryHit, EpisodeHit, scopes_for
from ideamine.notes import catalog, names
from ideamine.notes.access import Access, Audience
from ideamine.notes.search import Hit, NoteSearch, SearchOptions
from ideamine.notes.usage import RecallEvent
from ideamine.search.long_query import LongQuery, read_query
from ideamine.search.long_search import LongSearcher
from ideamine.search.words import stems

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

# Of the notes that one recall shows, only the first count as used.
_MAX_STRENGTHENED = 3
# How many of the vault's folders an error names.
_MAX_FOLDERS_NAMED = 8


@dataclass(frozen=True)
class Answer:
    """What a query has found of each kind, the best first."""

    notes: list[Hit]
    episodes: list[EpisodeHit]
    entries: list[EntryHit]
    unknown_words: list[str]
    """The query's words that nothing has."""
    corrections: dict[str, str]
    notices: list[str]

    @property
    def is_weak(self) -> bool:
        """Whether nothing matches well."""
        kinds = (self.notes, self.episodes, self.entries)
        return all(hit.confidence < 1 for hits in kinds for hit in hits)


def answer(
    app: App,
    caller: Caller,
    query: str,
    *,
    how_many: int,
    episodes: int | None = 0,
    folder: str | None = None,
    is_full: bool = False,
    in_every_project: bool = False,
    audience: Audience = Audience.MODEL,
    min_confidence: float = 0,
    rerank: bool = False,
) -> Answer:
    """Returns the notes, chats and entries that answer, of those that the audience may have.

    `how_many` limits the notes, and `episodes` the chats. With None, every chat that matches well
    is given. With a `folder`, no entry is. No note or chat is, unless one of its kind has
    `min_confidence`. `rerank` is for a question whose asker can wait for a better answer, which a
    prompt's cue and a search at each keystroke cannot.
    """
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    now = app.clock()

    def search() -> Answer:
        access = privacy.note_access(app, audience)
        with app.recall_index.read() as index, app.archive.read() as archive:
            searches_chats = episodes != 0 and app.memories.searcher.layout(index).keys
            searchers = [app.notes.searcher, app.entries.searcher]
            if searches_chats:
                searchers.append(app.memories.searcher)
            parsed = _read_query(app, index, searchers, query, now)
            searches_notes = how_many and app.notes.searcher.layout(index).keys
            collections = bool(searches_notes) + bool(searches_chats)
            if rerank and collections and parsed.embedding.loaded:
                parsed = replace(parsed, reranking=app.reranker.start(collections))
            project = caller.project

            options = SearchOptions(
                access=access,
                limit=how_many,
                within=folder_prefix(app, folder, access),
                is_full=is_full,
                min_confidence=min_confidence,
                vault=app.notes.key(),
                project=project,
                now=now,
            )
            # This ranks the notes lexically while the model works, so it comes before the topic.
            note_search = NoteSearch(app.notes.searcher, index, archive, parsed, options)
            notes = note_search.results(_update_topic(app, index, caller, parsed))

            # A word stays unknown only if no collection has it.
            unknown = notes.unknown_words
            chat_hits = []
            if searches_chats:
                allows = partial(_allows_chat, app, caller, audience)
                hits, in_no_chat = app.memories.search(
                    index,
                    archive,
                    parsed,
                    project,
                    allows=allows,
                    is_exhaustive=episodes is None,
                    min_confidence=min_confidence,
                )
                chat_hits = hits[:episodes]
                unknown = [word for word in unknown if word in in_no_chat]
            entry_hits = []
            if not folder:
                scopes = EVERY_PROJECT if in_every_project else scopes_for(project, caller.session)
                entry_hits = app.entries.search(index, archive, parsed, scopes)
            unknown = _in_no_entry(app, index, unknown)

        notices = []
        if audience is not Audience.CUE:  # A cue shows none, and the prompt is waiting.
            notices = [*indexing.vault_notices(app), *notes.notices]
            if searches_chats and not notes.notices:
                notices += indexing.embedding_notices(app)
        unknown, corrections = _undo_failed_corrections(unknown, parsed.corrections)
        entry_hits = _allowed_entries(app, audience, entry_hits)
        return Answer(notes.hits, chat_hits, entry_hits, unknown, corrections, notices)

    return indexing.when_current(app, search)


def search_entries(
    app: App, caller: Caller, text: str, audience: Audience = Audience.MODEL
) -> list[EntryHit]:
    """Returns the entries that match a text and apply to the caller, the most confident first."""
    with app.archive.read() as db:
        if not entries.ROWS.has_any(db):
            return []

    def search() -> list[EntryHit]:
        with app.recall_index.read() as index, app.archive.read() as archive:
            query = _read_query(app, index, [app.entries.searcher], text, app.clock())
            scopes = scopes_for(caller.project, caller.session)
            return app.entries.search(index, archive, query, scopes)

    return _allowed_entries(app, audience, indexing.when_current(app, search))


def strengthen(app: App, caller: Caller, paths: list[str]) -> None:
    """Records that these notes were recalled, which favours them in later near ties."""
    if not paths:
        return
    now = app.clock()
    chat = caller.session or now[:10]  # Outside a chat, a day counts as one.
    recalled = RecallEvent(app.notes.key(), paths[:_MAX_STRENGTHENED], caller.project, chat, now)
    app.notes.usage.record(recalled)


def folder_prefix(app: App, folder: str | None, access: Access) -> str:
    """Returns how the paths in a folder of the vault start, whatever case it was typed in.

    For no folder, or the vault itself, that is the empty string. Raises NotFound.
    """
    if not folder:
        return ""
    root = f"{app.notes.folder().root.as_posix()}/"
    typed = folder.replace("\\", "/").removeprefix(root).removeprefix("./").strip("/ ")
    if typed in ("", "."):
        return ""
    withheld = access.withheld()
    with app.recall_index.read() as db:
        folders = catalog.folders(db, without=withheld)
    if typed in folders:
        return f"{typed}/"
    for candidate in folders:
        if names.normalize(candidate) == names.normalize(typed):
            return f"{candidate}/"
    message = f"The vault has no folder {typed!r} with notes."
    if folders:
        message += f" It has {', '.join(sorted(folders, key=len)[:_MAX_FOLDERS_NAMED])}."
    raise NotFound(message)


def resolve_note(app: App, name: str, audience: Audience, *, by_description: bool = True) -> str:
    """Returns the path of a note that is given by its path, name or alias, or else described.

    A note that is withheld from the audience raises NotFound, like one that does not exist.
    """
    # It may be written as a link: `[[name#heading|label]]`.
    target = name.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
    relative_path = target.removeprefix(f"{app.notes.folder().root.as_posix()}/")

    def look_up() -> str | None:
        allows = privacy.note_access(app, audience).allows
        with app.recall_index.read() as db:
            if catalog.entries(db, [relative_path]) and allows(relative_path):
                return relative_path
            # Whole first, since a name may have a `#` of its own.
            for spelling in (relative_path, target.partition("#")[0]):
                if path := names.resolve(db, spelling, among=allows):
                    return path
        return None

    if path := indexing.when_current(app, look_up, needs_vectors=False):
        return path
    if audience is Audience.USER:
        with app.recall_index.read() as db:
            if problem := catalog.why_unreadable(db, target):
                raise InvalidInput(problem)

    nearest = answer(app, Caller(), name, how_many=3, audience=audience, rerank=True).notes
    strong = [hit for hit in nearest if not hit.weak]
    if by_description and strong:
        return strong[0].path
    message = f"No note fits {clip(name, 80)!r}."
    if nearest:
        message += f" Perhaps {' or '.join(hit.path for hit in nearest)}?"
    raise NotFound(message)


def _read_query(
    app: App, index: Connection, searchers: list[LongSearcher], text: str, now: str
) -> LongQuery:
    layouts = [searcher.layout(index) for searcher in searchers]
    return read_query(index, app.embedder, layouts, text, local_day(now))


def _update_topic(app: App, index: Connection, caller: Caller, query: LongQuery) -> "Matrix | None":
    """Adds the query to its chat's topic, and returns the topic that it continues, if any."""
    if not caller.session:
        return None
    with suppress(EmbedderUnavailable):
        return app.topics.update(index, caller.session, query.embedding.vector())
    return None


def _allows_chat(app: App, caller: Caller, audience: Audience, memory: Memory) -> bool:
    """Returns whether the audience may have a memory, and it is not the caller's own chat."""
    if memory.kind == "chat" and memory.session == (caller.session or ""):
        return False
    return privacy.allows_memory(app, audience, memory)


def _allowed_entries(app: App, audience: Audience, hits: list[EntryHit]) -> list[EntryHit]:
    allowed = privacy.allowed_entries(app, audience, (hit.entry for hit in hits))
    allowed_ids = {entry.id for entry in allowed}
    return [hit for hit in hits if hit.entry.id in allowed_ids]


def _in_no_entry(app: App, index: Connection, words: list[str]) -> list[str]:
    word_stems = stems(words)
    frequencies = app.entries.searcher.layout(index).passage_frequencies(index, word_stems)
    return [word for word, stem in zip(words, word_stems, strict=True) if not frequencies[stem]]


def _undo_failed_corrections(
    unknown: list[str], corrections: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Returns the unknown words as they were typed, and the corrections that led to a known word.

    A misspelt word may have been corrected to one that only a withheld note has.
    """
    as_typed = {corrected: typed for typed, corrected in corrections.items()}
    kept = {typed: word for typed, word in corrections.items() if word not in unknown}
    return [as_typed.get(word, word) for word in unknown], kept
