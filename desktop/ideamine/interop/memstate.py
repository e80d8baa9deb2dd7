"""Reads a memstate server. Nothing here can write to it."""

from contextlib import closing
from typing import Any, Literal

from ideamine.base.errors import Unreachable
from ideamine.base.web_client import WebClient

View = Literal["overview", "project", "history"]

_SECONDS = 8
_IN_AN_OVERVIEW = ("id", "keypath", "category", "version", "created_at")


def read(url: str, view: View, project: str, keypath: str) -> dict[str, list[dict[str, Any]]]:
    with closing(WebClient("memstate", url)) as server:

        def listed(key: str, path: str, body: object = None) -> list[dict[str, Any]]:
            items = server.request(f"/api/v1/{path}", body, seconds=_SECONDS).get(key) or []
            if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise Unreachable("memstate sent something else than a list. Check memstate_url.")
            return items

        if view == "history":
            which = {"project_id": project, "keypath": keypath}
            return {"versions": listed("versions", "memories/history", which)}
        if view == "project":
            with_text = {"project_id": project, "include_content": True}
            return {"memories": listed("memories", "keypaths", with_text)}
        projects = listed("projects", "projects")
        memories = [
            {key: memory.get(key) for key in _IN_AN_OVERVIEW} | {"project_id": each.get("id")}
            for each in projects
            for memory in listed("memories", "keypaths", {"project_id": each.get("id")})
        ]
        return {"projects": projects, "memories": memories}
