"""The dashboard as one file. A browser loads no module from a plain file, so all are inside it."""

import base64
import json
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from ideamine.base import resources
from ideamine.base.files import read_text

MARK = '<meta name="generator" content="ideamine">'

_ENTRY = "dashboard.js"
_STAND_INS = {"lib/server.js": "publishing/server.js"}
_IMPORT = re.compile(r'^((?:import|export|\}) [^"\n]*from )"(\.[^"]+)";$', re.MULTILINE)
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
)


def page_with(data: Mapping[str, Any]) -> str:
    icon = _data_url("image/png", (resources.ICONS / "ideamine.png").read_bytes())
    sheets = re.findall(r'href="/static/([^"]+\.css)"', _read("index.html"))
    styles = "".join(map(_read, sheets)).replace("/icon.png", icon)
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
<script type="importmap">{_as_script({"imports": _modules()})}</script>
<script type="application/json" id="data">{_as_script({**data, "ideas": ideas})}</script>
<script type="module">import "{_ENTRY}";</script>
</head>
<body><noscript>This page needs JavaScript. The ideas are also in data.json.</noscript></body>
</html>
"""


def _modules() -> dict[str, str]:
    """By path, as data URLs. Nothing is relative to such a URL, so imports name the whole path."""
    modules: dict[str, str] = {}
    waiting = [_ENTRY]
    while waiting:
        if (path := waiting.pop()) not in modules:
            source, imported = _with_whole_paths(path)
            modules[path] = _data_url("text/javascript;charset=utf-8", source.encode())
            waiting += imported
    return modules


def _with_whole_paths(path: str) -> tuple[str, list[str]]:
    imported = []

    def whole(match: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
        imported.append(_STAND_INS.get(target, target))
        return f'{match[1]}"{imported[-1]}";'

    return _IMPORT.sub(whole, _read(path)), imported


def _as_script(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _read(path: str) -> str:
    return read_text(resources.WEBUI / path)
