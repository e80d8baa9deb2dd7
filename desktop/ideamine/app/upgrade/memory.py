"""The parts of a migration that SQL cannot do. Each is marked as due, and runs once."""

from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.memory import entry_store, project_notes
from ideamine.app.upgrade import secrets
from ideamine.base import projects
from ideamine.base.text import count
from ideamine.memory import entries, rejudging, relocation
from ideamine.memory.entries import Entry
from ideamine.store import meta

_DUE = "memory upgrade due"


def finish(app: App) -> None:
    """Cheap when nothing is due."""
    _upgrade_memory(app)
    # Afterwards, since judging a rule counts its writes.
    secrets.mask_what_is_due(app)


def _upgrade_memory(app: App) -> None:
    with app.archive.read() as db:
        if not meta.read(db, _DUE):
            return
        moving = _moves(db)
    for former in moving:  # An edit to its note would be lost with the note's project.
        project_notes.follow_edits(app, former)
    with app.archive.write() as db:
        if not meta.read(db, _DUE):  # Another process was quicker.
            return
        _rejudge(db, entries.ROWS.where(db), has_log=True)
        for former, folder in (moves := _moves(db)).items():
            relocation.merge_into(db, former, folder)
        meta.write(db, _DUE, None)
    entry_store.have_followed(app, set(moves.values()), has_rules=True)


def rejudge_all_but(app: App, known: set[str]) -> None:
    """Judges the entries that a passport of release 1.0.0 has brought, and masks its secrets."""
    with app.archive.write() as db:
        _rejudge(
            db, [each for each in entries.ROWS.each(db) if each.id not in known], has_log=False
        )
        secrets.mark_as_due_after_import(db)
    entry_store.have_followed(app, set(), has_rules=True)
    secrets.mask_what_is_due(app)


def _rejudge(db: Connection, given: list[Entry], *, has_log: bool) -> None:
    judged = rejudging.rejudge(db, given, has_log=has_log)
    if judged.demoted:
        entry_store.note_news(
            db,
            f"ideamine now only proposes {count(judged.demoted, 'rule')} that it had taken from "
            "your prompts. /ideas-rules accepts or drops them.",
        )
    if judged.narrowed:
        entry_store.note_news(
            db,
            f"ideamine had spread {count(judged.narrowed, 'rule')} to all projects, and has taken "
            "that back. `ideamine rules --everywhere ID` widens one.",
        )


def _moves(db: Connection) -> dict[str, str]:
    """Worktrees and submodules, which were projects of their own."""
    folders = {each: projects.repository_of(each) for each in relocation.projects_in_use(db)}
    return {former: folder for former, folder in folders.items() if folder != former}
