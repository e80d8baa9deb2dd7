"""What the Windows installer needs done: ending our programs, and the user's PATH."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

if sys.platform == "win32":
    import winreg

_HOOK = "ideamine-hook"
# How long the installer waits for our programs to exit.
_EXIT_SECONDS = 15
# PROCESS_QUERY_LIMITED_INFORMATION, the least access right that gives a program's path.
_QUERY_LIMITED_INFORMATION = 0x1000
# The longest path that Windows allows.
_MAX_PATH_CHARACTERS = 32_768


def programs_in(folder: Path) -> dict[int, str]:
    """Returns the names of the other processes whose program is in `folder`, by pid."""
    programs = {pid: _program_path(pid) for pid in psutil.pids() if pid != os.getpid()}
    return {pid: path.stem for pid, path in programs.items() if path.is_relative_to(folder)}


def end_programs_in(folder: Path) -> None:
    """Kills the programs in `folder`, and waits for them. What is saved survives a kill."""
    exiting = []
    for pid, name in programs_in(folder).items():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            exiting.append(process)
            if name != _HOOK:  # A hook is left to finish, as it may be saving an idea.
                process.kill()
    psutil.wait_procs(exiting, timeout=_EXIT_SECONDS)


def change_path(folder: Path, *, is_wanted: bool) -> None:
    """Adds `folder` to the user's PATH, or removes it. Other entries stay as they are written.

    The installer does not do this itself, since NSIS would cut a PATH at 1,024 characters.
    """
    if sys.platform == "win32":
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            current = ""
            kind = winreg.REG_EXPAND_SZ
            with suppress(FileNotFoundError):
                current, kind = winreg.QueryValueEx(key, "Path")
            entries = current.split(";") if current else []
            others = [entry for entry in entries if Path(entry) != folder]
            if is_wanted and others == entries:
                winreg.SetValueEx(key, "Path", 0, kind, ";".join([*entries, str(folder)]))
            elif not is_wanted and others:
                winreg.SetValueEx(key, "Path", 0, kind, ";".join(others))
            elif not is_wanted and entries:  # Ours was the only entry.
                winreg.DeleteValue(key, "Path")


def _program_path(pid: int) -> Path:
    """Returns the path of a process's program, or an empty path if access is denied.

    It calls Windows directly, since psutil asks through a call that Wine lacks.
    """
    path = ctypes.create_unicode_buffer(_MAX_PATH_CHARACTERS)
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = ctypes.c_void_p
        handle = ctypes.c_void_p(kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid))
        if handle:
            size = ctypes.c_ulong(len(path))
            kernel.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(size))
            kernel.CloseHandle(handle)
    return Path(path.value)
