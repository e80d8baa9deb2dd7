"""Every child process starts here, so that none flashes a console window on Windows."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

IS_FROZEN = bool(getattr(sys, "frozen", False))
"""Whether this is the Windows installer's build."""

_IN_HOME = (
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".nvm/versions/node/*/bin",
    "AppData/Roaming/npm",
)
_SYSTEM_WIDE = ("/opt/homebrew/bin", "/usr/local/bin")

if sys.platform == "win32":
    _HIDDEN = subprocess.CREATE_NO_WINDOW
    _DETACHED = _HIDDEN | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _HIDDEN = _DETACHED = 0


def own_command(*arguments: str, windowed: bool = False) -> list[str]:
    """Runs this ideamine, whatever PATH says. On Windows, a `windowed` one has no console."""
    program = Path(sys.executable)
    if IS_FROZEN:
        return [str(program.with_stem("ideamine-tray" if windowed else "ideamine")), *arguments]
    if sys.platform == "win32":
        program = program.with_stem("pythonw" if windowed else "python")
    # -P keeps the current folder from being imported.
    return [str(program), "-P", "-m", "ideamine", *arguments]


def bare_interpreter() -> str:
    """For the hook. Not a virtual environment's, so that it outlives that and can still spool."""
    if IS_FROZEN:
        return str(Path(sys.executable).with_name("_internal") / "ideamine-hook.exe")
    program = Path(getattr(sys, "_base_executable", sys.executable))
    return str(program.with_stem("python") if sys.platform == "win32" else program)


def output_of(
    command: Sequence[str], *, timeout: float, env: Mapping[str, str] | None = None
) -> str | None:
    """What a short command prints, or None if it is missing, fails or takes too long."""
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
    """Run a command, calling `check` several times a second. It may raise to end the run.

    However this returns, no child or grandchild is left.
    """
    import tempfile

    # Files, not pipes: a grandchild that holds a pipe open would keep us waiting.
    with ExitStack() as stack:
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=out,
            stderr=err,
            cwd=cwd,
            env=env,
            start_new_session=True,
            creationflags=_DETACHED,
        )
        try:
            while process.poll() is None:
                check()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
        finally:
            _end_tree(process)
        out.seek(0)
        err.seek(0)
        said, complained = (file.read().decode("utf-8", "replace") for file in (out, err))
    return subprocess.CompletedProcess(command, process.returncode, said, complained)


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    import psutil

    with suppress(psutil.Error):
        is_running = process.returncode is None
        for descendant in psutil.Process(process.pid).children(True) if is_running else ():
            with suppress(psutil.Error):
                descendant.kill()
    if sys.platform != "win32":
        with suppress(OSError):  # The group also holds those whose parent has gone.
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def start_detached(
    command: Sequence[str], env: Mapping[str, str], cwd: str | None = None
) -> subprocess.Popen[bytes]:
    """Start a process that outlives this one, and holds neither its pipes nor its folder."""
    return subprocess.Popen(
        command,
        # Or a frozen child would count as our worker, and rely on what we have set up.
        env={**env, "PYINSTALLER_RESET_ENVIRONMENT": "1"} if IS_FROZEN else env,
        cwd=cwd or Path(sys.executable).anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def lower_own_priority() -> None:
    import psutil

    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))


def give_back_free_memory() -> None:
    """glibc keeps what loading a model or grouping has freed, unless it is asked."""
    if sys.platform == "linux":
        import ctypes

        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # musl has none, and needs none.


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return ".".join(map(str, self))


OLDEST_CLAUDE = Version(2, 1, 224)


def find_program(name: str) -> str | None:
    """Also looks where installers put it, since an app started at login has a bare PATH."""
    usual = [str(found) for pattern in _IN_HOME for found in Path.home().glob(pattern)]
    search = os.pathsep.join([*os.get_exec_path(), *usual, *_SYSTEM_WIDE])
    found = shutil.which(os.path.expanduser(name), path=search)
    return found and os.path.abspath(found)


def with_path_to(program: str, environment: Mapping[str, str]) -> dict[str, str]:
    """A program from npm needs the `node` that lies beside it."""
    path = os.pathsep.join([*os.get_exec_path(environment), os.path.dirname(program)])
    return {**environment, "PATH": path}


def program_version(program: str) -> Version | None:
    said = output_of([program, "--version"], timeout=15, env=with_path_to(program, os.environ))
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", said or "")
    return Version(*map(int, found.groups())) if found else None
