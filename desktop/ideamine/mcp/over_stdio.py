"""`ideamine mcp`, on the official SDK."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
import psutil
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from ideamine import __version__
from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError, NotFound
from ideamine.base.files import read_text
from ideamine.base.home import Home
from ideamine.client import Client
from ideamine.client.operations import Operations
from ideamine.mcp import tools

# How long requests that are still running get to finish once stdin has closed.
_DRAIN_SECONDS = 20
# Allows for a process's start and a file's time being measured by different clocks.
_CLOCK_SLACK_SECONDS = 2


def serve(caller: Caller, *, with_prompts: bool) -> None:
    """Serves MCP until stdin closes.

    The plugin leaves the prompts out, since it has them as skills and would show each twice.
    """
    handlers = _Handlers(caller)
    server: Server[Any] = Server(
        "ideamine",
        version=__version__,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts if with_prompts else None,
        on_get_prompt=handlers.get_prompt if with_prompts else None,
    )

    def end_now(*_: object) -> None:
        handlers.finish()
        os._exit(0)  # The SDK's thread that reads stdin would wait for another line.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end_now)
    try:
        asyncio.run(_run(server, at_end_of_input=handlers.cancel_model_calls))
    finally:
        handlers.finish()


class _Handlers:
    """The SDK's request handlers. Tools block, so each call runs on a worker thread."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._workers = ThreadPoolExecutor()
        self._cancels: set[threading.Event] = set()
        self._is_closing = False

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(tools.list_tools())

    async def call_tool(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        cancel = threading.Event()
        self._cancels.add(cancel)
        if self._is_closing:
            cancel.set()
        try:
            work = self._workers.submit(self._call, params.name, params.arguments or {}, cancel)
            return types.CallToolResult.model_validate(await asyncio.wrap_future(work))
        finally:
            cancel.set()  # If the client gave up, a model call must not go on.
            self._cancels.discard(cancel)

    async def list_prompts(self, context: object, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate(tools.list_prompts())

    async def get_prompt(
        self, context: object, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        try:
            prompt = tools.get_prompt(params.name, params.arguments or {})
        except NotFound as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.GetPromptResult.model_validate(prompt)

    def cancel_model_calls(self) -> None:
        """Cancels the model calls that are running, and any that a later request starts."""
        self._is_closing = True
        for cancel in list(self._cancels):
            cancel.set()

    def finish(self) -> None:
        """Cancels the model calls, waits for the tools that still run, and gives up claims."""
        self.cancel_model_calls()
        self._workers.shutdown()
        self._drop_claims()

    def _drop_claims(self) -> None:
        """Gives up the claims that were made under an id of our own, which ends with us."""
        if self._caller.session != self._caller.change_id:  # Claude Code's hook reports its end.
            return
        with suppress(IdeamineError, OSError):  # They lapse by themselves, only later.
            home = Home.locate()
            if home.builds_marker.exists():
                with Client(home) as client:
                    Operations(client.call, lambda: self._caller).client_left()

    def _call(self, name: str, arguments: dict[str, Any], cancel: threading.Event) -> Any:
        # A client for each call: between calls this process holds no database open.
        with Client(Home.locate(), cancel=cancel) as client:
            session = _current_chat(client.home) or self._caller.session
            caller = replace(self._caller, session=session)
            return tools.call_tool(name, arguments, caller, client.call)


def _current_chat(home: Home) -> str | None:
    """Returns the session id that the hook last recorded for the Claude Code that started us."""
    # On Windows, a launcher or two stand in between.
    generations = 3 if os.name == "nt" else 1
    for parent in psutil.Process().parents()[:generations]:
        with suppress(OSError, psutil.Error):
            file = home.chats / str(parent.pid)
            # An older file is that of an earlier process with the same pid.
            if file.stat().st_mtime >= parent.create_time() - _CLOCK_SLACK_SECONDS:
                return read_text(file, errors="replace")
    return None


async def _run(server: Server[Any], *, at_end_of_input: Callable[[], None]) -> None:
    """Runs the server, and holds the end of its input back until every request is answered.

    The SDK would drop what it has not answered by then.
    """
    unanswered: set[object] = set()
    to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_requests() -> None:
        async with to_server:
            async for item in incoming:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(id=request_id):
                        unanswered.add(request_id)
                    case types.JSONRPCNotification(method="notifications/cancelled", params=params):
                        if params:  # A cancelled request gets no answer.
                            unanswered.discard(params.get("requestId"))
                await to_server.send(item)
            at_end_of_input()
            with anyio.move_on_after(_DRAIN_SECONDS):
                while unanswered:
                    await anyio.sleep(0.02)

    async def pass_replies() -> None:
        async with outgoing:
            async for item in from_server:
                await outgoing.send(item)
                unanswered.discard(getattr(item.message, "id", None))

    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks, replies:
        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_replies)
        await server.run(requests, replies, server.create_initialization_options())
