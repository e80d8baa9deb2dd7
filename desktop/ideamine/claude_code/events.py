"""Answers one hook payload."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ideamine.base import activity
from ideamine.base.caller import Call, Caller
from ideamine.base.errors import IdeamineError, InvalidInput, KeptForLater
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.text import parse_json, printable
from ideamine.claude_code import slash
from ideamine.claude_code.hook_script import block, slash_command

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answer:
    output: bytes
    """What the hook prints."""
    reply: str | None = None
    """The answer to a slash command."""
    is_saved_idea: bool = False


def answer(
    payload: bytes, change_id: str, home: Home, call: Call, *, is_heard: bool = True
) -> Answer | None:
    """None lets Claude Code go on: the event is not ours, or cannot be read.

    Unless it `is_heard`, the hook has returned already, and nothing can be told to the chat.
    """
    try:
        event = parse_json(payload.decode("utf-8-sig", "replace").encode())
    except ValueError:
        return None
    if not isinstance(event, dict):
        return None
    prompt, folder, session, tool, transcript = (
        value if isinstance(value := event.get(key), str) else None
        for key in ("prompt", "cwd", "session_id", "tool_name", "transcript_path")
    )
    caller = Caller(source="hook", folder=folder, session=session, change_id=change_id)
    is_on = home.settings.is_on
    may_tell = is_on("memory") or home.reminders_marker.exists()
    # The status tells of a failure, and the chat must go on.
    with suppress(IdeamineError):
        match name := event.get("hook_event_name", "UserPromptSubmit"):
            case "UserPromptSubmit" if prompt:
                if reply := _on_prompt(prompt, caller, home, call):
                    return reply
                if may_tell or (is_heard and is_on("resurface") and owner_is_alive(home)):
                    return _context(
                        name,
                        call("chat_prompted", {"prompt": prompt, "is_heard": is_heard}, caller),
                    )
            case "SessionStart" if may_tell and is_heard:
                given = {"transcript": transcript, "compacted": event.get("source") == "compact"}
                return _context(name, call("chat_started", given, caller))
            case "SessionEnd" if is_on("memory") or home.builds_marker.exists():
                call("chat_ended", {"transcript": transcript}, caller)
            case "PreToolUse" if tool and is_heard:
                return _before_a_tool(tool, event.get("tool_input"), caller, home, call)
    return None


def _before_a_tool(
    tool: str, given: object, caller: Caller, home: Home, call: Call
) -> Answer | None:
    is_guarded = home.settings.is_on("vault_guard")
    if (
        reason := is_guarded
        and call("guard_vault", {"tool": tool, "input": given}, caller)["message"]
    ):
        return _specific(
            "PreToolUse", {"permissionDecision": "deny", "permissionDecisionReason": reason}
        )
    if home.settings.is_on("warn_before_tools"):
        return _context("PreToolUse", call("check_tool", {"input": given}, caller))
    return None


def _on_prompt(prompt: str, caller: Caller, home: Home, call: Call) -> Answer | None:
    activity.record(home, "hook", caller.folder or "")
    if (command := slash_command(prompt)) and (reply := _answer_command(*command, caller, call)):
        return reply
    if home.settings.is_on("prompt_log"):
        call("log_prompt", {"prompt": prompt}, caller)
    return None


def _context(event: str, reply: dict[str, Any]) -> Answer | None:
    shown = {"systemMessage": printable(reply["for_the_user"])} if reply["for_the_user"] else {}
    if reply["message"]:
        return _specific(event, {"additionalContext": reply["message"]}, **shown)
    return Answer(json.dumps(shown).encode()) if shown else None


def _specific(event: str, output: dict[str, str], **common: str) -> Answer:
    specific = {"hookSpecificOutput": {"hookEventName": event, **output}}
    return Answer(json.dumps(specific | common).encode())


def _blocking(reply: str, *, is_saved_idea: bool = False) -> Answer:
    return Answer(block(shown := printable(reply)), shown, is_saved_idea)


def _answer_command(name: str, rest: str, caller: Caller, call: Call) -> Answer | None:
    try:
        if not (request := slash.request_for(name, rest)):
            return None
        return _blocking(call(*request, caller)["message"], is_saved_idea=name == "idea")
    except Exception as error:
        # Letting the prompt through instead would spend tokens and hand the idea to the model.
        reply = str(error)
        if not isinstance(error, IdeamineError):
            _log.exception("/%s failed", name)
            reply = f"ideamine failed ({type(error).__name__}). Run `ideamine doctor`."
        is_refused = isinstance(error, InvalidInput) and not isinstance(error.__cause__, OSError)
        if name == "idea" and not (is_refused or isinstance(error, KeptForLater)):
            reply += f"\nYour idea was:\n{rest}"
        elif name in ("ideas-remind", "ideas-done", "ideas-reopen") and len(rest.split()) > 1:
            reply += f"\nYou typed:\n/{name} {rest}"
    return _blocking(reply)
