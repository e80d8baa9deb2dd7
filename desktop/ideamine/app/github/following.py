"""One look at GitHub: moves the ideas whose issues have moved, and the issues whose ideas have.

`ideas/issue_links.py` has the rules. Every change here is the system's, so the user's undo passes
over it, and no transaction spans a request.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

from filelock import FileLock

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, describe_os_error
from ideamine.base.github_addresses import RepositoryAddress
from ideamine.ideas import changes, edits, followed_repositories, issue_links, table
from ideamine.ideas.editor import SYSTEM, Editor
from ideamine.ideas.followed_repositories import Followed
from ideamine.ideas.issue_links import Link, Mode, Pair
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea
from ideamine.integrations.github import issues
from ideamine.integrations.github.issues import Status
from ideamine.interop.node_plugin.records import derived_uid

# For one repository in a look that nobody asked for. GitHub limits how fast an account may write.
_MAX_ISSUES_MOVED = 20
_HUB_SECONDS = 10
_WHAT_WAS_DONE = {
    "open": "Reopened {}",
    "done": "Closed {} as completed",
    "dropped": "Closed {} as not planned",
}


@dataclass
class Outcome:
    """What a look has done, in a sentence each, and what it could not do."""

    events: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def lock(app: App) -> FileLock:
    """Returns the lock that is held while issues are made or moved, so that each happens once."""
    app.home.create()
    return FileLock(app.home.state / "github.lock")


def start(app: App, db: Connection, address: RepositoryAddress) -> None:
    """Has this machine follow a repository's issues from now on."""
    if address.key not in followed_repositories.read(db):
        followed = Followed(path=address.path, tried=app.clock(), seen_change=changes.position(db))
        followed_repositories.write(db, followed)


def hold_back_earlier_moves(app: App, address: RepositoryAddress) -> list[str]:
    """Keeps the moves made while a repository was not followed from reaching it, and says so.

    For a request that starts to follow it only by the way. With a hub, they are another machine's
    to carry out.
    """
    if hub_client.hub_url(app):
        return []
    with app.editing(Caller(actor=SYSTEM), "github") as editor:
        if address.key in followed_repositories.read(editor.db):
            return []
        moved = [
            pair.uid
            for pair in issue_links.all_pairs(editor.db)
            if pair.link.address.repository.key == address.key
            and issue_links.wanted_state(editor.db, pair)
        ]
        ideas = table.by_uids(editor.db, moved)
        for idea in ideas:
            if link := issue_links.link_of(idea):
                editor.edit(idea, replace(link, mode="watched").to_fields(idea))
    if not ideas:
        return []
    numbers = wording.numbers(sorted(idea.number for idea in ideas))
    return [f"Moved while {address} was not followed, which changes nothing there: {numbers}."]


def new_link(status: Status, mode: Mode) -> Link:
    return Link(
        address=status.address,
        id=status.id,
        mode=mode,
        state=status.state,
        moved_at=status.moved_at,
        is_moved_by_user=status.is_moved_by_user,
    )


def mode_for_import(repository: issues.Repository, status: Status) -> Mode:
    if (repository.may_triage or status.is_by_user) and not repository.is_archived:
        return "imported"
    return "watched"


def mode_for_existing(
    repository: issues.Repository, status: Status, idea: Idea, made_from: str | None
) -> Mode:
    if status.is_by_user and made_from == idea.uid:
        return "posted"
    return mode_for_import(repository, status)


def link_for_existing(idea: Idea, status: Status, mode: Mode) -> Link:
    """Returns a link that is made late. It moves no issue, and only an idea that is open."""
    link = new_link(status, mode)
    state = issue_links.state_of(idea.status)
    if state == status.state:
        return link
    if state == "open":
        return replace(link, state="open", moved_at="", is_moved_by_user=False)
    return replace(link, mode="watched")


def catch_up_with_hub(app: App) -> None:
    """Syncs briefly, since another machine may have done already what is about to be done here."""
    if hub_client.hub_url(app):
        with suppress(IdeamineError):  # The status reports it.
            hub_client.run(app, seconds=_HUB_SECONDS)


def look(app: App, repositories: Sequence[Followed], *, is_thorough: bool) -> Outcome:
    """Brings ideas and issues into step. A failure is stored for the status, and not raised.

    Unless `is_thorough`, one request asks about a repository, however many issues are linked.
    """
    outcome = Outcome()
    with lock(app):
        catch_up_with_hub(app)
        with app.archive.read() as db:
            position = changes.position(db)
            pairs = [
                each for each in issue_links.all_pairs(db) if issue_links.is_followed(db, each)
            ]
        for followed in repositories:
            key = followed.address.key
            own = [pair for pair in pairs if pair.link.address.repository.key == key]
            visit = _Visit(app, followed, own, is_thorough)
            try:
                visit.run()
            finally:  # Also after a bug, or GitHub would be asked again without any pause.
                _record(app, visit, position)
            outcome.events += visit.events
            if visit.problem:
                outcome.problems.append(describe_problem(followed.address, visit.problem))
    return outcome


def describe_problem(address: RepositoryAddress, problem: str) -> str:
    return f"The issues of {address} are out of step with their ideas. {problem}"


def _record(app: App, visit: "_Visit", position: int) -> None:
    followed = replace(
        visit.followed,
        tried=app.clock(),
        seen_change=position,
        turn=visit.next_turn,
        has_more=visit.has_more and not visit.problem,
        problem=visit.problem,
        failures=visit.followed.failures + 1 if visit.problem else 0,
    )
    with app.archive.write() as db:
        if followed.address.key in followed_repositories.read(db):  # It may have been unfollowed.
            followed_repositories.write(db, followed)


class _Visit:
    """The part of a look that is about one repository."""

    def __init__(self, app: App, followed: Followed, pairs: list[Pair], is_thorough: bool) -> None:
        self.followed = followed
        self.events: list[str] = []
        self.problem: str | None = None
        self.has_more = False
        self.next_turn = 0
        self._app = app
        self._pairs = pairs
        self._is_thorough = is_thorough

    def run(self) -> None:
        try:
            self._exchange()
        except IdeamineError as error:
            self.problem = str(error)
        except OSError as error:
            self.problem = describe_os_error(error)
        except Exception:
            self.problem = "GitHub's answer could not be read."
            raise

    def _exchange(self) -> None:
        with self._app.archive.read() as db:
            moved = [pair for pair in self._pairs if issue_links.wanted_state(db, pair)]
        if not self._is_thorough and len(moved) > _MAX_ISSUES_MOVED:
            # In turn as well, or issues that GitHub keeps refusing would hold up the others.
            start = self.followed.failures * _MAX_ISSUES_MOVED % len(moved)
            moved = (moved[start:] + moved[:start])[:_MAX_ISSUES_MOVED]
            self.has_more = True
        ids = self._ids_to_ask_about(moved)
        found: dict[str, Status | None] = {}
        login = ""
        for start in range(0, len(ids), issues.PAGE):
            answer = issues.statuses(
                self.followed.address,
                ids[start : start + issues.PAGE],
                with_recent=len(ids) < len(self._pairs),
            )
            found |= answer.by_id
            login = answer.login

        for pair in self._pairs:
            if pair.link.id in found:
                self._follow_issue(pair, found[pair.link.id])
        for pair in moved:
            if status := found[pair.link.id]:
                self._follow_idea(pair.uid, status, login)

    def _ids_to_ask_about(self, moved: list[Pair]) -> list[str]:
        """Returns the issues that are to be moved and then the others, by turns if there are many.

        The turns only catch what is missed among the recently changed ones, as after a holiday.
        """
        everyone = [pair.link.id for pair in self._pairs]
        if self._is_thorough or len(everyone) <= issues.PAGE:
            return everyone
        start = self.followed.turn % len(everyone)
        room = issues.PAGE - len(moved)
        self.next_turn = start + room
        return [pair.link.id for pair in moved] + (everyone[start:] + everyone[:start])[:room]

    def _follow_issue(self, pair: Pair, status: Status | None) -> None:
        link = pair.link
        if status and (status.state, status.moved_at) == (link.state, link.moved_at):
            return
        if status and status.moved_at < link.moved_at:
            return  # GitHub has answered from a copy that lags behind.
        with self._editing() as editor:
            idea = table.by_uid(editor.db, pair.uid)
            current = idea and issue_links.pair_of(idea)
            # If a newer link has come from the hub meanwhile, the answer may be older than that.
            if not (idea and current and current.link == link):
                return
            at = editor.time_after(idea)
            if not status:
                text = f"{link.address} was deleted or transferred, and is no longer followed."
                self._note(editor, idea, replace(link, mode="off"), text)
            elif current.state != status.state and self._has_moved(editor, current, status):
                move = edits.move(idea, "reopen" if status.state == "open" else status.state, at)
                self._note(editor, idea, _seen(link, status), _describe_move(status), move)
            else:
                editor.edit(idea, _seen(link, status).to_fields(idea))

    def _has_moved(self, editor: Editor, pair: Pair, status: Status) -> bool:
        """Returns whether the issue's state is news. That wins over a move of the idea."""
        if not issue_links.is_followed(editor.db, pair):
            return False
        if status.state != pair.link.state:
            return True
        # It was closed and reopened since it was last seen, or the reverse.
        if not issue_links.wanted_state(editor.db, pair):
            return False
        move = issue_links.last_move(editor.db, pair.uid)
        # The machine that moved the idea may have closed the issue, and then taken both back.
        is_from_elsewhere = bool(move and move.device != editor.device)
        return is_from_elsewhere or not status.is_moved_by_user

    def _follow_idea(self, uid: str, status: Status, login: str) -> None:
        # From done to dropped takes two steps, since only an open issue can be closed.
        for _ in range(2):
            with self._app.archive.read() as db:
                idea = table.by_uid(db, uid)
                pair = idea and issue_links.pair_of(idea)
                wanted = pair and issue_links.wanted_state(db, pair)
            if not (pair and wanted and status.state == pair.link.state):
                return
            step = wanted if status.state == "open" else "open"
            try:
                status = issues.move(status, step, login)
            except issues.NotAllowed as refusal:
                text = f"{refusal} It stays {'open' if status.state == 'open' else 'closed'}."
                self._relink(uid, replace(pair.link, mode="watched"), text)
                return
            except Conflict as refusal:  # About this issue, so the others may still work.
                self.problem = f"{pair.link.address}: {refusal}"
                return
            self._relink(uid, replace(_seen(pair.link, status), is_moved_by_user=True))
            if step == wanted:
                self.events.append(
                    f"#{pair.number}: {_WHAT_WAS_DONE[step].format(status.address)}."
                )

    def _relink(self, uid: str, link: Link, note: str = "") -> None:
        with self._editing() as editor:
            idea = table.by_uid(editor.db, uid)
            current = idea and issue_links.link_of(idea)
            if not (idea and current) or current.mode == "off":
                return
            if note:
                self._note(editor, idea, link, note)
            else:
                editor.edit(idea, link.to_fields(idea))

    def _note(
        self, editor: Editor, idea: Idea, link: Link, text: str, move: Fields | None = None
    ) -> None:
        # Two machines that see the same event write one note.
        name = NOTE_FIELD + derived_uid(idea.uid, link.moved_at, text)
        note = {"at": editor.time_after(idea), "text": text}
        edited = editor.edit(idea, link.to_fields(idea) | (move or {}) | {name: note})
        arrow = f" → {edited.lane}" if move else ""
        self.events.append(f"#{idea.number}{arrow}: {text}")

    def _editing(self) -> AbstractContextManager[Editor]:
        return self._app.editing(Caller(actor=SYSTEM), "github")


def _seen(link: Link, status: Status) -> Link:
    # The address stays, since a renamed repository is followed under its old name.
    return replace(new_link(status, link.mode), address=link.address, id=link.id)


def _describe_move(status: Status) -> str:
    by = f" by {status.moved_by}" if status.moved_by else ""
    if status.state == "open":
        return f"{status.address} was reopened{by}."
    return f"{status.address} was closed as {status.reason}{by}."
