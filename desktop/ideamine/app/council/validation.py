"""The operations that test an idea or a candidate: experiments, interviews and decisions."""

from contextlib import suppress
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Annotated

from pydantic import Base64Bytes, Field

from ideamine.app.arguments import Topic, Words
from ideamine.app.context import App
from ideamine.app.council import deciding, subjects, undo
from ideamine.app.council.discovery import require_candidate
from ideamine.app.council.documents import Document, document_tree
from ideamine.app.council.subjects import Subject
from ideamine.app.council.undo import Undoable
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.limits import REQUEST_BYTES
from ideamine.base.text import clip, decode_text
from ideamine.council import amounts, results, writing
from ideamine.council.results import Tally
from ideamine.council.validation import (
    EXPERIMENTS,
    INTERVIEWS,
    Experiment,
    Interview,
    Measure,
    Outcome,
    Stage,
    Verdict,
    as_markdown,
    find_interview,
    insights,
    subject_keys,
)
from ideamine.memory.entries import Entry
from ideamine.memory.model import id_for

Notes = Annotated[str, Field(max_length=100_000)]


@dataclass(frozen=True)
class ExperimentStatus:
    id: str
    name: str
    bar: str
    """What it takes to pass, in words."""
    result: str
    value: float | None
    outcome: Outcome
    tallies: list[Tally]
    """For each file or paste, the rows that were used and left out."""


@dataclass(frozen=True, kw_only=True)
class ExperimentReply(Undoable):
    experiment: ExperimentStatus


@operation()
def add_experiment(
    app: App,
    caller: Caller,
    *,
    about: Id,
    name: Topic,
    metric: Topic,
    threshold: float | str,
    measure: Measure = "share",
    at_most: bool = False,
    min_rows: int | str = 1,
) -> ExperimentReply:
    """Set up an experiment by saying what counts as success. That cannot be changed later.

    The numbers may be text as people type it, such as "10%", "7,5" or "$20".
    """
    new = Experiment(
        id=id_for(caller.change_id)[:8],  # So that a request that comes twice makes one.
        about=subjects.resolve(app, about).key,
        name=clip(name, 200),
        metric=clip(metric, 200),
        measure=measure,
        threshold=amounts.threshold(threshold, is_a_share=measure == "share"),
        at_most=at_most,
        min_rows=amounts.row_count(min_rows),
        created=app.clock(),
        results=[],
    )
    with undo.editing(app, caller) as edit:
        new = EXPERIMENTS.get(edit.db, id=new.id) or new
        edit.put(EXPERIMENTS, new)
    message = _format_experiment(new)
    return ExperimentReply(experiment=_status(new), action=edit.action, message=message)


@dataclass(frozen=True, kw_only=True)
class ResultsReply(ExperimentReply):
    tally: Tally


@operation()
def add_results(
    app: App,
    caller: Caller,
    *,
    experiment: str,
    text: str = "",
    file: Base64Bytes | None = None,
    column: str = "",
    append: bool = False,
    keep: list[int] = [],  # noqa: B006
    leave_out: list[int] = [],  # noqa: B006
    dry_run: bool = False,
) -> ResultsReply:
    """Add pasted rows or a CSV `file`. They replace the earlier results, unless you `append`.

    A row that may be a summary is asked about. `keep` and `leave_out` answer, by line number.
    """
    with app.archive.read() as db:
        stored = _require_experiment(db, experiment)
    if len(file or text.encode()) > REQUEST_BYTES:
        raise InvalidInput("Results can have 2 MiB. Leave out the columns that are not measured.")
    if file is not None:
        text = decode_text(file)
    try:
        values, tally = results.read(
            text,
            column or stored.metric,
            is_a_share=stored.measure == "share",
            keep=set(keep),
            leave_out=set(leave_out),
        )
    except InvalidInput as error:
        error.field = error.field or ("text" if file is None else "file")
        raise
    if dry_run:
        message = "\n".join(["Nothing was saved.", *tally.describe()])
        return ResultsReply(experiment=_status(stored), tally=tally, message=message)
    if tally.unclear:
        raise InvalidInput(tally.question())

    with undo.editing(app, caller) as edit:
        # Read again, or rows that were appended meanwhile would be lost.
        stored = _require_experiment(edit.db, experiment)
        if not append:
            stored = replace(stored, results=[], tallies={})
        # A request that the owner answers too late is run again, and must not append twice.
        if caller.change_id not in stored.tallies:
            tallies = stored.tallies | {caller.change_id: tally}
            stored = replace(stored, results=stored.results + values, tallies=tallies)
            edit.put(EXPERIMENTS, stored)
    message = "\n".join([_format_experiment(stored), *tally.describe()])
    return ResultsReply(
        experiment=_status(stored), tally=tally, action=edit.action, message=message
    )


@dataclass(frozen=True, kw_only=True)
class InterviewReply(Undoable):
    interview: Interview


@operation()
def interview(
    app: App,
    caller: Caller,
    *,
    about: Id,
    person: Topic,
    status: Stage | None = None,
    notes: Notes | None = None,
    exists: bool | None = None,
) -> InterviewReply:
    """Put a person on the list to interview, or change their status or notes.

    With `exists`, it is refused unless they are on the list already, or unless they are not.
    """
    key = subjects.resolve(app, about).key
    name = clip(person, 200)
    now = app.clock()
    new = Interview(id=new_id()[:8], about=key, person=name, status="target", notes="", created=now)
    with undo.editing(app, caller) as edit:
        stored = find_interview(edit.db, key, name)
        if stored and exists is False:
            raise Conflict(f"{stored.person} is on the list already.", field="person")
        if exists and not stored:
            raise NotFound(f"{name} is no longer on the list.")
        record = stored or new
        if status:
            record = replace(record, status=status)
        if notes is not None:
            record = replace(record, notes=notes.strip())
        edit.put(INTERVIEWS, record)
    message = f"{record.id}  {record.person}: {record.status}"
    return InterviewReply(interview=record, action=edit.action, message=message)


@operation()
def delete_evidence(app: App, caller: Caller, *, id: str) -> Undoable:
    """Delete an experiment or an interview."""
    with undo.editing(app, caller) as edit:
        edit.remove(EXPERIMENTS, id)
        edit.remove(INTERVIEWS, id)
    if not edit.action:
        raise NotFound("There is no such experiment or interview. It may be deleted already.")
    return Undoable(action=edit.action, message="Deleted.")


@dataclass(frozen=True, kw_only=True)
class Decisions(Reply):
    decisions: list[Entry]


@dataclass(frozen=True, kw_only=True)
class DecideReply(Decisions, Undoable):
    outcome: str
    """What has become of the idea, such as "#3 is now dropped"."""


@operation()
def decide(
    app: App, caller: Caller, *, about: Id, verdict: Verdict, why: Words = ""
) -> DecideReply:
    """Record a decision. Later councils and discoveries see it, and so does a capture.

    `killed` drops an idea and `parked` skips it. `validated` and `promoted` bring it back, and
    `promoted` makes an idea of a candidate.
    """
    decided = deciding.decide(app, caller, subjects.resolve(app, about), verdict, why)
    return DecideReply(
        decisions=[decided.decision],
        outcome=decided.outcome,
        action=decided.action,
        message=f"{_format_decisions([decided.decision])}\n{decided.outcome}".strip(),
    )


@operation()
def decisions(app: App, caller: Caller) -> Decisions:
    """List the decisions on ideas and candidates, the latest first."""
    entries = subjects.load_decisions(app)
    return Decisions(decisions=entries, message=_format_decisions(entries) or "No decisions yet.")


@dataclass(frozen=True, kw_only=True)
class ValidationReport(Document):
    subject: Subject
    insights: list[str]
    experiments: list[ExperimentStatus]
    interviews: list[Interview]
    decisions: list[Entry]


@operation()
def validation(app: App, caller: Caller, *, about: Id, formatted: bool = False) -> ValidationReport:
    """Show all the evidence on an idea or a candidate. The `tree` holds what its sources say."""
    subject = subjects.resolve(app, about)
    with app.archive.read() as db:
        experiments = EXPERIMENTS.find(db, about=subject.key, order_by="created")
        interviews = INTERVIEWS.find(db, about=subject.key, order_by="created")
    entries = subjects.load_decisions(app, subject.key)
    # Only what came from a discovery has sources.
    quotes = ""
    if subject.candidate:
        candidate, discovery = require_candidate(app, subject.candidate)
        quote_list = writing.quote_list(candidate.proposal.evidence)
        quotes = writing.link_citations(quote_list, discovery.research)

    message = writing.blocks(
        f"# {writing.escape(subject.title)} ({subject.name})",
        as_markdown(experiments, interviews),
        writing.section("From the sources", quotes),
        writing.section("Decisions", _format_decisions(entries)),
    )
    return ValidationReport(
        subject=subject,
        insights=insights(experiments, interviews),
        experiments=[_status(experiment) for experiment in experiments],
        interviews=interviews,
        decisions=entries,
        tree=document_tree(quotes, formatted),
        message=message,
    )


@dataclass(frozen=True, kw_only=True)
class Subjects(Reply):
    subjects: list[Subject]
    verdicts: dict[str, str]
    """The verdict of each subject's active decision, by the subject's key."""


@operation()
def validations(app: App, caller: Caller) -> Subjects:
    """List the ideas and candidates that have an experiment, an interview or a decision."""
    with app.archive.read() as db:
        keys = subject_keys(db)
    verdicts = subjects.current_verdicts(app)
    listed = []
    for key in keys:
        with suppress(NotFound, InvalidInput):  # The idea is removed, or the key is another tool's.
            listed.append(subjects.resolve(app, key))
    lines = [f"{s.name:<9} {verdicts.get(s.key, ''):<10} {clip(s.title, 70)}" for s in listed]
    nothing = "Nothing is being validated. `ideamine validate experiment` starts."
    return Subjects(subjects=listed, verdicts=verdicts, message="\n".join(lines) or nothing)


def _require_experiment(db: Connection, experiment_id: str) -> Experiment:
    experiment = EXPERIMENTS.get(db, id=experiment_id)
    if not experiment:
        raise NotFound("There is no such experiment. It may have been deleted.")
    return experiment


def _status(experiment: Experiment) -> ExperimentStatus:
    return ExperimentStatus(
        id=experiment.id,
        name=experiment.name,
        bar=experiment.criterion,
        result=experiment.result,
        value=experiment.value,
        outcome=experiment.outcome,
        tallies=list(experiment.tallies.values()),
    )


def _format_experiment(experiment: Experiment) -> str:
    return (
        f"{experiment.id}  {experiment.name}: {experiment.outcome}. {experiment.result}.\n"
        f"It passes at {experiment.criterion}."
    )


def _format_decisions(entries: list[Entry]) -> str:
    lines = []
    for entry in entries:
        line = f"{entry.created[:10]} {writing.escape(entry.line)}"
        if not entry.is_live:
            line += " (replaced)" if entry.replaced_by else " (the idea has moved since)"
        lines.append(line)
    return writing.bullets(lines)
