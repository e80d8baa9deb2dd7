"""One build in the hands of one process: its row, its worktree and its commands."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from filelock import Timeout

from ideamine.app.context import App
from ideamine.base import git
from ideamine.base.errors import Conflict, IdeamineError
from ideamine.base.secrets import masked
from ideamine.base.settings import named
from ideamine.base.text import clip
from ideamine.builds import jobs, setups
from ideamine.builds.agents import agent_named, placeholders
from ideamine.builds.agents.turn import Agent
from ideamine.builds.check_paths import find_paths
from ideamine.builds.children import Supervisor
from ideamine.builds.files import BuildFiles
from ideamine.builds.jobs import BuildJob, CheckResult
from ideamine.builds.repository import folders
from ideamine.builds.repository.repository import Repository
from ideamine.builds.repository.worktree import Worktree
from ideamine.builds.sandbox import commands
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.builds.sandbox.toolchain import confine, is_open
from ideamine.ideas import claims, table
from ideamine.ideas.model import Idea

# Whoever only asks whether a lock is held takes it for an instant.
_LOCK_SECONDS = 2.0
# How often a running step looks whether its idea is still in Doing.
_CLAIM_CHECK_SECONDS = 1
# A longer gap between two looks at a step is the computer's sleep, which no time limit counts.
_MAX_GAP_SECONDS = 5
# A model that keeps running into the sandbox would otherwise fill the page.
_MAX_REFUSALS = 50
# Git's tools cut a longer subject line.
_MAX_SUBJECT_CHARACTERS = 72
# A shell's exit code for a program that it cannot find.
_NOT_FOUND = 127


class Stopped(Conflict):
    """The build is no longer wanted: it was cancelled, or its idea has left Doing."""


class TimedOut(IdeamineError):
    """A step has run for longer than `build_timeout`."""


class Busy(Conflict):
    """Another process is working on the build."""


@contextmanager
def holding(app: App, job: BuildJob, seconds: float = _LOCK_SECONDS) -> Iterator["Workspace"]:
    """Takes a build's lock, and yields the build as it is by then. Raises Busy."""
    lock = BuildFiles.of(app.home, job).lock()
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        raise Busy("That build is running. Wait for it, or cancel it.") from None
    try:
        with app.archive.read() as db:
            current = jobs.ROWS.get(db, id=job.id)
        if not current:
            raise Stopped("That build is gone.")
        yield Workspace(app, current)
    finally:
        lock.release()


class Workspace:
    """A build whose lock this process holds. Each method is safe to repeat after a kill."""

    def __init__(self, app: App, job: BuildJob) -> None:
        self.app = app
        self.job = job
        self.files = BuildFiles.of(app.home, job)
        self.is_cancelled: Callable[[], bool] = lambda: False
        """Whether the job that holds the build, such as a merge, has been cancelled."""
        self._claim_checked = 0.0

    def update(self, **fields: Any) -> None:
        """Changes the build, and stores it."""
        with self.app.archive.write() as db:
            self.update_in(db, **fields)

    def update_in(self, db: Connection, **fields: Any) -> None:
        """Changes the build within the caller's transaction."""
        if not jobs.ROWS.get(db, id=self.job.id):
            raise Stopped("That build is gone.")  # Its idea was purged.
        self.job = replace(self.job, updated=self.app.clock(), **fields)
        jobs.store(db, self.job)

    @property
    def idea(self) -> Idea:
        """The idea as it is now."""
        with self.app.archive.read() as db:
            idea = table.by_uid(db, self.job.idea)
        if not idea:
            raise Stopped("That build is gone.")
        return idea

    @property
    def setup(self) -> setups.Setup:
        with self.app.archive.read() as db:
            return setups.for_project(db, self.job.project)

    @cached_property
    def repository(self) -> Repository:
        return Repository(Path(self.job.project))

    @cached_property
    def agent(self) -> Agent:
        return agent_named(self.job.runner, self.app.settings)

    @property
    def worktree(self) -> Worktree:
        return Worktree(self.repository, self.files.worktree, self.job.branch)

    @cached_property
    def confinement(self) -> Confinement:
        setup = self.setup
        check = find_paths(setup.check_command)
        self.files.scratch.mkdir(exist_ok=True)
        confinement = confine(
            worktree=self.files.worktree,
            scratch=self.files.scratch,
            checkout=Path(self.job.project),
            git_dir=self.repository.git_dir,
            granted_folders=[*setup.readable, *check.scripts],
            hosts=setup.hosts,
            private=[self.app.home.folder, self.app.home.state],
            search_path=os.pathsep.join([setup.search_path, *check.tool_folders]),
        )
        self.files.pictures.mkdir(exist_ok=True)
        return replace(confinement, pictures=self.files.pictures.resolve())

    def target_tip(self) -> str:
        """Returns the commit that the default branch is at."""
        tip = self.repository.tip(self.job.target)
        if not tip:
            raise Conflict(f"The branch {self.job.target} is gone. Discard this build.")
        return tip

    def stop_reason(self) -> str | None:
        """Returns why the build is no longer wanted, or None if it is."""
        if self.files.cancel_marker.exists() or self.is_cancelled():
            return "Cancelled."
        if self.job.is_recheck or time.monotonic() < self._claim_checked + _CLAIM_CHECK_SECONDS:
            return None
        with self.app.archive.read() as db:
            idea = table.by_uid(db, self.job.idea)
        if idea and claims.is_held_by(idea, self.job.id):
            self._claim_checked = time.monotonic()
            return None
        if not idea or idea.removed:
            return "The idea was removed."
        if idea.lane == "doing":
            return "Another chat or machine has taken the idea."
        return f"The idea was moved to {idea.lane}."

    def raise_if_stopped(self) -> None:
        reason = self.stop_reason()
        if reason:
            raise Stopped(reason)

    def supervisor(self, what: str) -> Supervisor:
        """Returns the supervisor for one step. `what` names the step if it times out."""
        minutes = float(self.app.settings.get("build_timeout"))
        elapsed = 0.0
        last_check = time.monotonic()

        def check() -> None:
            nonlocal elapsed, last_check
            self.raise_if_stopped()
            elapsed += min(time.monotonic() - last_check, _MAX_GAP_SECONDS)
            last_check = time.monotonic()
            if elapsed > minutes * 60:
                limit = named("build_timeout")
                raise TimedOut(f"{what} ran for over {minutes:g} min. You can raise {limit}.")

        return Supervisor(self.job.id, check)

    def end_processes(self) -> None:
        """Ends whatever the build still runs, such as what a killed worker has left."""
        Supervisor(self.job.id).end_all()

    def prepare(self) -> None:
        """Makes the worktree unless it is complete: installs on the base, then adds the work.

        The install is not confined, so it only ever sees the default branch's code.
        """
        if self.job.is_prepared and self.worktree.exists():
            return
        self.end_processes()
        self._follow_branch()
        self.update(is_prepared=False, base=self.job.base or self._first_base())
        conflict = self.job.conflict
        base = (conflict and conflict.base) or self.job.base
        assert base
        self.worktree.create(base)
        command = self.setup.install_command
        if command:
            supervisor = self.supervisor("The install")
            log = self.files.install_log
            result = commands.run_install(command, self.confinement, supervisor, log=log)
            if result.exit_code:
                raise Conflict(
                    f"The install failed with exit code {result.exit_code}. "
                    "Read its output, correct it in the project's set-up "
                    "(`ideamine builds setup`), and retry."
                )
        self.worktree.remember_litter()
        tip = self.job.tip or base
        self.worktree.switch(tip, conflict.tree if conflict else None)
        self.update(is_prepared=True, tip=tip)

    def commit(self, description: str = "") -> None:
        """Commits what has changed in the worktree, whether the model or the user has done it."""
        job = self.job
        if not (job.is_prepared and self.worktree.exists()):
            self._follow_branch()
            return
        placeholders.remove(self.files.worktree)  # A chat that was killed leaves them.
        idea = self.idea
        subject = clip(masked(idea.title), _MAX_SUBJECT_CHARACTERS)
        message = "\n\n".join(filter(None, [subject, description, f"Closes IDEA-{idea.number}"]))
        conflict = job.conflict
        new_base = conflict.base if conflict and conflict.tree else None
        committed = self.worktree.commit(masked(message), merged_with=new_base)
        changes: dict[str, Any] = {"tip": committed.tip}
        if conflict and new_base:
            changes |= {"base": new_base, "conflict": replace(conflict, tree=None)}
        if committed.left_out:
            notice = f"Left out, as they cannot be committed: {', '.join(committed.left_out)}"
            changes["report"] = self.report_with(notice=notice)
        if any(getattr(job, name) != value for name, value in changes.items()):
            self.update(**changes)

    def run_check(self, *, confined: bool) -> bool:
        """Runs the project's check on the last commit, and returns whether it has passed."""
        self.prepare()
        self.end_processes()
        command = self.setup.check_command
        supervisor = self.supervisor("The check")
        log = self.files.check_log
        try:
            result = commands.run_check(
                command, self.confinement, supervisor, log=log, confined=confined
            )
            has_passed = result.exit_code == 0
            hidden = self._hidden_paths(command) if confined and not has_passed else []
            if hidden and result.exit_code == _NOT_FOUND:  # No model could mend that.
                raise Conflict(
                    f"The check cannot run, since its sandbox hides {', '.join(hidden)}. Name a "
                    "program of the project by its relative path, or grant its folder in the "
                    "project's set-up (`ideamine builds setup --read FOLDER`). Then check again."
                )
            refused = [*result.refused, *(f"Reading {path}" for path in hidden)]
            report = self.report_with(refused=refused)
        except TimedOut as error:
            with log.open("a", encoding="utf-8") as file:
                file.write(f"\n{error}\n")
            has_passed = False
            report = self.job.report
        finally:
            self.worktree.remember_litter()  # Or the next commit would take what the check left.
        assert self.job.tip
        self.update(last_check=CheckResult(command, self.job.tip, has_passed), report=report)
        return has_passed

    def report_with(
        self, *, refused: list[str] | None = None, notice: str = ""
    ) -> jobs.BuildReport:
        """Returns the build's report with more refusals or a notice, each once."""
        report = self.job.report
        refusals = dict.fromkeys([*report.refused, *map(masked, refused or ())])
        notices = dict.fromkeys(filter(None, [*report.notices, notice]))
        if len(refusals) > _MAX_REFUSALS:
            notices[f"Only the first {_MAX_REFUSALS} refusals are listed."] = None
        return replace(report, refused=list(refusals)[:_MAX_REFUSALS], notices=list(notices))

    def remove_worktree(self) -> None:
        """Removes the worktree and the caches. The branch and the logs stay."""
        folders.remove_orphan(self.files.folder)
        folders.remove_tree(self.files.scratch)
        folders.remove_tree(self.files.agent)
        folders.remove_tree(self.files.pictures)
        self.update(is_prepared=False)

    def _first_base(self) -> str:
        """Returns the commit that a new build starts from."""
        tip = self.target_tip()
        if self.idea.waits_on:
            # What it has waited on may have been merged on the remote, and not yet pulled.
            for fetched in git.default_branch_tips(self.job.project):
                if self.repository.is_ancestor(tip, fetched):
                    tip = fetched
        return tip

    def _hidden_paths(self, command: str) -> list[str]:
        """Returns what a command names, but would find missing in the sandbox."""
        named = find_paths(command).named
        return [str(path) for path in named if not is_open(path.resolve(), self.confinement)]

    def _follow_branch(self) -> None:
        """Takes up commits that the user has put on the branch while it had no worktree."""
        tip = self.job.tip and self.repository.tip(self.job.branch)
        if tip and self.job.tip and not self.repository.is_ancestor(tip, self.job.tip):
            self.update(tip=tip)
