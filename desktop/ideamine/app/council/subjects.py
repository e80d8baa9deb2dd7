"""What is being validated, a candidate or an idea, and the decisions on it."""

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

_LANES: dict[Verdict, edits.Destination] = {"killed": "dropped", "parked": "skip"}


@dataclass(frozen=True)
class Subject:
    key: str
    name: str
    """What a user types for it."""
    title: str
    project: str | None
    candidate: str | None


def key_of(candidate: Candidate) -> str:
    """Once it is promoted, it is its idea."""
    return candidate.idea or candidate.id


def subject(app: App, reference: int | str) -> Subject:
    """From a candidate's id, or an idea's number or uid."""
    typed = str(reference).strip()
    with app.archive.read() as db:
        candidate = find_candidate(db, typed)
        if candidate:
            idea = table.by_uid(db, candidate.idea or "")
            if not idea or idea.removed:
                title = candidate.proposal.title
                return Subject(key_of(candidate), candidate.id, title, None, candidate.id)
        elif typed.removeprefix("#").isdecimal() or len(typed) >= 32:
            (idea,) = table.named(db, [typed])
            candidate = CANDIDATES.get(db, idea=idea.uid)
        else:
            raise NotFound(f"{clip(typed, 40)!r} is no idea's number and no candidate's id.")
    origin = candidate.id if candidate else None
    return Subject(idea.uid, f"#{idea.number}", idea.title, idea.project, origin)


def decisions(app: App, key: str | None = None) -> list[Entry]:
    """On one subject or on all, the latest first. Also those that later ones replaced."""
    with app.archive.read() as db:
        return entries.decisions_about(db, key)


def verdicts(app: App) -> dict[str, str]:
    """By subject, the word of the decision that holds."""
    live = (each for each in reversed(decisions(app)) if each.is_live)
    return {each.about or "": each.text.partition(":")[0].lower() for each in live}


def decide(app: App, caller: Caller, on: Subject, verdict: Verdict, why: str) -> Entry:
    """It replaces the last one on that subject, and no other, however alike their words are."""
    text = f"{verdict.capitalize()}: {clip(on.title, 200)}"
    new = entry_store.draft(app, replace(caller, folder=on.project), "decision", text, why)
    replaced = [
        replace(old, state="superseded", replaced_by=new.id, updated=new.updated)
        for old in decisions(app, on.key)
        if old.is_live
    ]
    entry_store.store(app, new := replace(new, about=on.key), *replaced)
    if lane := _LANES.get(verdict):
        with app.editing(caller, "update") as editor:
            if (idea := table.by_uid(editor.db, on.key)) and idea.lane in (*OPEN_LANES, "skip"):
                editor.edit(idea, edits.move(idea, lane, editor.time_after(idea)))
    return new
