"""Starting the tray app, or the plain server, at login."""

import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from ideamine.base.files import delete_file, write_file
from ideamine.base.home import Home
from ideamine.base.processes import own_command
from ideamine.integrations import freedesktop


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
            write_file(config / _UNIT, freedesktop.service(command))
            (config / _WANTED).parent.mkdir(exist_ok=True)
            (config / _WANTED).symlink_to(config / _UNIT)  # All that `systemctl enable` does.
        else:
            write_file(config / _ENTRY, freedesktop.desktop_entry(command))

    def disable() -> None:
        for name in (_ENTRY, _WANTED, _UNIT):
            delete_file(platformdirs.user_config_path() / name)
