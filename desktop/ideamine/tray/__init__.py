"""The tray app: the owner with an icon, two windows, a hotkey and notifications."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from ideamine.app.host import Window
from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home

NO_DISPLAY = "There is no display to show the app on. `ideamine serve` runs it for a browser."


def require_desktop() -> None:
    """Raises where the tray app cannot run at all. It is quick, since it loads no toolkit."""
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform not in ("win32", "darwin") and not has_display:
        raise IdeamineError(NO_DISPLAY)
    if not (find_spec("pystray") and find_spec("PIL")):
        raise IdeamineError(
            'The tray app\'s packages are missing. Add them with `pip install ".[tray]"` or '
            "`python packaging/dev.py run`, or use `ideamine serve` and a browser."
        )


def run_tray(home: Home, window: Window | None) -> None:
    """Runs the tray app, with `window` open, until the user quits. It needs the main thread."""
    from ideamine.tray import systems  # Commands such as `status` load this package too.

    with closing(systems.current()) as system:
        system.show_placeholder()  # First, as loading the rest takes most of the start.
        from ideamine.owner import Owner
        from ideamine.tray.shell import Shell

        owner = Owner(home, "tray")
        shell = Shell(owner, system)
        owner.desktop = shell
        if window:
            shell.show(window)
        with _quitting_on_signals(owner.quit), owner:
            shell.run()


@contextmanager
def _quitting_on_signals(quit_app: Callable[[], None]) -> Iterator[None]:
    """Calls `quit_app` on Ctrl+C and SIGTERM, even while a toolkit holds the main thread.

    A handler waits until the main thread runs Python, which a wake-up socket does not. Both are
    needed: PyGObject replaces the socket, and pywebview on Windows the handler.
    """
    listener, wakeup = socket.socketpair()
    wakeup.setblocking(False)

    def listen() -> None:
        with listener:
            while listener.recv(1):
                quit_app()

    threading.Thread(target=listen, name="signals", daemon=True).start()
    with wakeup:
        signal.set_wakeup_fd(wakeup.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: quit_app())
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
