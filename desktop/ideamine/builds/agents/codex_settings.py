"""Gives Codex a home folder for one build, with settings that confine it and the user's login.

No option keeps the user's settings, rules and trusted projects out of both a turn and a chat.
"""

import json
import os
from pathlib import Path
from typing import Any

from ideamine.base import files
from ideamine.builds.agents import paths
from ideamine.builds.agents.running import own_folder
from ideamine.builds.children import MARK_VARIABLE
from ideamine.builds.sandbox import toolchain
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.models import codex_cli
from ideamine.models.runner import ModelFailure

_EFFORTS = {"haiku": "low", "sonnet": "medium", "opus": "high", "fable": "xhigh"}
# Of the user's settings, those that say which model to use, how to reach it and what to report.
_CARRIED = """analytics chatgpt_base_url feedback forced_chatgpt_workspace_id forced_login_method
    model model_context_window model_provider model_providers openai_base_url
    oss_provider""".split()
# Codex writes a renewed login through the link.
_LOGIN_FILES = ("auth.json", ".env")
# What reaches beyond the sandbox, runs the user's start-up files, or waits without end.
_FEATURES_OFF = """apps browser_use computer_use daemon_auto_start goals hooks image_generation
    memories plugins shell_snapshot tool_suggest unbounded_connection_retries""".split()
_FIXED: dict[str, Any] = {
    "agents": {"enabled": False},
    "allow_login_shell": False,
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "default_permissions": "build",
    # The project's instructions come with ours.
    "project_doc_max_bytes": 0,
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "web_search": "disabled",
}


def home(confinement: Confinement) -> Path:
    """Returns Codex's home folder for a build, which also holds its sessions."""
    return own_folder(confinement) / "codex"


def write(
    confinement: Confinement, program: str, model: str, instructions: str | None
) -> dict[str, str]:
    """Writes the settings, and returns the variables that make Codex use them."""
    folder = home(confinement)
    users = codex_cli.read_config()
    # Otherwise it would load `.codex` from the worktree, and run the programs named there.
    untrusted = (confinement.worktree, confinement.checkout)
    features = dict.fromkeys(_FEATURES_OFF, False)
    variables = toolchain.environment(confinement)
    config = {
        **_carried(users),
        **_FIXED,
        "model_reasoning_effort": _EFFORTS.get(model, "medium"),
        "features": features | {"network_proxy": bool(confinement.hosts)},
        "permissions": {"build": _permissions(confinement, program)},
        "projects": {str(path): {"trust_level": "untrusted"} for path in untrusted},
        "shell_environment_policy": {"set": variables, "include_only": [*variables, MARK_VARIABLE]},
    }
    if instructions is not None:
        config["developer_instructions"] = instructions
    text = "".join(f"{name} = {_toml(value)}\n" for name, value in config.items())
    files.write_file(folder / "config.toml", text, durable=False)
    _link_login(folder, users)
    # Codex makes no helper programs in a home that lies in its temporary folder.
    temporary = folder.with_name("tmp")
    temporary.mkdir(exist_ok=True)
    return {"CODEX_HOME": str(folder), "TMPDIR": str(temporary)}


def _carried(users: dict[str, Any]) -> dict[str, Any]:
    chosen = users | users.get("profiles", {}).get(users.get("profile"), {})
    for provider in chosen.get("model_providers", {}).values():
        if "auth" in provider:  # Its command must not run among the model's files.
            folder = os.path.expanduser(provider["auth"].get("cwd", ""))
            provider["auth"]["cwd"] = str(codex_cli.users_folder() / folder)
    return {name: chosen[name] for name in _CARRIED if name in chosen}


def _link_login(folder: Path, users: dict[str, Any]) -> None:
    source = codex_cli.users_folder()
    # A keyring keeps a login under the name of the home folder that it was made in.
    in_keyring = users.get("cli_auth_credentials_store") in ("keyring", "auto")
    if in_keyring and not (source / "auth.json").exists() and "model_provider" not in users:
        raise ModelFailure(
            "A build cannot use a Codex login that is in the keyring. Set "
            f'cli_auth_credentials_store = "file" in {source / "config.toml"}, '
            "and run `codex login`.",
            "not_logged_in",
        )
    for name in _LOGIN_FILES:
        files.delete_file(folder / name)
        if (source / name).exists():
            (folder / name).symlink_to(source / name)


def _permissions(confinement: Confinement, program: str) -> dict[str, Any]:
    own = [*_own_files(program), confinement.worktree / ".git"]
    access = {":minimal": "read"}
    access |= dict.fromkeys(paths.hidden(confinement), "deny")
    access |= dict.fromkeys([*paths.readable(confinement), *map(str, own)], "read")
    access |= dict.fromkeys(paths.writable(confinement), "write")
    network: dict[str, Any] = {"enabled": bool(confinement.hosts)}
    if confinement.hosts:
        network["domains"] = dict.fromkeys(confinement.hosts, "allow")
    return {"filesystem": access, "network": network}


def _own_files(program: str) -> list[Path]:
    """Returns where Codex is installed, since it starts itself again inside its sandbox."""
    path = Path(program).resolve()
    # From npm, the program is a script, and the real one is in a package beside or below its own.
    for folder in path.parents:
        if folder.name == "@openai" or (folder / "codex-package.json").exists():
            return [folder]
    return [path]


def _toml(value: object) -> str:
    """Writes a value on one line. But for tables and one control code, TOML reads JSON."""
    if isinstance(value, dict):
        pairs = (f"{_toml(name)} = {_toml(item)}" for name, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
