"""Who asks for an operation, and from where."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ideamine.base import projects

USER = "user"


def new_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True, kw_only=True)
class Caller:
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
        """Then no path that it gives may lead to a file of ours."""
        return self.device is not None

    @property
    def project(self) -> str:
        """The repository that its folder lies in, else that folder. Empty if it has none."""
        if not self.folder:
            return ""
        return projects.repository_of(self.folder)


Call = Callable[[str, Mapping[str, Any], Caller], dict[str, Any]]
"""Runs a named operation, in this process or in the owner, and gives its reply."""
