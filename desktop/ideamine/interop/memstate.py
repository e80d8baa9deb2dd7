"""Reads a memstate server. Nothing here can write to it."""

from contextlib import closing
from typing import Any, Literal

from ideamine.base.errors import Unreachable
from ideamine.base.settings import named
from ideamine.base.web_client import WebClient

View = Literal["overview", "project", "history"]

_TIMEOUT_SECONDS = 8
# An overview covers every project, so it leaves out the memories' text.
_OVERVIEW_KEYS = ("id", "keypath", "category", "version", "created_at")


def read(url: str, view: View, project: str, keypath: str) -> dict[str, list[dict[str, Any]]]:
    """Returns the lists of one view: all projects in brief, one in full, or a keypath's history."""
    with closing(WebClient("memstate", url)) as server:

        def fetch_list(key: str, path: str, body: object = None) -> list[dict[str, Any]]:
            items = server.request(f"/api/v1/{path}", body, seconds=_TIMEOUT_SECONDS).get(key) or []
            if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise Unreachable(f"memstate sent no list. Check {named('memstate_url')}.")
            return items

        if view == "history":
            query = {"project_id": project, "keypath": keypath}
            return {"versions": fetch_list("versions", "memories/history", query)}
        if view == "project":
            with_content = {"project_id": project, "include_content": True}
            return {"memories": fetch_list("memories", "keypaths", with_content)}
        projects = fetch_list("projects", "projects")
        memories = []
        for listed_project in projects:
            in_project = {"project_id": listed_project.get("id")}
            for memory in fetch_list("memories", "keypaths", in_project):
                memories.append({key: memory.get(key) for key in _OVERVIEW_KEYS} | in_project)
        return {"projects": projects, "memories": memories}
