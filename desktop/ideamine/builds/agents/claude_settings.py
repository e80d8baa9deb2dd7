"""The settings and the variables that confine Claude Code. Of the user's, only the login counts."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from ideamine.base import files
from ideamine.builds.agents import paths
from ideamine.builds.agents.running import safe_in_a_worktree
from ideamine.builds.sandbox import toolchain
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.models.claude_cli import CALL_ENVIRONMENT

# The settings that hold a command which fetches a login.
_LOGIN_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
# Of Claude Code's own variables, those that say how to reach the model. Others load plugins, wrap
# the shell or open folders.
_LOGIN_VARIABLE = re.compile(
    r"CLAUDE_CONFIG_DIR|CLAUDE_CODE_("
    r"OAUTH_\w+|CLIENT_\w+|CERT_STORE|API_KEY_\w+|SKIP_\w+_AUTH|PROXY_\w+|MAX_OUTPUT_TOKENS"
    r"|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY\w*|ANTHROPIC_\w+)|GIT_BASH_PATH"
    r"|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))"
)
_VARIABLES = CALL_ENVIRONMENT | {
    # The sandbox leaves placeholders wherever a command starts.
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
    # A result is then the end of the turn.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    # They tell the model how to commit, which it cannot.
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
    "DISABLE_AUTOUPDATER": "1",
}
# Claude Code opens these to every shell, if they exist. Only a deeper path closes them again.
_SHARED = ("/tmp/claude", "/private/tmp/claude", "~/.npm/_logs", "~/.claude/debug")


def write(
    confinement: Confinement,
    users_variables: dict[str, str],
    *,
    folder: Path,
    temporary: Path,
    has_shell: bool,
    uses_login_settings: bool,
) -> tuple[Path, dict[str, str]]:
    """Writes the settings in `folder`. Returns their file, and the variables for `claude`."""
    users = ClaudeConfig.locate().settings() if uses_login_settings else {}
    added = {name: str(value) for name, value in users.get("env", {}).items()}
    variables = _variables(users_variables | added, temporary)
    settings: dict[str, Any] = {
        **{name: _run_at_home(users[name]) for name in _LOGIN_COMMANDS if users.get(name)},
        "disableAllHooks": True,
        "permissions": {"blockWritesOutsideWorkingDirectories": True},
    }
    if has_shell:
        shell_variables = toolchain.environment(confinement)
        # Claude Code runs this inside the sandbox, before each command.
        script = folder / "variables.sh"
        exports = [f"export {n}={shlex.quote(value)}\n" for n, value in shell_variables.items()]
        files.write_file(script, os.fsencode("".join(exports)), durable=False)
        variables["CLAUDE_ENV_FILE"] = str(script)
        withheld = sorted(variables.keys() - shell_variables.keys())
        settings["sandbox"] = _sandbox(confinement, temporary, withheld)
        # Otherwise a loop or a variable in a command is refused, although it would be confined.
        # The rule is in this file so that it does not count where the sandbox does not.
        settings["permissions"]["allow"] = ["Bash"]
    path = folder / "settings.json"
    files.write_json(path, settings, durable=False)
    return path, variables


def _variables(users: dict[str, str], temporary: Path) -> dict[str, str]:
    kept = {
        name: value
        for name, value in safe_in_a_worktree(users).items()
        if not name.startswith("CLAUDE") or _LOGIN_VARIABLE.fullmatch(name)
        # An odd name, such as that of an exported function, could not be withheld from the shell.
        if sys.platform == "win32" or (name.isascii() and name.isidentifier())
    }
    # Claude Code adds a line to the global list of ignored files, so it gets a list of its own.
    git_config = temporary / "gitconfig"
    ignored = (temporary / "ignored").as_posix()
    files.write_file(git_config, f'[core]\nexcludesFile = "{ignored}"\n', durable=False)
    own = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(temporary))
    return kept | _VARIABLES | own | {"GIT_CONFIG_GLOBAL": str(git_config)}


def _run_at_home(command: str) -> str:
    """Keeps a command such as `python -m login` from running a file that the model has written."""
    if sys.platform == "win32":
        return f'cd /d "{Path.home()}" && {command}'
    return f"cd {shlex.quote(str(Path.home()))} || exit; {command}"


def _sandbox(confinement: Confinement, temporary: Path, withheld: list[str]) -> dict[str, Any]:
    writable = paths.writable(confinement)
    read_only = filter(
        None, [confinement.git_dir, confinement.worktree / ".git", confinement.pictures]
    )
    # The way to Claude Code's proxy, which closing "/" would hide.
    proxy = str(temporary / "claude-*.sock")
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "autoAllowBashIfSandboxed": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {
            # `blockReadsOutsideWorkingDirectories` would leave open what is outside the homes.
            "denyRead": ["/", *(f"{folder}/*" for folder in _SHARED), *paths.hidden(confinement)],
            "allowRead": [*paths.readable(confinement), *writable, proxy],
            "allowWrite": writable,
            "denyWrite": [*map(str, read_only), *_SHARED],
        },
        "network": {"allowedDomains": list(confinement.hosts), "strictAllowlist": True},
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in withheld]},
    }
