"""Moves what is remembered of a project to another folder."""

from dataclasses import replace
from sqlite3 import Connection

from ideamine.memory import entries

_WITH_A_PROJECT = ("memories", "facts", "reminders")


def follow_repository(db: Connection, former: str, folder: str) -> None:
    inside = "?2 || substr(workspace, length(?1) + 1)"
    query = (
        f"UPDATE memories SET workspace = {inside} WHERE project = ?1 AND instr(workspace, ?1) = 1"
    )
    db.execute(query, (former, folder))
    db.execute("UPDATE OR IGNORE project_notes SET project = ? WHERE project = ?", (folder, former))
    merge_into(db, former, folder)


def merge_into(db: Connection, former: str, folder: str) -> None:
    """The chats keep the folders in which they ran."""
    moving = entries.ROWS.where(db, "project = ?", former)
    entries.store(db, *(replace(entry, project=folder) for entry in moving))
    for table in (*_WITH_A_PROJECT, "forgotten_entries"):
        db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (folder, former))
    db.execute("DELETE FROM project_notes WHERE project = ?", (former,))


def follow_chat(db: Connection, session: str, former: str, folder: str) -> None:
    """What was said in this chat alone goes to the project in which it did its work."""
    said = entries.ROWS.where(db, "project = ? AND chats = json_array(?)", former, session)
    entries.store(db, *(replace(entry, project=folder) for entry in said))


def repository_seen_at(db: Connection, folder: str) -> str | None:
    """By the memories of what was done there, if that was a worktree of another folder."""
    query = """
        SELECT project FROM memories WHERE workspace = ?1 AND project != ?1
        AND instr(project, ?1 || '/') != 1 AND instr(project, ?1 || '\\') != 1 LIMIT 1
    """
    return next((project for (project,) in db.execute(query, (folder,))), None)


def projects_in_use(db: Connection) -> list[str]:
    each = (f"SELECT project FROM {table}" for table in ("entries", *_WITH_A_PROJECT))
    return [folder for (folder,) in db.execute(" UNION ".join(each)) if folder]
