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
from ideamine.base.shell.command import SHELL_TOOLS
from ideamine.integrations import skills
from ideamine.integrations.claude_config import ClaudeConfig

# Claude Code calls a plugin NAME@SOURCE. Ours comes from `install` or from our marketplace.
ID = "ideamine@skills-dir"
_MARKETPLACE_ID = "ideamine@ideamine-app"
OUR_IDS = (ID, _MARKETPLACE_ID)
State = Literal["connected", "not_connected", "outdated", "another_home"]

_HOOK_LAUNCHER = """\
# Python keeps the bytecode of a module. A script would be compiled before every prompt.
import sys

sys.path.insert(0, __file__.removesuffix("hook.py"))
try:
    from hook_script import run
except (EOFError, ImportError, SystemError, TypeError, ValueError):
    # Python does not flush bytecode, and never replaces what a power cut has left of it.
    import shutil

    shutil.rmtree(sys.path[0] + "__pycache__", ignore_errors=True)
    from hook_script import run

run()
"""
_RECEIPT = ".ideamine-install.json"
_HOOK_EVENTS = ("UserPromptSubmit", "SessionStart", "SessionEnd")
_HOOK_TIMEOUT_SECONDS = 20
# By setting, the tools before which the hook has to run when that setting is on.
_TOOLS_BY_SETTING = {
    "vault_guard": ("Grep", "Glob", "LS", *SHELL_TOOLS),
    "warn_before_tools": (*SHELL_TOOLS, "Edit", "Write"),
}


@dataclass(frozen=True)
class Receipt:
    """Marks the folder as ours, and records what else `uninstall` has to undo."""

    home: str
    unlisted: dict[str, Any]
    """The entries of the Node plugin that we took out of `enabledPlugins`."""
    allowed: list[str]
    """The tools that we added to `permissions.allow`."""
    made_folders: list[str]
    """The folders above the plugin's that we created, the innermost first."""


def receipt(config: ClaudeConfig) -> Receipt | None:
    """Returns the receipt of the installed plugin, or None if there is no valid one."""
    try:
        stored = read_json_object(config.plugin_folder / _RECEIPT)
        return Receipt(**{field.name: stored[field.name] for field in fields(Receipt)})
    except (Conflict, KeyError, NotADirectoryError):
        return None


def state(config: ClaudeConfig, home: Home) -> State:
    """Returns whether the plugin is installed, for this home, and up to date."""
    installed = receipt(config)
    if not installed:
        if any(from_marketplace(config).values()):
            return "connected"
        return "not_connected"
    if installed.home != str(home.folder):
        return "another_home"
    for name, content in files(home).items():
        path = config.plugin_folder / name
        if not path.is_file() or path.read_bytes() != content.encode():
            return "outdated"
    return "connected"


def from_marketplace(config: ClaudeConfig) -> dict[str, Any]:
    """Returns the plugin's entry in `enabledPlugins`, if the marketplace installed it."""
    with suppress(Conflict):
        return {name: on for name, on in config.plugins().items() if name == _MARKETPLACE_ID}
    return {}


def check_folder_is_ours(config: ClaudeConfig) -> None:
    """Raises Conflict if installing would overwrite somebody else's files."""
    folder = config.plugin_folder
    if folder.exists() and not (folder / _RECEIPT).exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} holds files that are not ours. Move them, then install again.")


def write_receipt(
    config: ClaudeConfig, home: Home, *, unlisting: dict[str, Any], allowing: list[str]
) -> None:
    """Writes the receipt before anything else changes, so a partial install can be undone."""
    earlier = receipt(config) or Receipt("", {}, [], [])
    missing = [str(folder) for folder in config.plugin_folder.parents if not folder.exists()]
    merged = Receipt(
        str(home.folder),
        earlier.unlisted | unlisting,
        earlier.allowed + allowing,
        earlier.made_folders or missing,
    )
    write_json(config.plugin_folder / _RECEIPT, asdict(merged))


def write(config: ClaudeConfig, home: Home) -> None:
    """Writes the plugin, and deletes the skills that it no longer has."""
    contents = {config.plugin_folder / name: content for name, content in files(home).items()}
    # File by file, since a chat may run the hook at any moment.
    for path, content in contents.items():
        write_file(path, content)
    for skill in config.plugin_folder.glob("skills/*/SKILL.md"):
        if skill not in contents:
            delete_folder(skill.parent)


def refresh(home: Home) -> None:
    """Rewrites an outdated plugin: after an upgrade, a move, or a change of its settings."""
    config = ClaudeConfig.locate()
    if state(config, home) == "outdated":
        with suppress(Conflict):  # Claude Code's settings cannot be read. `install` says so.
            withdraw_old_permissions(config, home)
        write(config, home)


def withdraw_old_permissions(config: ClaudeConfig, home: Home) -> None:
    """Removes the allow rules that only an earlier release added. The user's rules stay."""
    installed = receipt(config)
    if not installed:
        return
    kept = [rule for rule in installed.allowed if rule in skills.ALLOW_RULES]
    if withdrawn := set(installed.allowed) - set(kept):
        config.disallow(withdrawn, backups=home.backups)
        write_json(config.plugin_folder / _RECEIPT, asdict(replace(installed, allowed=kept)))


def remove(config: ClaudeConfig, installed: Receipt) -> None:
    """Deletes the plugin, and the folders that were made for it if they are empty."""
    # The folder may be a symlink. Then its target goes first, and the link after it.
    delete_folder(config.plugin_folder.resolve())
    delete_file(config.plugin_folder)
    for folder in installed.made_folders:
        with suppress(OSError):  # Others have put something in it since.
            os.rmdir(folder)


def files(home: Home) -> dict[str, str]:
    """Returns the content of each of the plugin's files, by path, in a safe order to write."""
    # -I ignores the user's Python settings, and -S skips site-packages, which saves time.
    script = ["-I", "-S", "${CLAUDE_PLUGIN_ROOT}/hooks/hook.py", str(home.folder), str(home.state)]
    hook = [bare_interpreter(), *script, *own_command("hook")]
    ideamine = own_command("--home", home.folder.as_posix())
    return {
        "hooks/hook_script.py": read_text(resources.HOOK_SCRIPT),
        "hooks/hook.py": _HOOK_LAUNCHER,
        **render_files(ideamine, hook, _tools_checked(home), jots=home.settings.is_on("jot")),
    }


def render_files(
    ideamine: list[str], hook: list[str], tools: Sequence[str] = (), *, jots: bool = True
) -> dict[str, str]:
    """Returns the plugin's manifests and skills, by path.

    `ideamine` and `hook` are the commands that start the app and the hook. The hook also runs
    before each of `tools`. With `jots`, the module that provides /jot is loaded.
    """
    manifest = read_json_object(resources.PLUGIN / "plugin.json") | {"version": __version__}
    server = {"command": ideamine[0], "args": [*ideamine[1:], "mcp", "--plugin"]}
    jot_module = read_text(resources.PLUGIN / "register.js")
    contents = {
        "hooks/register.js": jot_module.replace("HOOK = []", f"HOOK = {json.dumps(hook)}"),
        "hooks/hooks.json": _json(_hooks_config(hook, tools, jots=jots)),
        ".mcp.json": _json({"mcpServers": {"ideamine": server}}),
    }
    for skill in skills.all_skills():
        contents[f"skills/{skill.name}/SKILL.md"] = skill.as_file(ideamine)
    # Last, since the manifest is what makes the folder a plugin.
    contents[".claude-plugin/plugin.json"] = _json(manifest)
    return contents


def _hooks_config(hook: list[str], tools: Sequence[str], *, jots: bool) -> dict[str, object]:
    handler = {
        "type": "command",
        "command": hook[0],
        "args": hook[1:],
        "timeout": _HOOK_TIMEOUT_SECONDS,
    }
    hooks: dict[str, object] = {event: [{"hooks": [handler]}] for event in _HOOK_EVENTS}
    if tools:
        hooks["PreToolUse"] = [{"matcher": "|".join(tools), "hooks": [handler]}]
    config: dict[str, object] = {"hooks": hooks}
    if jots:
        config["modules"] = ["./register.js"]
    return config


def _tools_checked(home: Home) -> list[str]:
    """Returns the tools that the hook runs before. By default none, as that slows every chat."""
    checked: set[str] = set()
    for key, tools in _TOOLS_BY_SETTING.items():
        if home.settings.is_on(key):
            checked.update(tools)
    return sorted(checked)


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
