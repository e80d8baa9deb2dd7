"""Finds what is installed or running of the Node plugin, which this app replaces."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base import loopback
from ideamine.base.files import read_json_object
from ideamine.integrations import claude_plugin
from ideamine.integrations.claude_config import ClaudeConfig, plugins_in

# In the JSON of a settings file's hooks: `ideamine hook"`, or `ideamine.js", "args": ["hook"`.
_HOOK_COMMAND = re.compile(r'\bideamine(\.js|\.cmd|\.exe)?\W+(args\W+)?hook"')


def enabled_plugin_entries(config: ClaudeConfig) -> dict[str, Any]:
    """Returns the Node plugin's entries in `enabledPlugins`.

    Even one that is false keeps our plugin from loading, as Claude Code gives a name to one plugin
    only.
    """
    return _listed_in(config.settings())


def is_enabled(config: ClaudeConfig) -> bool:
    """Returns whether the Node plugin is enabled in the user's settings."""
    return any(enabled_plugin_entries(config).values())


def duplicate_hook_warnings(config: ClaudeConfig) -> Iterator[str]:
    """Yields a message, with the remedy, for each duplicate hook that only the user may remove."""
    if _HOOK_COMMAND.search(json.dumps(config.settings().get("hooks"))):
        yield (
            f"{config.settings_path} runs `ideamine hook` itself, so every idea would be saved "
            "twice. Delete that hook there."
        )
    installed = read_json_object(config.folder / "plugins" / "installed_plugins.json")
    for plugin, installs in (installed.get("plugins") or {}).items():
        if not plugin.startswith("ideamine@"):
            continue
        for install in installs:
            if not (isinstance(install, dict) and install.get("projectPath")):
                continue
            project = install["projectPath"]
            # These files belong to a repository, which we never write to.
            scope = install.get("scope")
            name = "settings.local.json" if scope == "local" else "settings.json"
            if plugin in _listed_in(read_json_object(Path(project, ".claude", name))):
                yield (
                    f"The Node plugin is installed for {project}, and would answer there. In "
                    f"that folder, run `claude plugin uninstall {plugin} --scope {scope}`."
                )


def stop_server(port: int) -> bool:
    """Stops the Node plugin's dashboard server on `port`, and returns whether there was one."""
    if not port:
        return False
    ping = loopback.request(port, "/api/ping", timeout=1)
    # Our own server gives the same app name, but also an `owner`.
    if not ping or ping.body.get("app") != "ideamine" or "owner" in ping.body:
        return False
    return loopback.request(port, "/api/stop", b"{}", timeout=2) is not None


def command_on_path() -> str | None:
    """Returns the `ideamine` that a shell would run, if npm installed it."""
    command = shutil.which("ideamine")
    if not command:
        return None
    # npm links to the package on Unix, and writes a small script that names it on Windows.
    with open(command, "rb") as program:
        start = program.read(2000)
    is_link = "node_modules" in Path(command).resolve().parts
    is_script = re.search(rb"node_modules|\A#!.*\bnode\b", start)
    return command if is_link or is_script else None


def _listed_in(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        plugin: on
        for plugin, on in plugins_in(settings).items()
        if plugin.startswith("ideamine@") and plugin not in claude_plugin.OUR_IDS
    }
