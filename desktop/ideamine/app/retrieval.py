"""Puts one question to everything that is remembered."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ideamine.app import indexing, privacy
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.errors import EmbedderUnavailable, InvalidInput, NotFound
from ideamine.base.text import clip
from ideamine.memory import entries
from ideamine.memory.search import EVERY_PROJECT, Near, places_of
from ideamine.memory.search import Hit as EpisodeHit
from ideamine.notes import catalog, names
from ideamine.notes.access import Access, Audience
from ideamine.notes.search import Asking, Hit, Recalling
from ideamine.notes.usage import Recalled
from ideamine.search.question import ask
from ideamine.search.words import stems

_STRENGTHENED = 3


@dataclass(frozen=True)
class Answer:
    notes: list[Hit]
    episodes: list[EpisodeHit]
    entries: list[Near]
    unknown_words: list[str]
    corrections: dict[str, str]
    notices: list[str]

    @property
    def is_weak(self) -> bool:
        return all(
            each.confidence < 1
            for kind in (self.notes, self.episodes, self.entries)
            for each in kind
        )


def answer(
    app: App,
    caller: Caller,
    query: str,
    *,
    how_many: int,
    episodes: int = 0,
    folder: str | None = None,
    is_full: bool = False,
    in_every_project: bool = False,
    audience: Audience = Audience.MODEL,
) -> Answer:
    """Returns the notes, chats and entries that answer, of those that the audience may have."""
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    now = app.clock()

    def work() -> Answer:
        access = privacy.note_access(app, audience)
        with app.recall_index.read() as index, app.archive.read() as archive:
            has_episodes = episodes and app.memories.searcher.layout(index).keys
            searchers = [
                app.notes.searcher,
                app.entries.searcher,
                *([app.memories.searcher] if has_episodes else []),
            ]
            question, topic, project = (
                ask(index, searchers, query, local_day(now)),
                None,
                caller.project,
            )
            asking = Asking(
                access=access,
                how_many=how_many,
                within=prefix_of(app, folder, access),
                is_full=is_full,
                vault=app.notes.key(),
                project=project,
                now=now,
            )
            recalling = Recalling(app.notes.catalog, index, archive, question, asking)
            if caller.session:
                with suppress(EmbedderUnavailable):
                    topic = app.topics.follow(index, caller.session, question.vector())
            found = recalling.find(topic)
            past, unknown = [], found.unknown_words
            if has_episodes:
                hits, in_no_chat = app.memories.search(index, archive, question, project)
                this_chat = ("chat", caller.session or "")
                others = (h for h in hits if (h.memory.kind, h.memory.session) != this_chat)
                allowed = (h for h in others if privacy.allows_memory(app, audience, h.memory))
                past = list(islice(allowed, episodes))
                unknown = [word for word in unknown if word in in_no_chat]
            places = EVERY_PROJECT if in_every_project else places_of(project, caller.session)
            near = [] if folder else app.entries.near(index, archive, question, places)
            said = app.entries.searcher.layout(index).holders(index, stems(unknown))
            unknown = [word for word in unknown if not said[stems([word])[0]]]
        notices = [*indexing.vault_notices(app), *found.notices]
        # A misspelt word may have been mended to one that only a withheld note has.
        typed = {meant: word for word, meant in question.corrections.items()}
        corrections = {word: m for word, m in question.corrections.items() if m not in unknown}
        unknown = [typed.get(word, word) for word in unknown]
        near = _allowed(app, audience, near)
        return Answer(found.hits, past, near, unknown, corrections, notices)

    return indexing.when_current(app, work)


def entries_near(
    app: App, caller: Caller, text: str, audience: Audience = Audience.MODEL
) -> list[Near]:
    def work() -> list[Near]:
        with app.recall_index.read() as index, app.archive.read() as archive:
            question = ask(index, [app.entries.searcher], text, local_day(app.clock()))
            places = places_of(caller.project, caller.session)
            return app.entries.near(index, archive, question, places)

    with app.archive.read() as db:
        has_any = entries.ROWS.has_any(db)
    return _allowed(app, audience, indexing.when_current(app, work)) if has_any else []


def _allowed(app: App, audience: Audience, near: list[Near]) -> list[Near]:
    allowed = privacy.allowed_entries(app, audience, (each.entry for each in near))
    ids = {entry.id for entry in allowed}
    return [each for each in near if each.entry.id in ids]


def strengthen(app: App, caller: Caller, paths: list[str]) -> None:
    """Outside a chat, a day counts as one."""
    if paths:
        now = app.clock()
        where = (caller.project, caller.session or now[:10], now)
        app.notes.usage.record(Recalled(app.notes.key(), paths[:_STRENGTHENED], *where))


def prefix_of(app: App, folder: str | None, access: Access) -> str:
    """A folder of the vault as its notes' paths start, whatever case it was typed in."""
    root = f"{app.notes.folder().root.as_posix()}/" if folder else ""
    typed = (folder or "").replace("\\", "/").removeprefix(root).removeprefix("./").strip("/ ")
    if typed in ("", "."):
        return ""
    withheld = access.withheld()
    with app.recall_index.read() as db:
        known = catalog.folders(db, without=withheld)
    fitting = [each for each in known if names.folded(each) == names.folded(typed)]
    if not fitting:
        there = f" It has {', '.join(sorted(known, key=len)[:8])}." if known else ""
        raise NotFound(f"The vault has no folder {typed!r} with notes.{there}")
    return f"{typed if typed in fitting else fitting[0]}/"


def note_called(app: App, name: str, audience: Audience, *, by_description: bool = True) -> str:
    """The path of a note that is given by its path, name or alias, or else described.

    A note that is withheld from the audience is answered for like one that does not exist.
    """
    bare = name.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
    root = f"{app.notes.folder().root.as_posix()}/"

    def look_up() -> str | None:
        allows = privacy.note_access(app, audience).allows
        with app.recall_index.read() as db:
            spellings = (bare.removeprefix(root), bare.partition("#")[0])
            exact = filter(allows, catalog.entries(db, spellings[:1]))
            named = (names.resolve(db, each, among=allows) for each in spellings)
            return next(filter(None, [*exact, *named]), None)

    if path := indexing.when_current(app, look_up, needs_vectors=False):
        return path
    with app.recall_index.read() as db:
        if audience is Audience.USER and (problem := catalog.problem_of(db, bare)):
            raise InvalidInput(problem)
    nearest = answer(app, Caller(), name, how_many=3, audience=audience).notes
    if by_description and (sure := [hit for hit in nearest if not hit.weak]):
        return sure[0].path
    perhaps = f" Perhaps {' or '.join(hit.path for hit in nearest)}?" if nearest else ""
    raise NotFound(f"No note fits {clip(name, 80)!r}.{perhaps}")
