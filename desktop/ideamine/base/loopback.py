"""One JSON request to a server on this machine. `http.client` loads fast and ignores proxies."""

import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Response:
    headers: http.client.HTTPMessage
    body: dict[str, Any]


def request(
    port: int, path: str, body: bytes | None = None, *, token: str = "", timeout: float
) -> Response | None:
    """GETs `path`, or POSTs a body. Returns None unless a JSON object comes back in time."""
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    method = "GET" if body is None else "POST"
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            content = json.loads(response.read())
    except (OSError, ValueError, http.client.HTTPException):
        return None
    if not isinstance(content, dict):
        return None
    return Response(response.headers, content)
