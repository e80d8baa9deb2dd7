"""Runs the HTTP server, waitress, on loopback and on a hub's other address."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from ideamine.base import limits

LOOPBACK = "127.0.0.1"


def listen(address: str, port: int) -> list[socket.socket]:
    """Returns listening sockets on `port`, or on a free one if that is taken.

    The first always includes loopback, where the hook looks for us.
    """
    first_address = address if address == "0.0.0.0" else LOOPBACK
    try:
        first = socket.create_server((first_address, port))
    except OSError:
        first = socket.create_server((first_address, 0))
    if address != first_address:
        try:
            return [first, socket.create_server((address, first.getsockname()[1]))]
        except OSError as error:  # As on another network than usual. Capturing must go on.
            logging.getLogger(__name__).error("Cannot listen on %s: %s", address, error)
    return [first]


@contextmanager
def serving(flask: Flask, listeners: list[socket.socket]) -> Iterator[None]:
    """Serves on a thread of its own until the block ends."""
    # It warns whenever a request waits for a thread, as those of one page load do.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        flask,
        map=channels,
        sockets=listeners,
        connection_limit=400,
        threads=8,
        ident="ideamine",
        # Above our own limit, so that the usual refusal is ours, in JSON.
        max_request_body_size=16 * limits.REQUEST_BYTES,
    )
    thread = threading.Thread(target=server.run, name="server", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown(timeout=5)
        # Sockets are closed on the server's own thread, which a trigger wakes and hands work to.
        trigger = next(c for c in channels.copy().values() if hasattr(c, "pull_trigger"))
        trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(timeout=2)
