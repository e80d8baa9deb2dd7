"""The capture box and the dashboard: windows of our own, or else tabs of the browser."""

import threading
import time
import webbrowser
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from ideamine.app.host import Window
from ideamine.owner import Owner
from ideamine.tray.systems.system import BOX_HEIGHT, BOX_WIDTH, System, Unavailable

# How long to wait for each step of a window's opening before going on regardless.
_OPEN_SECONDS = 20


class Windows(Protocol):
    """The capture box and the dashboard.

    `run` takes the main thread. After `on_ready`, one other thread calls the rest.
    """

    has_shown_dashboard: bool

    def run(self, on_ready: Callable[[], None]) -> None: ...

    def show_capture(self) -> None: ...

    def hide_capture(self) -> None: ...

    def show_dashboard(self, view: str) -> None: ...

    def close(self) -> None:
        """Makes `run` return."""


class NativeWindows:
    """Windows of our own, through pywebview. Closing one only hides it, for a quick return."""

    def __init__(self, owner: Owner, system: System, can_hide: Callable[[], bool]) -> None:
        """Creates the hidden capture box. Unless `can_hide()`, closing the dashboard minimises."""
        self._owner = owner
        self._system = system
        self._can_hide = can_hide
        try:
            import webview  # An optional dependency.
        except ImportError:
            raise Unavailable('pywebview is missing: `pip install ".[tray]"` adds it.') from None
        self._webview = webview
        webview.settings["ALLOW_FILE_URLS"] = False
        self._gui = system.load_web_view()
        self.has_shown_dashboard = False
        self._has_shown_box = False
        self._dashboard: Any = None
        self._box = self._create(
            "capture",
            title="ideamine capture",
            width=BOX_WIDTH,
            height=BOX_HEIGHT,
            resizable=False,
            frameless=True,
            on_top=True,
            easy_drag=False,  # It would move the box when text is selected.
        )

    def run(self, on_ready: Callable[[], None]) -> None:
        self._box.events.shown += on_ready
        # Private mode keeps the pages' storage and cache, and so all idea text, off the disk.
        self._webview.start(gui=self._gui, icon=str(self._system.window_icon), private_mode=True)

    def show_capture(self) -> None:
        if not self._has_shown_box:
            self._has_shown_box = True
            _wait_for_script(self._box)
        self._system.present(self._box, is_box=True)

    def hide_capture(self) -> None:
        self._system.hide(self._box)

    def show_dashboard(self, view: str) -> None:
        if self._dashboard is None:
            # On demand, since a web view costs over 100 MB.
            self._dashboard = self._create(
                "dashboard", view, title="ideamine", width=1240, height=720, min_size=(400, 360)
            )
            self._dashboard.events.shown.wait(_OPEN_SECONDS)
        elif view:
            self._dashboard.load_url(self._owner.login_link(view, native=True))
        self._system.present(self._dashboard, is_box=False)
        self.has_shown_dashboard = True

    def close(self) -> None:
        if self._dashboard:
            self._dashboard.destroy()
        self._box.destroy()

    def _create(self, kind: Window, view: str = "", **options: Any) -> Any:
        link = partial(self._owner.login_link, window=kind, native=True)
        is_dark = self._owner.app.settings.get("theme") == "dark"
        window: Any = self._webview.create_window(
            url=link(view),
            hidden=kind == "capture",
            text_select=True,
            background_color="#1a1a1d" if is_dark else "#fcfcfa",
            **options,
        )
        # The pages use no bridge to Python. pywebview injects one through this method, on a
        # thread that would keep the process alive if the window closed meanwhile.
        window.run_js = lambda script: None
        window.events.closing += lambda: self._may_close(window)

        def set_up_window() -> None:
            self._system.set_up_window(window, kind == "capture", link, self._owner.quit)

        if kind == "capture":
            window.events.before_show += set_up_window
        else:  # It is being built already, so that event may have passed.
            window.events.before_show.wait(_OPEN_SECONDS)
            self._system.on_window_thread(window, set_up_window)
        return window

    def _may_close(self, window: Any) -> bool:
        """Lets a window close when the app quits, and otherwise hides or minimises it."""
        if self._owner.quitting.is_set():
            return True
        if window is self._box or self._can_hide():
            self._system.hide(window)
        else:
            window.minimize()
        return False


def _wait_for_script(window: Any) -> None:
    """Waits until the page's script runs, since keys that are typed before that are lost.

    That may be after `loaded`. It shows when the script takes the login code out of the address,
    which is the first thing that it does.
    """
    deadline = time.monotonic() + _OPEN_SECONDS
    if window.events.loaded.wait(_OPEN_SECONDS):
        while "code=" in (window.get_current_url() or "") and time.monotonic() < deadline:
            time.sleep(0.01)


class BrowserTabs:
    """Opens the pages in the user's browser, where there is no web view."""

    def __init__(self, owner: Owner, system: System) -> None:
        self._owner = owner
        self._system = system
        self._closed = threading.Event()
        self.has_shown_dashboard = False

    def run(self, on_ready: Callable[[], None]) -> None:
        threading.Thread(target=on_ready).start()  # It may wait for the loop.
        self._system.run_until(self._closed)

    def show_capture(self) -> None:
        self._open(self._owner.login_link(window="capture"))

    def hide_capture(self) -> None:
        """Does nothing: a tab is the user's to close."""

    def show_dashboard(self, view: str) -> None:
        self._open(self._owner.login_link(view))
        self.has_shown_dashboard = True

    def close(self) -> None:
        self._closed.set()

    def _open(self, link: str) -> None:
        # With a command in $BROWSER, `open` returns only when that browser ends.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
