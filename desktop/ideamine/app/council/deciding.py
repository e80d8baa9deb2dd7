"""Records a decision, and brings the idea or the candidate into line with it."""

from dataclasses import dataclass, replace

from ideamine.app.context import App
from ideamine.app.council import subjects, undo
from ideamine.app.council.standing import verdict_of
from ideamine.app.council.subjects import Subject
from ideamine.app.council.undo import Edit
from ideamine.app.ideas import issue_remarks
from ideamine.app.memory import entry_store, memory_store
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.council import citing, writing
from ideamine.council.discoveries import CANDIDATES, DISCOVERIES, Candidate, Discovery
from ideamine.council.validation import EXPERIMENTS, INTERVIEWS, Verdict
from ideamine.ideas import changes, edits
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import OPEN_LANES, Fields, Idea
from ideamine.memory import entries
from ideamine.memory.entries import Entry

# With the verdict and the title, it has to fit into one memory entry.
_MAX_WHY_CHARACTERS = 1_750
_MAX_TITLE_CHARACTERS = 200
_WHERE = {
    "inbox": "in the inbox",
    "do": "in Do",
    "maybe": "in Maybe",
    "doing": "in Doing",
    "skip": "in Skip",
    "done": "done",
    "dropped": "dropped",
}


@dataclass(frozen=True)
class Decided:
    decision: Entry
    idea: Idea | None
    """As it is now. It is None for a candidate that is no idea."""
    outcome: str
    """What has become of the idea, in a sentence."""
    action: str


def decide(app: App, caller: Caller, subject: Subject, verdict: Verdict, why: str) -> Decided:
    """Stores a decision in place of the subject's earlier ones, in one transaction with its effect.

    "Killed" drops the idea and "parked" skips it. "Promoted" and "validated" bring it back from
    there, and "promoted" makes an idea of a candidate. The same decision again changes nothing.
    """
    if len(why) > _MAX_WHY_CHARACTERS:
        problem = f"The reason can have {_MAX_WHY_CHARACTERS:,} characters, and has {len(why):,}."
        raise InvalidInput(problem, field="why")
    text = f"{verdict.capitalize()}: {clip(subject.title, _MAX_TITLE_CHARACTERS)}"
    # It belongs to the subject's project, wherever the command was typed.
    draft = entry_store.draft(app, replace(caller, folder=subject.project), "decision", text, why)

    with undo.editing(app, caller) as edit:
        # Read again inside the transaction, or two requests could both make an idea.
        candidate = CANDIDATES.get(edit.db, id=subject.candidate)
        key = subjects.candidate_key(candidate) if candidate else subject.key
        before = idea = subjects.live_idea(edit.db, key)
        if before:
            idea = edit.editor.edit(before, _move_for(edit.editor, before, verdict))
        elif candidate and verdict == "promoted":
            idea = _make_idea(edit, candidate)
            key = idea.uid
        decision = _supersede(edit, replace(draft, about=key))

    memory_store.record_fingerprint(
        app, decision.id, decision.project, decision.updated, decision.line
    )
    outcome = _describe(before, idea)
    if before and idea and before.lane != idea.lane:
        app.callbacks.after_ideas_moved(app, caller, [idea])
        outcome = f"{outcome} {issue_remarks.after_move(app, [idea])}".strip()
    return Decided(decision, idea, outcome, edit.action)


def _move_for(editor: Editor, idea: Idea, verdict: Verdict) -> Fields:
    """Returns the fields that put an idea where a verdict says. One that is built stays done."""
    now = editor.time_after(idea)
    if idea.lane == "done":
        return {}
    if verdict == "killed":
        return edits.move(idea, "dropped", now)
    if verdict == "parked":
        return edits.move(idea, "skip", now)
    if idea.lane in OPEN_LANES:
        return {}

    history = changes.for_idea(editor.db, idea.uid)
    for change in sorted(history, key=lambda change: -change.base):
        if change.kind != "edit":
            break
        earlier = changes.replay(each for each in history if each.base < change.base)
        if earlier.lane not in OPEN_LANES:
            continue
        # From the inbox, a triage that has skipped it would only do so again.
        if earlier.lane == "doing" or change.verb == "triage":
            break
        back = edits.move(idea, edits.parse_destination(earlier.lane), now)
        if not earlier.triage:
            back["triage"] = None  # Parking has given it a rating that nobody chose.
        return back
    return edits.move(idea, "reopen", now)


def _make_idea(edit: Edit, candidate: Candidate) -> Idea:
    """Makes an idea of a candidate, and moves its experiments, interviews and decisions there."""
    proposal = candidate.proposal
    text = f"{proposal.title}\n{writing.as_text(proposal.idea)}"
    values: Fields = {"title": clip(proposal.title, 90), "text": text, "source": "discovery"}
    if discovery := DISCOVERIES.get(edit.db, id=candidate.discovery):
        values |= edits.annotate(_origin_note(candidate, discovery), edit.editor.now)
    idea = replace(edit.editor, verb="add").create(new_id(), values)
    for rows in (EXPERIMENTS, INTERVIEWS, entries.ROWS):
        evidence = rows.find(edit.db, about=subjects.candidate_key(candidate))
        edit.put(rows, *(replace(record, about=idea.uid) for record in evidence))
    edit.put(CANDIDATES, replace(candidate, idea=idea.uid, is_kept=True))
    return idea


def _origin_note(candidate: Candidate, discovery: Discovery) -> str:
    """Returns the note for a promoted candidate's idea, with the URLs of its sources."""
    lines = [f"Discovered in “{discovery.quest.domain}”, from:"]
    for number in citing.cited_sources(candidate.proposal.evidence):
        source = discovery.research.source(number)
        if source:
            lines.append(source.url)
    return "\n".join(lines)


def _supersede(edit: Edit, decision: Entry) -> Entry:
    """Stores a decision in place of those on its subject, and of no others however alike."""
    earlier = [
        old for old in entries.decisions_about(edit.db, decision.about) if not old.replaced_by
    ]
    for old in earlier:
        is_the_same = verdict_of(old.text) == verdict_of(decision.text)
        if old.is_live and is_the_same and decision.detail in ("", old.detail):
            return old
    edit.put(entries.ROWS, decision)
    for old in earlier:
        ended = replace(old, state="superseded", replaced_by=decision.id, updated=decision.updated)
        edit.put(entries.ROWS, ended)
    return decision


def _describe(before: Idea | None, idea: Idea | None) -> str:
    if not idea:
        return ""
    if not before:
        return f"It is idea #{idea.number}."
    if before.lane == idea.lane:
        return f"#{idea.number} stays {_WHERE[idea.lane]}."
    if idea.lane in OPEN_LANES:
        return f"#{idea.number} is back {_WHERE[idea.lane]}."
    return f"#{idea.number} is now {_WHERE[idea.lane]}."
