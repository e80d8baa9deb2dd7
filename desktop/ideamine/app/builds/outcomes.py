"""The states in which a build rests, and what each means for the idea, routing and memory."""

import zlib
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection
from typing import Any

from ideamine.app import privacy
from ideamine.app.builds import closing_commits
from ideamine.app.builds.workspace import Workspace
from ideamine.app.memory import entry_store
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError
from ideamine.base.files import delete_if_possible
from ideamine.base.secrets import masked
from ideamine.base.text import clip, storable
from ideamine.builds import table as reports
from ideamine.builds.jobs import State
from ideamine.builds.repository import folders
from ideamine.builds.table import Build, Outcome
from ideamine.ideas import claims, edits, table
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.model import NOTE_FIELD
from ideamine.memory.entries import Kind

# How much of a model's summary goes into a note on the idea, and into the memory.
_MAX_SUMMARY_CHARACTERS = 600


def wait(work: Workspace, reason: str, until: str | None) -> None:
    """Lets a build wait until a time or, with none, until the ideas that it waits on are closed."""
    work.update(state="waiting", reason=reason, until=until, disk_bytes=_size(work))


def ask(work: Workspace) -> None:
    """Stops a build until the user has answered its question."""
    work.update(state="question", step="model", disk_bytes=_size(work))


def make_ready(work: Workspace) -> None:
    """Puts a build up for review."""
    job = work.job
    size = _size(work)
    with work.app.archive.write() as db:
        work.update_in(db, state="ready", reason="", is_recheck=False, disk_bytes=size)
        # With no check, only a merge shows that the model has done well.
        if job.last_check and job.last_check.has_passed and job.last_check.commit == job.tip:
            record_attempt(db, work, "ready")
    if not job.is_recheck:
        _remember(work, "learning", job.report.learned)


def fail(work: Workspace, reason: str, *, is_models_fault: bool = False) -> None:
    """Ends a build as failed, and queues its idea again. Its worktree stays, for a retry."""
    reason = masked(reason)
    outcome: Outcome = "failed" if is_models_fault else "abandoned"
    note = f"Its build failed. {reason}"
    _end(work, "failed", outcome, note, reason=reason, disk_bytes=_size(work))
    if is_models_fault:
        _remember(work, "problem", f"Could not build {_describe(work, reason)}")
        _remember(work, "learning", work.job.report.learned)


def discard(work: Workspace, reason: str) -> None:
    """Ends a build that is not wanted, and queues its idea again. Its branch stays for a while."""
    work.end_processes()
    # What cannot be committed must not keep a build from being discarded.
    if work.job.step != "check" or work.job.state != "running":
        with suppress(IdeamineError):
            work.commit()
    # A failed attempt has its outcome already.
    outcome: Outcome | None = None if work.job.state == "failed" else "abandoned"
    attempt = replace(work.job.attempt, was_ready=work.job.state == "ready")
    disk_bytes = max(1, work.job.disk_bytes)
    _end(work, "discarded", outcome, "", reason=reason, attempt=attempt, disk_bytes=disk_bytes)
    clean_up(work)


def mark_merged(work: Workspace) -> None:
    """Closes the idea of a build that has reached the default branch."""
    job = work.job
    summary = clip(job.report.summary, _MAX_SUMMARY_CHARACTERS)
    note = f"Merged {job.branch} into {job.target}. {summary}".strip()
    _end(work, "merged", "done", note, reason="", disk_bytes=max(1, job.disk_bytes))
    _remember(work, "outcome", f"Built {_describe(work, '')}")
    clean_up(work)


def clean_up(work: Workspace) -> None:
    """Removes a closed build's worktree, and its branch if that holds nothing unmerged.

    Until this has succeeded, `disk_bytes` is above 0, by which the daily chores try it again.
    """
    delete_if_possible(work.files.cancel_marker)
    with suppress(IdeamineError, OSError):
        work.remove_worktree()
        with suppress(IdeamineError):  # The repository may be gone.
            _tidy_repository(work)
        work.update(disk_bytes=0)


def record_attempt(db: Connection, work: Workspace, outcome: Outcome) -> None:
    """Stores how the current model has done, for routing, the figures and the idea's ticket."""
    job = work.job
    idea = table.by_uid(db, job.idea)
    # Routing and the price list know only Claude's models.
    if not (idea and job.model and job.attempt.started and job.runner == "claude"):
        return
    if not work.app.settings.is_on("build_reports"):
        return
    commits = []
    if outcome in reports.SUCCESSES and job.tip:
        commits = [f"{job.tip[:8]} {clip(masked(idea.title), 90)}"]
    row_id = f"{job.id}-{job.attempt.number}"
    earlier = reports.ROWS.get(db, id=row_id)
    # A merge or a discard comes hours later, and is no part of the time that the build took.
    is_review = earlier and earlier.tokens == job.attempt.tokens
    attempt = Build(
        id=row_id,
        idea=job.idea,
        project=job.project,
        size=idea.triage.size if idea.triage else "m",
        model=job.model,
        session=None,
        has_own_chat=False,
        folder=None,
        base=job.base,
        started=job.attempt.started,
        ended=earlier.ended if earlier and is_review else work.app.clock(),
        outcome=outcome,
        tokens=job.attempt.tokens,
        commits=commits,
    )
    reports.ROWS.put(db, attempt)


def _end(work: Workspace, state: State, outcome: Outcome | None, note: str, **fields: Any) -> None:
    """Stores a build's end, its attempt and the move of its idea, in one transaction."""
    with work.app.editing(Caller(actor=SYSTEM), "build") as editor:
        work.update_in(editor.db, state=state, until=None, is_recheck=False, **fields)
        if outcome:
            record_attempt(editor.db, work, outcome)
        idea = table.by_uid(editor.db, work.job.idea)
        if not idea or idea.removed:
            return
        at = editor.time_after(idea)
        if state != "merged":
            values = claims.release(idea, work.job.id, at)
        elif idea.lane != "done":
            values = edits.move(idea, "done", at)
        else:
            values = {}
        if note:
            mark = {closing_commits.MERGED_KEY: True} if state == "merged" else {}
            values[NOTE_FIELD + new_id()] = {"at": at, "text": storable(note), **mark}
        editor.edit(idea, values)


def _tidy_repository(work: Workspace) -> None:
    job = work.job
    if not job.base:
        return
    work.repository.remove_locks_from_before_boot(job.target)  # They would block the user's git.
    tip = work.repository.tip(job.branch)
    if tip and work.repository.is_merged(tip, job.target):
        work.repository.delete_branch(job.branch, tip)


def _describe(work: Workspace, reason: str) -> str:
    idea = work.idea
    details = clip(f"{reason} {work.job.report.summary}", _MAX_SUMMARY_CHARACTERS)
    return f"#{idea.number} {clip(masked(idea.title), 90)}: {details}".removesuffix(": ")


def _remember(work: Workspace, kind: Kind, text: str) -> None:
    """Keeps what a build has found in its project's memory, as said by Claude and not the user."""
    if not (text and privacy.is_memory_on(work.app, work.job.project)):
        return
    caller = Caller(source="mcp", folder=work.job.project)
    # The build has come to rest, and a vault that is away must not turn that into a failure.
    with suppress(IdeamineError, OSError):
        entry = entry_store.draft(work.app, caller, kind, clip(text, 2 * _MAX_SUMMARY_CHARACTERS))
        # `store` and not `record`, since unreviewed work must replace nothing that is known.
        entry_id = f"{zlib.crc32(f'{work.job.id} {text}'.encode()):08x}"
        entry_store.store(work.app, replace(entry, id=entry_id, about=work.job.idea))


def _size(work: Workspace) -> int:
    return folders.size_on_disk(work.files.folder)
