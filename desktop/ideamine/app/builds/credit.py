"""Decides which commits a chat's build has made.

A repository also gains commits from the user, from other chats and from pulls. So a commit is
credited only on evidence: the build's chat made it, or its message names the idea.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ideamine.app.builds.closing_commits import USERS_BRANCHES
from ideamine.app.context import App
from ideamine.base import git
from ideamine.builds.table import ROWS, Build
from ideamine.chats import shipping
from ideamine.chats.chat import ChatMessage, CommandRun, Event, FileEdit
from ideamine.ideas import renumbering, table
from ideamine.interop.transcripts import live

# "IDEA-12", "idea 12" or "idea #12". A bare "#12" is far more often an issue or a pull request.
_IDEA_REFERENCE = re.compile(r"\bidea(?:-| #?)(\d{1,15})\b", re.IGNORECASE)
# git writes these subjects itself, and they only quote another commit's or a branch's name.
_QUOTING_SUBJECTS = ("Revert ", "Merge ")
# Later than any time.
_NEVER = "9999"


@dataclass(frozen=True)
class _Candidate:
    """A commit of the user's that is no older than the build."""

    folder: str
    commit: git.Commit


def commits_of(app: App, build: Build) -> list[git.Commit]:
    """Returns the commits of a build that has ended, the oldest first."""
    with app.archive.read() as db:
        idea = table.by_uid(db, build.idea)
        attempts = ROWS.find(db, idea=build.idea)
        same_chat = ROWS.find(db, session=build.session)
        # The chat goes on with the number that it was told, also after a renumbering.
        own_numbers = renumbering.numbers_since(db, idea, build.started) if idea else set()
    candidates = _candidates(build)
    if not (idea and candidates):
        return []

    events = []
    with suppress(OSError):
        if transcript := live.transcript_of(build.session):
            events = live.events_since(transcript, build.started)
    others = [other for other in same_chat if other.id != build.id]
    made = set(_made_in_chat(build, others, events, candidates))
    next_attempt = _next_start(build, attempts)

    credited = []
    for candidate in candidates:
        commit = candidate.commit
        numbers = {int(number) for number in _IDEA_REFERENCE.findall(commit.message)}
        has_our_number = not numbers.isdisjoint(own_numbers)
        if candidate in made:
            is_ours = not numbers or has_our_number
        else:
            # git has whole seconds only.
            is_in_time = build.started[:19] <= commit.authored[:19] < next_attempt
            is_named = has_our_number and not commit.subject.startswith(_QUOTING_SUBJECTS)
            is_ours = is_in_time and is_named
        if is_ours:
            credited.append(commit)
    return credited


def _candidates(build: Build) -> list[_Candidate]:
    """Returns the user's new commits, on any branch, where the chat is and where the idea is."""
    revisions = [f"--since={build.started}", *USERS_BRANCHES, "HEAD"]
    if build.base:
        revisions.append(f"^{build.base}")
    candidates: dict[str, _Candidate] = {}
    for folder in dict.fromkeys(filter(None, (build.folder, build.project))):
        for commit in git.own_commits(folder, *revisions):
            candidates.setdefault(commit.id, _Candidate(folder, commit))
    return list(candidates.values())


def _made_in_chat(
    build: Build, others: list[Build], events: list[tuple[str, Event]], candidates: list[_Candidate]
) -> Iterator[_Candidate]:
    """Yields the commits that a chat made for a build. `others` are its builds of other ideas.

    After the build's end, the chat may turn to anything. Then a commit counts only if it takes in
    what the build left uncommitted.
    """
    end = build.ended or _NEVER
    next_build = max(end, _next_start(build, others))
    uncommitted: set[str] = set()
    # Edits by shell commands leave no record. So a build with no commit also gets the first one
    # after its end, unless the user has spoken or a file was edited by then.
    expects_commit = True
    for at, event in events:
        if at > next_build:
            break
        if isinstance(event, FileEdit) and at <= end:
            uncommitted.add(Path(event.path).as_posix())
        elif at > end and _starts_other_work(event):
            expects_commit = False
        elif isinstance(event, CommandRun):
            # With two ideas in Doing, nothing shows which of them a commit is for.
            is_shared = any(other.started <= at <= (other.ended or _NEVER) for other in others)
            for candidate in _commits_by(event, at, candidates):
                taken_in = _files_taken_in(candidate, uncommitted)
                uncommitted -= taken_in
                if not is_shared and (at <= end or taken_in or expects_commit):
                    yield candidate
                expects_commit = False


def _starts_other_work(event: Event) -> bool:
    return isinstance(event, FileEdit) or (isinstance(event, ChatMessage) and event.role == "user")


def _commits_by(run: CommandRun, at: str, candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """Yields the commits that a shell command made, which had returned by `at`."""
    for made in shipping.commits_made_by(run):
        same = [each for each in candidates if made.hash and each.commit.id.startswith(made.hash)]
        if not same:
            # A quiet commit shows no hash, and a rebase changes it. Its subject and date stay.
            earlier = (each for each in candidates if each.commit.authored[:19] <= at[:19])
            same = [each for each in earlier if _has_subject(each.commit, made.subject)]
        if same:
            yield max(same, key=lambda each: each.commit.authored)


def _has_subject(commit: git.Commit, subject: str) -> bool:
    """Returns whether a commit has this subject, as git printed it or as a shell was given it."""
    # git prints the first paragraph as one line, and the shell takes out backslashes.
    forms = (commit.subject, commit.message.partition("\n\n")[0])
    wanted = subject.replace("\\", "").split()
    return any(form.replace("\\", "").split() == wanted for form in forms)


def _files_taken_in(candidate: _Candidate, paths: set[str]) -> set[str]:
    """Returns those of some full paths that a commit changes, in whichever worktree they lie."""
    if not paths:
        return set()
    changed = git.changed_files(candidate.folder, candidate.commit.id)
    endings = tuple(f"/{path}" for path in changed)
    return {path for path in paths if path.endswith(endings)}


def _next_start(build: Build, builds: list[Build]) -> str:
    """Returns when the first of some builds began that is later than `build`."""
    return min((each.started for each in builds if each.started > build.started), default=_NEVER)
