"""The operations that start a council run, repeat one, or resume one."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Words
from ideamine.app.context import App
from ideamine.app.council import discovery, packets, subjects
from ideamine.app.council.deliberation import Seating, assign_seats, deliberate, seating_mode
from ideamine.app.council.lanes import checked_lanes, describe_obstacles, searches_with_claude
from ideamine.app.council.packets import PLANNED_AS
from ideamine.app.council.research import extract_topic
from ideamine.app.ideas import capture_context, relevant_memory
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Id, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.base.secrets import masked
from ideamine.base.text import clip, cut
from ideamine.council import packet, runs, writing
from ideamine.council.research.availability import CheckedLane
from ideamine.council.research.sources import MAX_SOURCE_CHARACTERS
from ideamine.council.runs import STEPS, Brief, Goal, Mode, Run, Status
from ideamine.ideas import table
from ideamine.ideas.model import Idea
from ideamine.store.jobs import Progress

_MIN_IDEA_CHARACTERS = 10
# The brief and the background are sent with each of the five calls, so both are bounded.
_MAX_IDEA_CHARACTERS = 20_000
_MAX_DECISIONS = 12
_MAX_DECISION_CHARACTERS = 3_000
_MAX_SIMILAR_IDEAS = 6
# A host's name has a dot or a port, which a competitor's bare name lacks.
_LINK = re.compile(r"[^\s.:]+[.:]\S+")

# The assumed sizes of a step's answer, of the synthesis's answer, and of a step's instructions
# together with the archive's background.
_STATEMENT_TOKENS = 1_200
_PLAN_TOKENS = 5_000
_INSTRUCTION_TOKENS = 1_500
_BYTES_PER_TOKEN = 4
# Anthropic's fee for a search, and the small call that makes it.
_WEB_SEARCH_DOLLARS = 0.02


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    """In dollars, at API prices."""


@dataclass(frozen=True, kw_only=True)
class CouncilReply(JobReply):
    run: str = ""
    """The run's id. It is empty in an estimate."""
    status: Status | None = None
    mode: Mode
    folder: str = ""
    estimate: Estimate | None = None
    topic: str = ""
    """In an estimate, what search engines would be sent."""


@operation(runs="in_caller")
def council(
    app: App,
    caller: Caller,
    *,
    id: Id | None = None,
    candidate: str | None = None,
    title: Words = "",
    idea: Annotated[str, Field(max_length=IDEA_CHARACTERS)] = "",
    goal: Goal = "plan",
    customer: Words = "",
    constraints: Words = "",
    stack: Words = "",
    competitors: Annotated[list[Words], Field(max_length=10)] = [],  # noqa: B006
    research: bool = False,
    topic: Words = "",
    offline: bool = False,
    estimate: bool = False,
    wait: bool = True,
) -> CouncilReply:
    """Have two models argue over idea `id`, or a new one. With `estimate`, only show the cost.

    A `candidate` is made an idea when the run starts.
    """
    chosen = discovery.require_candidate(app, candidate)[0] if candidate else None
    ticket = None
    with app.archive.read() as db:
        if chosen:
            ticket = subjects.live_idea(db, chosen.idea)
        elif id is not None:
            ticket = table.resolve_references(db, [id])[0]
    if ticket:
        title = title or ticket.title
        idea = _full_text(ticket, idea)
    elif chosen:
        title = title or chosen.proposal.title
        idea = f"{writing.as_text(chosen.proposal.idea)}\n\n{idea}"
    elif not title.strip():
        raise InvalidInput(
            "Give a title and an idea, or an idea's number.", field="title", on_page="Give a title."
        )
    elif len(idea.strip()) < _MIN_IDEA_CHARACTERS:
        problem = f"Describe the idea in {_MIN_IDEA_CHARACTERS} characters or more."
        raise InvalidInput(problem, field="idea")
    if offline and research:
        raise InvalidInput(
            "A worksheet is made offline, so it has no research. Choose one of the two."
        )

    search_topic = ""
    if research:
        search_topic = clip(masked(topic), 200) or extract_topic(title)
    # Secrets are masked, since a packet is made to be passed on, and the title names its folder.
    brief = Brief(
        title=clip(masked(title), 200),
        idea=cut(masked(idea.strip()), _MAX_IDEA_CHARACTERS),
        goal=goal,
        customer=masked(customer.strip()),
        constraints=masked(constraints.strip()),
        stack=masked(stack.strip()),
        competitors=[masked(_with_scheme(url)) for url in competitors if url],
        research=research,
        topic=search_topic,
    )

    seats = {} if offline else assign_seats(app)
    if estimate:
        return _estimate_reply(app, brief, seats)
    if chosen:
        ticket = discovery.idea_for(app, caller, chosen.id)
    return _start(app, _new_run(app, brief, ticket, seats), seats, wait)


@operation(runs="in_caller")
def run_again(
    app: App,
    caller: Caller,
    *,
    run: str,
    offline: bool | None = None,
    estimate: bool = False,
    wait: bool = True,
) -> CouncilReply:
    """Start a new run on the same brief. Its packet also shows what has changed in the plan.

    A worksheet is repeated as a worksheet, unless `offline` is false.
    """
    earlier = packets.require_run(app, run)
    if offline is None:
        offline = earlier.mode == "offline"
    seats = {} if offline else assign_seats(app)
    with app.archive.read() as db:
        ticket = table.by_uid(db, earlier.idea or "")
    brief = earlier.brief
    if offline:  # Research leaves the machine, and its web search may cost money.
        brief = replace(brief, research=False, topic="")
    # An imported run can ask for research and have no topic.
    if brief.research and not brief.topic:
        brief = replace(brief, topic=extract_topic(brief.title))
    if estimate:
        return _estimate_reply(app, brief, seats)
    repeat = replace(_new_run(app, brief, ticket, seats), earlier=earlier.id)
    return _start(app, repeat, seats, wait)


@operation(runs="in_caller")
def resume_run(app: App, caller: Caller, *, run: str, wait: bool = True) -> CouncilReply:
    """Go on from the step that failed. Those that are done are not paid for again."""
    stopped = packets.require_run(app, run)
    if stopped.status in ("running", "completed") or stopped.mode == "imported":
        raise Conflict(f"That run is {stopped.status}, so there is nothing to resume.")
    seats: Seating = {}
    if stopped.mode != "offline":
        seats = assign_seats(app)
        if not seats:
            raise Conflict("No model has a login or a key. See Settings → Models.")
    # Once one model has spoken for both, the packet has to go on saying so.
    if not (stopped.steps and stopped.mode == "one-model"):
        stopped = replace(stopped, mode=seating_mode(app, seats))
    return _start(app, stopped, seats, wait)


def _full_text(ticket: Idea, addition: str) -> str:
    """Returns an idea's text with its notes, and what the user has added for this run."""
    # The note that lists an earlier plan's ideas is ours, and says nothing about the idea.
    notes = [note.text for note in ticket.notes if not note.text.startswith(PLANNED_AS)]
    return "\n\n".join(part for part in (ticket.text, *notes, addition) if part)


def _with_scheme(url: str) -> str:
    if not _LINK.fullmatch(url.strip()):
        problem = f"“{clip(masked(url), 40)}” is no link. Give one such as example.com/pricing."
        raise InvalidInput(problem, field="competitors")
    if "://" in url:
        return url
    return f"https://{url}"


def _new_run(app: App, brief: Brief, ticket: Idea | None, seats: Seating) -> Run:
    now = app.clock()
    background = _gather_background(app, brief, ticket)
    return Run(
        id=new_id()[:8],
        brief=brief,
        idea=ticket.uid if ticket else None,
        mode=seating_mode(app, seats),
        created=now,
        updated=now,
        background=background,
    )


def _gather_background(app: App, brief: Brief, ticket: Idea | None) -> list[str]:
    """Returns lines on what the archive knows about the brief, each once and without secrets."""
    project = ticket.project if ticket else None
    query = f"{brief.title}\n{brief.idea}"

    # Memory entries on this subject, and the latest decisions on any.
    lines = relevant_memory.lines_for(app, query, project, relevant_memory.BUILD_BUDGET)
    decisions = relevant_memory.latest_decisions(app, project, _MAX_DECISIONS)
    lines += relevant_memory.format_entries(app, decisions, _MAX_DECISION_CHARACTERS)

    hits = app.finder.search(clip(query, 300), limit=_MAX_SIMILAR_IDEAS).hits
    with app.archive.read() as db:
        similar = table.by_uids(db, [hit.key for hit in hits if not hit.is_weak])
    for idea in similar:
        if idea != ticket:
            lines.append(f"Similar idea #{idea.number} ({idea.lane}): {idea.title}")

    if ticket:
        # Forgetting a chat finds these lines by their first words.
        for label, value in capture_context.facts(app, ticket).items():
            lines.append(f"When it was caught, {label}: {value}")
    return list(dict.fromkeys(map(masked, lines)))


def _estimate_reply(app: App, brief: Brief, seats: Seating) -> CouncilReply:
    lanes = checked_lanes(app) if brief.research else []
    estimate = _estimate_run(app, brief, seats, [lane for lane in lanes if lane.is_on])
    mode = seating_mode(app, seats)
    sentences = []
    if mode == "offline":
        sentences.append("No model takes part, so it is a worksheet.")
    if estimate.calls:
        tokens = round(estimate.input_tokens + estimate.output_tokens, -3)
        sentences.append(
            f"Estimated: {estimate.calls} model calls, {tokens:,} tokens, "
            f"${estimate.cost:.2f} at API prices."
        )
    if mode == "one-model":
        sentences.append("One model takes both seats.")
    if brief.research:
        sentences.append(f"Search engines are sent “{brief.topic}”.")
        sentences += describe_obstacles(lanes)
    elif brief.competitors:
        sentences.append("The competitors' pages are read only with research.")
    message = " ".join(sentences)
    return CouncilReply(mode=mode, estimate=estimate, topic=brief.topic, message=message)


def _start(app: App, run: Run, seats: Seating, wait: bool) -> CouncilReply:
    """Stores the run as running, and carries it out as a job."""

    def claim(progress: Progress) -> None:
        # Checked and stored in one transaction, so that only one of two resumes gets the run.
        with app.archive.write() as db:
            stored = runs.ROWS.get(db, id=run.id)
            if stored and stored.job != run.job:
                raise Conflict("That run has just been resumed elsewhere.")
            # A second press, or one in another window, would pay for the same plan twice.
            for other in runs.ROWS.find(db, status="running"):
                is_the_same = (other.idea, other.brief) == (run.idea, run.brief)
                if is_the_same and not wait and app.jobs.is_running(other.job):
                    raise Conflict("The council is debating this brief already.")
            runs.ROWS.put(db, replace(run, job=progress.id, status="running", error=None))

    def work(progress: Progress) -> CouncilReply:
        finished = deliberate(app, packets.require_run(app, run.id), seats, progress)
        folder = packets.absolute_folder(app, finished)
        plan = packets.render_packet(app, finished)[packet.PLAN]
        return CouncilReply(
            run=run.id,
            status=finished.status,
            mode=finished.mode,
            folder=folder,
            message=f"{plan}\n\n{_footer(finished, folder)}",
        )

    started = CouncilReply(run=run.id, status="running", mode=run.mode)
    return as_job(app, "council", work, wait=wait, started=started, first=claim)


def _footer(run: Run, folder: str) -> str:
    """Returns the lines below a finished plan: its cost, its folder and what to do next."""
    text = f"Run {run.id}"
    if run.steps:
        text += f", ${run.cost:.2f}"
    text += f". The packet is in {folder}"
    if run.plan:
        text += f"\n`ideamine runs accept {run.id}` makes ideas of its backlog."
    return text


def _estimate_run(app: App, brief: Brief, seats: Seating, lanes: list[CheckedLane]) -> Estimate:
    """Returns a run's calls, tokens and cost, as if every lane found all that it may."""
    source_count = 0
    if brief.research:
        source_count = sum(lane.results * len(lane.usable_queries) for lane in lanes)
        source_count += len(brief.competitors)
    # Every step is sent the brief and all the sources.
    common_bytes = len(str(brief).encode()) + source_count * MAX_SOURCE_CHARACTERS
    common_tokens = _INSTRUCTION_TOKENS + common_bytes // _BYTES_PER_TOKEN

    steps = searches = input_tokens = output_tokens = 0
    cost = 0.0
    if seats:
        steps = len(STEPS)
        prices = {seat: app.models.price(seat) for seat in set(seats.values())}
        for step in STEPS.values():
            sent = common_tokens + _STATEMENT_TOKENS * len(step.depends_on)
            answered = _PLAN_TOKENS if step.name == "synthesis" else _STATEMENT_TOKENS
            input_tokens += sent
            output_tokens += answered
            cost += prices[seats[step.seat]].cost(sent, answered)
    if searches_with_claude(app):
        searches = sum(len(lane.usable_queries) for lane in lanes if lane.service == "web")
    cost += searches * _WEB_SEARCH_DOLLARS
    return Estimate(steps + searches, input_tokens, output_tokens, cost)
