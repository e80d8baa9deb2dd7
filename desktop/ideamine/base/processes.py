"""Finds, starts and ends programs, and adjusts this process.

Every child process starts here, so that none flashes a console window on Windows.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

IS_FROZEN = bool(getattr(sys, "frozen", False))
"""Whether this is the Windows installer's build."""

# Where installers put programs, as glob patterns in the user's home and as absolute paths.
_USER_BIN_FOLDERS = (
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".nvm/versions/node/*/bin",
    "AppData/Roaming/npm",
)
_SYSTEM_BIN_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin")

# How soon a watched command notices a cancel or a timeout.
_POLL_SECONDS = 0.1
# The niceness of background work, where there are no priority classes.
_LOW_PRIORITY = 15

# Flags for creating a process, which only Windows has.
if sys.platform == "win32":
    _HIDDEN = subprocess.CREATE_NO_WINDOW
    _DETACHED = _HIDDEN | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _HIDDEN = 0
    _DETACHED = 0


class Version(NamedTuple):
    """A program's version, which compares in release order."""

    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return ".".join(map(str, self))


MIN_CLAUDE_VERSION = Version(2, 1, 224)
"""The oldest Claude Code that is supported."""


def find_program(name: str) -> str | None:
    """Returns the absolute path of a program, or None if it is not installed.

    It also looks where installers put programs, since an app started at login has a bare PATH.
    """
    folders = os.get_exec_path()
    for pattern in _USER_BIN_FOLDERS:
        folders.extend(str(folder) for folder in Path.home().glob(pattern))
    folders.extend(_SYSTEM_BIN_FOLDERS)
    name = os.path.expanduser(name)
    if sys.platform == "win32" and not os.path.dirname(name):
        # There, `which` also looks in the current folder, where a model may have left a `git.cmd`.
        endings = os.environ.get("PATHEXT", ".EXE;.CMD").upper().strip(";").split(";")
        if name.upper().endswith(tuple(endings)):
            endings = [""]
        files = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
        return next(filter(os.path.isfile, filter(os.path.isabs, files)), None)
    program = shutil.which(name, path=os.pathsep.join(folders))
    if not program:
        return None
    return os.path.abspath(program)


def program_version(program: str) -> Version | None:
    """Returns the version that `program --version` prints, if it prints one."""
    output = command_output(
        [program, "--version"], timeout=15, env=with_path_to(program, os.environ)
    )
    match = re.search(r"(\d+)\.(\d+)\.(\d+)", output or "")
    if not match:
        return None
    return Version(*map(int, match.groups()))


def with_path_to(program: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Adds the program's folder to PATH, since a program from npm needs the `node` beside it."""
    path = os.pathsep.join([*os.get_exec_path(environment), os.path.dirname(program)])
    return {**environment, "PATH": path}


def own_command(*arguments: str, windowed: bool = False) -> list[str]:
    """Returns the command that runs this very ideamine, whatever PATH says.

    On Windows, a `windowed` one has no console.
    """
    program = Path(sys.executable)
    if IS_FROZEN:
        name = "ideamine-tray" if windowed else "ideamine"
        return [str(program.with_stem(name)), *arguments]
    if sys.platform == "win32":
        program = program.with_stem("pythonw" if windowed else "python")
    # -P keeps the current folder from being imported.
    return [str(program), "-P", "-m", "ideamine", *arguments]


def bare_interpreter() -> str:
    """Returns the Python that runs the hook script.

    It is not a virtual environment's, so that the hook can still spool ideas once that is gone.
    """
    if IS_FROZEN:
        return str(Path(sys.executable).with_name("_internal") / "ideamine-hook.exe")
    program = Path(getattr(sys, "_base_executable", sys.executable))
    if sys.platform == "win32":
        program = program.with_stem("python")  # Not pythonw, which the tray runs in.
    return str(program)


def command_output(
    command: Sequence[str], *, timeout: float, env: Mapping[str, str] | None = None
) -> str | None:
    """Returns what a short command prints, or None if it is missing, fails or takes too long."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env=env,
            check=True,
            creationflags=_HIDDEN,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def run_watched(
    command: Sequence[str],
    *,
    stdin: str,
    cwd: Path,
    env: Mapping[str, str],
    check: Callable[[], None],
) -> subprocess.CompletedProcess[str]:
    """Runs a command, and calls `check` several times a second, which may raise to end the run.

    However this returns, no child or grandchild is left.
    """
    import tempfile  # Slow to load, and a command that reaches the running app needs none.

    # Files, not pipes: a grandchild that holds a pipe open would keep us waiting.
    with (
        tempfile.TemporaryFile() as input_file,
        tempfile.TemporaryFile() as output_file,
        tempfile.TemporaryFile() as error_file,
    ):
        input_file.write(stdin.encode())
        input_file.seek(0)
        process = start_in_own_group(
            command, cwd=cwd, env=env, stdin=input_file, stdout=output_file, stderr=error_file
        )
        try:
            while process.poll() is None:
                check()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        finally:
            kill_tree(process)
        return subprocess.CompletedProcess(
            command, process.returncode, _read_output(output_file), _read_output(error_file)
        )


def start_in_own_group(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: IO[bytes],
    stdout: IO[bytes],
    stderr: IO[bytes],
) -> subprocess.Popen[bytes]:
    """Starts a process that `kill_tree` can end along with all that it starts."""
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        env=env,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def start_detached(
    command: Sequence[str], env: Mapping[str, str], cwd: str | None = None
) -> subprocess.Popen[bytes]:
    """Starts a process that outlives this one, and holds neither its pipes nor its folder."""
    if IS_FROZEN:
        # Otherwise a frozen child would count as our worker, and rely on what we have set up.
        env = {**env, "PYINSTALLER_RESET_ENVIRONMENT": "1"}
    return subprocess.Popen(
        command,
        env=env,
        cwd=cwd or Path(sys.executable).anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def lower_own_priority() -> None:
    """Lets other programs have the processor before this one."""
    import psutil  # Slow to load, and every command imports this module.

    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _LOW_PRIORITY))


def lower_session_priority(pid: int) -> None:
    """Lets other programs have the processor before the session that a process leads.

    Linux may share the processor among sessions first, and a process's own niceness then counts
    only within its session.
    """
    with suppress(OSError), open(f"/proc/{pid}/autogroup", "r+b", buffering=0) as file:
        file.write(b"%d" % _LOW_PRIORITY)


def release_free_memory() -> None:
    """Returns freed memory to the system. glibc keeps it, such as after a model has loaded."""
    if sys.platform == "linux":
        import ctypes  # Only the owner needs it, and every command imports this module.

        libc = ctypes.CDLL(None)
        if hasattr(libc, "malloc_trim"):  # musl has none, and needs none.
            libc.malloc_trim(0)


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    """Kills a process and all its descendants, and waits for the process."""
    import psutil  # Slow to load, and every command imports this module.

    # Once the process has ended, its pid may be another's.
    if process.returncode is None:
        with suppress(psutil.Error):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    descendant.kill()
    if sys.platform != "win32":
        with suppress(OSError):  # The group also holds those whose parent has gone.
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _read_output(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")
