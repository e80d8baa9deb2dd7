"""Long work that any process can follow and cancel. A job runs for as long as its lock is held."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Literal

from filelock import FileLock, Timeout

from ideamine.base.caller import new_id
from ideamine.base.clock import Clock
from ideamine.base.errors import IdeamineError, NotFound
from ideamine.base.files import delete_file
from ideamine.store.archive import Archive

State = Literal["running", "done", "failed", "cancelled", "interrupted"]
_KEPT = 200
_STOP_SECONDS = 10


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    state: State
    started: str
    ended: str | None
    message: str


class Jobs:
    def __init__(self, archive: Archive, clock: Clock, stopping: threading.Event) -> None:
        self._archive = archive
        self._clock = clock
        self._locks = archive.path.parent / "jobs"
        self._stopping = stopping
        self._running: set[str] = set()

    def stop_all(self) -> None:
        """Cancel the jobs of this process, and wait until their children have ended."""
        self._stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)

    @contextmanager
    def running(self, kind: str) -> Iterator["Progress"]:
        """The job is done when the block ends, and failed if it raises."""
        progress = Progress(self, new_id())
        with self._archive.write() as db:  # First, as it creates the folder.
            db.execute("DELETE FROM jobs WHERE seq <= (SELECT max(seq) FROM jobs) - ?", (_KEPT,))
        lock = FileLock(self._locks / progress.id)
        self._running.add(progress.id)
        try:
            with lock:
                with self._archive.write() as db:
                    values = (progress.id, kind, self._clock())
                    db.execute("INSERT INTO jobs (id, kind, started) VALUES (?, ?, ?)", values)
                try:
                    yield progress
                except BaseException as error:
                    is_cancel = progress.is_cancelled() or not isinstance(error, Exception)
                    known = isinstance(error, IdeamineError | OSError)
                    message = str(error) if known else f"It ended with {type(error).__name__}."
                    self._end(progress.id, "cancelled" if is_cancel else "failed", message)
                    raise
                self._end(progress.id, "done", None)
        finally:
            self._running.discard(progress.id)
            with suppress(OSError):
                delete_file(self._locks / progress.id)

    def get(self, job_id: str) -> Job:
        for job in self._where("id = ?", job_id):
            return job
        raise NotFound(f"No job {job_id}.")

    def is_running(self, job_id: str) -> bool:
        return any(job.state == "running" for job in self._where("id = ?", job_id))

    def latest(self, how_many: int, kind: str | None = None) -> list[Job]:
        return self._where("kind = coalesce(?, kind) ORDER BY seq DESC LIMIT ?", kind, how_many)

    def cancel(self, job_id: str) -> None:
        with self._archive.write() as db:
            db.execute("UPDATE jobs SET cancel_asked = 1 WHERE id = ?", (job_id,))

    def is_cancelled(self, job_id: str) -> bool:
        with self._archive.read() as db:
            asked = db.execute("SELECT 1 FROM jobs WHERE id = ? AND cancel_asked", (job_id,))
            return self._stopping.is_set() or bool(asked.fetchone())

    def report(self, job_id: str, message: str) -> None:
        with self._archive.write() as db:
            db.execute("UPDATE jobs SET message = ? WHERE id = ?", (message, job_id))

    def _end(self, job_id: str, state: State, message: str | None) -> None:
        query = "UPDATE jobs SET state = ?, ended = ?, message = coalesce(?, message) WHERE id = ?"
        with self._archive.write() as db:
            db.execute(query, (state, self._clock(), message, job_id))

    def _where(self, condition: str, *arguments: object) -> list[Job]:
        def read() -> list[Job]:
            query = f"SELECT id, kind, state, started, ended, message FROM jobs WHERE {condition}"
            with self._archive.read() as db:
                return [Job(*row) for row in db.execute(query, arguments)]

        jobs = read()
        unlocked = {job.id for job in jobs if job.state == "running" and not self._is_held(job.id)}
        # Read again, since a job may have ended in good order between the two looks.
        return [
            replace(job, state="interrupted")
            if job.state == "running" and job.id in unlocked
            else job
            for job in (read() if unlocked else jobs)
        ]

    def _is_held(self, job_id: str) -> bool:
        with suppress(Timeout):
            if (path := self._locks / job_id).exists():
                with FileLock(path, timeout=0):
                    pass
                delete_file(path)
            return False
        return True


@dataclass(frozen=True)
class Progress:
    """A running job's own handle."""

    jobs: Jobs
    id: str

    def report(self, message: str) -> None:
        self.jobs.report(self.id, message)

    def is_cancelled(self) -> bool:
        return self.jobs.is_cancelled(self.id)


def forget_results(db: Connection) -> None:
    """They may quote an idea that has been purged."""
    db.execute("UPDATE jobs SET message = '' WHERE state = 'done' AND kind != 'watch'")
