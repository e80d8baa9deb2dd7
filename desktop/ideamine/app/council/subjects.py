"""Resolves the subject of a validation, a candidate or an idea, and looks up its decisions."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.council.standing import verdict_of
from ideamine.base.errors import NotFound
from ideamine.base.text import clip
from ideamine.council.discoveries import CANDIDATES, Candidate, find_candidate
from ideamine.ideas import table
from ideamine.ideas.model import Idea, Lane
from ideamine.memory import entries
from ideamine.memory.entries import Entry

# An idea's uid has at least this many characters, and a candidate's id has 8.
_MIN_UID_LENGTH = 32


@dataclass(frozen=True)
class Subject:
    """An idea or a candidate that is being validated."""

    key: str
    """What its experiments, interviews and decisions are stored under."""
    name: str
    """What a user types for it: "#12", or a candidate's id."""
    title: str
    project: str | None
    candidate: str | None
    """The id of the candidate that it is, or that it was promoted from."""
    number: int | None = None
    """This and the lane are None for a candidate that is no idea."""
    lane: Lane | None = None


def candidate_key(candidate: Candidate) -> str:
    """Returns a candidate's subject key: its id, or its idea's uid once it is promoted."""
    return candidate.idea or candidate.id


def live_idea(db: Connection, uid: str | None) -> Idea | None:
    """Returns the idea with this uid, unless it is removed or there is none."""
    idea = table.by_uid(db, uid or "")
    if idea and not idea.removed:
        return idea
    return None


def resolve(app: App, reference: int | str) -> Subject:
    """Returns the subject for a candidate's id, or an idea's number or uid. Raises NotFound."""
    name = str(reference).strip()
    with app.archive.read() as db:
        candidate = find_candidate(db, name)
        if candidate:
            idea = live_idea(db, candidate.idea)
            if not idea:
                title = candidate.proposal.title
                return Subject(candidate_key(candidate), candidate.id, title, None, candidate.id)
        elif name.removeprefix("#").isdecimal() or len(name) >= _MIN_UID_LENGTH:
            (idea,) = table.resolve_references(db, [name])
            candidate = CANDIDATES.get(db, idea=idea.uid)
        else:
            raise NotFound(f"{clip(name, 40)!r} is no idea's number and no candidate's id.")
    candidate_id = candidate.id if candidate else None
    return Subject(
        idea.uid, f"#{idea.number}", idea.title, idea.project, candidate_id, idea.number, idea.lane
    )


def load_decisions(app: App, key: str | None = None) -> list[Entry]:
    """Returns the decisions on one subject or on all, the latest first, replaced ones included."""
    with app.archive.read() as db:
        return entries.decisions_about(db, key)


def current_verdicts(app: App) -> dict[str, str]:
    """Returns the verdict of each subject's active decision, by the subject's key."""
    verdicts = {}
    # The oldest first, so that the latest wins.
    for decision in reversed(load_decisions(app)):
        if decision.is_live:
            verdicts[decision.about or ""] = verdict_of(decision.text)
    return verdicts
