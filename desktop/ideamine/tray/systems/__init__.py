"""What differs between Linux, Windows and macOS."""

import sys

from ideamine.tray.systems.system import System


def current() -> System:
    """Returns this desktop's System. Each module can be imported only on its own platform."""
    if sys.platform == "win32":
        from ideamine.tray.systems.win32 import Win32

        return Win32()
    elif sys.platform == "darwin":  # noqa: RET505  (mypy follows only this form.)
        from ideamine.tray.systems.macos import MacOS

        return MacOS()
    else:
        from ideamine.tray.systems.linux import BareLinux

        try:
            from ideamine.tray.systems.gtk import GtkLinux
        except (ImportError, ValueError):  # No PyGObject, or no GTK 3 for it.
            return BareLinux()
        return GtkLinux()
