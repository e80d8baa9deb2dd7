"""The Node plugin of the same name, which this app replaces."""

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

_HOOK_COMMAND = re.compile(r'\bideamine(\.js|\.cmd|\.exe)?\W+(args\W+)?hook"')


def listings(config: ClaudeConfig) -> dict[str, Any]:
    """Its entries in `enabledPlugins`. Even one that is false keeps our plugin from loading, as
    Claude Code gives a name to one plugin only."""
    return _listed_in(config.settings())


def is_on(config: ClaudeConfig) -> bool:
    return any(listings(config).values())


def hooks_out_of_reach(config: ClaudeConfig) -> Iterator[str]:
    """Second hooks that only the user should take out, each with the remedy."""
    if _HOOK_COMMAND.search(json.dumps(config.settings().get("hooks"))):
        yield (
            f"{config.settings_path} runs `ideamine hook` itself, so every idea would be saved "
            "twice. Delete that hook there."
        )
    installed = read_json_object(config.folder / "plugins" / "installed_plugins.json")
    for plugin, installs in (installed.get("plugins") or {}).items():
        for install in installs if plugin.startswith("ideamine@") else ():
            if not (isinstance(install, dict) and (project := install.get("projectPath"))):
                continue
            # These files belong to a repository, which we never write to.
            scope = install.get("scope")
            name = "settings.local.json" if scope == "local" else "settings.json"
            if plugin in _listed_in(read_json_object(Path(project, ".claude", name))):
                yield (
                    f"The Node plugin is installed for {project}, and would answer there. In "
                    f"that folder, run `claude plugin uninstall {plugin} --scope {scope}`."
                )


def stop_server(port: int) -> bool:
    """Whether its dashboard server was running on `port`."""
    ping = loopback.request(port, "/api/ping", timeout=1) if port else None
    if not ping or ping.body.get("app") != "ideamine" or "owner" in ping.body:
        return False
    return loopback.request(port, "/api/stop", b"{}", timeout=2) is not None


def command_on_path() -> str | None:
    """The `ideamine` that a shell would run, if npm installed it."""
    if not (found := shutil.which("ideamine")):
        return None
    # npm links to the package on Unix, and writes a small script that names it on Windows.
    with open(found, "rb") as program:
        start = program.read(2000)
    is_npm = "node_modules" in Path(found).resolve().parts or re.search(
        rb"node_modules|\A#!.*\bnode\b", start
    )
    return found if is_npm else None


def _listed_in(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        plugin: on
        for plugin, on in plugins_in(settings).items()
        if plugin.startswith("ideamine@") and plugin not in claude_plugin.OUR_IDS
    }
