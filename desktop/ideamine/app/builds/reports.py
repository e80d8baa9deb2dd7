"""Follows each build from its start to its outcome, and adds the outcomes up."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.app.ideas import backstory
from ideamine.app.memory import entry_store
from ideamine.app.operation import Reply, operation
from ideamine.base import git
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import days_between, read_time, shifted
from ideamine.base.files import delete_file
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.builds.table import PRICES, ROWS, Build, Outcome, Tokens, reopened_since
from ideamine.ideas import edits, repositories, table
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.model import NOTE_FIELD, OPEN_LANES, Idea
from ideamine.interop.transcripts import claude_code, live
from ideamine.models.runner import CLAUDE_ALIASES
from ideamine.store import meta, trusted_time

_CLOSES = re.compile(
    r"(?:\b(not|\w+n['’]t|partially|partly|almost|will|would|may|might|should|to) +)?"
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(IDEA-\d+(?:(?:,? +and|,) *IDEA-\d+)*)",
    re.IGNORECASE,
)
AUTHORED = "authored"
"""Marks a note as that of a commit, and tells which."""
_SEEN = "repositories last moved"

_IDLE_HOURS = 12
_COUNTS_AS_REOPENED = timedelta(days=14)
_MOST_COMMITS = 20
_MOVER_REPORTS_IN = timedelta(seconds=10)
_FROM_A_CHAT = ("mcp", "hook", "cli")

_DEAREST = max(PRICES, key=PRICES.__getitem__)


def follow_commits(app: App) -> None:
    if not app.settings.is_on("close_by_commit"):
        return
    with app.archive.read() as db:
        seen = meta.read(db, _SEEN) or {}
        folders = repositories.folders(db)
    if (moved := {folder: git.last_moved(folder) for folder in folders}) == seen:
        return
    for folder in (each for each in folders if moved[each] not in (0, seen.get(each))):
        naming = ("--branches", "HEAD", "--since=90.days", "-i", "--grep=IDEA-[0-9]")
        for commit in git.own_commits(folder, *naming):
            for hedge, verb, named in _CLOSES.findall(commit.message):
                # "Fixes IDEA-12" is also how another tracker's issue is named.
                within = None if verb.lower().startswith("close") else folder
                if not (hedge or commit.message.startswith("Revert ")):
                    for number in re.findall(r"\d{1,15}", named):
                        _close(app, int(number), commit, within)
    with app.archive.write() as db:
        meta.write(db, _SEEN, moved)


def _close(app: App, number: int, commit: git.Commit, project: str | None) -> None:
    """Once, so that the idea can be reopened. A commit that is older meant another idea."""
    with app.editing(Caller(actor=SYSTEM), "commit") as editor:
        for idea in table.by_number(editor.db, number):
            if project and idea.project not in (None, project):
                continue
            is_known = any(note.extra.get(AUTHORED) == commit.authored for note in idea.notes)
            if not (idea.removed or is_known or commit.authored[:19] < idea.created[:19]):
                at = editor.time_after(idea)
                text = f"Closed by commit {clip(masked(commit.line), 120)}"
                note = {"at": at, "text": text, AUTHORED: commit.authored}
                editor.edit(idea, edits.move(idea, "done", at) | {NOTE_FIELD + new_id(): note})


def begin(app: App, idea: Idea, model: str, caller: Caller, *, has_own_chat: bool) -> None:
    """In the caller's chat and folder. A build of this idea that still runs is given up."""
    if not app.settings.is_on("build_reports"):
        return
    running = _running(app, "idea = ?", idea.uid)
    if any(build.session == caller.session for build in running):
        return
    new = Build(
        id=new_id()[:8],
        idea=idea.uid,
        project=idea.project,
        size=idea.triage.size if idea.triage else "m",
        model=model,
        session=caller.session,
        has_own_chat=has_own_chat,
        folder=caller.folder,
        base=caller.folder and git.position(caller.folder).head,
        started=app.clock(),
    )
    given_up = [_reported(build, "abandoned", new.started) for build in running]
    with app.archive.write() as db:
        ROWS.put(db, *given_up, new)
    app.home.builds_marker.touch()


def settle(app: App, *, moved_by: Caller | None = None) -> None:
    """Gives each build the outcome that its idea now shows. Cheap when none runs."""
    if app.home.builds_marker.exists():
        now = app.clock()
        with app.archive.read() as db:
            is_doubtful = trusted_time.has_just_jumped(db, now)
        for build in _running(app, "1"):
            _settle(app, build, not is_doubtful and _is_idle(build, now), moved_by)
        _drop_marker_if_none_runs(app)
    with app.archive.read() as db:
        reopened = reopened_since(db, shifted(app.clock(), -_COUNTS_AS_REOPENED))
    _store(app, [replace(each, outcome="reopened") for each in reopened])


def end_chat(app: App, session: str) -> None:
    for build in _running(app, "session = ?", session):
        _settle(app, build, True, None)
    # A chat goes on after it has closed its idea, and may commit only then.
    with app.archive.read() as db:
        own = ROWS.where(db, "session = ? AND has_own_chat", session)
    _store(app, [replace(_reported(b, b.outcome, app.clock()), ended=b.ended) for b in own])


def _store(app: App, changed: list[Build]) -> None:
    if changed:
        with app.archive.write() as db:
            ROWS.put(db, *changed)


def _drop_marker_if_none_runs(app: App) -> None:
    if not _running(app, "1"):
        with app.archive.write() as db:  # Under the lock, or one that begins now would be missed.
            if not ROWS.first(db, "outcome = 'running'"):
                delete_file(app.home.builds_marker)


def _running(app: App, condition: str, *values: object) -> list[Build]:
    with app.archive.read() as db:
        return ROWS.where(db, f"outcome = 'running' AND {condition}", *values)


def _is_idle(build: Build, now: str) -> bool:
    """A terminal that is closed, or a crash, sends no word of the end."""
    if days_between(build.started, now) * 24 < _IDLE_HOURS:
        return False
    file = live.transcript_of(build.session)
    return not file or days_between(read_time(file.stat().st_mtime) or now, now) * 24 > _IDLE_HOURS


def _settle(app: App, build: Build, has_ended: bool, moved_by: Caller | None) -> None:
    with app.archive.read() as db:
        idea, now = table.by_uid(db, build.idea), app.clock()
    if not idea or (idea.lane == "doing" and not has_ended):
        return
    outcome: Outcome = "done" if idea.lane == "done" else "dropped"
    if idea.lane in OPEN_LANES:
        if not (moved_by or has_ended or shifted(idea.updated, _MOVER_REPORTS_IN) < now):
            return
        # A card that is dragged back says nothing of the model. A chat that gives up does.
        has_given_up = idea.lane != "doing" and moved_by and moved_by.source in _FROM_A_CHAT
        outcome = "failed" if has_given_up else "abandoned"
    build = _reported(build, outcome, now if idea.lane == "doing" else min(now, idea.updated))
    with app.editing(Caller(actor=SYSTEM), "build") as editor:
        is_as_seen = table.by_uid(editor.db, idea.uid) == idea
        if not (is_as_seen and ROWS.first(editor.db, "id = ? AND outcome = 'running'", build.id)):
            return
        ROWS.put(editor.db, build)
        if idea.lane == "doing":
            at = editor.time_after(idea)
            note = edits.annotate("Queued again: its build ended without closing it.", at)
            editor.edit(idea, edits.move(idea, "reopen", at) | note)
    _remember(app, idea, build)


def _reported(build: Build, outcome: Outcome, end: str) -> Build:
    used: dict[str, Counter[str]] = {}
    with suppress(OSError):
        if file := live.transcript_of(build.session):
            helpers = claude_code.subagents_of(file)
            used = live.tokens_by_model(
                [file, *helpers] if build.has_own_chat else helpers, build.started, end
            )
            used = used or live.tokens_by_model([file], build.started, end)
    busiest = max(used, key=lambda model: used[model]["output"], default="")
    since = [f"--since={build.started}", f"{build.base}..HEAD" if build.base else "HEAD"]
    commits = git.own_commits(build.folder, *since) if build.folder else []
    return replace(
        build,
        outcome=outcome,
        ended=end,
        model=next((alias for alias in PRICES if alias in busiest), build.model),
        tokens=Tokens(**sum(used.values(), Counter[str]())),
        commits=[clip(masked(commit.line), 100) for commit in commits[-_MOST_COMMITS:]],
    )


def _remember(app: App, idea: Idea, build: Build) -> None:
    """The note that a build closes with is what it has learned."""
    said = [n.text for n in idea.notes if n.at >= build.started and AUTHORED not in n.extra]
    if said and build.outcome in ("done", "failed") and privacy.is_memory_on(app, build.folder):
        is_done = build.outcome == "done"
        text = f"{'Built' if is_done else 'Could not build'} #{idea.number} {clip(idea.title, 90)}"
        entry = entry_store.draft(
            app,
            Caller(source="mcp", folder=build.folder, session=build.session),
            "outcome" if is_done else "problem",
            f"{text}: {clip(said[-1], 600)}",
        )
        entry_store.store(app, replace(entry, about=idea.uid))


def model_for(app: App, idea: Idea) -> str:
    """By what is known today, which may be more than at its triage."""
    if route := backstory.route_of(app, idea):
        return route.model
    # It goes on a command line, and an edited ideas.json can hold anything.
    return idea.triage.model if idea.triage and idea.triage.model in CLAUDE_ALIASES else "sonnet"


def follow_moved_ideas(app: App, caller: Caller, ideas: Sequence[Idea]) -> None:
    """When Claude starts an idea, its chat is building it."""
    settle(app, moved_by=caller)
    for idea in ideas:
        if caller.source == "mcp" and caller.session and idea.lane == "doing":
            begin(app, idea, model_for(app, idea), caller, has_own_chat=False)


@dataclass(frozen=True)
class Record:
    model: str
    builds: int
    first_passes: int
    """First attempts at an idea that ended as done, failed or reopened."""
    succeeded: int
    """Of those."""
    tokens: int
    cost: float


@dataclass(frozen=True, kw_only=True)
class Records(Reply):
    models: list[Record]
    dearest: str
    saving: float


@operation(tag="loop")
def builds(app: App, caller: Caller) -> Records:
    """First-pass success and cost by model. Costs and the saving are estimates."""
    with app.archive.read() as db:
        ended = ROWS.where(db, "outcome != 'running' ORDER BY started")
    telling = [each for each in ended if each.outcome in ("done", "failed", "reopened")]
    firsts = list({each.idea: each for each in reversed(telling)}.values())
    models = [
        _record(model, ended, firsts) for model in PRICES if any(b.model == model for b in ended)
    ]
    # The comparison assumes that the dearest model never fails, so failed builds lessen the saving.
    on_the_dearest = sum(
        each.tokens.cost_on(each.model if each.outcome in ("abandoned", "dropped") else _DEAREST)
        for each in ended
        if each.outcome not in ("failed", "reopened")
    )
    saving = on_the_dearest - sum(each.cost for each in models)
    lines = [
        f"{r.model:<7} {r.builds:>4} built  {r.succeeded} of {r.first_passes} at the first pass"
        f"  {r.tokens:,} tokens  ~${r.cost:.2f}"
        for r in models
    ]
    lines.append(
        f"Estimated saving against {_DEAREST} for everything: ${saving:.2f} at API prices."
    )
    message = "\n".join(lines) if models else "No build has ended yet. `ideamine go` starts one."
    return Records(models=models, dearest=_DEAREST, saving=saving, message=message)


def _record(model: str, ended: list[Build], firsts: list[Build]) -> Record:
    own = [each.tokens for each in ended if each.model == model]
    results = [each.outcome == "done" for each in firsts if each.model == model]
    tokens, cost = sum(each.total for each in own), sum(each.cost_on(model) for each in own)
    return Record(model, len(own), len(results), sum(results), tokens, cost)
