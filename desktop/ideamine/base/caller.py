"""Who asks for an operation, and from where."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from ideamine.base import projects

USER = "user"


def new_id() -> str:
    """Returns a random id of 32 hex digits."""
    return os.urandom(16).hex()


@dataclass(frozen=True, kw_only=True)
class Caller:
    """The origin of one request, which every operation gets along with its arguments."""

    source: str = "web"
    """The adapter: hook, cli, web, box, tray or mcp."""
    folder: str | None = None
    session: str | None = None
    actor: str = USER
    change_id: str = field(default_factory=new_id)
    """Made by the adapter, so that a request that is sent twice applies once."""
    device: str | None = None
    """The name of the other device that it is on. The server sets this, never the request."""

    @property
    def is_remote(self) -> bool:
        """Whether it is on another device. Then its paths must never open a file of ours."""
        return self.device is not None

    @cached_property
    def project(self) -> str:
        """The repository that its folder lies in, else that folder. Empty if it has none."""
        if not self.folder:
            return ""
        return projects.repository_of(self.folder)
