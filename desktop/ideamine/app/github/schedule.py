"""Decides when GitHub is looked at. Every command asks this, so it reads little and loads less."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from sqlite3 import Connection

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.base.clock import shift_time
from ideamine.ideas import changes, followed_repositories, issue_links

_INTERVAL = timedelta(minutes=2)
# Each failure in a row doubles the interval, up to 32 minutes.
_MAX_DOUBLINGS = 4
# While closings are left over. GitHub blocks an account that changes 80 things in a minute.
_BUSY_INTERVAL = timedelta(minutes=1)
# A move that is undone this soon is never seen on GitHub, where it would notify people.
_UNDO_SECONDS = 5
# Each further move starts that wait again, but only this often.
_MAX_UNDO_WAITS = 6


def due_repositories(app: App) -> list[followed_repositories.Followed]:
    with app.archive.read() as db:
        return [
            followed
            for followed in followed_repositories.read(db).values()
            if _is_time(followed, app.clock()) or _new_moves(db, followed)
        ]


def needs_a_process(app: App) -> bool:
    """Returns whether a look is due that no process is about to take."""
    if not due_repositories(app):
        return False
    try:
        with _waiting_lock(app):
            return True
    except Timeout:
        return False


def follow_while_due(app: App, pause: Callable[[float], object]) -> None:
    """Looks at the repositories that are due. `pause` waits, and returns true to give up."""
    if not due_repositories(app):
        return
    from ideamine.app.github import following  # It would slow down every capture.

    try:
        with _waiting_lock(app):
            while not _wait_for_undo(app, pause) and (due := due_repositories(app)):
                following.look(app, due, is_thorough=False)
    except Timeout:  # Another process is at it.
        return


def _wait_for_undo(app: App, pause: Callable[[float], object]) -> object:
    """Waits until no more linked ideas are being moved. Returns true if `pause` did."""
    seen: set[tuple[str, str]] = set()
    for _ in range(_MAX_UNDO_WAITS):
        with app.archive.read() as db:
            repositories = followed_repositories.read(db).values()
            moves = {move for followed in repositories for move in _new_moves(db, followed)}
        if moves <= seen:
            break
        if pause(_UNDO_SECONDS):
            return True
        seen = moves
    return pause(0)


def _is_time(followed: followed_repositories.Followed, now: str) -> bool:
    interval = _INTERVAL * 2 ** min(max(followed.failures - 1, 0), _MAX_DOUBLINGS)
    if followed.has_more:
        interval = _BUSY_INTERVAL
    # The last look lies in the future if the clock was set back.
    return not shift_time(now, -interval) < followed.tried <= now


def _new_moves(db: Connection, followed: followed_repositories.Followed) -> list[tuple[str, str]]:
    """Returns the uid and the state of each idea whose move GitHub has not been offered yet."""
    if changes.position(db) == followed.seen_change:
        return []
    return [
        (pair.uid, pair.state)
        for pair in issue_links.moved_since(db, followed.seen_change)
        if pair.link.address.repository.key == followed.address.key
        and issue_links.wanted_state(db, pair)
    ]


def _waiting_lock(app: App) -> FileLock:
    return FileLock(app.home.state / "github-timer.lock", timeout=0)
