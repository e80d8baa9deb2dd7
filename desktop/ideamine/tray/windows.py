"""The capture box and the dashboard: windows of our own, or else tabs of the browser."""

import threading
import time
import webbrowser
from collections.abc import Callable
from typing import Any, Protocol

from ideamine.app.host import Window
from ideamine.owner import Owner
from ideamine.tray.page import Page
from ideamine.tray.systems.system import BOX_HEIGHT, BOX_WIDTH, System, Unavailable, Work

# How long to wait for each step of a window's opening before going on regardless.
_OPEN_SECONDS = 20
# A dashboard that is opened again sooner is still there, and what it was saving has arrived.
_UNLOAD_AFTER_SECONDS = 3
# See webui/dashboard.js. A page that is still loading has no such function.
_ASK_FOR_VIEW = "window.viewToResume?.()"
_FAILED = "The web view has crashed or has not started yet. It will be tried again."


class Windows(Protocol):
    """The capture box and the dashboard.

    `run` takes the main thread. After `on_ready`, one other thread calls the rest.
    """

    has_shown_dashboard: bool

    def run(self, on_ready: Callable[[], None]) -> None: ...

    def show_capture(self) -> None: ...

    def hide_capture(self) -> None: ...

    def show_dashboard(self, view: str) -> None: ...

    def unload_closed_dashboard(self) -> None:
        """Frees its memory, if nothing is lost by that. It waits, so a timer's thread calls it."""

    def close(self) -> None:
        """Makes `run` return."""


class NativeWindows:
    """Windows of our own, through pywebview.

    Closing one hides it. The box keeps its page, for the hotkey. The dashboard's is unloaded, and
    its window stays for its size, its place and what the page has put into `localStorage`.

    While a window's page has failed, the browser stands in for it. The app keeps the draft of an
    idea, so the user goes on there with what they had typed.
    """

    def __init__(
        self,
        owner: Owner,
        system: System,
        can_hide: Callable[[], bool],
        enqueue: Callable[[Work], None],
        on_trouble: Callable[[str | None], None],
    ) -> None:
        """Creates the hidden capture box. Unless `can_hide()`, closing the dashboard minimises.

        `enqueue` runs work on the thread that calls the other methods. `on_trouble` is told why
        the browser stands in, or None once it no longer does.
        """
        self._owner = owner
        self._system = system
        self._can_hide = can_hide
        self._enqueue = enqueue
        self._on_trouble = on_trouble
        try:
            import webview  # An optional dependency.
        except ImportError:
            raise Unavailable('pywebview is missing: `pip install ".[tray]"` adds it.') from None
        self._webview = webview
        webview.settings["ALLOW_FILE_URLS"] = False
        self._gui = system.load_web_view()
        self._browser = BrowserTabs(owner, system)
        self._pages: dict[Window, Page] = {}
        self._shown: set[Window] = set()
        self._view = ""
        self._closed_at: float | None = None
        """When the dashboard was closed, until it is unloaded or shown again."""
        self._view_to_resume: str | None = None
        """What the dashboard showed, while it is unloaded."""
        self.has_shown_dashboard = False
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
        self._retry_failed_pages()
        if self._pages["capture"].works():
            self._shown.add("capture")
            self._system.present(self._box, is_box=True)
        else:
            self._stand_in("capture")

    def hide_capture(self) -> None:
        self._hide("capture")

    def show_dashboard(self, view: str) -> None:
        self._view = view or self._view_to_resume or ""
        self._closed_at = None
        self._retry_failed_pages()
        self.has_shown_dashboard = True
        if self._dashboard is None:
            if self._pages["capture"].has_failed:  # Another window would only stay blank too.
                self._browser.show_dashboard(view)
                return
            # On demand, since a web view costs over 100 MB.
            self._dashboard = self._create(
                "dashboard", title="ideamine", width=1240, height=720, min_size=(400, 360)
            )
            self._dashboard.events.shown.wait(_OPEN_SECONDS)
        elif self._view_to_resume is not None:
            self._view_to_resume = None
            self._system.on_window_thread(self._dashboard, self._pages["dashboard"].reload)
        elif self._pages["dashboard"].has_failed or (view and not self._pages["dashboard"].works()):
            self._stand_in("dashboard", view)
            return
        elif view:
            self._dashboard.load_url(self._owner.login_link(view, native=True))
        self._shown.add("dashboard")
        self._system.present(self._dashboard, is_box=False)

    def unload_closed_dashboard(self) -> None:
        closed_at = self._closed_at
        if closed_at is None or time.monotonic() - closed_at < _UNLOAD_AFTER_SECONDS:
            return
        window, page = self._dashboard, self._pages["dashboard"]
        if page.has_failed:
            return
        # Not by `window.evaluate_js`, which needs the bridge and `eval`.
        fragment = window.gui.evaluate_js(_ASK_FOR_VIEW, window.uid, False)

        def unload() -> None:
            if self._closed_at == closed_at:  # Or it has been opened meanwhile.
                self._closed_at = None
                self._view_to_resume = fragment.removeprefix("#").removeprefix("/")
                self._system.on_window_thread(window, page.unload)

        if isinstance(fragment, str) and fragment.startswith("#"):
            self._enqueue(unload)

    def close(self) -> None:
        if self._dashboard:
            self._dashboard.destroy()
        self._box.destroy()

    def _create(self, kind: Window, **options: Any) -> Any:
        def new_link(on_login: Callable[[], None]) -> str:
            view = self._view if kind == "dashboard" else ""
            return self._owner.login_link(view, window=kind, native=True, on_login=on_login)

        page = self._pages[kind] = Page(new_link, lambda: self._enqueue(self._follow_pages))
        is_dark = self._owner.app.settings.get("theme") == "dark"
        window: Any = self._webview.create_window(
            url=page.start(),
            hidden=kind == "capture",
            text_select=True,
            background_color="#1a1a1d" if is_dark else "#fcfcfa",
            **options,
        )
        # The pages use no bridge to Python. pywebview injects one through this method, on a
        # thread that would keep the process alive if the window closed meanwhile.
        window.run_js = lambda script: None
        window.events.closing += lambda: self._may_close(kind)

        def set_up_window() -> None:
            self._system.set_up_window(window, kind == "capture", page, self._owner.quit)

        if kind == "capture":
            window.events.before_show += set_up_window
        else:  # It is being built already, so that event may have passed.
            window.events.before_show.wait(_OPEN_SECONDS)
            self._system.on_window_thread(window, set_up_window)
        return window

    def _retry_failed_pages(self) -> None:
        """Loads them unseen, for the next time. The browser stands in until they log in."""
        for kind, page in self._pages.items():
            if page.has_failed:
                self._system.on_window_thread(self._window(kind), page.try_again)

    def _follow_pages(self) -> None:
        """Swaps each open window whose page has failed for a tab, and tells the user."""
        if not self._box.events.shown.is_set():  # The toolkit never ran, and tabs have taken over.
            return
        failed = [kind for kind, page in self._pages.items() if page.has_failed]
        self._on_trouble(_FAILED if failed else None)
        for kind in self._shown.intersection(failed):
            self._stand_in(kind, self._view)

    def _stand_in(self, kind: Window, view: str = "") -> None:
        self._hide(kind)
        if kind == "capture":
            self._browser.show_capture()
        else:
            self._browser.show_dashboard(view)

    def _hide(self, kind: Window) -> None:
        self._shown.discard(kind)
        self._system.hide(self._window(kind))

    def _close_dashboard(self) -> None:
        self._hide("dashboard")
        self._closed_at = time.monotonic()

    def _window(self, kind: Window) -> Any:
        return self._box if kind == "capture" else self._dashboard

    def _may_close(self, kind: Window) -> bool:
        """Lets a window close when the app quits, and otherwise hides or minimises it."""
        if self._owner.quitting.is_set():
            return True
        if kind == "capture":
            self._hide(kind)
        elif self._can_hide():
            self._enqueue(self._close_dashboard)
        else:
            self._dashboard.minimize()
        return False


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

    def unload_closed_dashboard(self) -> None:
        """Does nothing: the browser frees a tab that is closed."""

    def close(self) -> None:
        self._closed.set()

    def _open(self, link: str) -> None:
        # With a command in $BROWSER, `open` returns only when that browser ends.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
