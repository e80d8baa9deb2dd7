"""An idea's link to a GitHub issue, and the rules by which each follows the other's closing.

A link holds the state in which the issue was last seen. Whichever side differs from that has
moved, and the other follows. It is a key of the idea, so every machine on a hub has the same.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, Literal, get_args

from ideamine.base.github_addresses import IssueAddress
from ideamine.ideas import changes, edits, followed_repositories
from ideamine.ideas.model import IMPORTED, SOURCE_LINK, Fields, Idea, SourceLink

State = Literal["open", "done", "dropped"]
Mode = Literal["posted", "imported", "watched", "off"]
"""How far the issue follows the idea. Except with `off`, the idea always follows the issue.

- `posted`: it was made from the idea, and follows in everything.
- `imported`: it may be anybody's, so only done closes it, and only the user's closing is reversed.
- `watched`: the user may not close it.
"""

KEY = "github"
"""The key of `extra`. The issue's address is the idea's `source_link`."""

# It ends the body of an issue that was made from an idea. GitHub does not show it.
_MARKER = re.compile(r"<!-- ideamine:([\w-]{32,36}) -->")
_MODES = get_args(Mode)
_STATES = get_args(State)


@dataclass(frozen=True, kw_only=True)
class Link:
    address: IssueAddress
    id: str
    """GitHub's own id, which stays the same when the repository is renamed."""
    mode: Mode
    state: State
    moved_at: str = ""
    """When the issue was last closed or reopened. It shows if that has happened twice unseen."""
    is_moved_by_user: bool = False

    def to_extra(self) -> dict[str, Any]:
        """Returns the keys of `extra` that hold it."""
        stored = {key: value for key, value in vars(self).items() if value and key != "address"}
        return {KEY: stored, SOURCE_LINK: source_link(self.address).to_json()}

    def to_fields(self, idea: Idea) -> Fields:
        return edits.with_extra(idea, **self.to_extra())


@dataclass(frozen=True)
class Pair:
    """A link with as much of its idea as the rules need. Thousands are quick to read."""

    uid: str
    number: int
    state: State
    """The idea's."""
    is_removed: bool
    link: Link


@dataclass(frozen=True)
class Trace:
    """What an idea knows of the issue that it came from or became, followed or not."""

    uid: str
    project: str | None
    first_line: str
    number: int
    """The issue's."""
    address: IssueAddress | None
    id: str | None


def source_link(address: IssueAddress) -> SourceLink:
    return SourceLink(str(address), address.url)


def address_of(idea: Idea) -> IssueAddress | None:
    """Returns the issue that an idea came from or became, whether or not it is followed."""
    return IssueAddress.from_url(idea.source_link and idea.source_link.url)


def closed_by_building(db: Connection, idea: Idea) -> IssueAddress | None:
    """Returns the issue that the pull request of an idea's build should close: one it follows."""
    link = link_of(idea)
    if not link or link.mode == "off":
        return None
    return link.address if link.address.repository.key in followed_repositories.read(db) else None


def link_of(idea: Idea) -> Link | None:
    return _read_link(idea.extra)


def pair_of(idea: Idea) -> Pair | None:
    link = link_of(idea)
    if not link:
        return None
    return Pair(idea.uid, idea.number, state_of(idea.status), bool(idea.removed), link)


def state_of(status: str) -> State:
    """Returns the state that an idea's status stands for. Skip is open: a model may choose it."""
    if status == "done":
        return "done"
    if status == "dropped":
        return "dropped"
    return "open"


def marker_for(idea: Idea) -> str:
    return f"<!-- ideamine:{idea.uid} -->"


def split_marker(body: str) -> tuple[str, str | None]:
    """Returns an issue's body without the marker, and the uid of the idea that it was made from."""
    match = _MARKER.search(body)
    if not match:
        return body, None
    return _MARKER.sub("", body), match[1]


def _read_link(extra: Mapping[str, Any]) -> Link | None:
    """Reads a stored link. An edited ideas.json can hold anything in its place."""
    stored = extra.get(KEY)
    if not isinstance(stored, dict) or not isinstance(stored.get("id"), str):
        return None
    source = SourceLink.from_json(extra.get(SOURCE_LINK))
    address = IssueAddress.from_url(source and source.url)
    if not (address and stored.get("mode") in _MODES and stored.get("state") in _STATES):
        return None
    return Link(
        address=address,
        id=stored["id"],
        mode=stored["mode"],
        state=stored["state"],
        moved_at=str(stored.get("moved_at", "")),
        is_moved_by_user=bool(stored.get("is_moved_by_user")),
    )


# The rules


def wanted_state(db: Connection, pair: Pair) -> State | None:
    """Returns the state to which the idea's last move takes its issue, if to any."""
    link = pair.link
    if pair.is_removed or pair.state == link.state:
        return None
    if link.mode == "posted" and not _is_merged(db, pair):
        return pair.state
    if link.mode == "imported":
        is_closing = (link.state, pair.state) == ("open", "done")
        is_taking_back = pair.state == "open" and link.is_moved_by_user
        if is_closing or is_taking_back:
            return pair.state
    return None


def is_followed(db: Connection, pair: Pair) -> bool:
    """Returns whether news of the issue matters. It does not to an idea that was tidied away."""
    if pair.is_removed or pair.link.mode == "off":
        return False
    if pair.state == "dropped" and pair.link.state != "dropped":
        return wanted_state(db, pair) is not None
    return True


def last_move(db: Connection, uid: str) -> changes.Change | None:
    """Returns the change that gave an idea its status."""
    moves = [change for change in changes.for_idea(db, uid) if "status" in change.fields]
    return max(moves, key=lambda change: (change.base, change.at), default=None)


def _is_merged(db: Connection, pair: Pair) -> bool:
    """Returns whether a merge dropped the idea. Its work is then still planned, in another."""
    move = last_move(db, pair.uid) if pair.state == "dropped" else None
    return bool(move and move.verb == "merge")


# Finding linked ideas


def all_pairs(db: Connection) -> list[Pair]:
    """Returns each idea that has a link, removed ones too, in order of number."""
    return _select(db, "TRUE")


def moved_since(db: Connection, seq: int) -> list[Pair]:
    """Returns the linked ideas that were moved or restored after a position in the history."""
    moved = """uid IN (
        SELECT idea FROM changes WHERE seq > ? AND kind = 'edit'
        AND coalesce(json_type(fields, '$.status'), json_type(fields, '$.restored')) NOT NULL
    )"""
    return _select(db, moved, seq)


def traces(db: Connection) -> list[Trace]:
    """Returns a trace for each idea that has an issue, also one from a file without addresses."""
    query = f"""
        SELECT uid, project, substr(text, 1, instr(text || char(10), char(10)) - 1),
            json_extract(extra, '$.{SOURCE_LINK}.url'), json_extract(extra, '$.{KEY}.id'),
            json_extract(extra, '$.{IMPORTED}.key')
        FROM ideas WHERE extra NOT NULL ORDER BY number DESC
    """
    found = []
    for uid, project, first_line, url, id, key in db.execute(query):
        if address := IssueAddress.from_url(url):
            found.append(Trace(uid, project, first_line, address.number, address, id))
        elif number := re.search(r"(?:^|@)#(\d{1,10})$", str(key)):
            found.append(Trace(uid, project, first_line, int(number[1]), None, None))
    return found


def _select(db: Connection, condition: str, *arguments: object) -> list[Pair]:
    query = f"""
        SELECT uid, number, status, removed, extra FROM ideas
        WHERE {condition} AND extra NOT NULL AND json_type(extra, '$.{KEY}') NOT NULL
    """
    pairs = [
        Pair(uid, number, state_of(status), bool(removed), link)
        for uid, number, status, removed, extra in db.execute(query, arguments)
        if (link := _read_link(json.loads(extra)))
    ]
    return sorted(pairs, key=lambda pair: pair.number)
