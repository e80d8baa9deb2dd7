"""Calls through the user's own Claude Code login, with no tools, settings, hooks or transcript."""

import json
import os
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ideamine.base import processes
from ideamine.base.clock import timestamp
from ideamine.base.processes import output_of, run_watched
from ideamine.base.settings import Settings
from ideamine.base.text import clip
from ideamine.models.runner import (
    Access,
    Answer,
    ModelFailure,
    Request,
    Usage,
    failure_for,
    json_lines,
)

_NAME = "Claude Code"
_KEY = "ANTHROPIC_API_KEY"
# With one turn the model never reads what the search finds, so no page can steer it.
_ONE_SEARCH = ("--tools", "WebSearch", "--allowedTools", "WebSearch", "--max-turns", "1")
# Inherited from a chat that started us, these would tie the child to that chat.
_OF_THE_PARENT = re.compile(
    r"CLAUDECODE|CLAUDE_(PROJECT_DIR|PLUGIN_\w+|ENV_FILE|PID|EFFORT)"
    r"|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|EXECPATH|(CHILD_)?SESSION(_\w+)?|MESSAGING_\w+)"
)


class ClaudeCli:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def program(self) -> str:
        name = self._settings.get("claude_bin")
        if not (program := processes.find_program(name)):
            raise ModelFailure(
                f"{_NAME} is not installed ({name} was not found). "
                "Install it, or set claude_bin to its path.",
                "not_installed",
            )
        # Some older ones delete the user's chat history when they are run without its settings.
        if (version := processes.program_version(program)) and version < processes.OLDEST_CLAUDE:
            raise ModelFailure(
                f"{_NAME} {version} is too old; {processes.OLDEST_CLAUDE} or later is needed. "
                "Run `claude update`.",
                "not_installed",
            )
        return program

    def environment(self, program: str) -> dict[str, str]:
        """An API key wins over a subscription, so a stray one would bill the wrong account."""
        inherited = {k: v for k, v in os.environ.items() if not _OF_THE_PARENT.fullmatch(k)}
        with_key = processes.with_path_to(program, inherited)
        without = {name: value for name, value in with_key.items() if name != _KEY}
        if _KEY not in with_key or self._settings.is_on("use_api_key"):
            return with_key
        # Someone with a gateway and no login has chosen the key.
        is_gateway_key = "ANTHROPIC_BASE_URL" in with_key and not _login(program, without)
        return with_key if is_gateway_key else without

    def access(self) -> Access:
        try:
            program = self.program()
        except ModelFailure as failure:
            return Access(False, str(failure))
        if login := _login(program, self.environment(program)):
            return Access(True, f"Logged in ({login}).")
        return Access(False, f"Not logged in. {_how_to_log_in()}")

    def run(self, request: Request, model: str) -> Answer:
        program = self.program()
        environment = self.environment(program) | {
            # Or `@~/file` in an idea would send that file, even with no tools.
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            # The defaults go on for minutes, and pay for five malformed answers.
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "MAX_STRUCTURED_OUTPUT_RETRIES": "2",
        }
        command = [program, "-p", "--model", model, "--strict-mcp-config"]
        command += _ONE_SEARCH if request.searches_web else ["--tools", ""]
        command += ["--disable-slash-commands", "--no-session-persistence", "--max-budget-usd", "1"]
        # Only the stream tells when a usage limit resets.
        command += ["--output-format", "stream-json", "--verbose"]
        command += ["--setting-sources", self._settings.get("setting_sources")]
        command += ["--settings", '{"disableAllHooks":true}']
        if request.schema:
            command += ["--json-schema", json.dumps(request.schema, separators=(",", ":"))]
        if "haiku" in model:
            environment["MAX_THINKING_TOKENS"] = "0"
        else:
            command += ["--effort", "low"]
        message = json.dumps({"type": "user", "message": request.anthropic_message})
        command += ["--input-format", "stream-json"] if request.jpegs else []
        with tempfile.TemporaryDirectory(prefix="ideamine-") as folder:
            # In a file, since an npm shim on Windows cuts an argument at its first line break.
            (system := Path(folder, "system.md")).write_text(request.system, encoding="utf-8")
            result = run_watched(
                [*command, "--system-prompt-file", str(system)],
                stdin=f"{message}\n" if request.jpegs else request.prompt,
                cwd=Path(folder),
                env=environment,
                check=request.watchdog(_NAME),
            )
        events = json_lines(result.stdout)
        return (
            _links(events, result.stderr)
            if request.searches_web
            else _answer(events, result.stderr)
        )


def _login(program: str, environment: dict[str, str]) -> str | None:
    said = output_of([program, "auth", "status"], timeout=15, env=environment)
    status = json_lines((said or "").replace("\n", ""))
    return status[0].get("authMethod", "account") if status and status[0].get("loggedIn") else None


def _how_to_log_in() -> str:
    key = f", or turn use_api_key on to bill {_KEY}" if _KEY in os.environ else ""
    return f"Run `claude` and then /login{key}."


def _answer(events: list[dict[str, Any]], complaint: str) -> Answer:
    result = next((e for e in reversed(events) if e.get("type", "result") == "result"), None)
    if result is None:
        raise failure_for(None, _NAME, complaint, login="")
    tokens = result.get("usage") or {}
    usage = Usage(
        sum(
            tokens.get(f"{kind}input_tokens") or 0
            for kind in ("", "cache_creation_", "cache_read_")
        ),
        tokens.get("output_tokens") or 0,
        result.get("total_cost_usd"),
    )
    if result.get("is_error") and result.get("subtype") != "error_max_turns":
        failure = _failure(result, events)
        failure.usage = usage
        raise failure
    structured = result.get("structured_output")
    return Answer(json.dumps(structured) if structured else result.get("result") or "", usage)


def _links(events: list[dict[str, Any]], complaint: str) -> Answer:
    usage = _answer(events, complaint).usage
    outputs = [e["tool_use_result"] for e in events if isinstance(e.get("tool_use_result"), dict)]
    if not outputs:
        raise ModelFailure(f"{_NAME} did not search. Set searxng_url instead.", "failed", usage)
    blocks = [b for each in outputs for b in each.get("results", ()) if isinstance(b, dict)]
    return Answer(json.dumps([link for block in blocks for link in block["content"]]), usage)


def _failure(result: dict[str, Any], events: list[dict[str, Any]]) -> ModelFailure:
    said = result.get("result") or " ".join(result.get("errors") or ()) or result.get("subtype", "")
    if result.get("subtype") == "error_max_structured_output_retries":
        message = "The model's answers did not fit the schema, so nothing changed. Try again."
        return ModelFailure(message, "bad_output")
    limits = [event.get("rate_limit_info") or {} for event in events]
    resets = max(
        (x.get("resetsAt") or 0 for x in limits if x.get("status") == "rejected"), default=0
    )
    if resets or re.search(r"hit your .*limit", said):
        return ModelFailure(
            f"{_NAME} is at its usage limit ({clip(said, 120)}). Try again when that resets.",
            "usage_limit",
            resets=timestamp(datetime.fromtimestamp(resets, UTC)) if resets else None,
        )
    status = 401 if "Not logged in" in said else result.get("api_error_status")
    return failure_for(status, _NAME, said, login=_how_to_log_in())
