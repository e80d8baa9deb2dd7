"""Starts the tray app or the plain server at login, and writes Linux's launcher files."""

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


def _command(home: Home, serve: bool) -> list[str]:
    # A login session does not read the shell profile in which IDEAMINE_HOME may be set.
    return own_command("--home", str(home.folder), "serve" if serve else "--hidden", windowed=True)


if sys.platform == "win32":
    import subprocess
    import winreg

    _RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"

    def is_enabled() -> bool:
        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, "ideamine"))
        return False

    def enable(home: Home, *, serve: bool) -> None:
        line = subprocess.list2cmdline(_command(home, serve))
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            winreg.SetValueEx(key, "ideamine", 0, winreg.REG_SZ, line)

    def disable() -> None:
        with (
            suppress(FileNotFoundError),
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key,
        ):
            winreg.DeleteValue(key, "ideamine")

elif sys.platform == "darwin":
    import plistlib

    _AGENT = "Library/LaunchAgents/app.ideamine.plist"

    def is_enabled() -> bool:
        return (Path.home() / _AGENT).exists()

    def enable(home: Home, *, serve: bool) -> None:
        agent = {"Label": Path(_AGENT).stem, "ProgramArguments": _command(home, serve)}
        write_file(Path.home() / _AGENT, plistlib.dumps(agent | {"RunAtLoad": True}))

    def disable() -> None:
        delete_file(Path.home() / _AGENT)

else:
    _ENTRY = "autostart/ideamine.desktop"
    _UNIT = "systemd/user/ideamine.service"
    _WANTED = "systemd/user/default.target.wants/ideamine.service"

    def is_enabled() -> bool:
        return any((platformdirs.user_config_path() / name).exists() for name in (_ENTRY, _WANTED))

    def enable(home: Home, *, serve: bool) -> None:
        disable()  # An archive has one owner.
        config, command = platformdirs.user_config_path(), _command(home, serve)
        if serve:
            write_file(config / _UNIT, service(command))
            (config / _WANTED).parent.mkdir(exist_ok=True)
            (config / _WANTED).symlink_to(config / _UNIT)  # All that `systemctl enable` does.
        else:
            write_file(config / _ENTRY, desktop_entry(command))

    def disable() -> None:
        for name in (_ENTRY, _WANTED, _UNIT):
            delete_file(platformdirs.user_config_path() / name)
