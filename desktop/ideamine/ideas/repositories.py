"""Remembers this machine's repositories, to know one that has moved or is on another."""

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
    return [folder for (folder,) in db.execute("SELECT folder FROM repositories")]


def is_known(db: Connection, folder: str) -> bool:
    return bool(db.execute("SELECT 1 FROM repositories WHERE folder = ?", (folder,)).fetchone())


def register(editor: Editor, folder: str, marks: set[str]) -> list[str]:
    """Takes over the ideas of each vanished repository with one of these marks, and names it."""
    db, gone = editor.db, []
    for former, former_marks in db.execute("SELECT folder, marks FROM repositories").fetchall():
        if marks.intersection(json.loads(former_marks)) and not os.path.exists(former):
            inside = [p for p in table.project_counts(db) if p.startswith(former + os.sep)]
            for idea in list(table.in_lanes(db, LANES, [former, *inside])):
                editor.edit(idea, {"project": folder})
            db.execute("DELETE FROM repositories WHERE folder = ?", (former,))
            gone.append(former)
    db.execute("REPLACE INTO repositories VALUES (?, ?)", (folder, json.dumps(sorted(marks))))
    _recognise(db)
    return gone


def all_marks(db: Connection) -> dict[str, list[str]]:
    """By folder, for the repositories of every machine. One without ideas is nobody's business."""
    query = """
        SELECT folder, marks FROM foreign_repositories UNION SELECT folder, marks FROM repositories
        WHERE EXISTS (SELECT 1 FROM ideas WHERE project = folder)
    """
    marks: dict[str, set[str]] = {}
    for folder, listed in db.execute(query):
        marks.setdefault(folder, set()).update(_shared(listed))
    return {folder: sorted(marks[folder]) for folder in sorted(marks) if marks[folder]}


def learn(db: Connection, marks: Mapping[str, Sequence[str]]) -> None:
    known = all_marks(db)
    query = """
        INSERT INTO foreign_repositories (folder, marks) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET marks = excluded.marks
    """
    for folder, listed in marks.items():
        db.execute(query, (folder, json.dumps(sorted({*listed, *known.get(folder, ())}))))
    _recognise(db)


def _recognise(db: Connection) -> None:
    """Only our view of an idea changes. Its history keeps the folder that its machine gave."""
    ours = {folder: _shared(marks) for folder, marks in db.execute("SELECT * FROM repositories")}
    for folder, marks, before in db.execute("SELECT * FROM foreign_repositories").fetchall():
        theirs = _shared(marks)
        here = max(ours, key=lambda own: len(ours[own] & theirs), default=None)
        if here is None or here == before or folder in ours or not ours[here] & theirs:
            continue
        db.execute("UPDATE foreign_repositories SET here = ? WHERE folder = ?", (here, folder))
        moving = "UPDATE ideas SET project = ? WHERE project = ? RETURNING uid"
        for (uid,) in db.execute(moving, (here, folder)).fetchall():
            feed.append(db, FEED_KIND, uid)


def _shared(marks: str) -> set[str]:
    """Those that every clone has."""
    return {mark for mark in json.loads(marks) if not mark.startswith("made:")}
