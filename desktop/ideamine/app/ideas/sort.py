"""Triage: by a model that we call, by the model of the chat, or by the watcher. And questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ideamine.app.context import App
from ideamine.app.ideas import triage, triage_input, watcher, wording
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.models.calls import as_data
from ideamine.app.operation import Id, ListedIdea, Reply, operation
from ideamine.base import resources
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import read_text
from ideamine.base.ownership import owner_is_alive
from ideamine.base.projects import project_name
from ideamine.base.setting_types import model_name
from ideamine.base.text import clip, count
from ideamine.ideas import parsing, queue, table
from ideamine.ideas.model import LIVE_LANES, OPEN_LANES, Idea
from ideamine.models.runner import Request
from ideamine.search.words import key_words
from ideamine.store.jobs import Job, Progress

ModelName = Annotated[str, AfterValidator(model_name)]
HowMany = Annotated[int, Field(ge=1, le=10_000)]

_EMPTY_INBOX = "The inbox is empty: nothing to triage."
_ASK_CHARACTERS = 40_000


@dataclass(frozen=True, kw_only=True)
class Sorted(JobReply):
    ideas: list[ListedIdea] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@operation(tag="models", runs="in_caller")
def sort(
    app: App,
    caller: Caller,
    *,
    model: ModelName | None = None,
    ids: Sequence[Id] = (),
    limit: HowMany = triage.BATCH,
    dry_run: bool = False,
    wait: bool = True,
) -> Sorted:
    """Triage the oldest new ideas, or those of `ids`. `dry_run` only shows what would be sent."""
    with app.archive.read() as db:
        named = [idea for idea in table.named(db, ids) if idea.awaits_triage]
        pending = named if ids else table.oldest_unjudged(db, min(limit, triage.BATCH))
    if not pending:
        return Sorted(message=_EMPTY_INBOX)
    if dry_run:
        runner, default_model = app.models.choice("triage")
        shown = triage_input.for_ideas(app, pending)
        heading = f"Would send this to {model or default_model} through {runner}:"
        return Sorted(message=f"{heading}\n\n{shown.rubric}\n{shown.data}")

    def work(progress: Progress) -> Sorted:
        only = [idea.uid for idea in named]
        return _sorted(app, triage.run(app, caller, progress, limit=limit, model=model, only=only))

    return as_job(app, "sort", work, wait=wait, started=Sorted(message="Triage has started."))


def _sorted(app: App, result: triage.Triaged) -> Sorted:
    spent = f" ({calls.spent(result)})" if result.input_tokens else ""
    lines = [f"Triaged {count(len(result.ideas), 'idea')}{spent}"]
    lines += [f"  {idea.lane:<6}{wording.row(idea, ())}" for idea in result.ideas]
    lines += [f"✗ {problem}" for problem in result.problems]
    with app.archive.read() as db:
        if left := table.lane_counts(db)["inbox"]:
            lines.append(f"{left:,} still in the inbox.")
    return Sorted(ideas=result.ideas, problems=result.problems, message="\n".join(lines))


@dataclass(frozen=True, kw_only=True)
class Rubric(Reply):
    pending: int


@operation(tag="models")
def rubric(app: App, caller: Caller, *, ids: Sequence[Id] = (), limit: HowMany = 30) -> Rubric:
    """What a chat's own model needs in order to triage the inbox, or the ideas named."""
    with app.archive.read() as db:
        pending = table.named(db, ids) if ids else table.oldest_unjudged(db, limit)
    if not pending:
        return Rubric(pending=0, message=_EMPTY_INBOX)
    triage.offer_to_chat(app, pending)
    shown = triage_input.for_ideas(app, pending)
    return Rubric(pending=len(pending), message=f"{shown.rubric}\n{shown.data}")


@operation(tag="models")
def save_verdicts(app: App, caller: Caller, *, verdicts: list[Any], by: str = "claude") -> Sorted:
    """Save the verdicts of a chat's own model. A bad one fails alone."""
    judgements, problems = triage.parse_all(verdicts, strict=False)
    projects = triage_input.candidate_projects(app)
    result = triage.save(app, caller, judgements, clip(by, 60), projects)
    result.problems += problems
    if not result.ideas:
        raise InvalidInput(" ".join(["No verdict was saved.", *result.problems]))
    return _sorted(app, result)


@dataclass(frozen=True, kw_only=True)
class Watching(Reply):
    on: bool
    waiting: str | None
    """Why it is not working, though it is on."""
    passes: list[Job]


@operation(tag="models", runs="in_owner", only_if={"on": [True]})
def watch(app: App, caller: Caller, *, on: bool | None = None) -> Watching:
    """The watcher and its last passes. Giving `on` switches it."""
    if on is not None:
        app.settings.set("watch", "on" if on else "off")
        if app.settings.is_on("watch") != on:
            raise Conflict("IDEAMINE_WATCH overrules this. Unset it, and restart ideamine.")
    is_on, passes = app.settings.is_on("watch"), app.jobs.latest(5, watcher.KIND)
    if on is False and passes and passes[0].state == "running":
        app.jobs.cancel(passes[0].id)
    waiting = watcher.why_it_waits(app) if is_on else None
    if is_on and not (app.host or owner_is_alive(app.home)):
        waiting = "ideamine is not running. Start it with `ideamine`."
    heading = "ideamine watch: off."
    if is_on:
        spent, cap = app.models.background_cost_today(), float(app.settings.get("daily_cap"))
        heading = (
            f"ideamine watch: on. {app.models.choice('watch')[1]} triages each new idea "
            f"(${spent:.2f} of ${cap:.2f} today)."
        )
    lines = [heading, *filter(None, [waiting])]
    lines += [f"  {local_time(job.started)}  {job.state}: {job.message}" for job in passes]
    return Watching(on=is_on, waiting=waiting, passes=passes, message="\n".join(lines))


@operation(tag="models", runs="in_caller")
def ask(app: App, caller: Caller, *, question: str, wait: bool = True) -> JobReply:
    """Have a model answer a question about the ideas."""
    question = parsing.tidy(question, "A question")

    def work(progress: Progress) -> JobReply:
        progress.report("Asking")
        request = Request(
            system=read_text(resources.PROMPTS / "ask.md"),
            prompt=_question_with_ideas(app, question),
            is_cancelled=progress.is_cancelled,
        )
        return JobReply(message=app.models.call("ask", request, lambda a: a.text.strip()).value)

    return as_job(app, "ask", work, wait=wait, started=JobReply())


def _question_with_ideas(app: App, question: str) -> str:
    """As many as fit: those that share a word with the question, then the open ones."""
    words = key_words(question)
    with app.archive.read() as db:
        ideas = queue.in_queue_order(table.in_lanes(db, LIVE_LANES))
    ideas.sort(key=lambda i: (-len(words & key_words(i.title)), i.lane not in OPEN_LANES))
    rows = triage_input.within(_ASK_CHARACTERS, map(_row, ideas))
    return as_data({"ideas": rows, "left_out": len(ideas) - len(rows), "question": question})


def _row(idea: Idea) -> dict[str, Any]:
    row: dict[str, Any] = {"id": idea.number, "lane": idea.lane, "title": idea.title}
    row |= {
        "added": idea.created[:10],
        "project": project_name(idea.project or ""),
        "tags": idea.tags,
    }
    row["text"] = idea.text != idea.title and clip(idea.text, 200)
    row["note"] = idea.notes and clip(idea.notes[-1].text, 200)
    if rating := idea.triage:
        row |= {
            "impact": rating.impact,
            "size": rating.size,
            "model": rating.model,
            "why": rating.why,
        }
    return {key: value for key, value in row.items() if value}
