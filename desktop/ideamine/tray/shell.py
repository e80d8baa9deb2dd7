"""Puts the tray app together, and keeps it usable where the desktop lacks a part."""

import logging
import sys
import threading
import time
from contextlib import suppress
from functools import partial

from ideamine.app import dispatch
from ideamine.app.host import Window
from ideamine.base.caller import Caller
from ideamine.base.text import printable
from ideamine.client.operations import Operations
from ideamine.owner import Owner
from ideamine.tray.errands import Errands
from ideamine.tray.following import NewCaptures, NextIdea
from ideamine.tray.hotkey import HotkeyKeeper
from ideamine.tray.icon import Actions, Glance, TrayIcon
from ideamine.tray.systems.system import System, Unavailable
from ideamine.tray.windows import BrowserTabs, NativeWindows, Windows

_log = logging.getLogger(__name__)
# At login the panel may start after us.
_PANEL_GRACE_SECONDS = 4
_NO_PANEL = "This desktop has no tray; on GNOME, the AppIndicator extension adds one."


class Shell:
    """The owner's `Desktop`. What is asked of it before `run` is done once it runs."""

    _windows: Windows

    def __init__(self, owner: Owner, system: System) -> None:
        self._owner, self._app, self._system = owner, owner.app, system
        self._api = Operations(partial(dispatch.call, owner.app), lambda: Caller(source="tray"))
        self._window_errands = Errands("windows", owner.timers)
        self._other_errands = Errands("notifications", owner.timers)
        self._notices: dict[str, str] = {}
        self._captures = NewCaptures(owner.app)
        self._next = NextIdea(owner.app, self._api)
        self._hotkey = HotkeyKeeper(system, lambda: self.show("capture"))
        self._icon: TrayIcon | None = None
        self._has_panel = False
        self._is_ready = False
        self._settings_problem: str | None = None
        self._panel_due = time.monotonic() + _PANEL_GRACE_SECONDS

    def show(self, window: Window, view: str = "") -> None:
        def show() -> None:
            if window == "capture":
                self._windows.show_capture()
            else:
                self._show_dashboard(view)

        self._window_errands.add(show)

    def hide_capture(self) -> None:
        if self._is_ready:
            self._window_errands.add(self._windows.hide_capture)

    def hook_replied(self, reply: str, *, is_saved_idea: bool) -> None:
        def repeat() -> None:
            is_announced = is_saved_idea and self._app.settings.is_on("notify_captures")
            if self._app.settings.is_on("notify_replies") and not is_announced:
                self._system.notify(reply)

        self._other_errands.add(repeat)

    def notices(self) -> list[str]:
        return list(self._notices.values())

    def run(self) -> None:
        """Lends the main thread to the toolkit until the owner quits."""
        try:
            self._icon = TrayIcon(self._system, self._actions())
        except Unavailable as lack:
            self._do_without_icon(str(lack))
        try:
            self._run_windows()
        finally:
            self._owner.quit()
            self._owner.timers.stop()
            self._hotkey.close()
            if self._icon:
                self._icon.close()

    def _run_windows(self) -> None:
        try:
            self._windows = NativeWindows(self._owner, self._system, self._can_hide_dashboard)
            self._windows.run(self._start)
        except Exception as error:  # Each toolkit fails in a way of its own.
            if self._is_ready:
                raise
            _log.warning("No web view: %s", error, exc_info=not isinstance(error, Unavailable))
            lack = error if isinstance(error, Unavailable) else "The web view did not start."
            self._notice("web view", f"The windows open in your browser instead. {lack}")
            self._windows = BrowserTabs(self._owner, self._system)
            self._windows.run(self._start)

    def _start(self) -> None:
        self._is_ready = True
        self._window_errands.start()
        self._other_errands.start()
        threading.Thread(target=self._close_on_quit, name="quit", daemon=True).start()
        self._owner.timers.run_now(self._follow_desktop)  # The hotkey, before the icon shows.
        self._owner.timers.every(2, lambda: self._other_errands.add(self._refresh_icon))
        self._owner.timers.every(0.5, self._follow_captures)
        self._owner.timers.every(1, self._follow_desktop)
        self._owner.timers.every(2, self._next.catch_up)
        self._owner.timers.every(3, self._remind, after=3)

    def _close_on_quit(self) -> None:
        self._owner.quitting.wait()
        self._window_errands.add(self._windows.close)

    def _actions(self) -> Actions:
        def toggle_start_at_login() -> None:
            self._api.autostart(on=not self._api.autostart()["on"])
            self._refresh_icon()

        def toggle_watcher() -> None:
            self._api.watch(on=not self._app.settings.is_on("watch"))
            self._refresh_icon()

        return Actions(
            show=self.show,
            toggle_start_at_login=lambda: self._other_errands.add(toggle_start_at_login),
            toggle_watcher=lambda: self._other_errands.add(toggle_watcher),
            # pystray counts an action's parameters, and must find none.
            quit=lambda: self._api.quit(),  # noqa: PLW0108
        )

    def _show_dashboard(self, view: str) -> None:
        welcomed = self._app.home.state / "welcomed"
        is_first = not (view or self._windows.has_shown_dashboard or welcomed.exists())
        if is_first and not self._app.settings.problem():
            view = "welcome" if self._api.connection()["state"] == "not_connected" else ""
            with suppress(OSError):
                welcomed.touch()
        self._windows.show_dashboard(view)

    def _follow_captures(self) -> None:
        inbox_before = self._captures.inbox
        captures = self._captures.catch_up()
        if captures and self._app.settings.is_on("notify_captures"):
            for ideas in captures:
                self._notify(self._captures.describe(ideas))
        if self._captures.inbox != inbox_before:
            self._other_errands.add(self._refresh_icon)

    def _remind(self) -> None:
        for reminder in self._api.announce_reminders()["reminders"]:
            self._notify(f"⏰ {reminder['text']}")

    def _follow_desktop(self) -> None:
        self._hotkey.keep(self._app.settings.get("hotkey"))
        self._notice("hotkey", self._hotkey.problem)
        self._announce_broken_settings()
        if self._icon and not self._has_panel:
            self._has_panel = self._system.has_panel()
            if self._has_panel:
                self._notice("icon", None)
            elif time.monotonic() > self._panel_due:
                self._do_without_icon(_NO_PANEL)

    def _announce_broken_settings(self) -> None:
        """Once, as the user who has just saved the file would not notice otherwise."""
        problem = self._app.settings.problem()
        if problem and problem != self._settings_problem:
            self._notify(problem)
        self._settings_problem = problem

    def _refresh_icon(self) -> None:
        if self._icon:
            at_login = self._api.autostart()["on"]
            watching = self._app.settings.is_on("watch")
            inbox, next_idea = self._captures.inbox, self._next.idea
            self._icon.show(Glance(inbox, next_idea, self._hotkey.held, at_login, watching))

    def _do_without_icon(self, reason: str) -> None:
        if "icon" not in self._notices:
            remedy = "`ideamine` opens the dashboard, and `ideamine quit` ends the app."
            self._notice("icon", f"There is no tray icon. {reason} {remedy}")
            self._window_errands.add(self._open_dashboard_once)

    def _open_dashboard_once(self) -> None:
        if not self._windows.has_shown_dashboard:
            self._show_dashboard("")

    def _can_hide_dashboard(self) -> bool:
        return "icon" not in self._notices

    def _notice(self, topic: str, text: str | None) -> None:
        """Tells the user once, and lists it for as long as it holds."""
        if text == self._notices.get(topic):
            return
        if text is None:
            del self._notices[topic]
            return
        self._notices[topic] = text
        self._notify(text)
        with suppress(OSError):  # The terminal may be long gone.
            print(f"ideamine: {text}", file=sys.stderr)

    def _notify(self, text: str) -> None:
        self._other_errands.add(lambda: self._system.notify(printable(text)))
