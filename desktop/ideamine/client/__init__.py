"""How adapters run an operation: in the owner if one answers, and else in their own process."""

import json
import math
import os
import subprocess
import threading
import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

from ideamine.base import activity, limits, loopback
from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError, NotRunning, error_from
from ideamine.base.home import Home
from ideamine.base.ownership import PROOF_HEADER, find_owner, owner_is_alive
from ideamine.base.processes import own_command, start_detached
from ideamine.client.unsaved_text import giving_back

if TYPE_CHECKING:
    from ideamine.app.context import App

_ANSWER_SECONDS = 6.0
_START_SECONDS = 15.0
_CALLS_A_MODEL = {"sort", "triage_for_build", "ask", "go", "summarize", "infer_persona"}
_CALLS_A_MODEL |= {"organize", "label_topics", "add_design", "describe_design", "reorganize"}
_CALLS_A_MODEL |= {"council", "run_again", "resume_run", "research", "discover", "roadmap"}
"""These run here: they take minutes, use this process's login, and have to end when it does."""


class Client:
    """Without `patient`, the owner is known to be stopped or silent, and is not asked again.

    Setting `cancel` ends the jobs that this client runs.
    """

    def __init__(
        self, home: Home, *, patient: bool = True, cancel: threading.Event | None = None
    ) -> None:
        self.home = home
        self._patient = patient
        self._cancel = cancel
        self._app: App | None = None
        self._called: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """After the reply has been shown, do the chores that no owner is there to do."""
        if self._app is None:
            return
        from ideamine.app import upkeep
        from ideamine.app.memory import chat_import
        from ideamine.app.publishing import publisher
        from ideamine.app.sync import hub_client

        try:
            upkeep.finish_replies(self._app)
            is_writable = self._app.archive.is_open and not self._app.archive.is_a_copy
            if is_writable and not owner_is_alive(self.home):
                if "chat_ended" in self._called:
                    chat_import.take_in_open_chats(self._app, most_bytes=math.inf)
                upkeep.before_exit(self._app)
                # Each in a process of its own, since a server may be slow.
                if "publish" not in self._called and publisher.is_due(self._app):
                    self._spawn("publish")
                if "sync" not in self._called and hub_client.is_due(self._app):
                    self._spawn("sync", "now")
        except (IdeamineError, OSError) as error:
            activity.record(self.home, "error", str(error))
        finally:
            self._app.close()

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
        """An owner that answers too late may also run it; the change id makes that harmless."""
        needs_owner = name == "web" or (name == "watch" and arguments.get("on"))
        if needs_owner and not find_owner(self.home):
            self.start_owner("serve", "--background")
        asks = needs_owner or (self._patient and name not in _CALLS_A_MODEL)
        with giving_back(name, arguments):
            reply = self._ask_owner(name, arguments, caller) if asks else None
        return self.call_here(name, arguments, caller) if reply is None else reply

    def call_here(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
        """For operations that depend on this process's environment, or may run for long."""
        from ideamine.app import dispatch

        self._called.add(name)
        with giving_back(name, arguments):
            return dispatch.call(self.app, name, arguments, caller)

    @property
    def app(self) -> "App":
        from ideamine.app.startup import create_app

        self._app = self._app or create_app(self.home, stopping=self._cancel)
        return self._app

    def start_owner(self, *arguments: str) -> None:
        """Run `ideamine` with these arguments in the background, and wait until an owner is up."""
        earlier, process = find_owner(self.home), self._spawn(*arguments)
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if find_owner(self.home) not in (None, earlier):
                return
            time.sleep(0.05)
        if not find_owner(self.home):
            raise NotRunning("ideamine did not start. Run `ideamine` in a terminal to see why.")

    def wake_owner(self) -> None:
        """Start the tray app, or a server where there is no desktop, and do not wait for it."""
        self._spawn("--wake")

    def quit_owner(self) -> bool:
        """Whether one was running. Returns once it has let go of the archive."""
        if self.home.state.is_dir():
            self.home.quit_marker.touch()
        if not (owner := find_owner(self.home)):
            return False
        self._ask_owner("quit", {}, Caller())
        deadline = time.monotonic() + _START_SECONDS
        while owner_is_alive(self.home):
            if time.monotonic() > deadline:
                raise IdeamineError(f"ideamine does not answer. End process {owner.pid}.")
            time.sleep(0.05)
        return True

    def _spawn(self, *arguments: str) -> subprocess.Popen[bytes]:
        environment = {**os.environ, "IDEAMINE_HOME": str(self.home.folder)}
        return start_detached(own_command(*arguments, windowed=True), environment)

    def _ask_owner(
        self, name: str, arguments: Mapping[str, Any], caller: Caller
    ) -> dict[str, Any] | None:
        if not (owner := find_owner(self.home)):
            return None
        body = json.dumps({**arguments, "caller": asdict(caller)}).encode()
        if len(body) > limits.REQUEST_BYTES:
            return None
        response = loopback.request(
            owner.port, f"/api/{name}", body, token=owner.token, timeout=_ANSWER_SECONDS
        )
        if response is None or response.headers.get(PROOF_HEADER) != owner.proof:
            return None
        if not response.body.pop("ok"):
            raise error_from(response.body["code"], response.body["error"])
        return response.body
