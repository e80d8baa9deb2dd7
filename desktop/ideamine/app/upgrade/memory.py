"""Upgrades the memory of release 1.0.0. A migration marks this as due, and it runs once."""

from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.memory import entry_store, project_notes
from ideamine.app.upgrade import secrets
from ideamine.base import projects
from ideamine.base.text import count
from ideamine.memory import entries, rejudging, relocation
from ideamine.memory.entries import Entry
from ideamine.store import meta

_DUE_KEY = "memory upgrade due"


def finish(app: App) -> None:
    """Does the upgrade work that is still due. It is cheap when there is none."""
    _upgrade_memory(app)
    # This comes second, since judging a rule counts the writes to it, and masking adds one.
    secrets.continue_masking(app)


def upgrade_imported_entries(app: App, existing_ids: set[str]) -> None:
    """Judges the entries that a passport of release 1.0.0 has brought, and masks its secrets.

    `existing_ids` are the entries that the archive had before the import.
    """
    with app.archive.write() as db:
        imported = [entry for entry in entries.ROWS.each(db) if entry.id not in existing_ids]
        _rejudge(db, imported, has_log=False)
        secrets.mark_as_due_after_import(db)
    entry_store.refresh_derived(app, set(), has_rules=True)
    secrets.continue_masking(app)


def _upgrade_memory(app: App) -> None:
    """Judges the captured rules again, and merges each worktree's memory into its repository's."""
    with app.archive.read() as db:
        if not meta.read(db, _DUE_KEY):
            return
        merges = _projects_to_merge(db)
    # Edits to a project's note are read first, or they would be lost with the project.
    for project in merges:
        project_notes.follow_edits(app, project)
    with app.archive.write() as db:
        if not meta.read(db, _DUE_KEY):  # Another process was quicker.
            return
        _rejudge(db, entries.ROWS.where(db), has_log=True)
        merges = _projects_to_merge(db)
        for project, repository in merges.items():
            relocation.merge_into(db, project, repository)
        meta.write(db, _DUE_KEY, None)
    entry_store.refresh_derived(app, set(merges.values()), has_rules=True)


def _rejudge(db: Connection, candidates: list[Entry], *, has_log: bool) -> None:
    """Judges the captured rules by today's tests, and queues news of what that changed."""
    judged = rejudging.rejudge(db, candidates, has_log=has_log)
    if judged.demoted:
        entry_store.queue_news(
            db,
            f"ideamine now only proposes {count(judged.demoted, 'rule')} that it had taken from "
            "your prompts. /ideas-rules accepts or drops them.",
        )
    if judged.narrowed:
        entry_store.queue_news(
            db,
            f"ideamine had spread {count(judged.narrowed, 'rule')} to all projects, and has taken "
            "that back. `ideamine rules --everywhere ID` widens one.",
        )


def _projects_to_merge(db: Connection) -> dict[str, str]:
    """Returns the repository of each worktree or submodule that is stored as its own project."""
    merges = {}
    for project in relocation.projects_in_use(db):
        repository = projects.repository_of(project)
        if repository != project:
            merges[project] = repository
    return merges
