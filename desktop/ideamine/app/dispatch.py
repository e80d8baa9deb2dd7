"""Runs an operation by name."""

from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

import ideamine.app
from ideamine.app import tool_log, upkeep
from ideamine.app.context import App
from ideamine.app.operation import OPERATIONS, Operation
from ideamine.app.sync import hub_client
from ideamine.base import activity, secrets
from ideamine.base.caller import Caller
from ideamine.base.errors import Forbidden, IdeamineError, NotFound, error_from_os_error


def every_operation() -> dict[str, Operation]:
    """Imports every module of `app`, and returns all operations by name."""
    for module in walk_packages(ideamine.app.__path__, "ideamine.app."):
        import_module(module.name)
    return dict(sorted(OPERATIONS.items()))


def call(app: App, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
    """Runs an operation. All that a chat's model writes or reads through a tool is masked here."""
    if caller.source != "mcp":
        return _run(app, name, arguments, caller)
    reply = _run(app, name, secrets.masked_data(dict(arguments)), caller)
    return reply | {"message": secrets.masked(reply["message"])}


def _run(app: App, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
    operation = _find_operation(name)
    if caller.is_remote and operation.scope != "hub":
        raise Forbidden(f"A hub offers ideas, prompts and memstate only, and not {name!r}.")
    try:
        if operation.uses_archive:
            _prepare_archive(app, operation)
        try:
            reply = operation.run(app, caller, arguments)
        except OSError as error:
            raise error_from_os_error(error) from error
    except IdeamineError as error:
        # Our own failures show in `status`. A caller's mistakes go to the log of tool calls.
        if error.http_status >= 500:
            activity.record(app.home, "error", str(error))
        else:
            tool_log.record(app, name, arguments, caller, {"code": error.code})
        if error.on_page and caller.source == "web":
            error.args = (error.on_page,)
        raise
    tool_log.record(app, name, arguments, caller, reply)
    if operation.brings_news and not caller.is_remote:
        with suppress(IdeamineError, OSError):  # The operation itself has succeeded.
            reply["message"] += "".join(f"\n! {line}" for line in _warnings(app, caller))
    return reply


def _find_operation(name: str) -> Operation:
    # Importing every module takes a standalone command longer than its work, so the client has
    # imported the one that it needs.
    operation = OPERATIONS.get(name) or every_operation().get(name)
    if not operation:
        raise NotFound(f"There is no operation {name!r}.")
    return operation


def _prepare_archive(app: App, operation: Operation) -> None:
    """Brings the archive up to date with what has happened outside this process."""
    # If the archive is at fault, the operation finds out itself and knows what to do.
    with suppress(IdeamineError, OSError):
        upkeep.catch_up(app)
        if not app.host:  # An owner does this on a timer.
            upkeep.follow_commits_and_builds(app)
        if operation.reads_chats:
            upkeep.redigest_chats(app)


def _warnings(app: App, caller: Caller) -> list[str]:
    """Returns a line for each problem or event of ideas.json and of sync."""
    # With no app to do it a moment later, a command gives the hub a brief try. A hook cannot wait.
    if (
        not app.host
        and caller.source != "hook"
        and hub_client.is_due(app)
        and hub_client.has_outbox(app)
    ):
        with suppress(IdeamineError):
            hub_client.run(app, seconds=1)
    warnings = []
    copy_problem = app.copy.state().problem
    if copy_problem:
        warnings.append(copy_problem)
    warnings.extend(hub_client.take_warnings(app))
    return warnings
