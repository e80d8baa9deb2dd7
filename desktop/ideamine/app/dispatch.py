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
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.errors import Forbidden, IdeamineError, NotFound, error_for
from ideamine.base.secrets import masked, masked_data

# Importing them all would take a lone command longer than its work.
_MOST_USED = ("ideas.capture", "ideas.lists", "ideas.edits", "chat.hooks")


def every_operation() -> dict[str, Operation]:
    for module in walk_packages(ideamine.app.__path__, "ideamine.app."):
        import_module(module.name)
    return dict(sorted(OPERATIONS.items()))


def _named(name: str) -> Operation:
    for module in _MOST_USED:
        if name not in OPERATIONS:
            import_module(f"ideamine.app.{module}")
    if not (found := OPERATIONS.get(name) or every_operation().get(name)):
        raise NotFound(f"There is no operation {name!r}.")
    return found


def call(app: App, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
    """Runs an operation. All that a chat's model writes or reads through a tool is masked here."""
    if caller.source != "mcp":
        return _run(app, name, arguments, caller)
    reply = _run(app, name, masked_data(dict(arguments)), caller)
    return reply | {"message": masked(reply["message"])}


def _run(app: App, name: str, arguments: Mapping[str, Any], caller: Caller) -> dict[str, Any]:
    operation = _named(name)
    if caller.is_remote and operation.scope != "hub":
        raise Forbidden(f"A hub offers ideas, prompts and memstate only, and not {name!r}.")
    try:
        if operation.uses_archive:
            # If the archive is at fault, the operation finds out itself and knows what to do.
            with suppress(IdeamineError, OSError):
                upkeep.catch_up(app)
                if not app.host:
                    upkeep.follow_work(app)
                if operation.reads_chats:
                    upkeep.redigest_chats(app)
        try:
            reply = operation.run(app, caller, arguments)
        except OSError as error:
            raise error_for(error) from error
    except IdeamineError as error:
        if error.http_status >= 500:
            activity.record(app.home, "error", str(error))
        else:
            tool_log.record(app, name, arguments, caller, {"code": error.code})
        raise
    tool_log.record(app, name, arguments, caller, reply)
    if operation.brings_news and not caller.is_remote:
        with suppress(IdeamineError, OSError):  # What was asked for is done.
            reply["message"] += "".join(f"\n! {line}" for line in _news(app, caller))
    return reply


def _news(app: App, caller: Caller) -> list[str]:
    # With no app to do it a moment later, a command gives the hub a brief try. A hook cannot wait.
    if (
        not app.host
        and caller.source != "hook"
        and hub_client.is_due(app)
        and hub_client.has_outbox(app)
    ):
        with suppress(IdeamineError):
            hub_client.run(app, seconds=1)
    return [*filter(None, [app.copy.state().problem]), *hub_client.news(app)]
