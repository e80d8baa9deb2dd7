"""Calls through `codex exec`, on the user's own login."""

import json
import os
import re
import tempfile
import tomllib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ideamine.base import processes
from ideamine.base.clock import timestamp
from ideamine.base.files import read_text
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
    strict,
)

OWN_MODEL = "default"
"""Stands for the model that Codex is set up with."""
_NAME = "Codex"
_LOG_IN = "Run `codex login`."
_KEYS = {"OPENAI_API_KEY", "CODEX_API_KEY"}
# Codex has no one switch for its tools.
_FEATURES_OFF = """apps browser_use code_mode_host computer_use daemon_auto_start goals hooks
    image_generation memories multi_agent plugins shell_snapshot shell_tool sleep_tool tool_suggest
    unbounded_connection_retries unified_exec view_image""".split()
_OPTIONS = (
    'web_search="disabled"',
    'approval_policy="never"',
    "agents.enabled=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
)


class CodexCli:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def access(self) -> Access:
        try:
            program = self._program()
        except ModelFailure as failure:
            return Access(False, str(failure))
        environment = self._environment(program)
        if (key := _provider_key() or "CODEX_API_KEY") in environment:
            return Access(True, f"Uses {key}.")
        if output_of([program, "login", "status"], timeout=15, env=environment) is None:
            return Access(False, f"Not logged in. {_LOG_IN}")
        return Access(True, "Logged in.")

    def run(self, request: Request, model: str) -> Answer:
        program = self._program()
        environment = self._environment(program)
        # It refuses the name of a feature that its version does not have.
        known = (
            output_of([program, "features", "list"], timeout=15, env=environment) or ""
        ).split()
        options = [f"features.{name}=false" for name in _FEATURES_OFF if name in known]
        # One table, since a dotted key cannot hold a name with a dot in it.
        servers = (
            f"{json.dumps(name)}={{enabled=false}}" for name in _config().get("mcp_servers", ())
        )
        options.append(f"mcp_servers={{{','.join(servers)}}}")
        command = [program, "exec", "--json", "--ephemeral", "--skip-git-repo-check"]
        command += ["--sandbox", "read-only", "--color", "never"]
        if model != OWN_MODEL:
            command += ["--model", model]
        with tempfile.TemporaryDirectory(prefix="ideamine-") as folder:
            (system := Path(folder, "system.md")).write_text(request.system, encoding="utf-8")
            options.append(f"model_instructions_file={json.dumps(str(system), ensure_ascii=False)}")
            if request.schema:
                (schema := Path(folder, "schema.json")).write_text(
                    json.dumps(strict(request.schema))
                )
                command += ["--output-schema", str(schema)]
            for number, jpeg in enumerate(request.jpegs):
                (image := Path(folder, f"{number}.jpg")).write_bytes(jpeg)
                command.append(f"--image={image}")
            command += [word for option in (*_OPTIONS, *options) for word in ("-c", option)]
            result = run_watched(
                [*command, "-"],
                stdin=request.prompt,
                cwd=Path(folder),
                env=environment,
                check=request.watchdog(_NAME),
            )
        return _answer(json_lines(result.stdout), result.stderr)

    def _program(self) -> str:
        name = self._settings.get("codex_bin")
        if program := processes.find_program(name):
            return program
        raise ModelFailure(
            f"{_NAME} is not installed ({name} was not found). "
            "Install it, or set codex_bin to its path.",
            "not_installed",
        )

    def _environment(self, program: str) -> dict[str, str]:
        stray = set() if self._settings.is_on("use_api_key") else _KEYS - {_provider_key()}
        kept = {name: value for name, value in os.environ.items() if name not in stray}
        return processes.with_path_to(program, kept)


def _config() -> dict[str, Any]:
    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    with suppress(OSError, ValueError):  # Codex itself says what is wrong with it.
        return tomllib.loads(read_text(folder / "config.toml"))
    return {}


def _provider_key() -> str | None:
    """The variable that the user has named in Codex's own settings."""
    config = _config()
    provider = config.get("model_providers", {}).get(config.get("model_provider"), {})
    return str(provider["env_key"]) if "env_key" in provider else None


def _answer(events: list[dict[str, Any]], complaint: str) -> Answer:
    # An `error` event can be a mere warning. Only the end of the turn counts.
    last = {event.get("type"): event for event in events}
    if completed := last.get("turn.completed"):
        items = [event.get("item", {}) for event in events]
        texts = [item["text"] for item in items if item.get("type") == "agent_message"]
        tokens = completed.get("usage") or {}
        usage = Usage(tokens.get("input_tokens", 0), tokens.get("output_tokens", 0))
        return Answer(texts[-1] if texts else "", usage)
    last_line = complaint.strip().rpartition("\n")[2]
    said = last.get("turn.failed", {}).get("error", {}).get("message") or last_line
    if "usage limit" in said:
        message = f"{_NAME} is at its usage limit ({clip(said, 120)})"
        raise ModelFailure(message, "usage_limit", resets=_reset_time(said))
    status = re.search(r"status:? (\d{3})", said)
    raise failure_for(int(status[1]) if status else None, _NAME, said, login=_LOG_IN)


def _reset_time(said: str) -> str | None:
    """From "Try again at Mar 17th, 2030 5:46 PM", which lacks the date if it is today."""
    found = re.search(r"at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", said)
    with suppress(ValueError):
        if found:
            day = f"{found[1]} {found[2]}" if found[1] else datetime.now().strftime("%b %d %Y")
            return timestamp(datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p"))
    return None
