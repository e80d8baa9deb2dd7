"""Resolves the subject of a validation, a candidate or an idea, and records decisions on it."""

from dataclasses import dataclass, replace

from ideamine.app.context import App
from ideamine.app.memory import entry_store
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.base.text import clip
from ideamine.council.discoveries import CANDIDATES, Candidate, find_candidate
from ideamine.council.validation import Verdict
from ideamine.ideas import edits, table
from ideamine.ideas.model import OPEN_LANES
from ideamine.memory import entries
from ideamine.memory.entries import Entry

# Where a decision moves its idea. The other verdicts leave it in its lane.
_DESTINATIONS: dict[Verdict, edits.Destination] = {"killed": "dropped", "parked": "skip"}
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


def candidate_key(candidate: Candidate) -> str:
    """Returns a candidate's subject key: its id, or its idea's uid once it is promoted."""
    return candidate.idea or candidate.id


def resolve(app: App, reference: int | str) -> Subject:
    """Returns the subject for a candidate's id, or an idea's number or uid. Raises NotFound."""
    name = str(reference).strip()
    with app.archive.read() as db:
        candidate = find_candidate(db, name)
        if candidate:
            idea = table.by_uid(db, candidate.idea or "")
            if not idea or idea.removed:
                title = candidate.proposal.title
                return Subject(candidate_key(candidate), candidate.id, title, None, candidate.id)
        elif name.removeprefix("#").isdecimal() or len(name) >= _MIN_UID_LENGTH:
            (idea,) = table.resolve_references(db, [name])
            candidate = CANDIDATES.get(db, idea=idea.uid)
        else:
            raise NotFound(f"{clip(name, 40)!r} is no idea's number and no candidate's id.")
    candidate_id = candidate.id if candidate else None
    return Subject(idea.uid, f"#{idea.number}", idea.title, idea.project, candidate_id)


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
            # The verdict is stored only in the text, as in "Parked: Frost alerts".
            verdicts[decision.about or ""] = decision.text.partition(":")[0].lower()
    return verdicts


def record_decision(
    app: App, caller: Caller, subject: Subject, verdict: Verdict, why: str
) -> Entry:
    """Stores a decision as a memory entry, and moves an idea that is killed or parked.

    It replaces the earlier decisions on this subject, and no others, however alike their words.
    """
    text = f"{verdict.capitalize()}: {clip(subject.title, 200)}"
    # It belongs to the subject's project, wherever the command was typed.
    draft = entry_store.draft(app, replace(caller, folder=subject.project), "decision", text, why)
    decision = replace(draft, about=subject.key)
    superseded = [
        replace(old, state="superseded", replaced_by=decision.id, updated=decision.updated)
        for old in load_decisions(app, subject.key)
        if old.is_live
    ]
    entry_store.store(app, decision, *superseded)

    destination = _DESTINATIONS.get(verdict)
    if destination:
        with app.editing(caller, "update") as editor:
            idea = table.by_uid(editor.db, subject.key)
            if idea and idea.lane in (*OPEN_LANES, "skip"):
                editor.edit(idea, edits.move(idea, destination, editor.time_after(idea)))
    return decision
