"""The `build_setups` table: the commands and grants that the user has given each project."""

import re
from dataclasses import dataclass, field
from sqlite3 import Connection

from ideamine.base.caller import new_id
from ideamine.base.errors import InvalidInput
from ideamine.store import feed
from ideamine.store.rows import Rows

_FEED_KIND = "build_setup"
# "example.com", "*.example.com" or "10.0.0.5:8080". A wildcard needs two labels, unlike `*.com`.
_HOST = re.compile(r"(\*\.(?=.+\.))?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d{1,5})?")


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How a project is built unattended. Only the user writes it."""

    project: str
    install_command: str = ""
    check_command: str = ""
    hosts: list[str] = field(default_factory=list)
    """What the model and the check may reach."""
    readable: list[str] = field(default_factory=list)
    """The folders that they may read, besides the toolchain."""
    search_path: str = ""
    """The PATH of the shell in which it was set up. An app started at login has a bare one."""
    has_night_shift: bool = False


ROWS = Rows("build_setups", Setup)


def for_project(db: Connection, project: str) -> Setup:
    """Returns a project's set-up, which is empty if it has none."""
    return ROWS.get(db, project=project) or Setup(project=project)


def store(db: Connection, setup: Setup) -> None:
    """Stores a set-up, and announces it on the feed, which the pages follow."""
    ROWS.put(db, setup)
    # Not the folder, since a key becomes part of the cursor that other devices are given.
    feed.append(db, _FEED_KIND, new_id())


def parse_host(text: str) -> str:
    """Returns the host in a name or an address as a user types it. Raises InvalidInput."""
    host = re.sub(r"^\w+://|/.*", "", text.strip().lower())
    if not _HOST.fullmatch(host):
        raise InvalidInput(f"{text!r} is no host. Write example.com or *.example.com.")
    return host
