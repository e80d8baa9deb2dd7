"""Stores a machine's link to its hub: how far sync has come, and which ideas were renumbered."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from sqlite3 import Connection
from typing import Any

from ideamine.base.caller import new_id
from ideamine.ideas import table
from ideamine.ideas.editor import Renumbering
from ideamine.store import meta
from ideamine.sync import history

_LINK_KEY = "hub"
_RENUMBERED_KEY = "renumbered"


@dataclass(frozen=True)
class Link:
    """The state of this machine's sync. `wire.Offer` explains the fields that it shares."""

    url: str = ""
    is_node_hub: bool = False
    holder: str = field(default_factory=new_id)
    cursor: str = ""
    head: str = ""
    repositories_digest: str = ""
    last_prompt: str = ""
    """The id of the last prompt that we sent. A hub that lacks it has been restored."""
    has_memstate: bool = False
    problem: str | None = None
    """Why the last sync failed, if it did."""


def read(db: Connection) -> Link:
    """Returns the stored link, or a blank one."""
    stored = meta.read(db, _LINK_KEY) or {}
    return Link(**stored)


def update(db: Connection, **values: Any) -> None:
    """Changes these fields of the stored link."""
    meta.write(db, _LINK_KEY, asdict(replace(read(db), **values)))


def start_over(db: Connection, url: str, *, is_node_hub: bool = False) -> None:
    """Resets the link, so that everything is sent again. The hub skips what it already has."""
    meta.write(db, _LINK_KEY, asdict(Link(url, is_node_hub)))
    meta.write(db, table.LEASED_NUMBERS, [])
    history.mark_all_unsent(db)
    db.execute("DELETE FROM node_links")


def record_renumbered(db: Connection, moves: Sequence[Renumbering]) -> None:
    """Records renumbered ideas until they have been reported to the user."""
    if not moves:
        return
    pending = meta.read(db, _RENUMBERED_KEY) or {}
    for move in moves:
        # An idea that moved twice is reported once, under the number that the user knows.
        old = move.old
        if move.uid in pending:
            old = pending[move.uid][0]
        pending[move.uid] = [old, move.new]
    changed = {uid: [old, new] for uid, (old, new) in pending.items() if old != new}
    meta.write(db, _RENUMBERED_KEY, changed)


def renumbered(db: Connection) -> list[Renumbering]:
    """Returns the renumberings that have not been reported to the user yet."""
    pending = meta.read(db, _RENUMBERED_KEY) or {}
    return [Renumbering(uid, old, new) for uid, (old, new) in pending.items()]


def forget_renumbered(db: Connection) -> None:
    """Clears the renumberings, once they have been reported."""
    meta.write(db, _RENUMBERED_KEY, {})
