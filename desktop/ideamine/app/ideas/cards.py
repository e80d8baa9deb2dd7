"""What the dashboard reads: the cards of all ideas, their timeline, and one idea's ticket."""

from dataclasses import dataclass
from typing import Any

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.operation import Id, ListedIdea, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.ideas import changes, table
from ideamine.ideas.cards import CardColumns, read_cards
from ideamine.ideas.model import Lane
from ideamine.ideas.phases import Finish, Phase, read_courses
from ideamine.store import feed

# A page that is this many feed entries behind gets all the cards again.
_MAX_UPDATES = 2_000


@dataclass(frozen=True, kw_only=True)
class Cards(Reply):
    cursor: str
    day: str
    """The day for which the cards are ordered."""
    complete: bool
    """Whether `cards` replaces all earlier ones, rather than updating them."""
    cards: CardColumns
    purged: list[str]


@operation(scope="hub", internal=True)
def cards(app: App, caller: Caller, *, cursor: str | None = None, day: str | None = None) -> Cards:
    """List every idea in brief, removed ones too. With a `cursor`, only those changed since.

    `day` is that of the reply that gave the cursor. A new day changes the order, so all are listed.
    """
    today = local_day(app.clock())
    if day not in (None, str(today)):
        cursor = None
    with app.archive.read() as db:
        entries = feed.after(db, cursor, _MAX_UPDATES) if cursor else None
        # The feed also gives None for a cursor that it does not know.
        if entries is None or len(entries) == _MAX_UPDATES:
            every = read_cards(db, today)
            return Cards(cursor=feed.end(db), day=str(today), complete=True, cards=every, purged=[])
        uids = [entry.key for entry in entries if entry.kind == changes.FEED_KIND]
        changed = read_cards(db, today, uids)
        purged = sorted(set(uids) - set(changed.uid))
        return Cards(
            cursor=feed.end(db), day=str(today), complete=False, cards=changed, purged=purged
        )


@dataclass(frozen=True, kw_only=True)
class Timeline(Reply):
    phases: dict[str, list[Phase]]
    """Each idea's phases, by its uid."""
    finishes: dict[str, list[Finish]]
    """When each idea was done, by its uid. Those that never were are left out."""


@operation(scope="hub", internal=True)
def timeline(app: App, caller: Caller) -> Timeline:
    """Show how long each idea waited and was worked on."""
    with app.archive.read() as db:
        courses = read_courses(db)
    return Timeline(
        phases={uid: course.phases for uid, course in courses.items()},
        finishes={uid: course.finishes for uid, course in courses.items() if course.finishes},
    )


@dataclass(frozen=True)
class RelatedIdea:
    """An idea near another. `score` is their cosine similarity."""

    id: int
    title: str
    lane: Lane
    score: float


@dataclass(frozen=True, kw_only=True)
class RelatedIdeasReply(Reply):
    related: list[RelatedIdea]


@operation(scope="hub")
def related(app: App, caller: Caller, *, id: Id) -> RelatedIdeasReply:
    """Find the ideas that are semantically nearest to one."""
    with app.archive.read() as db:
        (idea,) = table.resolve_references(db, [id], removed=True)
    indexing.refresh_ideas(app)
    nearest = [
        RelatedIdea(other.number, other.title, other.lane, round(similarity, 3))
        for other, similarity in app.finder.related(idea)
    ]
    return RelatedIdeasReply(related=nearest)


@dataclass(frozen=True)
class HistoryStep:
    """One change of an idea."""

    at: str
    verb: str
    actor: str
    is_creation: bool
    fields: dict[str, tuple[Any, Any]]
    """The old and the new value of each field. A note's name is `note:` and its uid."""


@dataclass(frozen=True, kw_only=True)
class Ticket(Reply):
    idea: ListedIdea
    removed: str | None
    history: list[HistoryStep]


@operation(scope="hub")
def ticket(app: App, caller: Caller, *, id: Id) -> Ticket:
    """Show one idea, also a removed one, with its history."""
    with app.archive.read() as db:
        (idea,) = table.resolve_references(db, [id], removed=True)
        history = [
            HistoryStep(
                change.at, change.verb, change.actor, change.kind == "create", dict(change.fields)
            )
            for change in changes.for_idea(db, idea.uid)
            if change.fields  # A change without fields, such as a mask marker, shows nothing.
        ]
    return Ticket(idea=idea, removed=idea.removed, history=history)
