"""macOS, where one AppKit loop on the main thread serves the windows, the icon and the hotkey."""

import threading
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from typing import Any

import AppKit
from PyObjCTools import AppHelper

from ideamine.base.hotkeys import Hotkey
from ideamine.base.processes import command_output
from ideamine.tray.page import Page
from ideamine.tray.systems import carbon
from ideamine.tray.systems.system import (
    BOX_HEIGHT,
    BOX_TOP,
    BOX_WIDTH,
    Release,
    System,
    Unavailable,
    Work,
)

_MAX_NOTIFICATION_CHARACTERS = 1000
# The text is an argument, so that none of it is read as AppleScript.
_NOTIFY_SCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "ideamine"\nend run'


class MacOS(System):
    """AppKit for the windows and the icon, Carbon for the hotkey, AppleScript to notify."""

    def __init__(self) -> None:
        self._application = AppKit.NSApplication.sharedApplication()
        self._previous_app: Any = None
        self._pages: dict[str, Page] = {}
        self._stay_out_of_dock()

    def grab(self, hotkey: Hotkey, on_press: Work) -> Release:
        outcome: Future[Release] = Future()

        def grab() -> None:
            try:
                outcome.set_result(carbon.grab(hotkey, on_press))
            except Exception as error:
                outcome.set_exception(error)

        self.on_main_thread(grab)
        release = outcome.result()
        return lambda: self.on_main_thread(release)

    def notify(self, text: str) -> None:
        text = text[:_MAX_NOTIFICATION_CHARACTERS]
        command_output(["/usr/bin/osascript", "-e", _NOTIFY_SCRIPT, "--", text], timeout=5)

    def new_icon(self) -> Any:
        from pystray import Icon  # Importing it picks and loads a backend.

        return Icon("ideamine", darwin_nsapplication=self._application)

    def load_web_view(self) -> Any:
        try:
            cocoa = import_module("webview.platforms.cocoa")
        except ImportError:
            raise Unavailable("The package pyobjc-framework-WebKit is missing.") from None
        _report_crashes(cocoa.BrowserView, self._pages)
        self._stay_out_of_dock()  # That import undoes it.
        import_module("webview").settings["ALLOW_DOWNLOADS"] = True
        return "cocoa"

    def on_main_thread(self, work: Work) -> None:
        AppHelper.callAfter(work)

    def run_until(self, done: threading.Event) -> None:
        # AppKit's own `run` cannot wait for `done`, so the events are pumped here.
        self._application.finishLaunching()
        while not done.is_set():
            event = self._application.nextEventMatchingMask_untilDate_inMode_dequeue_(
                AppKit.NSEventMaskAny,
                AppKit.NSDate.dateWithTimeIntervalSinceNow_(0.5),
                AppKit.NSDefaultRunLoopMode,
                True,
            )
            if event:
                self._application.sendEvent_(event)

    def set_up_window(self, window: Any, is_box: bool, page: Page, on_quit: Work) -> None:
        self._pages[window.uid] = page
        page.load = partial(window.gui.load_url, uid=window.uid)
        page.end_renderer = partial(_end_renderer, window)
        # pywebview's delegate asks each window before Cmd+Q or a logout, and ours never agree.
        self.on_main_thread(lambda: self._application.setDelegate_(None))
        if is_box:
            window.native.setCollectionBehavior_(
                AppKit.NSWindowCollectionBehaviorCanJoinAllSpaces
                | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
            )

    def present(self, window: Any, *, is_box: bool) -> None:
        def present() -> None:
            if is_box:
                front = AppKit.NSWorkspace.sharedWorkspace().frontmostApplication()
                if not window.native.isKeyWindow():
                    self._previous_app = front
                area = AppKit.NSScreen.mainScreen().visibleFrame()
                left = area.origin.x + (area.size.width - BOX_WIDTH) / 2
                # AppKit measures from the bottom of the screen.
                bottom = area.origin.y + area.size.height * (1 - BOX_TOP) - BOX_HEIGHT
                window.native.setFrameOrigin_((left, bottom))
            window.native.deminiaturize_(None)
            window.show()

        self.on_main_thread(present)

    def hide(self, window: Any) -> None:
        def hide() -> None:
            had_focus = window.native.isKeyWindow()
            window.native.orderOut_(None)
            # An app stays in front even when it has no window left.
            if window.on_top and had_focus and self._previous_app:
                self._previous_app.activateWithOptions_(
                    AppKit.NSApplicationActivateIgnoringOtherApps
                )

        self.on_main_thread(hide)

    def _stay_out_of_dock(self) -> None:
        self._application.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)


def _end_renderer(window: Any) -> None:
    # WebKit has no public call for it, and an empty page would keep the process.
    window.gui.BrowserView.instances[window.uid].webview._killWebContentProcess()


def _report_crashes(views: Any, pages: dict[str, Page]) -> None:
    """Extends pywebview's delegate, before it makes a window. `pages` is by the windows' uids.

    WebKit itself reloads a crashed page only once, and one that it ended while idle not at all.
    """

    class RestartingDelegate(views.BrowserDelegate):  # type: ignore[misc]
        def webViewWebContentProcessDidTerminate_(self, web_view: Any) -> None:  # noqa: N802
            if view := views.get_instance("webview", web_view):
                pages[view.uid].restart("its process ended")

    views.BrowserDelegate = RestartingDelegate
