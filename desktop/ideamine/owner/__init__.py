"""The owner: the one process that serves an archive and runs its timers."""

import gc
import logging
import os
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from logging.handlers import RotatingFileHandler
from typing import Self
from urllib.parse import urlencode

from filelock import FileLock, Timeout

from ideamine.app.host import Desktop, Window
from ideamine.app.startup import create_app
from ideamine.base.files import delete_file, delete_if_possible, write_json
from ideamine.base.home import Home
from ideamine.base.ownership import AlreadyRunning, OwnerAddress, OwnerKind, find_owner
from ideamine.base.processes import share_one_heap
from ideamine.owner import chores, server
from ideamine.owner.timers import Timers
from ideamine.web import routes
from ideamine.web.logins import Logins

# The log is rotated at this size, and one older file is kept.
_LOG_BYTES = 512 * 1024
# The interpreter's switch interval. After each of its queries, the thread that answers the hook
# waits this long for one that computes.
_SWITCH_INTERVAL_SECONDS = 0.000_5
# Fewer than in a command, which ends before its garbage matters.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Owner:
    """Entering it locks the archive and starts the server and the timers; leaving it ends them."""

    address: OwnerAddress

    def __init__(self, home: Home, kind: OwnerKind, *, port: int | None = None) -> None:
        share_one_heap()
        self.home = home
        self.timers = Timers(home)
        self.app = create_app(home, host=self, stopping=self.timers.stopping)
        self.desktop: Desktop | None = None
        self.quitting = threading.Event()
        self._kind: OwnerKind = kind
        if port is None:
            port = int(home.settings.get("serve_port"))
        self._port = port
        self._token = secrets.token_urlsafe(32)
        self._logins = Logins(home, self._token)

    def __enter__(self) -> Self:
        # What is put on the stack is undone in reverse order, on quitting or after a failed start.
        with ExitStack() as stack:
            self.home.create()
            sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            stack.enter_context(self._take_lock())
            delete_file(self.home.owner_json)  # One that a crashed owner has left.
            delete_file(self.home.quit_marker)
            self._start_log(stack)
            stack.callback(self.app.close)
            stack.callback(self.timers.run_now, lambda: chores.before_quitting(self.app))

            self._start_server(stack)

            # Jobs end first, and timers that wait on an event are woken, so that all can stop.
            stack.callback(self.timers.stop)
            stack.callback(self.app.was_edited.set)
            stack.callback(self.app.needs_embedding.set)
            stack.callback(self.app.jobs.stop_all)
            chores.schedule(self.app, self.timers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    @property
    def is_hub(self) -> bool:
        """Whether other devices may join."""
        return self._kind == "serve" or self.home.settings.is_on("hub")

    def pairing_code(self, device: str) -> str:
        """Returns a one-time code that gives the device of this name a token."""
        return self._logins.new_pairing_code(device)

    def login_link(
        self,
        view: str = "",
        *,
        window: Window = "dashboard",
        native: bool = False,
        on_login: Callable[[], None] | None = None,
    ) -> str:
        """Returns a link that logs in once and opens `view`. `native` is for our own windows.

        The code is in the fragment, which reaches no server log and no other site.
        """
        page = "/capture" if window == "capture" else "/"
        code = self._logins.new_code(for_window=native, on_login=on_login)
        separator = "&" if "?" in view else "?"
        return f"{self.address.url}{page}#/{view}{separator}{urlencode({'code': code})}"

    def log_out_browsers(self) -> None:
        self._logins.log_out_browsers()

    def quit(self) -> None:
        """Asks the main thread to leave the owner. Any thread may call it."""
        self.quitting.set()

    def _take_lock(self) -> ExitStack:
        lock = FileLock(self.home.owner_lock, thread_local=False)
        held = ExitStack()
        # Whoever asks whether an owner is alive holds the lock for an instant, so wait a little.
        with suppress(Timeout):
            held.enter_context(lock.acquire(timeout=1))
            return held
        other = find_owner(self.home)
        where = ""
        if other:
            where = f" at {other.url} (pid {other.pid})"
        raise AlreadyRunning(f"ideamine is already running{where}. `ideamine quit` ends it.")

    def _start_server(self, stack: ExitStack) -> None:
        """Starts serving, and then writes owner.json, by which clients find us."""
        bind_address = server.LOOPBACK
        if self.is_hub:
            bind_address = self.home.settings.get("serve_address")
        listeners = server.listen(bind_address, self._port)
        for listener in listeners:
            stack.enter_context(listener)
        port = listeners[0].getsockname()[1]
        proof = secrets.token_urlsafe(16)
        self.address = OwnerAddress(port, self._token, proof, os.getpid(), self._kind)
        stack.enter_context(server.serving(routes.create(self.app, self._logins), listeners))
        write_json(self.home.owner_json, asdict(self.address), durable=False)
        stack.callback(delete_if_possible, self.home.owner_json)

    def _start_log(self, stack: ExitStack) -> None:
        handler = RotatingFileHandler(
            self.home.log, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        logging.getLogger().addHandler(handler)
        stack.callback(handler.close)
        stack.callback(logging.getLogger().removeHandler, handler)
