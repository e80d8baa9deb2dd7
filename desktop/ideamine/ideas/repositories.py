"""Recognises a git repository that has moved, or that has another path on another machine.

A repository is known by its marks: its root commits, its origin, and when its `.git` was made (see
`projects.repository_fingerprints`). Two folders that share a mark are the same repository.
"""

import json
import os
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from ideamine.ideas import table
from ideamine.ideas.changes import FEED_KIND
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import LANES
from ideamine.store import feed


def folders(db: Connection) -> list[str]:
    """Returns the folders of this machine's registered repositories."""
    return [folder for (folder,) in db.execute("SELECT folder FROM repositories")]


def is_known(db: Connection, folder: str) -> bool:
    """Returns whether a folder is registered as a repository of this machine."""
    return bool(db.execute("SELECT 1 FROM repositories WHERE folder = ?", (folder,)).fetchone())


def register(editor: Editor, folder: str, marks: set[str]) -> list[str]:
    """Registers a repository of this machine, and returns the folders that it has moved from.

    Those are the registered folders that share a mark with it and no longer exist. Their ideas
    move to `folder`.
    """
    db = editor.db
    former_folders = []
    for former, former_marks in db.execute("SELECT folder, marks FROM repositories").fetchall():
        if marks.intersection(json.loads(former_marks)) and not os.path.exists(former):
            # The Node plugin recorded subfolders as projects of their own.
            subfolders = [
                project
                for project in table.project_counts(db)
                if project.startswith(former + os.sep)
            ]
            # A list, because the loop edits the rows that the query reads.
            for idea in list(table.in_lanes(db, LANES, [former, *subfolders])):
                editor.edit(idea, {"project": folder})
            db.execute("DELETE FROM repositories WHERE folder = ?", (former,))
            former_folders.append(former)
    db.execute("REPLACE INTO repositories VALUES (?, ?)", (folder, json.dumps(sorted(marks))))
    _match_foreign_repositories(db)
    return former_folders


def all_marks(db: Connection) -> dict[str, list[str]]:
    """Returns the marks to send to other machines, by folder, for the repositories of all machines.

    A local repository that has no ideas stays private.
    """
    query = """
        SELECT folder, marks FROM foreign_repositories UNION SELECT folder, marks FROM repositories
        WHERE EXISTS (SELECT 1 FROM ideas WHERE project = folder)
    """
    marks: dict[str, set[str]] = {}
    for folder, marks_json in db.execute(query):
        marks.setdefault(folder, set()).update(_portable_marks(marks_json))
    return {folder: sorted(marks[folder]) for folder in sorted(marks) if marks[folder]}


def add_foreign_marks(db: Connection, marks: Mapping[str, Sequence[str]]) -> None:
    """Adds the marks that another machine has sent, by folder, and matches them to local ones."""
    stored = all_marks(db)
    query = """
        INSERT INTO foreign_repositories (folder, marks) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET marks = excluded.marks
    """
    for folder, received in marks.items():
        combined = sorted({*received, *stored.get(folder, ())})
        db.execute(query, (folder, json.dumps(combined)))
    _match_foreign_repositories(db)


def _match_foreign_repositories(db: Connection) -> None:
    """Files the ideas of other machines' repositories under the local clone, where there is one.

    Only the `ideas` table changes. The history keeps the folder that the other machine gave.
    """
    local_marks = {
        folder: _portable_marks(marks) for folder, marks in db.execute("SELECT * FROM repositories")
    }
    for folder, marks, old_clone in db.execute("SELECT * FROM foreign_repositories").fetchall():
        if folder in local_marks:
            continue  # It has the same path here.
        foreign_marks = _portable_marks(marks)
        shared = {local: len(own & foreign_marks) for local, own in local_marks.items()}
        clone = max(shared, key=shared.__getitem__, default=None)
        if clone is None or not shared[clone] or clone == old_clone:
            continue
        db.execute("UPDATE foreign_repositories SET here = ? WHERE folder = ?", (clone, folder))
        query = "UPDATE ideas SET project = ? WHERE project = ? RETURNING uid"
        for (uid,) in db.execute(query, (clone, folder)).fetchall():
            feed.append(db, FEED_KIND, uid)


def _portable_marks(marks_json: str) -> set[str]:
    """Returns the marks that every clone has: all but the time at which this clone was made."""
    return {mark for mark in json.loads(marks_json) if not mark.startswith("made:")}
