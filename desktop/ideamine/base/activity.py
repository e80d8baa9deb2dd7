"""Records the last hook call, import and error. By them `status` tells idle from broken."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ideamine.base.clock import now
from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object
from ideamine.base.home import Home

Kind = Literal["hook", "import", "error"]


@dataclass(frozen=True)
class Activity:
    at: str
    detail: str
    """For a hook call, the chat's folder. Never the text of a prompt or an idea."""


def record(home: Home, kind: Kind, detail: str) -> None:
    """Stores an event as the latest of its kind. A failure to write is ignored."""
    # A plain file, which works when the archive does not. It is overwritten in place, since a
    # file system starts writing to disk when one is replaced or emptied, and the prompt would wait.
    with suppress(OSError):
        home.create()
        flags = os.O_WRONLY | os.O_CREAT
        with open(os.open(home.state / f"last-{kind}.json", flags, 0o600), "w") as file:
            file.write(json.dumps(vars(Activity(now(), detail))))
            file.truncate()


def last(home: Home, kind: Kind) -> Activity | None:
    """Returns the latest event of a kind, or None if there is none that can be read."""
    try:
        return Activity(**read_json_object(home.state / f"last-{kind}.json"))
    except (OSError, Conflict, TypeError):
        return None
