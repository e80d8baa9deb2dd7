"""Linux without GTK: the hotkey and the browser are all that is left."""

import os
from typing import Any

from ideamine.base.hotkeys import Hotkey
from ideamine.tray.systems.system import Release, System, Unavailable, Work

_NO_GTK = "PyGObject or GTK 3 is missing: `python packaging/dev.py run` sets them up."


class BareLinux(System):
    """What works on any Linux desktop. `GtkLinux` adds the icon, windows and notifications."""

    def grab(self, hotkey: Hotkey, on_press: Work) -> Release:
        # XWayland would accept the grab, and honour it only while one of its own apps has focus.
        if os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY"):
            raise Unavailable("Wayland lets no app take a key for itself.")
        from ideamine.tray.systems import x11  # Xlib is needed only on X11.

        return x11.grab(hotkey, on_press)

    def notify(self, text: str) -> None:
        """Does nothing: notifications need GTK's client of the session bus."""

    def new_icon(self) -> Any:
        raise Unavailable(_NO_GTK)

    def load_web_view(self) -> Any:
        raise Unavailable(_NO_GTK)
