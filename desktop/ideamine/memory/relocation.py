"""Moves what is remembered of a project to another folder."""

from dataclasses import replace
from sqlite3 import Connection

from ideamine.memory import entries

# Entries have a project too, but go through `entries.store` so that the feed announces them.
_TABLES_WITH_A_PROJECT = ("memories", "facts", "reminders")


def follow_repository(db: Connection, former: str, folder: str) -> None:
    """Follows a repository that was moved on disk, with its chats' folders and its note's state."""
    query = """
        UPDATE memories SET workspace = ?2 || substr(workspace, length(?1) + 1)
        WHERE project = ?1 AND instr(workspace, ?1) = 1
    """
    db.execute(query, (former, folder))
    db.execute("UPDATE OR IGNORE project_notes SET project = ? WHERE project = ?", (folder, former))
    merge_into(db, former, folder)


def merge_into(db: Connection, former: str, folder: str) -> None:
    """Makes one project a part of another. The chats keep the folders in which they ran."""
    moving = entries.ROWS.find(db, project=former)
    entries.store(db, *(replace(entry, project=folder) for entry in moving))
    for table in (*_TABLES_WITH_A_PROJECT, "forgotten_entries"):
        db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (folder, former))
    db.execute("DELETE FROM project_notes WHERE project = ?", (former,))


def follow_chat(db: Connection, session: str, former: str, folder: str) -> None:
    """Moves the entries that only this chat has stated to the project in which it did its work."""
    moving = entries.ROWS.where(db, "project = ? AND chats = json_array(?)", former, session)
    entries.store(db, *(replace(entry, project=folder) for entry in moving))


def repository_seen_at(db: Connection, folder: str) -> str | None:
    """Returns the repository of which `folder` was a worktree, going by earlier chats there."""
    # A project below the folder is no sign of that: the chat had only started above it.
    query = """
        SELECT project FROM memories WHERE workspace = ?1 AND project != ?1
        AND instr(project, ?1 || '/') != 1 AND instr(project, ?1 || '\\') != 1 LIMIT 1
    """
    return next((project for (project,) in db.execute(query, (folder,))), None)


def projects_in_use(db: Connection) -> list[str]:
    """Returns the folder of every project that has an entry, a memory, a fact or a reminder."""
    selects = (f"SELECT project FROM {table}" for table in ("entries", *_TABLES_WITH_A_PROJECT))
    return [folder for (folder,) in db.execute(" UNION ".join(selects)) if folder]
