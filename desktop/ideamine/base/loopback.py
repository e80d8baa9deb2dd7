"""One JSON request to a server on this machine, which never meets a proxy.

It speaks HTTP/1.0, where a reply is all that arrives until the connection closes. Loading
`http.client` and `socket` would take a fifth of a command's time.
"""

import _socket
import json
from contextlib import closing
from typing import Any, NamedTuple


class Response(NamedTuple):
    headers: dict[str, str]
    """By their names in lower case."""
    body: dict[str, Any]


def request(
    port: int, path: str, body: bytes | None = None, *, token: str = "", timeout: float
) -> Response | None:
    """GETs `path`, or POSTs a body. Returns None unless a JSON object comes back in time."""
    lines = [
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.0",
        f"Host: 127.0.0.1:{port}",
        "Content-Type: application/json",
        f"Content-Length: {len(body or b'')}",
    ]
    if token:
        lines.append(f"Authorization: Bearer {token}")
    try:
        with closing(_socket.socket()) as connection:
            connection.settimeout(timeout)
            connection.connect(("127.0.0.1", port))
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + (body or b""))
            reply = b"".join(iter(lambda: connection.recv(65_536), b""))
        head, _, text = reply.partition(b"\r\n\r\n")
        content = json.loads(text)  # An object that was cut off is no JSON.
    except (OSError, ValueError):
        return None
    if not isinstance(content, dict):
        return None
    fields = (line.partition(":") for line in head.decode("latin-1").split("\r\n")[1:])
    return Response({name.lower(): value.strip() for name, _, value in fields}, content)
