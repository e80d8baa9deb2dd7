"""Answers one hook payload."""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError, InvalidInput, KeptForLater
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.text import parse_json, printable
from ideamine.claude_code import slash
from ideamine.claude_code.hook_script import block, pasted_files, slash_command
from ideamine.client.calls import Call
from ideamine.client.operations import Operations

_log = logging.getLogger(__name__)
# With more than one word, these carry text of the user's own.
_COMMANDS_WITH_TEXT = (
    "ideas-remind",
    "ideas-done",
    "ideas-drop",
    "ideas-reopen",
    "ideas-note",
    "ideas-edit",
)


@dataclass(frozen=True)
class Answer:
    """The hook's answer to one event."""

    output: bytes
    """What the hook prints."""
    reply: str | None = None
    """The answer to a slash command."""
    is_saved_idea: bool = False


def answer(
    payload: bytes, change_id: str, home: Home, call: Call, *, can_inject: bool = True
) -> Answer | None:
    """Handles an event. Returns None, which lets Claude Code go on, if there is nothing to say.

    `can_inject` is off once the hook has returned, when nothing can reach the chat any more.
    """
    try:
        event = parse_json(payload.decode("utf-8-sig", "replace").encode())
    except ValueError:
        return None
    if not isinstance(event, dict):
        return None
    caller = Caller(
        source="hook",
        folder=_text_field(event, "cwd"),
        session=_text_field(event, "session_id"),
        change_id=change_id,
    )
    # The hook script chose the change id, so that an event that it sends twice applies once.
    api = Operations(call, lambda: caller)
    prompt = _text_field(event, "prompt")
    tool = _text_field(event, "tool_name")
    transcript = _text_field(event, "transcript_path")
    has_context = home.settings.is_on("memory") or home.reminders_marker.exists()

    # `ideamine status` reports a failure, and the chat must go on.
    with suppress(IdeamineError):
        match event.get("hook_event_name", "UserPromptSubmit"):
            case "UserPromptSubmit" if prompt:
                activity.record(home, "hook", caller.folder or "")
                pasted = pasted_files(event)
                return _on_prompt(
                    api, home, prompt, pasted, has_context=has_context, can_inject=can_inject
                )
            case "SessionStart" if has_context and can_inject:
                compacted = event.get("source") == "compact"
                reply = api.chat_started(transcript=transcript, compacted=compacted)
                return _inject("SessionStart", reply["message"], reply["for_the_user"])
            case "SessionEnd" if home.settings.is_on("memory") or home.builds_marker.exists():
                api.chat_ended(transcript=transcript)
            case "PreToolUse" if tool and can_inject:
                return _before_tool(api, home, tool, event.get("tool_input"))
    return None


def _text_field(event: Mapping[str, object], key: str) -> str | None:
    value = event.get(key)
    return value if isinstance(value, str) else None


def _on_prompt(
    api: Operations,
    home: Home,
    prompt: str,
    pasted: Sequence[str],
    *,
    has_context: bool,
    can_inject: bool,
) -> Answer | None:
    """Answers a slash command of ours. Any other prompt is logged and may get context."""
    command = slash_command(prompt)
    if command:
        command_answer = _answer_command(api, *command, pasted)
        if command_answer:
            return command_answer
    if home.settings.is_on("prompt_log"):
        api.log_prompt(prompt=prompt)
    if has_context or (can_inject and home.settings.is_on("resurface") and owner_is_alive(home)):
        reply = api.chat_prompted(prompt=prompt, is_heard=can_inject)
        return _inject("UserPromptSubmit", reply["message"], reply["for_the_user"])
    return None


def _before_tool(api: Operations, home: Home, tool: str, tool_input: Any) -> Answer | None:
    """Denies a tool call that the vault guard refuses, or injects a warning about it."""
    if home.settings.is_on("vault_guard"):
        reason = api.guard_vault(tool=tool, input=tool_input)["message"]
        if reason:
            denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            return Answer(json.dumps(_event_output("PreToolUse", denial)).encode())
    if home.settings.is_on("warn_before_tools"):
        reply = api.check_tool(input=tool_input)
        return _inject("PreToolUse", reply["message"], reply["for_the_user"])
    return None


def _inject(event_name: str, context: str, notice: str | None) -> Answer | None:
    """Returns an answer that gives the model the `context`, and shows the user the `notice`."""
    output: dict[str, object] = {}
    if context:
        output |= _event_output(event_name, {"additionalContext": context})
    if notice:
        output["systemMessage"] = printable(notice)
    if not output:
        return None
    return Answer(json.dumps(output).encode())


def _event_output(event_name: str, fields: dict[str, str]) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}


def _answer_command(api: Operations, name: str, text: str, pasted: Sequence[str]) -> Answer | None:
    """Runs a slash command. Returns None for one that the model should get."""
    try:
        request = slash.parse_command(name, text, pasted=pasted)
        if not request:
            return None
        return _block_prompt(request(api)["message"], is_saved_idea=name == "idea")
    except Exception as error:
        # Letting the prompt through instead would spend tokens and hand the idea to the model.
        return _block_prompt(_describe_failure(error, name, text))


def _describe_failure(error: Exception, name: str, text: str) -> str:
    """Returns the error's message, followed by any text of the user's that would be lost."""
    message = str(error)
    if not isinstance(error, IdeamineError):
        _log.error("/%s failed", name, exc_info=error)
        message = f"ideamine failed ({type(error).__name__}). Run `ideamine doctor`."
    is_refused = isinstance(error, InvalidInput) and not isinstance(error.__cause__, OSError)
    if name == "idea" and not (is_refused or isinstance(error, KeptForLater)):
        message += f"\nYour idea was:\n{text}"
    elif name in _COMMANDS_WITH_TEXT and len(text.split()) > 1:
        message += f"\nYou typed:\n/{name} {text}"
    return message


def _block_prompt(reply: str, *, is_saved_idea: bool = False) -> Answer:
    shown = printable(reply)
    return Answer(block(shown), shown, is_saved_idea)
