"""Builds the published page: the dashboard as one HTML file.

A browser loads no module from a `file:` address, so every module is inlined.
"""

import base64
import json
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from ideamine.base import resources
from ideamine.base.files import read_text

# Marks the page as ours, so that publishing never overwrites somebody else's.
MARK = '<meta name="generator" content="ideamine">'

_ENTRY = "dashboard.js"
# Modules that are swapped for one that needs no server.
_STAND_INS = {"lib/server.js": "publishing/server.js"}
# Matches the line of a static import that has the path, as in `import { h } from "../lib/dom.js";`.
# Dynamic imports are left out: only parts that a published page does not offer use them.
_IMPORT = re.compile(r'^((?:import|export|\}) [^"\n]*from )"(\.[^"]+)";$', re.MULTILINE)
# The page may run its own inline code, and may reach nothing but the server that it came from.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
)


def page_with(data: Mapping[str, Any]) -> str:
    """Returns the page's HTML, with `data` (the content of data.json) inside it."""
    icon = _data_url("image/png", (resources.ICONS / "ideamine.png").read_bytes())
    styles = resources.dashboard_styles().replace("/icon.png", icon)
    # Vectors are of use only on a server, where data.json is there to be fetched.
    ideas = [idea | {"vec": None} for idea in data["ideas"]]
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{MARK}
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>ideamine</title>
<link rel="icon" href="{icon}">
<style>{styles}</style>
<script type="importmap">{_script_json({"imports": _modules()})}</script>
<script type="application/json" id="data">{_script_json({**data, "ideas": ideas})}</script>
<script type="module">import "{_ENTRY}";</script>
</head>
<body><noscript>This page needs JavaScript. The ideas are also in data.json.</noscript></body>
</html>
"""


def _modules() -> dict[str, str]:
    """Returns the entry module and all that it imports, by path, as data URLs."""
    modules: dict[str, str] = {}
    pending = [_ENTRY]
    while pending:
        path = pending.pop()
        if path not in modules:
            source, imported = _resolve_imports(path)
            modules[path] = _data_url("text/javascript;charset=utf-8", source.encode())
            pending += imported
    return modules


def _resolve_imports(path: str) -> tuple[str, list[str]]:
    """Returns a module's source with full paths in its imports, and those paths.

    A relative path cannot be resolved against a data URL, so the import map names full ones.
    """
    imported = []

    def resolve(match: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
        target = _STAND_INS.get(target, target)
        imported.append(target)
        return f'{match[1]}"{target}";'

    return _IMPORT.sub(resolve, _read(path)), imported


def _script_json(value: object) -> str:
    """Returns JSON with `<` escaped, so that no text can close its script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _read(path: str) -> str:
    return read_text(resources.WEBUI / path)
