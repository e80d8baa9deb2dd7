"""Linux's files for starting a program: desktop entries and systemd units."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from ideamine.base import resources
from ideamine.base.files import delete_file, write_file
from ideamine.base.home import Home
from ideamine.base.processes import own_command


def launcher() -> Path | None:
    """Our place in the desktop's menu of apps."""
    folder = platformdirs.user_data_path() / "applications"
    return folder / "ideamine.desktop" if sys.platform == "linux" else None


def add_launcher(home: Home) -> None:
    if path := launcher():
        command = own_command("--home", str(home.folder))
        capture = (
            f"[Desktop Action capture]\nName=Capture an idea\nExec={_exec([*command, 'capture'])}"
        )
        more = "Categories=Utility;\nStartupWMClass=ideamine\nActions=capture;"
        write_file(path, f"{desktop_entry(command)}{more}\n\n{capture}\n")


def remove_launcher() -> None:
    if path := launcher():
        delete_file(path)
        for folder in (f for f in path.parents if Path.home() in f.parents):
            with suppress(OSError):  # It is not empty.
                folder.rmdir()


def desktop_entry(command: Sequence[str]) -> str:
    return (
        "[Desktop Entry]\nType=Application\nName=ideamine\nComment=Catch an idea from anywhere\n"
        f"Icon={resources.ICONS / 'ideamine.png'}\nExec={_exec(command)}\n"
    )


def service(command: Sequence[str]) -> str:
    program, *arguments = ('"' + re.sub(r'["\\]', r"\\\g<0>", part) + '"' for part in command)
    line = " ".join([program, *(each.replace("$", "$$") for each in arguments)]).replace("%", "%%")
    return (
        f"[Unit]\nDescription=ideamine\n\n[Service]\nExecStart={line}\nRestart=on-failure\n\n"
        "[Install]\nWantedBy=default.target\n"
    )


def _exec(command: Sequence[str]) -> str:
    # The format unescapes twice: once as a string value, and once as a command line.
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", part) + '"' for part in command)
    return quoted.replace("\\", "\\\\").replace("%", "%%")
