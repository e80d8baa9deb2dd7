"""Removes what closed builds have left on disk."""

import re
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from ideamine.app.builds import outcomes
from ideamine.app.builds.workspace import Workspace, holding
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.clock import shift_time
from ideamine.base.errors import IdeamineError
from ideamine.base.files import delete_file
from ideamine.builds import jobs
from ideamine.builds.children import Supervisor
from ideamine.builds.files import BuildFiles
from ideamine.builds.repository import folders
from ideamine.ideas import claims, table
from ideamine.ideas.editor import SYSTEM

_RETENTION = timedelta(days=30)
# How long a worker may take to notice that its build is gone.
_WORKER_SECONDS = 5
# The idea's number and the build's id. Any other folder there is not ours.
_FOLDER_NAME = re.compile(r"\d+-([0-9a-f]{8})")


def remove_expired(app: App, now: str) -> None:
    """Forgets the builds that were closed over 30 days before `now`, with their branches."""
    with app.archive.read() as db:
        closed = jobs.in_states(db, jobs.CLOSED)
    for job in closed:
        is_expired = job.updated < shift_time(now, -_RETENTION)
        if not (is_expired or job.disk_bytes):
            continue
        with suppress(IdeamineError, OSError), holding(app, job, seconds=0) as work:
            if work.job != job:  # A retry has brought it back.
                continue
            if is_expired:
                _forget(work)
            else:
                outcomes.clean_up(work)


def release_lost_claims(app: App) -> None:
    """Queues the ideas of this machine's builds that a restored archive does not have."""
    # Under the write lock, for the reason given in `remove_orphans`.
    with app.editing(Caller(actor=SYSTEM), "build") as editor:
        for idea in table.in_lanes(editor.db, ["doing"]):
            claim = claims.claim_of(idea)
            if not claim or claim.kind != "build" or jobs.ROWS.get(editor.db, id=claim.holder):
                continue
            if any(
                folder.name.endswith(f"-{claim.holder}") for folder in app.home.builds.glob("*")
            ):
                editor.edit(idea, claims.release(idea, claim.holder, editor.time_after(idea)))


def remove_orphans(app: App) -> None:
    """Removes the files of builds that the archive no longer has, such as a purged idea's."""
    release_lost_claims(app)
    # Under the write lock, since a new build's folder is made just before its row is stored.
    with app.archive.write() as db:
        known = jobs.folders(db)
        orphans = [folder for folder in app.home.builds.iterdir() if folder.name not in known]
    for folder in orphans:
        name = _FOLDER_NAME.fullmatch(folder.name)
        if not name or folder.is_symlink():
            continue
        with suppress(IdeamineError, OSError):  # It is tried again with the next chores.
            lock = BuildFiles(folder).lock()
            with lock.acquire(timeout=_WORKER_SECONDS):
                Supervisor(name[1]).end_all()
                folders.remove_orphan(folder)
                folders.remove_tree(folder)
            delete_file(Path(lock.lock_file))


def _forget(work: Workspace) -> None:
    """Deletes a build's row, and its branch unless the user has gone on with that."""
    job = work.job
    with suppress(IdeamineError):  # The repository may be gone.
        folders.remove_orphan(work.files.folder)
        if job.tip:
            work.repository.delete_branch(job.branch, job.tip)
    with work.app.archive.write() as db:
        jobs.ROWS.remove(db, id=job.id)
