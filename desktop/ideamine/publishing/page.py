"""Builds the published page: the dashboard as one HTML file.

A browser loads no module from a `file:` address, so the script is inlined.
"""

import base64
import json
from collections.abc import Mapping
from typing import Any

from ideamine.base import page_scripts, resources

# Marks the page as ours, so that publishing never overwrites somebody else's.
MARK = '<meta name="generator" content="ideamine">'

# Modules that are swapped for one that needs no server.
_STAND_INS = {"lib/server.js": "publishing/server.js"}
# The page may run its own inline code, and may reach nothing but the server that it came from.
_POLICY = (
    "default-src 'none'; script-src data:; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
)


def page_with(data: Mapping[str, Any]) -> str:
    """Returns the page's HTML, with `data` (the content of data.json) inside it."""
    icon = _data_url("image/png", (resources.ICONS / "ideamine.png").read_bytes())
    styles = resources.dashboard_styles().replace("/icon.png", icon)
    # Its dynamic imports cannot load, but only parts that a published page lacks have any.
    script = page_scripts.script(page_scripts.DASHBOARD, stand_ins=_STAND_INS)
    script_url = _data_url("text/javascript;charset=utf-8", script.encode())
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
<script type="application/json" id="data">{_script_json({**data, "ideas": ideas})}</script>
<script type="module" src="{script_url}"></script>
</head>
<body><noscript>This page needs JavaScript. The ideas are also in data.json.</noscript></body>
</html>
"""


def _script_json(value: object) -> str:
    """Returns JSON with `<` escaped, so that no text can close its script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
