"""How adapters run an operation: in the owner if one answers, and else in their own process."""

from __future__ import annotations

import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from ideamine.base import activity, limits, loopback, on_demand, processes
from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError, KeptForLater, NotRunning, error_from_code
from ideamine.base.home import Home
from ideamine.base.ownership import PROOF_HEADER, find_owner, owner_is_alive
from ideamine.client.calls import ROUTES
from ideamine.client.operations import Operations

# `app` is imported only inside functions here: it loads pydantic and most of the program, which a
# command that reaches the owner does not need.
if TYPE_CHECKING:
    import subprocess

    from ideamine.app.context import App

# After this long without an answer from the owner, the operation runs in this process.
_ANSWER_SECONDS = 6.0
# How long an owner may take to start or to quit.
_START_SECONDS = 15.0
_POLL_SECONDS = 0.05

# The packages that every operation imports from, for its chores or its App. An owner does not
# wait to load their modules, since a request would then wait.
_PACKAGES_ON_DEMAND = [
    f"ideamine.{name}"
    for name in """app app.builds app.chat app.council app.github app.ideas app.memory
        app.publishing app.sync app.upgrade builds chats ideas interop.node_plugin
        interop.transcripts memory models notes publishing search store sync""".split()
]

USER_TEXT_ARGUMENTS = {
    "add": ("text",),
    "update": ("title", "text", "note"),
    "retry_build": ("note",),
    "add_note": ("title", "text"),
    "journal": ("text",),
    "add_design": ("caption",),
    "remember": ("text", "why"),
    "remind": ("text",),
    "persona": ("add",),
    "edit_entry": ("text",),
    "save": ("title", "summary", "key_points", "next_steps"),
    "edit_memory": ("title", "summary", "key_points", "next_steps"),
    "council": ("title", "idea", "customer", "constraints"),
    "interview": ("notes",),
    "decide": ("why",),
}
"""By operation, the arguments that are shown again if it fails. Piped text is gone otherwise."""

# Part of the error for a capture that is past a limit, and has gone to a file.
_KEPT_IN_A_FILE = "Your text is in "


class Client:
    """Runs operations in the process that their declarations name.

    With `ask_owner` off, the owner is known to be stopped or silent, and is not asked again.
    Setting `cancel` ends the jobs that this client runs.
    """

    def __init__(
        self, home: Home, *, ask_owner: bool = True, cancel: threading.Event | None = None
    ) -> None:
        self.home = home
        self._may_ask_owner = ask_owner
        self._cancel = cancel
        self._app: App | None = None
        self._called_here: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Does the chores that no owner is there to do. Show the reply before this runs."""
        if self._app is None:
            return
        try:
            self._do_chores(self._app)
        except (IdeamineError, OSError) as error:
            activity.record(self.home, "error", str(error))
        finally:
            self._app.close()

    @property
    def app(self) -> App:
        """This process's own App, which is created on first use."""
        if self._app is None:
            on_demand.load_modules_of(*_PACKAGES_ON_DEMAND)
            from ideamine.app.startup import create_app

            self._app = create_app(self.home, stopping=self._cancel)
        return self._app

    def operations_here(self, make_caller: Callable[[], Caller]) -> Operations:
        """Returns operations that always run in this process, for use after work on `app`."""
        return Operations(self._call_here, make_caller)

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
        """Runs an operation by name. Adapters reach this through `Operations`.

        An owner that answers too late may also run it; the change id makes that harmless.
        """
        match ROUTES[name].runs_with(arguments):
            case "in_owner":
                if not find_owner(self.home):
                    self.start_owner("serve", "--background")
                should_ask_owner = True
            case "in_caller":
                should_ask_owner = False
            case "in_command" if caller.source == "cli":
                should_ask_owner = False
            case _:
                should_ask_owner = self._may_ask_owner

        if should_ask_owner:
            with _returning_user_text(name, arguments):
                reply = self._ask_owner(name, arguments, caller)
            if reply is not None:
                return reply
        return self._call_here(name, arguments, caller)

    def start_owner(self, *arguments: str) -> None:
        """Runs `ideamine` with these arguments in the background, and waits for an owner."""
        earlier_owner = find_owner(self.home)
        process = self._spawn(*arguments)
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if find_owner(self.home) not in (None, earlier_owner):
                return
            time.sleep(_POLL_SECONDS)
        # Ours may have ended because another process became the owner first.
        if not find_owner(self.home):
            raise NotRunning("ideamine did not start. Run `ideamine` in a terminal to see why.")

    def wake_owner(self) -> None:
        """Starts the tray app, or a server where there is no desktop, without waiting for it."""
        self._spawn("--wake")

    def quit_owner(self) -> bool:
        """Ends the owner, waits until it has released the archive, and returns whether one ran."""
        if self.home.state.is_dir():
            self.home.quit_marker.touch()  # Or the next prompt's hook would start it again.
        owner = find_owner(self.home)
        if not owner:
            return False
        self._ask_owner("quit", {}, Caller())
        deadline = time.monotonic() + _START_SECONDS
        while owner_is_alive(self.home):
            if time.monotonic() > deadline:
                raise IdeamineError(f"ideamine does not answer. End process {owner.pid}.")
            time.sleep(_POLL_SECONDS)
        return True

    def _call_here(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
        self._called_here.add(name)
        with _returning_user_text(name, arguments):
            app = self.app  # First, so that the imports below are on demand.
            from ideamine.app import dispatch

            # Otherwise `dispatch` would import every module in search of the operation.
            import_module(ROUTES[name].module)
            return dispatch.call(app, name, arguments, caller)

    def _ask_owner(
        self, name: str, arguments: Mapping[str, Any], caller: Caller
    ) -> dict[str, Any] | None:
        """Returns the owner's reply, or None if there is no owner to take the request."""
        owner = find_owner(self.home)
        if not owner:
            return None
        body = json.dumps({**arguments, "caller": asdict(caller)}).encode()
        if len(body) > limits.REQUEST_BYTES:
            return None
        response = loopback.request(
            owner.port, f"/api/{name}", body, token=owner.token, timeout=_ANSWER_SECONDS
        )
        # Without the proof, some other program has answered on that port.
        if response is None or response.headers.get(PROOF_HEADER.lower()) != owner.proof:
            return None
        if not response.body.pop("ok"):
            failure = response.body
            raise error_from_code(failure["code"], failure["error"], failure.get("field"))
        return response.body

    def _do_chores(self, app: App) -> None:
        from ideamine.app import upkeep
        from ideamine.app.builds import scheduler
        from ideamine.app.github import schedule as github_schedule
        from ideamine.app.memory import chat_import
        from ideamine.app.publishing import publisher
        from ideamine.app.sync import hub_client, picture_transfer

        upkeep.run_deferred_work(app)
        is_writable = app.archive.is_open and not app.archive.is_a_copy
        if not is_writable or owner_is_alive(self.home):
            return
        if "chat_ended" in self._called_here:
            chat_import.import_open_chats(app, max_bytes=math.inf)
        upkeep.before_exit(app)
        scheduler.start_worker_if_due(app)  # For a build that a kill or a restart has cut off.
        # Each in a process of its own, since a server may be slow.
        if "publish" not in self._called_here and publisher.is_due(app):
            self._spawn("publish")
        if "sync" not in self._called_here and (
            hub_client.is_due(app) or picture_transfer.is_due(app)
        ):
            self._spawn("sync", "now")
        if "github_due" not in self._called_here and github_schedule.needs_a_process(app):
            self._spawn("github", "due")

    def _spawn(self, *arguments: str) -> subprocess.Popen[bytes]:
        environment = {**os.environ, "IDEAMINE_HOME": str(self.home.folder)}
        return processes.start_detached(
            processes.own_command(*arguments, windowed=True), environment
        )


@contextmanager
def _returning_user_text(operation: str, arguments: Mapping[str, Any]) -> Iterator[None]:
    """Adds the user's text as a note to any exception, for the command line to show."""
    try:
        yield
    except KeptForLater:
        raise
    except Exception as error:
        text = _user_text(operation, arguments)
        if text.strip() and _KEPT_IN_A_FILE not in str(error):
            separator = "\n" if "\n" in text else " "
            error.add_note(f"Your text was:{separator}{text}")
        raise


def _user_text(operation: str, arguments: Mapping[str, Any]) -> str:
    values: list[object] = []
    for name in USER_TEXT_ARGUMENTS.get(operation, ()):
        value = arguments.get(name)
        if isinstance(value, list | tuple):
            values.extend(value)
        else:
            values.append(value)
    texts = [value.strip("\r\n") for value in values if isinstance(value, str) and value]
    return "\n".join(texts).replace("\r\n", "\n")
