"""The operation `import_github`, which imports a repository's issues through the user's `gh`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ideamine.app.context import App
from ideamine.app.github import following
from ideamine.app.github.repositories import repository_named
from ideamine.app.interop.backlog_import import import_backlog
from ideamine.app.interop.import_report import IdeaImport
from ideamine.app.operation import operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.limits import MAX_LISTED_IN_MESSAGE
from ideamine.base.projects import can_be_built_in
from ideamine.base.text import clip
from ideamine.ideas import followed_repositories, issue_links, repositories, table
from ideamine.ideas.issue_links import Link
from ideamine.integrations.github import issues, remotes
from ideamine.integrations.github.issues import Repository, Status
from ideamine.interop.backlogs import github, github_identity
from ideamine.interop.backlogs.items import Backlog


@operation(tag="ideas", runs="in_command")
def import_github(
    app: App,
    caller: Caller,
    *,
    repository: str | None = None,
    closed: bool = False,
    labels: Sequence[str] = (),
    follow: bool = True,
    project: str | None = None,
    dry_run: bool = False,
) -> IdeaImport:
    """Import a repository's open issues with your own `gh`, by default those of the folder's.

    `closed` adds the closed ones, and `labels` keeps those that have all of these. With `follow`,
    each idea follows its issue's closing, and marking it done closes the issue.
    """
    address = repository_named(repository, caller, "ideamine import github OWNER/REPO")
    source = issues.look_up(address)
    if project is None:
        folder = _project_for(app, caller, source, is_named=bool(repository))
    else:
        folder = app.project_named(project, caller)
    wanted = [_label_named(source, label) for label in labels]
    with app.jobs.running("github import") as progress:
        records = issues.list_all(
            source.address,
            with_closed=closed,
            labels=wanted,
            on_progress=lambda done, total: progress.report(f"Read {done:,} of {total:,} issues"),
        )

    backlog = github.read(records)
    statuses = [Status.from_record(record, source.login) for record in records]
    by_key = {status.address.key: status for status in statuses}
    if follow:
        backlog = _with_links(backlog, source, by_key)
    name = str(source.address)
    reply = import_backlog(app, caller, backlog, name=name, project=folder, dry_run=dry_run)
    remarks = []
    if not records:
        remarks.append(
            f"It has no {'' if closed else 'open '}issues{' so labelled' * bool(labels)}."
        )
    elif follow:
        remarks.append(_describe_following(source))
    if follow and not dry_run:
        remarks += following.hold_back_earlier_moves(app, source.address)
        remarks += _follow(app, caller, backlog, source, by_key, folder)
    return replace(
        reply, remarks=[*reply.remarks, *remarks], message="\n".join([reply.message, *remarks])
    )


def _project_for(app: App, caller: Caller, source: Repository, *, is_named: bool) -> str | None:
    """Returns the project that is a clone of the repository, and else the caller's."""
    here = None
    if caller.folder and can_be_built_in(caller.folder):
        here = app.project_at(caller.folder)
    if not is_named:
        return here
    with app.archive.read() as db:
        known = repositories.folders(db)
    for folder in filter(None, (here, *known)):
        if any(each.key == source.address.key for each in remotes.addresses_at(folder).values()):
            return folder
    return here


def _label_named(source: Repository, typed: str) -> str:
    for name in source.labels:
        if name.casefold() == typed.strip().casefold():
            return name
    existing = clip(", ".join(source.labels), 300) or "none"
    raise InvalidInput(f"{source.address} has no label {typed!r}. It has {existing}.")


def _with_links(backlog: Backlog, source: Repository, statuses: Mapping[str, Status]) -> Backlog:
    def link_to(status: Status) -> Link:
        return following.new_link(status, following.mode_for_import(source, status))

    items = [replace(item, extra=link_to(statuses[item.key]).to_extra()) for item in backlog.items]
    return replace(backlog, items=items)


def _describe_following(source: Repository) -> str:
    if source.may_triage and not source.is_archived:
        effect = "Marking it done closes the issue for everyone; dropping or removing it does not."
    else:
        effect = "Marking it done closes the issue only if you wrote that."
    return f"Each idea follows its issue's closing. {effect}"


def _follow(
    app: App,
    caller: Caller,
    backlog: Backlog,
    source: Repository,
    statuses: Mapping[str, Status],
    project: str | None,
) -> list[str]:
    """Links the ideas that were here without a link, and returns what following has changed."""
    with app.editing(caller, "import") as editor:
        uids = github_identity.known_ideas(editor.db, backlog, project)
        linked = {pair.uid for pair in issue_links.all_pairs(editor.db)}
        for item in backlog.items:
            uid = uids.get(item.key)
            idea = table.by_uid(editor.db, uid) if uid and uid not in linked else None
            if idea and not idea.removed and item.issue:
                status = statuses[item.key]
                mode = following.mode_for_existing(source, status, idea, item.issue.made_from)
                editor.edit(idea, following.link_for_existing(idea, status, mode).to_fields(idea))
        following.start(app, editor.db, source.address)
        followed = followed_repositories.read(editor.db)[source.address.key]
        # An issue that was closed since the last import is not among the open ones.
        is_behind = any(
            pair.link.address.repository.key == source.address.key
            and issue_links.is_followed(editor.db, pair)
            and pair.link.state != _state_in(statuses, pair.link)
            for pair in issue_links.all_pairs(editor.db)
        )
    if not is_behind:
        return []
    outcome = following.look(app, [followed], is_thorough=True)
    return [*outcome.events[:MAX_LISTED_IN_MESSAGE], *outcome.problems]


def _state_in(statuses: Mapping[str, Status], link: Link) -> str | None:
    status = statuses.get(link.address.key)
    return status.state if status else None
