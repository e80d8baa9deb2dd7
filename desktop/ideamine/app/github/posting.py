"""The operation `issue`, which makes an idea a GitHub issue."""

import json
import os
from dataclasses import dataclass, replace
from datetime import timedelta
from hashlib import sha256

from ideamine.app.context import App
from ideamine.app.github import following
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import shift_time
from ideamine.base.errors import Conflict, InvalidInput, Unreachable
from ideamine.base.github_addresses import IssueAddress, RepositoryAddress
from ideamine.base.secrets import masked
from ideamine.base.text import clip, count
from ideamine.ideas import edits, issue_links, parsing, table
from ideamine.ideas.issue_links import Link
from ideamine.ideas.model import Idea
from ideamine.integrations.github import gh, issues, remotes

# An earlier try is looked for back to the idea's capture, and this much further for a wrong clock.
_CLOCK_MARGIN = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class IssueReply(Reply):
    """An idea's issue, or with `dry_run` the one that it would become."""

    url: str | None
    """None if there is no issue yet."""
    repository: str
    is_public: bool | None = None
    """None, like the fields below, if the idea had an issue already."""
    title: str | None = None
    body: str | None = None
    labels: list[str] | None = None
    remarks: list[str] | None = None
    """What is masked or left out."""
    digest: str | None = None
    """With `dry_run`, it stands for what would be posted, and for who could read it."""


@operation(runs="in_command")
def issue(
    app: App,
    caller: Caller,
    *,
    id: Id,
    repository: str | None = None,
    dry_run: bool = False,
    digest: str | None = None,
) -> IssueReply:
    """Post an idea as a GitHub issue with your own `gh`. Each then follows the other's closing.

    The title and the text are sent, with secrets masked. `repository` is OWNER/REPO or an address,
    and by default that of the idea's project. An idea that has an issue gets no second one.
    With the `digest` of a dry run, nothing is posted that differs from what that showed.
    """
    with following.lock(app):
        following.catch_up_with_hub(app)
        with app.archive.read() as db:
            (idea,) = table.resolve_references(db, [id])
        address = issue_links.address_of(idea)
        if address and not (repository and _is_gone(idea, address)):
            return _existing_issue(app, caller, idea, address, dry_run)
        if issue_links.state_of(idea.status) != "open":
            raise Conflict(
                f"#{idea.number} is {idea.lane}. Run `ideamine reopen {idea.number}` first.",
                on_page=f"#{idea.number} is {idea.lane}. Reopen it first.",
            )
        target = issues.look_up(_choose_repository(idea, repository, caller))
        if target.is_archived:
            raise Conflict(f"{target.address} is archived. Name another repository.")
        draft = _draft(idea, target)
        if dry_run:
            return replace(draft, digest=_digest(draft), message=_describe_draft(idea, draft))
        if digest and digest != _digest(draft):
            raise Conflict(
                f"Nothing was posted, since #{idea.number} or its repository has changed after "
                "the preview. Preview it again."
            )
        return _post(app, caller, idea, target, draft)


def _choose_repository(idea: Idea, typed: str | None, caller: Caller) -> RepositoryAddress:
    if typed:
        return RepositoryAddress.parse(typed, gh.default_host())
    example = "OWNER/REPO"  # The dialog has a field for it.
    if caller.source == "cli":
        example = f"ideamine issue {idea.number} {example}"
    # Never the current folder for an idea of another project, whose text does not belong there.
    folder = idea.project or caller.folder
    if not (folder and os.path.isdir(folder)):
        raise Conflict(f"#{idea.number} has no project here. Name the repository: `{example}`.")
    return remotes.repository_at(folder, example)


def _draft(idea: Idea, target: issues.Repository) -> IssueReply:
    """Returns what would be posted."""
    text = masked(idea.text)
    # A default title may be cut off inside a secret, which could then no longer be recognised.
    is_default_title = idea.title == parsing.title_of(idea.text)
    title = parsing.title_of(text) if is_default_title else masked(idea.title)
    title = clip(title, gh.MAX_TITLE)
    first_line, _, rest = text.partition("\n")
    body = rest.strip("\n") if _says_no_more(first_line, title) else text
    room = gh.MAX_BODY - len(_with_marker(" ", idea))
    if len(body) > room:
        raise InvalidInput(
            f"An issue can have {room:,} characters, and #{idea.number} has {len(body):,}. "
            "Shorten it first."
        )

    by_tag = {"-".join(parsing.tag_names([name])): name for name in target.labels}
    # GitHub lets only those who triage set labels.
    labels = [by_tag[tag] for tag in idea.tags if tag in by_tag and target.may_triage]
    remarks = []
    if text != idea.text or masked(idea.title) != idea.title:
        remarks.append("Secrets are masked.")
    if idea.notes:
        remarks.append(f"Left out: {count(len(idea.notes), 'note')}.")
    if pictures := idea.attachments:
        remarks.append(f"Left out: {count(len(pictures), 'picture')}, which gh cannot upload.")
    return IssueReply(
        url=None,
        repository=str(target.address),
        is_public=not target.is_private,
        title=title,
        body=body,
        labels=labels,
        remarks=remarks,
    )


def _digest(draft: IssueReply) -> str:
    shown = [draft.repository, draft.is_public, draft.title, draft.body, draft.labels]
    return sha256(json.dumps(shown).encode()).hexdigest()


def _says_no_more(line: str, title: str) -> bool:
    """Returns whether a line is only the title, with or without tags."""
    return title in (" ".join(line.split()), " ".join(parsing.without_tags(line).split()))


def _with_marker(body: str, idea: Idea) -> str:
    return f"{body}\n\n{issue_links.marker_for(idea)}".lstrip("\n")


def _describe_draft(idea: Idea, draft: IssueReply) -> str:
    audience = "which anyone can read" if draft.is_public else "which is private"
    lines = [f"#{idea.number} would be posted to {draft.repository}, {audience}."]
    lines += [*(draft.remarks or ()), "", f"Title: {draft.title}"]
    if draft.labels:
        lines.append(f"Labels: {', '.join(draft.labels)}")
    return "\n".join([*lines, "", draft.body or ""]).rstrip()


def _post(
    app: App, caller: Caller, idea: Idea, target: issues.Repository, draft: IssueReply
) -> IssueReply:
    # An earlier request may have arrived although its answer did not.
    since = shift_time(idea.created, -_CLOCK_MARGIN)
    status = issues.find_own(target, issue_links.marker_for(idea), since)
    heading = f"#{idea.number} is {status.address} already." if status else None
    if not status:
        body = _with_marker(draft.body or "", idea)
        try:
            status = issues.create(target, draft.title or "", body, draft.labels or ())
        except Unreachable as error:
            raise Unreachable(f"{error} Asking again will make no second issue.") from None
    held_back = following.hold_back_earlier_moves(app, target.address)
    _store_link(app, caller, idea, following.link_for_existing(idea, status, "posted"))
    lines = [heading or f"✓ #{idea.number} is now {status.address}", status.address.url]
    lines += [*(draft.remarks or ()), "Each follows the other's closing and reopening.", *held_back]
    return replace(draft, url=status.address.url, message="\n  ".join(lines))


def _existing_issue(
    app: App, caller: Caller, idea: Idea, address: IssueAddress, dry_run: bool
) -> IssueReply:
    """Names the issue that an idea has, and follows it if it was not followed."""
    link = issue_links.link_of(idea)
    message = f"#{idea.number} is {address} already.\n  {address.url}"
    reply = IssueReply(url=address.url, repository=str(address.repository), message=message)
    if dry_run or not gh.knows_host(address.repository.host):  # A file may have named any host.
        return reply
    held_back = following.hold_back_earlier_moves(app, address.repository)
    if link and link.mode != "off":
        with app.archive.write() as db:
            following.start(app, db, address.repository)
    else:
        target = issues.look_up(address.repository)
        record = issues.one(target, address.number)
        if not record:
            raise Conflict(
                f"#{idea.number} was {address}, which is deleted or transferred. "
                f"To post it anew, run `ideamine issue {idea.number} OWNER/REPO`."
            )
        status = issues.Status.from_record(record, target.login)
        _, made_from = issue_links.split_marker(record["body"])
        mode = following.mode_for_existing(target, status, idea, made_from)
        _store_link(app, caller, idea, following.link_for_existing(idea, status, mode))
        message += "\n  It follows that issue from now on."
    return replace(reply, message="\n  ".join([message, *held_back]))


def _is_gone(idea: Idea, address: IssueAddress) -> bool:
    """Returns whether an idea's issue, which is no longer followed, has left its repository."""
    link = issue_links.link_of(idea)
    if not (link and link.mode == "off" and gh.knows_host(address.repository.host)):
        return False
    return not issues.one(issues.look_up(address.repository), address.number)


def _store_link(app: App, caller: Caller, idea: Idea, link: Link) -> None:
    with app.editing(caller, "link") as editor:
        (idea,) = table.resolve_references(editor.db, [idea.uid], removed=True)
        fields = link.to_fields(idea)
        former = idea.source_link
        if former and former.url != link.address.url:  # An idea has room for one link.
            text = f"Came from {former.label} {former.url or ''}"
            fields |= edits.annotate(text, editor.time_after(idea))
        editor.edit(idea, fields)
        following.start(app, editor.db, link.address.repository)
