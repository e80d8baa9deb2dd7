"""Testing an idea or a candidate: experiments, interviews and decisions."""

from contextlib import suppress
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Annotated

from pydantic import Base64Bytes, Field

from ideamine.app.arguments import Document, Topic, Words, tree_of
from ideamine.app.context import App
from ideamine.app.council import subjects as council_subjects
from ideamine.app.council.discovery import candidate_called
from ideamine.app.council.subjects import Subject, subject
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.limits import REQUEST_BYTES
from ideamine.base.text import clip, decode_text
from ideamine.council import results, writing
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
    subjects,
)
from ideamine.memory.entries import Entry

Notes = Annotated[str, Field(max_length=100_000)]


@dataclass(frozen=True)
class Standing:
    id: str
    name: str
    bar: str
    result: str
    value: float | None
    outcome: Outcome
    tallies: list[Tally]
    """For each file or paste, the rows that were used and left out."""

    @classmethod
    def of(cls, each: Experiment) -> "Standing":
        tallies = list(each.tallies.values())
        return cls(each.id, each.name, each.bar, each.result, each.value, each.outcome, tallies)


@dataclass(frozen=True, kw_only=True)
class Tested(Reply):
    experiment: Standing


@operation()
def add_experiment(
    app: App,
    caller: Caller,
    *,
    about: Id,
    name: Topic,
    metric: Topic,
    threshold: Annotated[float, Field(ge=-1e15, le=1e15)],
    measure: Measure = "share",
    at_most: bool = False,
    min_rows: Annotated[int, Field(ge=1, le=10**9)] = 1,
) -> Tested:
    """Say beforehand what would count as success. That cannot be changed afterwards."""
    if measure == "share" and not 0 <= threshold <= 100:
        raise InvalidInput("The threshold of a share is a percentage, from 0 to 100.")
    new = Experiment(
        id=new_id()[:8],
        about=subject(app, about).key,
        name=clip(name, 200),
        metric=clip(metric, 200),
        measure=measure,
        threshold=threshold,
        at_most=at_most,
        min_rows=min_rows,
        created=app.clock(),
        results=[],
    )
    with app.archive.write() as db:
        EXPERIMENTS.put(db, new)
    return Tested(experiment=Standing.of(new), message=_standing(new))


@dataclass(frozen=True, kw_only=True)
class Counted(Tested):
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
) -> Counted:
    """Pasted rows or a CSV `file`. They replace the earlier results, unless you `append`.

    A row that may be a summary is asked about. `keep` and `leave_out` answer, by line number.
    """
    with app.archive.read() as db:
        found = _experiment_called(db, experiment)
    if len(file or text.encode()) > REQUEST_BYTES:
        raise InvalidInput("Results can have 2 MiB. Leave out the columns that are not measured.")
    values, tally = results.read(
        text if file is None else decode_text(file),
        column or found.metric,
        is_a_share=found.measure == "share",
        keep=set(keep),
        leave_out=set(leave_out),
    )
    if dry_run:
        message = "\n".join(["Nothing was saved.", *tally.describe()])
        return Counted(experiment=Standing.of(found), tally=tally, message=message)
    if tally.unclear:
        raise InvalidInput(tally.question())
    with app.archive.write() as db:
        # Read again, or rows that were appended meanwhile would be lost.
        found = _experiment_called(db, experiment)
        if not append:
            found = replace(found, results=[], tallies={})
        # A request that an owner answers too late is run twice.
        if caller.change_id not in found.tallies:
            tallies = found.tallies | {caller.change_id: tally}
            found = replace(found, results=found.results + values, tallies=tallies)
            EXPERIMENTS.put(db, found)
    message = "\n".join([_standing(found), *tally.describe()])
    return Counted(experiment=Standing.of(found), tally=tally, message=message)


def _experiment_called(db: Connection, id: str) -> Experiment:
    if not (found := EXPERIMENTS.get(db, id=id)):
        raise NotFound(f"No experiment {clip(id, 40)!r}.")
    return found


def _standing(experiment: Experiment) -> str:
    said = f"{experiment.id}  {experiment.name}: {experiment.outcome}. {experiment.result}."
    return f"{said}\nIt passes at {experiment.bar}."


@dataclass(frozen=True, kw_only=True)
class Asked(Reply):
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
) -> Asked:
    """Put a person on the list, or change their status or notes."""
    key, name, now = subject(app, about).key, clip(person, 200), app.clock()
    new = Interview(id=new_id()[:8], about=key, person=name, status="target", notes="", created=now)
    with app.archive.write() as db:
        known = find_interview(db, key, name) or new
        words = known.notes if notes is None else notes.strip()
        INTERVIEWS.put(db, kept := replace(known, status=status or known.status, notes=words))
    return Asked(interview=kept, message=f"{kept.id}  {kept.person}: {kept.status}")


@operation()
def delete_evidence(app: App, caller: Caller, *, id: str) -> Reply:
    """Delete an experiment or an interview."""
    with app.archive.write() as db:
        if not (EXPERIMENTS.get(db, id=id) or INTERVIEWS.get(db, id=id)):
            raise NotFound(f"No experiment or interview {clip(id, 40)!r}.")
        EXPERIMENTS.remove(db, id=id)
        INTERVIEWS.remove(db, id=id)
    return Reply(message="Deleted.")


@dataclass(frozen=True, kw_only=True)
class Decisions(Reply):
    decisions: list[Entry]


@operation()
def decide(app: App, caller: Caller, *, about: Id, verdict: Verdict, why: Words = "") -> Decisions:
    """Record a decision. Later councils and discoveries see it, and so does a capture."""
    entry = council_subjects.decide(app, caller, council_subjects.subject(app, about), verdict, why)
    return Decisions(decisions=[entry], message=_decided([entry]))


@operation()
def decisions(app: App, caller: Caller) -> Decisions:
    """Those on ideas and candidates, the latest first."""
    found = council_subjects.decisions(app)
    return Decisions(decisions=found, message=_decided(found) or "No decisions yet.")


def _decided(found: list[Entry]) -> str:
    return writing.bullets(
        f"{each.created[:10]} {writing.plain(each.line)}{' (replaced)' * (not each.is_live)}"
        for each in found
    )


@dataclass(frozen=True, kw_only=True)
class Dossier(Document):
    subject: Subject
    insights: list[str]
    experiments: list[Standing]
    interviews: list[Interview]
    decisions: list[Entry]


@operation()
def validation(app: App, caller: Caller, *, about: Id, formatted: bool = False) -> Dossier:
    """All the evidence on an idea or a candidate. The `tree` holds what its sources say."""
    subject = council_subjects.subject(app, about)
    with app.archive.read() as db:
        tried = EXPERIMENTS.find(db, about=subject.key, order_by="created")
        asked = INTERVIEWS.find(db, about=subject.key, order_by="created")
    decided, heard = council_subjects.decisions(app, subject.key), ""
    if subject.candidate:
        candidate, discovery = candidate_called(app, subject.candidate)
        heard = writing.linked(writing.quotes(candidate.proposal.evidence), discovery.research)
    text = writing.blocks(
        f"# {writing.plain(subject.title)} ({subject.name})",
        as_markdown(tried, asked),
        writing.section("From the sources", heard),
        writing.section("Decisions", _decided(decided)),
    )
    return Dossier(
        subject=subject,
        insights=insights(tried, asked),
        experiments=list(map(Standing.of, tried)),
        interviews=asked,
        decisions=decided,
        tree=tree_of(heard, formatted),
        message=text,
    )


@dataclass(frozen=True, kw_only=True)
class Subjects(Reply):
    subjects: list[Subject]
    verdicts: dict[str, str]


@operation()
def validations(app: App, caller: Caller) -> Subjects:
    """What has an experiment, an interview or a decision."""
    with app.archive.read() as db:
        keys = subjects(db)
    found, verdicts = [], council_subjects.verdicts(app)
    for key in keys:
        with suppress(NotFound, InvalidInput):  # It is removed, or another tool's.
            found.append(council_subjects.subject(app, key))
    lines = (f"{s.name:<9} {verdicts.get(s.key, ''):<10} {clip(s.title, 70)}" for s in found)
    nothing = "Nothing is being validated. `ideamine validate experiment` starts."
    return Subjects(subjects=found, verdicts=verdicts, message="\n".join(lines) or nothing)
