"""Opens a terminal window that runs a command."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from ideamine.base.errors import Conflict
from ideamine.base.processes import start_detached

# By name, what stands before the command. Each takes it as separate words, with no shell.
_LINUX_TERMINALS = {
    "xdg-terminal-exec": (),
    "x-terminal-emulator": ("-e",),
    "ptyxis": ("--",),
    "gnome-terminal": ("--",),
    "konsole": ("-e",),
    "xfce4-terminal": ("-x",),
    "kitty": (),
    "foot": (),
    "wezterm": ("start", "--"),
    "ghostty": ("-e",),
    "alacritty": ("-e",),
    "xterm": ("-e",),
}
# The shell line is passed as an argument, so that it needs no AppleScript quoting.
_TERMINAL_APPLESCRIPT = (
    "on run argv",
    'tell application "Terminal" to do script (item 1 of argv)',
    'tell application "Terminal" to activate',
    "end run",
)


def open_with(command: Sequence[str], folder: str, by_hand: str) -> None:
    """Runs a command in a new terminal window. Raises Conflict if none can be opened.

    `by_hand` is what the user can then type instead.
    Keep users' text out of `command`: on macOS it passes through a shell.
    """
    try:
        _open(command, folder)
    except Conflict as error:
        raise Conflict(f"{error} Run `{by_hand}` in a terminal, or set TERMINAL.") from None


def _open(command: Sequence[str], folder: str) -> None:
    if sys.platform == "win32":
        subprocess.Popen(command, cwd=folder, creationflags=subprocess.CREATE_NEW_CONSOLE)
    elif sys.platform == "darwin":
        script = [word for line in _TERMINAL_APPLESCRIPT for word in ("-e", line)]
        line = f"cd {shlex.quote(folder)} && {shlex.join(command)}"
        _launch(["osascript", *script, line], folder)
    else:
        _launch([*_linux_terminal(), *command], folder)


def _launch(launcher: Sequence[str], folder: str) -> None:
    # Some launchers stay for as long as their window, so only an early failure can be seen.
    with suppress(subprocess.TimeoutExpired):
        status = start_detached(launcher, os.environ, cwd=folder).wait(timeout=1)
        if status != 0:
            raise Conflict(f"{launcher[0]} opened no terminal (exit code {status}).")


def _linux_terminal() -> list[str]:
    """Returns the words that go before a command: for TERMINAL, or the first one installed."""
    names = []
    # The user's own choice is tried even with no display.
    if preferred := os.environ.get("TERMINAL"):
        names.append(preferred)
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        names.extend(_LINUX_TERMINALS)
    for name in names:
        if program := shutil.which(name):
            return [program, *_LINUX_TERMINALS.get(os.path.basename(name), ("-e",))]
    raise Conflict("No terminal window can be opened here.")
