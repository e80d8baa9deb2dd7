"""Registers ideamine with the desktop: its start at login, and on Linux its entry in the app menu.

Each system has its own `is_enabled`, `enable` and `disable`. `enable` starts the tray app at login,
or with `serve` the plain server.
"""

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

if sys.platform == "win32":
    import subprocess
    import winreg

    _RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"

    def is_enabled() -> bool:
        """Returns whether the registry's Run key has our value."""
        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, "ideamine"))
        return False

    def enable(home: Home, *, serve: bool) -> None:
        """Adds our value to the Run key."""
        line = subprocess.list2cmdline(_login_command(home, serve))
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            winreg.SetValueEx(key, "ideamine", 0, winreg.REG_SZ, line)

    def disable() -> None:
        """Deletes our value from the Run key."""
        with (
            suppress(FileNotFoundError),
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key,
        ):
            winreg.DeleteValue(key, "ideamine")

elif sys.platform == "darwin":
    import plistlib

    _AGENT = "Library/LaunchAgents/app.ideamine.plist"

    def is_enabled() -> bool:
        """Returns whether our launch agent exists."""
        return (Path.home() / _AGENT).exists()

    def enable(home: Home, *, serve: bool) -> None:
        """Writes our launch agent."""
        agent = {
            "Label": Path(_AGENT).stem,
            "ProgramArguments": _login_command(home, serve),
            "RunAtLoad": True,
        }
        write_file(Path.home() / _AGENT, plistlib.dumps(agent))

    def disable() -> None:
        """Deletes our launch agent."""
        delete_file(Path.home() / _AGENT)

else:
    # Within the user's config folder. The tray needs a desktop session, and the server does not.
    _AUTOSTART_ENTRY = "autostart/ideamine.desktop"
    _UNIT = "systemd/user/ideamine.service"
    _UNIT_LINK = "systemd/user/default.target.wants/ideamine.service"

    def is_enabled() -> bool:
        """Returns whether the autostart entry exists, or the systemd unit is enabled."""
        config = platformdirs.user_config_path()
        return (config / _AUTOSTART_ENTRY).exists() or (config / _UNIT_LINK).exists()

    def enable(home: Home, *, serve: bool) -> None:
        """Writes an autostart entry for the tray app, or a systemd unit for the server."""
        disable()  # An archive has one owner, so the other kind must not start too.
        config = platformdirs.user_config_path()
        command = _login_command(home, serve)
        if serve:
            write_file(config / _UNIT, systemd_unit(command))
            (config / _UNIT_LINK).parent.mkdir(exist_ok=True)
            (config / _UNIT_LINK).symlink_to(config / _UNIT)  # All that `systemctl enable` does.
        else:
            write_file(config / _AUTOSTART_ENTRY, desktop_entry(command))

    def disable() -> None:
        """Deletes the autostart entry and the systemd unit."""
        for name in (_AUTOSTART_ENTRY, _UNIT_LINK, _UNIT):
            delete_file(platformdirs.user_config_path() / name)


def launcher_path() -> Path | None:
    """Returns the path of our entry in the app menu, or None on systems other than Linux."""
    if sys.platform != "linux":
        return None
    return platformdirs.user_data_path() / "applications" / "ideamine.desktop"


def add_launcher(home: Home) -> None:
    """Adds ideamine to Linux's app menu, with an action that opens the capture box."""
    path = launcher_path()
    if not path:
        return
    command = own_command("--home", str(home.folder))
    menu_keys = "Categories=Utility;\nStartupWMClass=ideamine\nActions=capture;\n"
    capture_action = (
        "[Desktop Action capture]\n"
        "Name=Capture an idea\n"
        f"Exec={_desktop_command_line([*command, 'capture'])}\n"
    )
    write_file(path, f"{desktop_entry(command)}{menu_keys}\n{capture_action}")


def remove_launcher() -> None:
    """Removes the menu entry, and the folders within the user's home that this leaves empty."""
    path = launcher_path()
    if not path:
        return
    delete_file(path)
    for folder in path.parents:
        if Path.home() in folder.parents:
            with suppress(OSError):  # It is not empty.
                folder.rmdir()


def desktop_entry(command: Sequence[str]) -> str:
    """Returns the text of a `.desktop` file that runs the command."""
    return (
        "[Desktop Entry]\n"
        "Type=Application\n"
        "Name=ideamine\n"
        "Comment=Catch an idea from anywhere\n"
        f"Icon={resources.ICONS / 'ideamine.png'}\n"
        f"Exec={_desktop_command_line(command)}\n"
    )


def systemd_unit(command: Sequence[str]) -> str:
    """Returns the text of a systemd user unit that runs the command."""
    return (
        "[Unit]\n"
        "Description=ideamine\n\n"
        "[Service]\n"
        f"ExecStart={_systemd_command_line(command)}\n"
        "Restart=on-failure\n\n"
        "[Install]\n"
        "WantedBy=default.target\n"
    )


def _login_command(home: Home, serve: bool) -> list[str]:
    # A login session does not read the shell profile in which IDEAMINE_HOME may be set.
    return own_command("--home", str(home.folder), "serve" if serve else "--hidden", windowed=True)


def _desktop_command_line(command: Sequence[str]) -> str:
    # The format unescapes twice: once as a string value, and once as a command line.
    line = " ".join(_quote(word, special=r'["`$\\]') for word in command)
    return line.replace("\\", "\\\\").replace("%", "%%")


def _systemd_command_line(command: Sequence[str]) -> str:
    program, *arguments = (_quote(word, special=r'["\\]') for word in command)
    # systemd expands $VARIABLES in the arguments only, and %specifiers everywhere.
    arguments = [argument.replace("$", "$$") for argument in arguments]
    return " ".join([program, *arguments]).replace("%", "%%")


def _quote(word: str, *, special: str) -> str:
    """Puts a word in double quotes, with a backslash before each match of `special`."""
    return '"' + re.sub(special, r"\\\g<0>", word) + '"'
