"""Follows the work on an idea to its end.

A build's report begins when a chat starts on an idea. It is *settled*, with its outcome, tokens
and commits, when the idea leaves Doing or the chat ends. A chat's end also releases its claims,
whether or not it has reports.

The file `home.builds_marker` exists while any build runs or any chat has a claim, so that the hook
reports a chat's end.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from ideamine.app import privacy
from ideamine.app.builds import closing_commits, credit
from ideamine.app.context import App
from ideamine.app.ideas import backstory, claims
from ideamine.app.memory import entry_store
from ideamine.base import git, secrets
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import days_between, parse_foreign_time, shift_time
from ideamine.base.files import delete_file
from ideamine.base.text import clip
from ideamine.builds.table import PRICES, ROWS, Build, Outcome, Tokens, reopened_since, running
from ideamine.ideas import editor as editors
from ideamine.ideas import table
from ideamine.ideas.claims import claim_of
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.interop.transcripts import claude_code, live
from ideamine.models import runner
from ideamine.store import trusted_time

# A closed terminal or a crash reports no end, so a chat that is silent this long counts as ended.
_IDLE_HOURS = 12
# A build that was done counts as reopened if its idea is opened again within this time.
_REOPEN_WINDOW = timedelta(days=14)
# A report lists at most this many commits.
_MAX_COMMITS = 20
# The process that moves an idea settles its build itself, since only it knows who made the move.
# Other processes leave it this long to do so.
_MOVE_GRACE_PERIOD = timedelta(seconds=10)
# Through these, Claude or a command puts an idea back, which makes its build a failure.
_CHAT_SOURCES = ("mcp", "hook", "cli")


def choose_model(app: App, idea: Idea) -> str:
    """Returns the model to build an idea with. Routing is redone, to count builds since triage."""
    route = backstory.current_route(app, idea)
    if route:
        return route.model
    # It goes on a command line, and an edited ideas.json can hold anything.
    if idea.triage and idea.triage.model in runner.CLAUDE_ALIASES:
        return idea.triage.model
    return "sonnet"


def begin_report(app: App, idea: Idea, model: str, caller: Caller, *, has_own_chat: bool) -> None:
    """Records that the caller's chat is building an idea. Another chat's build is abandoned."""
    if not app.settings.is_on("build_reports"):
        return
    with app.archive.read() as db:
        earlier = ROWS.find(db, outcome="running", idea=idea.uid)
    if any(build.session == caller.session for build in earlier):
        return
    new_build = Build(
        id=new_id()[:8],
        idea=idea.uid,
        project=idea.project,
        size=idea.triage.size if idea.triage else "m",
        model=model,
        session=caller.session,
        has_own_chat=has_own_chat,
        folder=caller.folder,
        base=git.read_status(caller.folder).head if caller.folder else caller.folder,
        started=app.clock(),
    )
    abandoned = [_with_report(app, build, "abandoned", new_build.started) for build in earlier]
    _store(app, [*abandoned, new_build])
    app.home.builds_marker.touch()


def follow_moved_ideas(app: App, caller: Caller, ideas: Sequence[Idea]) -> None:
    """Settles the builds that a move has ended, and begins one for each idea that Claude starts."""
    settle(app, moved_by=caller)
    for idea in ideas:
        if caller.source == "mcp" and caller.session and idea.lane == "doing":
            begin_report(app, idea, choose_model(app, idea), caller, has_own_chat=False)


def settle(app: App, *, moved_by: Caller | None = None) -> None:
    """Gives each build the outcome that its idea now shows. It is cheap when no build runs."""
    if app.home.builds_marker.exists():
        now = app.clock()
        with app.archive.read() as db:
            # After a jump of the clock, every chat would look idle.
            clock_jumped = trusted_time.has_just_jumped(db, now)
            builds = running(db)
            held = claims.held_by_chats(app, db)
        for build in builds:
            chat_ended = not clock_jumped and _is_idle(build.session, build.started, now)
            _settle_build(app, build, chat_ended=chat_ended, moved_by=moved_by)
        for idea, claim in held:
            since = parse_foreign_time(claim.since) or idea.updated
            if not clock_jumped and _is_idle(claim.holder, since, now):
                # Nothing shows whether an unknown chat is still at work, so its idea stays.
                requeue = claim.holder != claims.UNKNOWN_CHAT
                claims.release_chat(app, claim.holder, only=idea.uid, requeue=requeue)
        _delete_marker_if_none_runs(app)
    with app.archive.read() as db:
        reopened = reopened_since(db, shift_time(app.clock(), -_REOPEN_WINDOW))
    _store(app, [replace(build, outcome="reopened") for build in reopened])


def end_chat(app: App, session: str) -> None:
    """Settles the builds of a chat that has ended, completes their reports, and frees its ideas."""
    with app.archive.read() as db:
        unsettled = ROWS.find(db, outcome="running", session=session)
    for build in unsettled:
        _settle_build(app, build, chat_ended=True, moved_by=None)
    claims.release_chat(app, session)

    # A chat goes on after it has closed its idea, and may commit only then. So its commits are
    # looked for again, while the build keeps its time of ending.
    with app.archive.read() as db:
        builds = ROWS.find(db, session=session)
    completed = []
    for build in builds:
        # In a chat of its own, the later tokens are the build's too.
        recounted = _with_tokens(build, app.clock()) if build.has_own_chat else build
        completed.append(_with_commits(app, recounted))
    _store(app, completed)


def _settle_build(app: App, build: Build, *, chat_ended: bool, moved_by: Caller | None) -> None:
    """Stores a running build's outcome, if it has one by now."""
    with app.archive.read() as db:
        idea = table.by_uid(db, build.idea)
        now = app.clock()
    if not idea:
        return
    claim = claim_of(idea)
    # Another's claim has won in a sync, or was made after this one was released.
    is_taken_over = claim is not None and claim.holder != build.session
    has_ended = chat_ended or is_taken_over
    outcome = _decide_outcome(idea, now, chat_ended=has_ended, moved_by=moved_by)
    if outcome == "running":
        return
    # If the idea has left Doing, the build ended with that move, however late it is noticed.
    end = now if idea.lane == "doing" else min(now, idea.updated)
    build = _with_report(app, build, outcome, end)

    with app.editing(Caller(actor=editors.SYSTEM), "build") as editor:
        # The report was made outside the lock. Meanwhile the idea may have changed, or another
        # process may have settled the build.
        if table.by_uid(editor.db, idea.uid) != idea:
            return
        if not ROWS.get(editor.db, id=build.id, outcome="running"):
            return
        ROWS.put(editor.db, build)
        if idea.lane == "doing" and not is_taken_over:
            claims.queue_again(editor, idea)
    _remember_closing_note(app, idea, build)


def _decide_outcome(idea: Idea, now: str, *, chat_ended: bool, moved_by: Caller | None) -> Outcome:
    """Returns the outcome of an idea's build, which is "running" if it is too early to say."""
    if idea.lane == "done":
        return "done"
    if idea.lane not in OPEN_LANES:
        return "dropped"
    if idea.lane == "doing":
        return "abandoned" if chat_ended else "running"
    # It was put back. A chat that gives up says something of the model, and a dragged card doesn't.
    if moved_by and moved_by.source in _CHAT_SOURCES:
        return "failed"
    if moved_by or chat_ended or shift_time(idea.updated, _MOVE_GRACE_PERIOD) < now:
        return "abandoned"
    return "running"


def _is_idle(session: str | None, started: str, now: str) -> bool:
    """Returns whether work began `_IDLE_HOURS` ago, and its chat is as long silent or gone."""
    if days_between(started, now) * 24 < _IDLE_HOURS:
        return False
    try:
        transcript = live.transcript_of(session)
        if not transcript:
            return True
        last_written = parse_foreign_time(transcript.stat().st_mtime) or now
    except OSError:  # Claude Code has just deleted it, or it is a link that leads nowhere.
        return True
    return days_between(last_written, now) * 24 > _IDLE_HOURS


def _with_report(app: App, build: Build, outcome: Outcome, end: str) -> Build:
    """Returns a build with its outcome, and with its actual model, tokens and commits."""
    ended = replace(build, outcome=outcome, ended=end)
    return _with_commits(app, _with_tokens(ended, end))


def _with_tokens(build: Build, end: str) -> Build:
    usage = _tokens_by_model(build, end)
    # The chat may not have used the recommended model. The one that wrote the most counts.
    main_model = max(usage, key=lambda model: usage[model]["output"], default="")
    return replace(
        build,
        model=next((alias for alias in PRICES if alias in main_model), build.model),
        tokens=Tokens(**sum(usage.values(), Counter[str]())),
    )


def _with_commits(app: App, build: Build) -> Build:
    commits = credit.commits_of(app, build)[-_MAX_COMMITS:]
    lines = [clip(secrets.masked(commit.line), 100) for commit in commits]
    # Those that were found before stay if their branch has been squashed and deleted since.
    return replace(build, commits=lines or build.commits)


def _tokens_by_model(build: Build, end: str) -> dict[str, Counter[str]]:
    """Returns the tokens that a build used up to `end`, or nothing if its chat cannot be read."""
    with suppress(OSError):
        transcript = live.transcript_of(build.session)
        if transcript:
            # A chat that does other things too is taken to build through its subagents.
            files = claude_code.subagents_of(transcript)
            if build.has_own_chat:
                files = [transcript, *files]
            usage = live.tokens_by_model(files, build.started, end)
            # If they did nothing, the chat has built it itself.
            return usage or live.tokens_by_model([transcript], build.started, end)
    return {}


def _remember_closing_note(app: App, idea: Idea, build: Build) -> None:
    """Saves the last note of a done or failed build to the memory, as what the build learned."""
    notes = [
        note
        for note in idea.notes
        if note.at >= build.started and not closing_commits.is_closing_note(note)
    ]
    if not notes or build.outcome not in ("done", "failed"):
        return
    if not privacy.is_memory_on(app, build.folder):
        return
    caller = Caller(source="mcp", folder=build.folder, session=build.session)
    summary = f"#{idea.number} {clip(idea.title, 90)}: {clip(notes[-1].text, 600)}"
    if build.outcome == "done":
        entry = entry_store.draft(app, caller, "outcome", f"Built {summary}")
    else:
        entry = entry_store.draft(app, caller, "problem", f"Could not build {summary}")
    entry_store.store(app, replace(entry, about=idea.uid))


def _store(app: App, builds: list[Build]) -> None:
    if builds:  # Most calls have none, and should not take the write lock.
        with app.archive.write() as db:
            ROWS.put(db, *builds)


def _delete_marker_if_none_runs(app: App) -> None:
    with app.archive.read() as db:
        if running(db) or claims.held_by_chats(app, db):
            return
    # Look again under the write lock, or a build that begins now would lose its marker.
    with app.archive.write() as db:
        if not (running(db) or claims.held_by_chats(app, db)):
            delete_file(app.home.builds_marker)
