"""The operations that show, start, stop and hasten the following of GitHub issues."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ideamine.app.context import App
from ideamine.app.github import following, schedule
from ideamine.app.ideas import wording
from ideamine.app.operation import Changed, Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput, NotFound, Unreachable
from ideamine.base.github_addresses import RepositoryAddress
from ideamine.base.text import count
from ideamine.ideas import followed_repositories, issue_links, table
from ideamine.integrations.github import gh, issues, remotes

_NONE_LINKED = (
    "No idea is linked to a GitHub issue. "
    "`ideamine import github` brings issues in, and `ideamine issue NUMBER` makes one."
)


@dataclass(frozen=True, kw_only=True)
class LinkedRepository:
    """A repository whose issues are linked to ideas."""

    name: str
    is_followed: bool
    """Whether this machine follows it. Another machine may have made the links."""
    linked: int
    waiting: int
    """How many issues are yet to be closed or reopened."""
    last_look: str | None
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class LinkedRepositories(Reply):
    """The repositories with linked issues. `events` is what the request has changed."""

    repositories: list[LinkedRepository]
    events: list[str]


@operation()
def github(app: App, caller: Caller) -> LinkedRepositories:
    """List the repositories whose issues are linked to ideas. Nothing is contacted."""
    return _overview(app, [])


@operation(runs="in_command")
def github_now(app: App, caller: Caller) -> LinkedRepositories:
    """Bring every linked idea and its GitHub issue into step, without waiting for the timer."""
    with app.archive.read() as db:
        repositories = list(followed_repositories.read(db).values())
    outcome = following.look(app, repositories, is_thorough=True)
    if outcome.problems:
        raise Unreachable("\n".join([*outcome.events, *outcome.problems]))
    return _overview(app, outcome.events)


@operation(runs="in_caller", internal=True)
def github_due(app: App, caller: Caller) -> Reply:
    """Do what the app's timer does for GitHub, for a command that ran without the app."""
    schedule.follow_while_due(app, time.sleep)
    return Reply()


@operation(runs="in_command")
def follow_github(app: App, caller: Caller, *, repository: str | None = None) -> LinkedRepositories:
    """Have this machine follow a repository's linked issues. By default that is the folder's."""
    address = repository_named(repository, caller, "ideamine github follow OWNER/REPO")
    issues.look_up(address)
    with app.archive.write() as db:
        following.start(app, db, address)
    return _overview(app, [f"This machine follows {address}."])


@operation()
def unfollow_github(
    app: App, caller: Caller, *, ids: Sequence[Id] = (), repository: str | None = None
) -> Changed:
    """Stop following the issues of some ideas or, on this machine, those of a whole repository."""
    if bool(ids) == bool(repository):
        raise InvalidInput("Name either ideas or one repository.")
    if repository:
        address = RepositoryAddress.parse(repository, gh.default_host())
        with app.archive.write() as db:
            if address.key not in followed_repositories.read(db):
                raise NotFound(f"{address} is not followed. `ideamine github` lists what is.")
            followed_repositories.delete(db, address.key)
        message = (
            f"This machine no longer follows {address}. "
            f"`ideamine github follow {address}` takes that up again."
        )
        return Changed(action=caller.change_id, ideas=[], message=message)

    with app.editing(caller, "unlink") as editor:
        ideas = table.resolve_references(editor.db, ids)
        for idea in ideas:
            link = issue_links.link_of(idea)
            if not link:
                raise Conflict(f"#{idea.number} follows no GitHub issue.")
            editor.edit(idea, replace(link, mode="off").to_fields(idea))
        ideas = table.by_uids(editor.db, [idea.uid for idea in ideas])
    message = (
        f"✓ No longer following GitHub: {wording.numbers([idea.number for idea in ideas])}\n"
        "  `ideamine issue NUMBER` takes that up again."
    )
    return Changed(action=caller.change_id, ideas=ideas, message=message)


def repository_named(typed: str | None, caller: Caller, example: str) -> RepositoryAddress:
    """Returns the repository that the user named, or else that of the caller's folder."""
    if typed:
        return RepositoryAddress.parse(typed, gh.default_host())
    if not caller.folder:
        raise InvalidInput(f"Name the repository: `{example}`.")
    return remotes.repository_at(caller.folder, example)


def problems(app: App) -> list[str]:
    """Returns a line for each repository whose last look has failed."""
    with app.archive.read() as db:
        repositories = followed_repositories.read(db).values()
    return [
        f"{following.describe_problem(each.address, each.problem)} "
        "ideamine keeps trying, and `ideamine github now` tries at once."
        for each in repositories
        if each.problem
    ]


def linked_repositories(app: App) -> list[LinkedRepository]:
    with app.archive.read() as db:
        followed = followed_repositories.read(db)
        pairs = [pair for pair in issue_links.all_pairs(db) if issue_links.is_followed(db, pair)]
        waiting = {pair.uid for pair in pairs if issue_links.wanted_state(db, pair)}
    addresses = {pair.link.address.repository.key: pair.link.address.repository for pair in pairs}
    addresses |= {key: each.address for key, each in followed.items()}
    listed = []
    for key, address in sorted(addresses.items()):
        uids = {pair.uid for pair in pairs if pair.link.address.repository.key == key}
        state = followed.get(key)
        listed.append(
            LinkedRepository(
                name=str(address),
                is_followed=bool(state),
                linked=len(uids),
                waiting=len(uids & waiting),
                last_look=state.tried if state else None,
                problem=state.problem if state else None,
            )
        )
    return listed


def describe(repository: LinkedRepository) -> str:
    line = f"{repository.name}: {count(repository.linked, 'linked idea')}"
    if repository.waiting:
        line += f", {count(repository.waiting, 'issue')} to close or reopen"
    if not repository.last_look:
        return f"{line}. Not followed here; `ideamine github follow {repository.name}` starts that."
    if repository.problem:
        return f"{line}. {repository.problem}"
    return f"{line}, last looked at {local_time(repository.last_look)}."


def _overview(app: App, events: list[str]) -> LinkedRepositories:
    repositories = linked_repositories(app)
    message = "\n".join([*events, *map(describe, repositories)]) or _NONE_LINKED
    return LinkedRepositories(repositories=repositories, events=events, message=message)
