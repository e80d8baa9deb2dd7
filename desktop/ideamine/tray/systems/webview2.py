"""Loads Microsoft's WebView2, and recovers from its failures, which pywebview leaves alone."""

import ctypes
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from ideamine.tray.page import Page
from ideamine.tray.systems.system import Work

# A hung page is reported again and again, and one that is only slow stops being so. It is replaced
# once the reports have gone on for the first time, with no gap as long as the second.
_HUNG_SECONDS = 10
_REPORT_GAP_SECONDS = 40


def import_backend() -> Any:
    """Imports pywebview's backend, without the folders that it adds to every child's PATH.

    They hold WebView2's loader, one for each processor. Once loaded, it is found by its name.
    """
    path = os.environ.get("PATH", "")
    try:
        return import_module("webview.platforms.winforms")
    finally:
        for folder in filter(None, os.environ.get("PATH", "").removeprefix(path).split(";")):
            with suppress(OSError):
                ctypes.CDLL(os.path.join(folder, "WebView2Loader.dll"))
        os.environ["PATH"] = path


class Recovery:
    """Watches the control in one window. All of it runs on that window's thread."""

    def __init__(self, window: Any, page: Page, later: Callable[[Work], None]) -> None:
        """`later` runs work after the current event, in which a control must not be closed."""
        self._window = window
        self._page = page
        self._later = later
        self._first_hang = self._last_hang = -math.inf
        page.load = self._replace_control
        page.end_renderer = self._remove_control

    def watch(self) -> None:
        """Follows the window's control, which may or may not have started yet."""
        control = self._window.native.webview

        def on_failure(_: Any, event: Any) -> None:
            self._on_failure(control, str(event.ProcessFailedKind))

        def on_start(_: Any, event: Any) -> None:
            if event.IsSuccess:
                control.CoreWebView2.ProcessFailed += on_failure
            else:
                self._restart(control, "it did not start")

        control.CoreWebView2InitializationCompleted += on_start
        if control.CoreWebView2 is not None:
            control.CoreWebView2.ProcessFailed += on_failure

    def _on_failure(self, control: Any, kind: str) -> None:
        """Acts on the three kinds that need it. WebView2 starts its other processes again itself.

        The process of a frame is no concern, since the pages have no frames from elsewhere.
        """
        if kind == "RenderProcessExited":
            # Not by Reload: the page may not have logged in yet.
            self._restart(control, kind, self._navigate)
        elif kind == "BrowserProcessExited" or (
            kind == "RenderProcessUnresponsive" and self._has_hung()
        ):
            self._restart(control, kind)

    def _has_hung(self) -> bool:
        now = time.monotonic()
        if now - self._last_hang > _REPORT_GAP_SECONDS:
            self._first_hang = now
        self._last_hang = now
        return now - self._first_hang >= _HUNG_SECONDS

    def _restart(
        self, control: Any, cause: str, load: Callable[[str], object] | None = None
    ) -> None:
        def restart() -> None:
            if self._window.native.webview is control:  # One crash can bring several events.
                self._page.restart(cause, load)

        self._later(restart)

    def _navigate(self, link: str) -> None:
        self._window.native.webview.CoreWebView2.Navigate(link)

    def _remove_control(self) -> None:
        form = self._window.native
        # A control whose browser has crashed may raise in either step. The next one covers it.
        with suppress(Exception):
            form.Controls.Remove(form.webview)
        with suppress(Exception):
            form.webview.Dispose()

    def _replace_control(self, link: str) -> None:
        """Puts a new control into the window, as pywebview did with the first."""
        self._remove_control()
        form = self._window.native
        old = form.browser
        self._window.real_url = link
        form.browser = type(old)(form, self._window, old.user_data_folder)
        form.webview = form.browser.webview
        form.webview.Select()
        self._last_hang = -math.inf
        self.watch()
