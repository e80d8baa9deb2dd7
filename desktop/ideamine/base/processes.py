"""Finds, starts and ends programs, and adjusts this process.

Every child process starts here, so that none flashes a console window on Windows.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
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

# Each program knows only some of these forms in NO_PROXY. "[::1]" would break those that use httpx.
_LOOPBACK = "localhost,.localhost,127.0.0.1,127.0.0.0/8,::1,0.0.0.0"

# How soon a watched command notices a cancel or a timeout.
_POLL_SECONDS = 0.1
# The niceness of background work, where there are no priority classes.
_LOW_PRIORITY = 15
# The number of that option in glibc's malloc.h.
_M_ARENA_MAX = -8

# Flags for creating a process, which only Windows has.
if sys.platform == "win32":
    _DETACHED = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _DETACHED = 0

_Stream = IO[bytes] | int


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
    import tempfile  # Slow to load, and a command that reaches the running app needs none.

    # Not in `running`: it has no folder of its own to keep, and that takes longer to load than git.
    with suppress(OSError), tempfile.TemporaryFile() as output_file:
        process = start_in_own_group(
            command, env=os.environ if env is None else env, stdout=output_file
        )
        try:
            # With a timeout, `wait` would poll, and could take twice as long as the command.
            waiter = threading.Thread(target=process.wait, daemon=True)
            waiter.start()
            waiter.join(timeout)
        finally:
            _end_group(process)
        if process.returncode == 0:
            return _read_output(output_file).replace("\r\n", "\n")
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

    However this returns, what it has started ends with it, as in `running`.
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
        with running(
            command, cwd=cwd, env=env, stdin=input_file, stdout=output_file, stderr=error_file
        ) as process:
            watch(process, check)
        return subprocess.CompletedProcess(
            command, process.returncode, _read_output(output_file), _read_output(error_file)
        )


def watch(process: subprocess.Popen[bytes], check: Callable[[], None]) -> None:
    """Waits for a process, and calls `check` several times a second, which may raise."""
    while process.poll() is None:
        check()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)


@contextmanager
def running(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: _Stream = subprocess.DEVNULL,
    stdout: _Stream = subprocess.DEVNULL,
    stderr: _Stream = subprocess.DEVNULL,
    survives_our_death: bool = False,
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a program, and after the block ends it along with all that it has started.

    A service such as gpg-agent, which has moved out of `cwd` and the process group, is left alone.
    If this process is killed, Windows ends them too, unless the program `survives_our_death`.
    """
    # Slow to load, and every command imports this module.
    from ideamine.base.descendants import Descendants

    descendants = Descendants(cwd, ends_with_us=not survives_our_death)
    process = start_in_own_group(
        command,
        cwd=cwd,
        env={**env, **descendants.variables},
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        creation_flags=descendants.creation_flags,
    )
    try:
        descendants.follow(process)
        yield process
    finally:
        _end_group(process)
        descendants.end()


def start_in_own_group(
    command: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str],
    stdin: _Stream = subprocess.DEVNULL,
    stdout: _Stream,
    stderr: _Stream = subprocess.DEVNULL,
    creation_flags: int = 0,
) -> subprocess.Popen[bytes]:
    """Starts a process with no terminal, which a Ctrl+C that is meant for us does not reach."""
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        env=_sparing_loopback(env),
        start_new_session=True,
        creationflags=_DETACHED | creation_flags,
    )


def start_detached(
    command: Sequence[str], env: Mapping[str, str], cwd: str | None = None
) -> subprocess.Popen[bytes]:
    """Starts a process that outlives this one, and holds neither its pipes nor its folder."""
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
    _call_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """Makes the threads that start from now on allocate from the same heap.

    glibc would give each its own, and `release_free_memory` can shorten only the first.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes  # Only the owner needs it, and every command imports this module.

        libc = ctypes.CDLL(None)
        if hasattr(libc, function):  # musl has none of these, and needs none.
            getattr(libc, function)(*arguments)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """Kills a process, its children and its process group, and waits for it. It never fails."""
    # Once the process has ended, its pid may be another's.
    if process.returncode is None:
        from ideamine.base.descendants import end_family  # Slow to load, and seldom needed.

        end_family(process)
    if sys.platform != "win32":
        with suppress(OSError):  # The group also holds those whose parent has gone.
            os.killpg(process.pid, signal.SIGKILL)


def _sparing_loopback(env: Mapping[str, str]) -> Mapping[str, str]:
    """Adds loopback to NO_PROXY. Claude Code, Codex and git would send it through a proxy.

    Without a proxy variable it adds nothing, since NO_PROXY makes some ignore the system's proxy.
    """
    if not any(re.fullmatch("(?i)(https?|all)_proxy", name) and env[name] for name in env):
        return env
    names = ["NO_PROXY"] if sys.platform == "win32" else ["NO_PROXY", "no_proxy"]
    changed = dict(env)
    for name in names:
        listed = (env.get(name) or env.get(name.swapcase(), "")).strip()
        # "*" means every host only while it stands alone.
        changed[name] = listed if listed == "*" else f"{listed},{_LOOPBACK}".lstrip(",")
    return changed


def _read_output(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")
