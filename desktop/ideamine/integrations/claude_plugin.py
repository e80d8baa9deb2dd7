"""Our Claude Code plugin: the hook script, the MCP server, and a skill for each slash command."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from ideamine import __version__
from ideamine.base import resources
from ideamine.base.errors import Conflict
from ideamine.base.files import (
    delete_file,
    delete_folder,
    read_json_object,
    read_text,
    write_file,
    write_json,
)
from ideamine.base.home import Home
from ideamine.base.processes import bare_interpreter, own_command
from ideamine.integrations import skills
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.integrations.skills import all_skills

ID = "ideamine@skills-dir"
_MARKETPLACE_ID = "ideamine@ideamine-app"
OUR_IDS = (ID, _MARKETPLACE_ID)
State = Literal["connected", "not_connected", "outdated", "another_home"]

_HOOK_LAUNCHER = """\
# Python keeps the bytecode of a module. A script would be compiled before every prompt.
import sys

sys.path.insert(0, __file__.removesuffix("hook.py"))
from hook_script import run

run()
"""
_RECEIPT = ".ideamine-install.json"


@dataclass(frozen=True)
class Receipt:
    """Marks the folder as ours, and tells `uninstall` what else to take back."""

    home: str
    unlisted: dict[str, Any]
    """The entries of the Node plugin that we took out of `enabledPlugins`."""
    allowed: list[str]
    """The tools that we added to `permissions.allow`."""
    made_folders: list[str]


def receipt(config: ClaudeConfig) -> Receipt | None:
    try:
        stored = read_json_object(config.plugin_folder / _RECEIPT)
        return Receipt(**{field.name: stored[field.name] for field in fields(Receipt)})
    except (Conflict, KeyError, NotADirectoryError):
        return None


def state(config: ClaudeConfig, home: Home) -> State:
    if not (installed := receipt(config)):
        return "connected" if any(from_marketplace(config).values()) else "not_connected"
    if installed.home != str(home.folder):
        return "another_home"
    for name, content in files(home).items():
        path = config.plugin_folder / name
        if not path.is_file() or path.read_bytes() != content.encode():
            return "outdated"
    return "connected"


def from_marketplace(config: ClaudeConfig) -> dict[str, Any]:
    """Its entry in `enabledPlugins`, if that is how this plugin was installed."""
    with suppress(Conflict):
        return {name: on for name, on in config.plugins().items() if name == _MARKETPLACE_ID}
    return {}


def check_folder_is_ours(config: ClaudeConfig) -> None:
    folder = config.plugin_folder
    if folder.exists() and not (folder / _RECEIPT).exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} holds files that are not ours. Move them, then install again.")


def begin(
    config: ClaudeConfig, home: Home, *, unlisting: dict[str, Any], allowing: list[str]
) -> None:
    earlier = receipt(config) or Receipt("", {}, [], [])
    missing = [str(folder) for folder in config.plugin_folder.parents if not folder.exists()]
    noted = Receipt(
        str(home.folder),
        earlier.unlisted | unlisting,
        earlier.allowed + allowing,
        earlier.made_folders or missing,
    )
    write_json(config.plugin_folder / _RECEIPT, asdict(noted))


def write(config: ClaudeConfig, home: Home) -> None:
    """File by file, since a chat may run the hook at any moment."""
    wanted = {config.plugin_folder / name: content for name, content in files(home).items()}
    for path, content in wanted.items():
        write_file(path, content)
    for skill in config.plugin_folder.glob("skills/*/SKILL.md"):
        if skill not in wanted:
            delete_folder(skill.parent)


def refresh(home: Home) -> None:
    """After an upgrade, a move, or a change of a setting that decides which hooks there are."""
    if state(config := ClaudeConfig.locate(), home) == "outdated":
        with suppress(Conflict):  # Claude Code's settings cannot be read. `install` says so.
            withdraw_old_permissions(config, home)
        write(config, home)


def withdraw_old_permissions(config: ClaudeConfig, home: Home) -> None:
    """Takes back what an earlier release allowed and this one would not. The user's rules stay."""
    installed = receipt(config)
    if not installed:
        return
    kept = [rule for rule in installed.allowed if rule in skills.ALLOW_RULES]
    if withdrawn := set(installed.allowed) - set(kept):
        config.disallow(withdrawn, backups=home.backups)
        write_json(config.plugin_folder / _RECEIPT, asdict(replace(installed, allowed=kept)))


def remove(config: ClaudeConfig, installed: Receipt) -> None:
    delete_folder(config.plugin_folder.resolve())
    delete_file(config.plugin_folder)
    for folder in installed.made_folders:
        with suppress(OSError):  # Others have put something in it since.
            os.rmdir(folder)


def files(home: Home) -> dict[str, str]:
    """By path within the plugin, in a safe order to write them."""
    script = ["-I", "-S", "${CLAUDE_PLUGIN_ROOT}/hooks/hook.py", str(home.folder), str(home.state)]
    hook = [bare_interpreter(), *script, *own_command("hook")]
    ideamine = own_command("--home", home.folder.as_posix())
    return {
        "hooks/hook_script.py": read_text(resources.HOOK_SCRIPT),
        "hooks/hook.py": _HOOK_LAUNCHER,
        **files_running(ideamine, hook, _tools_checked(home), jots=home.settings.is_on("jot")),
    }


def _tools_checked(home: Home) -> list[str]:
    """By default none, as a hook before each tool call would slow every chat."""
    wanted = {
        "vault_guard": ("Grep", "Glob", "LS", "Bash"),
        "warn_before_tools": ("Bash", "Edit", "Write"),
    }
    return sorted(
        {tool for key, tools in wanted.items() if home.settings.is_on(key) for tool in tools}
    )


def files_running(
    ideamine: list[str], hook: list[str], tools: Sequence[str] = (), *, jots: bool = True
) -> dict[str, str]:
    """Given the commands that start the app and the hook, and the tools that it sees first."""
    manifest = read_json_object(resources.PLUGIN / "plugin.json") | {"version": __version__}
    run = {"hooks": [{"type": "command", "command": hook[0], "args": hook[1:], "timeout": 20}]}
    hooks: dict[str, object] = dict.fromkeys(
        ("UserPromptSubmit", "SessionStart", "SessionEnd"), (run,)
    )
    if tools:
        hooks["PreToolUse"] = [{"matcher": "|".join(tools), **run}]
    server = {"command": ideamine[0], "args": [*ideamine[1:], "mcp", "--plugin"]}
    mod = read_text(resources.PLUGIN / "register.js")
    return {
        "hooks/register.js": mod.replace("HOOK = []", f"HOOK = {json.dumps(hook)}"),
        "hooks/hooks.json": _json(
            {"hooks": hooks} | ({"modules": ["./register.js"]} if jots else {})
        ),
        ".mcp.json": _json({"mcpServers": {"ideamine": server}}),
        **{f"skills/{skill.name}/SKILL.md": skill.as_file(ideamine) for skill in all_skills()},
        ".claude-plugin/plugin.json": _json(manifest),
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
