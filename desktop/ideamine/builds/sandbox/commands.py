"""Runs a project's install and check commands."""

import os
import re
import shutil
import stat
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ideamine.base import files
from ideamine.base.errors import Conflict
from ideamine.builds.children import Supervisor
from ideamine.builds.repository.paths import walk
from ideamine.builds.sandbox import bubblewrap, locations, proxy, seatbelt, toolchain
from ideamine.builds.sandbox.confinement import Confinement

if sys.platform == "darwin":
    _sandbox = seatbelt
else:
    _sandbox = bubblewrap

# A command that prints more is in a loop, and would fill the disk before its time is up.
MAX_LOG_BYTES = 100_000_000
# How much of the end of a log is searched for refusals, and is kept of one that is too long.
_TAIL_BYTES = 1_000_000
# How the system words a refusal. A hidden file is reported as missing, which proves nothing.
_REFUSAL = re.compile(r"read-only file system|network is unreachable|\bENETUNREACH\b", re.I)
_REFUSAL_ON_MACOS = re.compile(r"operation not permitted", re.I)
_COLOUR_OR_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")
_MAX_REFUSALS = 10
_MAX_LINE = 240

_INSTALL_VARIABLES = toolchain.IN_PROJECT | {
    # A link would let the model write into a cache that the user's other projects share.
    "UV_LINK_MODE": "copy",
    "npm_config_package_import_method": "clone-or-copy",
    "pnpm_config_package_import_method": "clone-or-copy",
    # Worktrees share their hooks with the checkout.
    "HUSKY": "0",
    "LEFTHOOK": "0",
    "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1",
}
# These would aim an install at the user's own environment or repository.
_NOT_FOR_INSTALLS = """VIRTUAL_ENV UV_PROJECT_ENVIRONMENT GIT_COMMON_DIR GIT_DIR GIT_INDEX_FILE
    GIT_WORK_TREE PWD""".split()


@dataclass(frozen=True)
class CommandResult:
    """How a command ended. Its output is in the log."""

    exit_code: int
    refused: list[str]
    """Short lines for the user on what the sandbox refused, as far as that can be known."""


class _TooMuchOutput(Exception):
    """Ends a command whose log is full."""


def problem() -> str | None:
    """Returns why there is no sandbox on this machine, with the remedy, or None if there is one."""
    if sys.platform in ("linux", "darwin"):
        return _sandbox.problem()
    return "This system has no sandbox for commands. On Windows, run ideamine in WSL 2 to have one."


def run_check(
    command: str, confinement: Confinement, supervisor: Supervisor, *, log: Path, confined: bool
) -> CommandResult:
    """Runs a shell line in the worktree. `log` must lie where the build cannot write.

    With `confined`, it runs in the sandbox or not at all.
    """
    _prepare_log(log, confinement)
    if not confined:
        variables = toolchain.environment(confinement)
        return CommandResult(_run(_shell(command), variables, confinement, supervisor, log), [])
    # Otherwise a sandbox that cannot start would pass for a failed check, and cost a retry.
    if reason := problem():
        raise Conflict(reason)
    gate = proxy.Proxy(confinement.hosts)
    with _sandbox.check(command, confinement, gate, log.parent) as (line, variables):
        exit_code = _run(line, variables, confinement, supervisor, log)
    hosts = [f"Connecting to {host}" for host in gate.refused]
    return CommandResult(exit_code, hosts + _refusals(log))


def run_install(
    command: str, confinement: Confinement, supervisor: Supervisor, *, log: Path
) -> CommandResult:
    """Runs a shell line in the worktree, with the user's variables, home and network.

    It is only for code that no model has touched.
    """
    _prepare_log(log, confinement)
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in _NOT_FOR_INSTALLS and not name.startswith("IDEAMINE_")
    }
    variables |= _INSTALL_VARIABLES
    path = locations.search_path(confinement.path, confinement.checkout)
    variables["PATH"] = os.pathsep.join(map(str, path))
    has_sandbox = problem() is None
    line = _sandbox.install(command, confinement) if has_sandbox else _shell(command)
    exit_code = _run(line, variables, confinement, supervisor, log)
    _copy_shared_files(confinement.worktree)
    return CommandResult(exit_code, _refusals(log) if has_sandbox else [])


def _shell(command: str) -> Sequence[str]:
    if sys.platform == "win32":
        # One string, since the quotes in a list would be escaped in a way that cmd does not read.
        return f'"{os.environ.get("COMSPEC", "cmd.exe")}" /d /s /c "{command}"'
    return ["/bin/sh", "-c", command]


def _prepare_log(log: Path, confinement: Confinement) -> None:
    folder = locations.real(log.parent)
    if any(map(folder.is_relative_to, (confinement.worktree, confinement.scratch))):
        raise ValueError(f"The command could replace {log} by a link to any file.")
    folder.mkdir(parents=True, exist_ok=True)
    files.delete_file(log)
    log.touch(mode=0o600)


def _run(
    line: Sequence[str],
    variables: Mapping[str, str],
    confinement: Confinement,
    supervisor: Supervisor,
    log: Path,
) -> int:
    def check() -> None:
        supervisor.check()
        if log.stat().st_size > MAX_LOG_BYTES:
            raise _TooMuchOutput

    # Into a file, Python on Windows writes the system's code page, and fails on printing "✓".
    variables = {**variables, "PYTHONIOENCODING": "utf-8"}
    watchful = replace(supervisor, check=check)
    try:
        return watchful.run(
            line, cwd=confinement.worktree, env=variables, output=log, gives_way=True
        )
    except _TooMuchOutput:
        return 1
    finally:
        # The command holds the log open, so it can have changed its mode and its size.
        log.chmod(0o600)
        if log.stat().st_size > MAX_LOG_BYTES:
            note = f"\nThe output passed {MAX_LOG_BYTES // 1_000_000} MB. Only its end is kept.\n"
            files.write_file(log, _tail(log) + note.encode(), durable=False)


def _tail(log: Path) -> bytes:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        return file.read(_TAIL_BYTES)


def _refusals(log: Path) -> list[str]:
    """Returns the lines of output in which a command complains of the sandbox."""
    pattern = _REFUSAL_ON_MACOS if sys.platform == "darwin" else _REFUSAL
    lines = filter(pattern.search, _tail(log).decode(errors="replace").splitlines())
    short = (_COLOUR_OR_CONTROL.sub("", line).strip()[:_MAX_LINE] for line in lines)
    return list(dict.fromkeys(short))[:_MAX_REFUSALS]


def _copy_shared_files(worktree: Path) -> None:
    """Replaces each hard link to a file outside by a copy. Bun and conda make such links."""
    names: defaultdict[tuple[int, int], list[Path]] = defaultdict(list)
    # Not `os.walk`, which on Windows follows the junctions that npm and pnpm make.
    for path, status in walk(files.long_path(worktree)):
        if status.st_nlink > 1 and stat.S_ISREG(status.st_mode):
            names[status.st_ino, status.st_nlink].append(path)
    for (_, link_count), paths in names.items():
        if len(paths) < link_count:
            for path in paths:
                with files.replacing(path, durable=False) as draft:
                    shutil.copy2(path, draft)
