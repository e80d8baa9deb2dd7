"""Closes an idea when a commit that says "Closes IDEA-12" reaches the default branch.

In a repository with no default branch, any branch counts but those of unattended builds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.base import git, secrets
from ideamine.base.caller import Caller, new_id
from ideamine.base.text import clip
from ideamine.ideas import editor as editors
from ideamine.ideas import edits, renumbering, repositories
from ideamine.ideas.model import NOTE_FIELD, Idea, Note
from ideamine.store import meta

USERS_BRANCHES = ("--exclude=ideamine/*", "--exclude=ideamine-[0-9]*", "--branches")
"""Arguments for `git log`: all local branches but those of unattended builds."""

MERGED_KEY = "merged"
"""Marks the note that a merged build leaves, which stands for all of that build's commits."""

# Matches "Closes IDEA-12" and "fixed: IDEA-3, IDEA-4 and IDEA-5". The groups are a word that takes
# the claim back, as in "will fix" or "doesn't close", the verb, and the list of ideas.
_CLOSING_PHRASE = re.compile(
    r"(?:\b(not|\w+n['’]t|partially|partly|almost|will|would|may|might|should|to) +)?"
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(IDEA-\d+(?:(?:,? +and|,) *IDEA-\d+)*)",
    re.IGNORECASE,
)
# Arguments for `git log`.
_MENTIONS_AN_IDEA = "--grep=IDEA-"
_RECENT = "--since=90.days"
# The key under which a closing note holds its commit's author date. Unlike the hash, that date
# survives a rebase.
_AUTHORED = "authored"
# The meta keys of each repository's last `git.branches_stamp`, and of its `_LastLook`. They differ
# while closing is switched off.
_LAST_MOVED = "repositories last moved"
_LAST_LOOKS = "repositories last read"


@dataclass(frozen=True)
class _LastLook:
    """What a repository was like when its commits were last read."""

    stamp: int = 0
    default_tips: list[str] = field(default_factory=list)
    unmerged: dict[str, str] = field(default_factory=dict)
    """By name, the last commit of each branch that would close an idea, even if it is deleted."""


def follow_commits(app: App) -> list[str]:
    """Closes the ideas that the user's commits close, in each known repository.

    Returns the repositories whose branches have moved since the last call, also if closing is off.
    """
    with app.archive.read() as db:
        last_stamps = meta.read(db, _LAST_MOVED) or {}
        last_looks = meta.read(db, _LAST_LOOKS) or {}
        folders = repositories.folders(db)
    # These come from file times. git is started only for a repository whose stamp has changed.
    stamps = {folder: git.branches_stamp(folder) for folder in folders}
    looks = {}
    for folder, stamp in stamps.items():
        look = _LastLook(**last_looks.get(folder, {}))
        if stamp not in (0, look.stamp) and app.settings.is_on("close_by_commit"):
            look = _read_repository(app, folder, stamp, look)
        looks[folder] = asdict(look)
    if stamps != last_stamps or looks != last_looks:
        with app.archive.write() as db:
            meta.write(db, _LAST_MOVED, stamps)
            meta.write(db, _LAST_LOOKS, looks)
    return [folder for folder in folders if stamps[folder] not in (0, last_stamps.get(folder))]


def was_closed_by_commit(idea: Idea) -> bool:
    """Returns whether an idea is done, and a closing commit arrived with that move or after it."""
    if idea.lane != "done":
        return False
    return any(is_closing_note(note) and note.at >= (idea.closed or "") for note in idea.notes)


def is_closing_note(note: Note) -> bool:
    """Returns whether a note is the one that a commit leaves on the idea that it closes."""
    return _AUTHORED in note.extra


def _read_repository(app: App, folder: str, stamp: int, last: _LastLook) -> _LastLook:
    """Closes the ideas that one repository's commits close, and returns what it is like now."""
    tips = git.default_branch_tips(folder)
    if not tips:
        _close(app, folder, _mentions(folder, _RECENT, *USERS_BRANCHES))
        # Only what a detached HEAD has of its own, since a build's commit may be checked out.
        _close(app, folder, _mentions(folder, _RECENT, "HEAD", "--not", "--branches"))
        return _LastLook(stamp)

    # Recent commits are read again each time, since their idea may only now have come by sync.
    _close(app, folder, _mentions(folder, _RECENT, *tips))
    unmerged = _unmerged_branches(app, folder, tips, last)
    if tips != last.default_tips:
        _close(app, folder, _mentions(folder, *tips, "--not", *last.default_tips))
        # A squash may have another message and another author, so it is known by its changes.
        for name, tip in list(unmerged.items()):
            commits = _pending(app, folder, _mentions(folder, tip, "--not", *tips))
            if not commits:
                del unmerged[name]
            elif git.was_squashed(folder, tip, into=tips, since=last.default_tips):
                _close(app, folder, commits)
                del unmerged[name]
    return _LastLook(stamp, tips, unmerged)


def _unmerged_branches(app: App, folder: str, tips: list[str], last: _LastLook) -> dict[str, str]:
    """Returns the last commit of each branch that would close an idea, by the branch's name."""
    branches = {}
    if last.unmerged:
        # A branch that was merged on the remote is often deleted before that merge is fetched.
        existing = git.local_branches(folder)
        branches = {name: tip for name, tip in last.unmerged.items() if name not in existing}
    commits = _pending(app, folder, _mentions(folder, "--branches", "--not", *tips))
    if commits:
        branches |= git.local_branches(folder, containing=[commit.id for commit in commits])
    return branches


def _mentions(folder: str, *revisions: str) -> list[git.Commit]:
    return git.own_commits(folder, _MENTIONS_AN_IDEA, *revisions)


def _pending(app: App, folder: str, commits: list[git.Commit]) -> list[git.Commit]:
    """Returns the commits that have an idea left to close."""
    with app.archive.read() as db:
        return [commit for commit in commits if _ideas_closed_by(db, folder, commit)]


def _close(app: App, folder: str, commits: list[git.Commit]) -> None:
    """Moves the ideas that these commits close to Done, each with a note."""
    for commit in _pending(app, folder, commits):
        with app.editing(Caller(actor=editors.SYSTEM), "commit") as editor:
            for idea in _ideas_closed_by(editor.db, folder, commit):
                at = editor.time_after(idea)
                text = f"Closed by commit {clip(secrets.masked(commit.line), 120)}"
                note = {"at": at, "text": text, _AUTHORED: commit.authored}
                editor.edit(idea, edits.move(idea, "done", at) | {NOTE_FIELD + new_id(): note})


def _ideas_closed_by(db: Connection, folder: str, commit: git.Commit) -> list[Idea]:
    """Returns the ideas that a commit in `folder` closes, and has not closed before."""
    ideas = {}
    for verb, number in _closing_references(commit.message):
        # The commit may be from before a join gave its idea another number.
        holders = renumbering.numbered_at(db, number, commit.authored)
        if any(_has_closed(commit, idea) for idea in holders):
            continue
        for idea in holders[:1]:
            # "Fixes IDEA-12" is also how another tracker's issue is named, so it counts only in
            # the idea's own project.
            if not verb.startswith("close") and idea.project not in (None, folder):
                continue
            if any(MERGED_KEY in note.extra and note.at >= commit.authored for note in idea.notes):
                continue
            if not idea.removed:
                ideas[idea.uid] = idea
    return list(ideas.values())


def _has_closed(commit: git.Commit, idea: Idea) -> bool:
    """Returns whether a commit has closed an idea. It does so once, so that it can be reopened."""
    return any(note.extra.get(_AUTHORED) == commit.authored for note in idea.notes)


def _closing_references(message: str) -> Iterator[tuple[str, int]]:
    """Yields the lowercase verb and the number for each idea that a commit message closes."""
    if message.startswith("Revert "):  # It quotes the message of the commit that it takes back.
        return
    for hedge, verb, references in _CLOSING_PHRASE.findall(message):
        if not hedge:
            for number in re.findall(r"\d{1,15}", references):
                yield verb.lower(), int(number)
