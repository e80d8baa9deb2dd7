"""Shows the memories on a memstate server, directly or through the hub."""

from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired
from urllib.parse import urlencode

from typing_extensions import TypedDict

from ideamine.app.context import App
from ideamine.app.operation import DescribedAs, Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict
from ideamine.base.settings import named


class MemstateProject(TypedDict):
    """A project, as a memstate server sent it."""

    id: str


class MemstateMemory(TypedDict):
    """One version of a memory, as a memstate server sent it."""

    project_id: str
    keypath: str
    version: int
    created_at: int
    content: NotRequired[str]
    tombstone: NotRequired[bool]


_Project = Annotated[dict[str, Any], DescribedAs(MemstateProject)]
_Memory = Annotated[dict[str, Any], DescribedAs(MemstateMemory)]


@dataclass(frozen=True, kw_only=True)
class MemstateListing(Reply):
    projects: list[_Project] = field(default_factory=list)
    memories: list[_Memory] = field(default_factory=list)
    versions: list[_Memory] = field(default_factory=list)


@operation(scope="hub", tag="sync")
def memstate(
    app: App, caller: Caller, *, project: str | None = None, keypath: str | None = None
) -> MemstateListing:
    """List all projects' memories in brief, one `project`'s in full, or a `keypath`'s versions."""
    from ideamine.interop.memstate import View, read  # It loads httpx, which is slow.

    view: View
    if keypath:
        view = "history"
    elif project:
        view = "project"
    else:
        view = "overview"
    if url := app.settings.get("memstate_url"):
        lists = read(url, view, project or "", keypath or "")
    elif hub_client.hub_url(app):
        query = urlencode({"id": project or "", "project": project or "", "keypath": keypath or ""})
        lists = hub_client.connection(app).request(f"/api/memory/{view}?{query}")
    else:
        raise Conflict(f"No memstate server is set. Give its address in {named('memstate_url')}.")
    return MemstateListing(
        projects=lists.get("projects") or [],
        memories=lists.get("memories") or [],
        versions=lists.get("versions") or [],
    )
