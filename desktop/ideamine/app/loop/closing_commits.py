"""Closes the ideas that a commit names, in any repository that we have been used in."""

import re

from ideamine.app.context import App
from ideamine.base import git
from ideamine.base.caller import Caller, new_id
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.ideas import edits, repositories, table
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.model import NOTE_FIELD
from ideamine.store import meta

_CLOSES = re.compile(
    r"(?:\b(not|\w+n['’]t|partially|partly|almost|will|would|may|might|should|to) +)?"
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(IDEA-\d+(?:(?:,? +and|,) *IDEA-\d+)*)",
    re.IGNORECASE,
)
AUTHORED = "authored"
"""Marks a note as that of a commit, and tells which."""
_SEEN = "repositories last moved"


def follow(app: App) -> None:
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
