"""What the dashboard reads: every idea in brief, kept current by the feed, and one in full."""

from dataclasses import dataclass
from typing import Any

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.operation import Id, ListedIdea, Reply, operation
from ideamine.base.caller import Caller
from ideamine.ideas import changes, table
from ideamine.ideas.cards import Card, read_cards
from ideamine.ideas.model import LIVE_LANES, Lane
from ideamine.ideas.queue import Phase, phases_of
from ideamine.store import feed

_MOST_UPDATES = 2_000


@dataclass(frozen=True, kw_only=True)
class Cards(Reply):
    cursor: str
    complete: bool
    """Whether `cards` replaces all earlier ones, rather than updating them."""
    cards: list[Card]
    purged: list[str]


@operation(scope="hub", internal=True)
def cards(app: App, caller: Caller, *, cursor: str | None = None) -> Cards:
    """Every idea in brief, removed ones too. With an earlier `cursor`, those changed since."""
    with app.archive.read() as db:
        entries = feed.after(db, cursor, _MOST_UPDATES) if cursor else None
        if entries is None or len(entries) == _MOST_UPDATES:
            return Cards(cursor=feed.end(db), complete=True, cards=read_cards(db), purged=[])
        uids = [entry.key for entry in entries if entry.kind == changes.FEED_KIND]
        changed = read_cards(db, uids)
        purged = sorted(set(uids) - {card.uid for card in changed})
        return Cards(cursor=feed.end(db), complete=False, cards=changed, purged=purged)


@dataclass(frozen=True, kw_only=True)
class Timeline(Reply):
    phases: dict[str, list[Phase]]
    """By uid."""


@operation(scope="hub", internal=True)
def timeline(app: App, caller: Caller) -> Timeline:
    """How long each idea waited and was worked on."""
    with app.archive.read() as db:
        moves = changes.moves(db)
        ideas = table.in_lanes(db, LIVE_LANES)
        return Timeline(phases={i.uid: phases_of(i, moves.get(i.uid, ())) for i in ideas})


@dataclass(frozen=True)
class HistoryStep:
    at: str
    verb: str
    actor: str
    is_creation: bool
    fields: dict[str, tuple[Any, Any]]
    """The old and the new value of each field. A note's name is `note:` and its uid."""


@dataclass(frozen=True)
class Related:
    id: int
    title: str
    lane: Lane
    score: float


@dataclass(frozen=True, kw_only=True)
class Relatives(Reply):
    related: list[Related]


@operation(scope="hub")
def related(app: App, caller: Caller, *, id: Id) -> Relatives:
    """The ideas nearest in meaning."""
    with app.archive.read() as db:
        (idea,) = table.named(db, [id], removed=True)
    indexing.refresh_ideas(app)
    found = app.finder.related(idea)
    return Relatives(related=[Related(i.number, i.title, i.lane, round(c, 3)) for i, c in found])


@dataclass(frozen=True, kw_only=True)
class Ticket(Reply):
    idea: ListedIdea
    removed: str | None
    history: list[HistoryStep]


@operation(scope="hub")
def ticket(app: App, caller: Caller, *, id: Id) -> Ticket:
    """One idea, also a removed one, with its history."""
    with app.archive.read() as db:
        (idea,) = table.named(db, [id], removed=True)
        history = [
            HistoryStep(
                change.at, change.verb, change.actor, change.kind == "create", dict(change.fields)
            )
            for change in changes.of_idea(db, idea.uid)
            if change.fields
        ]
    return Ticket(idea=idea, removed=idea.removed, history=history)
