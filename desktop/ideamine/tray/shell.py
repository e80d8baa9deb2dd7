"""Puts the tray app together, and keeps it usable where the desktop lacks a part."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ideamine.app.host import CaptureMarks, Window
from ideamine.base.caller import Caller
from ideamine.base.hotkeys import Hotkey
from ideamine.base.text import printable
from ideamine.client import in_owner
from ideamine.client.operations import Operations
from ideamine.owner import Owner
from ideamine.owner.timers import WorkQueue
from ideamine.store import former_defaults
from ideamine.tray.builds import OpenBuilds
from ideamine.tray.due import DueIdeas
from ideamine.tray.following import NewCaptures, NextIdea
from ideamine.tray.icon import Actions, IconState, TrayIcon
from ideamine.tray.systems.system import Release, System, Unavailable
from ideamine.tray.windows import BrowserTabs, NativeWindows, Windows

_log = logging.getLogger(__name__)
# At login the panel may start after us.
_PANEL_GRACE_SECONDS = 4
# The program that holds the hotkey may let go of it.
_HOTKEY_RETRY_SECONDS = 30
_NO_PANEL = "This desktop has no tray; on GNOME, the AppIndicator extension adds one."


class Shell:
    """The owner's `Desktop`. What is asked of it before `run` is done once it runs."""

    _windows: Windows

    def __init__(self, owner: Owner, system: System) -> None:
        self._owner = owner
        self._app = owner.app
        self._system = system
        self._api = Operations(partial(in_owner.call, owner.app), lambda: Caller(source="tray"))
        # Two queues, so that a slow notification never delays a window.
        self._window_queue = WorkQueue("windows", owner.timers)
        self._other_queue = WorkQueue("notifications", owner.timers)
        self._notices: dict[str, str] = {}
        self._captures = NewCaptures(owner.app)
        self._next = NextIdea(owner.app, self._api)
        self._builds = OpenBuilds(owner.app)
        self._due = DueIdeas(owner.app)
        self._hotkey = _GlobalHotkey(system, lambda: self.show("capture"))
        self._icon: TrayIcon | None = None
        self._has_panel = False
        self._is_ready = False
        self._settings_problem: str | None = None
        self._panel_deadline = time.monotonic() + _PANEL_GRACE_SECONDS

    def show(self, window: Window, view: str = "") -> None:
        """Opens or raises a window, without waiting for it."""

        def show() -> None:
            if window == "capture":
                self._windows.show_capture()
            else:
                self._show_dashboard(view)

        self._window_queue.add(show)

    def hide_capture(self) -> None:
        if self._is_ready:
            self._window_queue.add(self._windows.hide_capture)

    def expect_capture(self, action: str, marks: CaptureMarks) -> None:
        self._captures.expect(action, marks)

    def hook_replied(self, reply: str, *, is_saved_idea: bool) -> None:
        """Repeats a slash command's reply as a notification, if the settings ask for that."""

        def repeat() -> None:
            # A saved idea may get a notification of its own.
            is_announced = is_saved_idea and self._app.settings.is_on("notify_captures")
            if self._app.settings.is_on("notify_replies") and not is_announced:
                self._system.notify(reply)

        self._other_queue.add(repeat)

    def notices(self) -> list[str]:
        """Returns a sentence for each part that this desktop lacks."""
        return list(self._notices.values())

    def run(self) -> None:
        """Lends the main thread to the toolkit until the owner quits."""
        try:
            self._icon = TrayIcon(self._system, self._actions())
        except Unavailable as error:
            self._report_missing_icon(str(error))
        try:
            self._run_windows()
        finally:
            self._owner.quit()
            self._owner.timers.stop()
            self._hotkey.close()
            if self._icon:
                self._icon.close()

    def _run_windows(self) -> None:
        """Runs windows of our own, or browser tabs if no web view starts."""
        try:
            self._windows = NativeWindows(
                self._owner,
                self._system,
                self._can_hide_dashboard,
                self._window_queue.add,
                self._report_web_view,
            )
            self._windows.run(self._start)
        except Exception as error:  # Each toolkit fails in a way of its own.
            if self._is_ready:
                raise
            _log.warning("No web view: %s", error, exc_info=not isinstance(error, Unavailable))
            reason = "The web view did not start."
            if isinstance(error, Unavailable):
                reason = str(error)
            self._report_web_view(reason)
            self._windows = BrowserTabs(self._owner, self._system)
            self._windows.run(self._start)

    def _start(self) -> None:
        """Starts the queues and the timers, once the toolkit's main loop runs."""
        self._is_ready = True
        self._window_queue.start()
        self._other_queue.start()
        threading.Thread(target=self._close_on_quit, name="quit", daemon=True).start()
        self._owner.timers.run_now(self._follow_desktop)  # The hotkey, before the icon shows.
        self._owner.timers.every(2, lambda: self._other_queue.add(self._refresh_icon))
        self._owner.timers.every(0.5, self._announce_captures)
        self._owner.timers.every(1, self._follow_desktop)
        self._owner.timers.every(1, self._windows.unload_closed_dashboard)
        self._owner.timers.every(2, self._next.catch_up)
        self._owner.timers.every(1, self._announce_builds)
        self._owner.timers.every(3, self._announce_due_ideas, after=3)
        self._owner.timers.every(3, self._announce_reminders, after=3)

    def _close_on_quit(self) -> None:
        self._owner.quitting.wait()
        self._window_queue.add(self._windows.close)

    def _actions(self) -> Actions:
        def toggle_start_at_login() -> None:
            self._api.autostart(on=not self._api.autostart()["on"])
            self._refresh_icon()

        def toggle_watcher() -> None:
            self._api.watch(on=not self._app.settings.is_on("watch"))
            self._refresh_icon()

        return Actions(
            show=self.show,
            toggle_start_at_login=lambda: self._other_queue.add(toggle_start_at_login),
            toggle_watcher=lambda: self._other_queue.add(toggle_watcher),
            quit=self._api.quit,
        )

    def _show_dashboard(self, view: str) -> None:
        # The very first time, a user who has not connected Claude Code gets the welcome page.
        welcomed = self._app.home.state / "welcomed"
        is_first = not (view or self._windows.has_shown_dashboard or welcomed.exists())
        if is_first and not self._app.settings.problem():
            if self._api.connection()["state"] == "not_connected":
                view = "welcome"
            with suppress(OSError):
                welcomed.touch()
        self._windows.show_dashboard(view)

    def _announce_captures(self) -> None:
        inbox_before = self._captures.inbox
        for capture in self._captures.catch_up():
            ideas, marks = capture
            # The box has closed, so nothing else can say that a mark was not understood.
            must_warn = ideas[0].source == "box" and marks and marks.warnings(ideas)
            if must_warn or self._app.settings.is_on("notify_captures"):
                self._notify(self._captures.describe(capture))
        if self._captures.inbox != inbox_before:
            self._other_queue.add(self._refresh_icon)

    def _announce_builds(self) -> None:
        before = self._builds.activity
        for text in self._builds.catch_up():
            self._notify(text)
        if self._builds.activity != before:
            self._other_queue.add(self._refresh_icon)

    def _announce_due_ideas(self) -> None:
        if text := self._due.catch_up():
            self._notify(text)

    def _announce_reminders(self) -> None:
        for reminder in self._api.announce_reminders()["reminders"]:
            self._notify(f"⏰ {reminder['text']}")

    def _follow_desktop(self) -> None:
        """Keeps up with the hotkey's setting, a broken settings file and a late panel."""
        former = former_defaults.unwritten(self._app.home, "hotkey")
        self._hotkey.update(former or self._app.settings.get("hotkey"))
        self._set_notice("hotkey", self._hotkey.problem)
        self._announce_broken_settings()
        if self._icon and not self._has_panel:
            self._has_panel = self._system.has_panel()
            if self._has_panel:
                self._set_notice("icon", None)
            elif time.monotonic() > self._panel_deadline:
                self._report_missing_icon(_NO_PANEL)

    def _announce_broken_settings(self) -> None:
        """Notifies once of each problem, which a user who has just saved the file would miss."""
        problem = self._app.settings.problem()
        if problem and problem != self._settings_problem:
            self._notify(problem)
        self._settings_problem = problem

    def _refresh_icon(self) -> None:
        if self._icon:
            state = IconState(
                starts_at_login=self._api.autostart()["on"],
                is_watching=self._app.settings.is_on("watch"),
                inbox=self._captures.inbox,
                next_idea=self._next.idea,
                deadlines=self._due.deadlines,
                builds=self._builds.activity,
                hotkey=self._hotkey.grabbed,
            )
            self._icon.show(state)

    def _report_missing_icon(self, reason: str) -> None:
        """Says once that there is no icon, and opens the dashboard so that the app can be seen."""
        if "icon" not in self._notices:
            remedy = "`ideamine` opens the dashboard, and `ideamine quit` ends the app."
            self._set_notice("icon", f"There is no tray icon. {reason} {remedy}")
            self._window_queue.add(self._open_dashboard_once)

    def _report_web_view(self, problem: str | None) -> None:
        notice = problem and f"The windows open in your browser instead. {problem}"
        self._set_notice("web view", notice)

    def _open_dashboard_once(self) -> None:
        if not self._windows.has_shown_dashboard:
            self._show_dashboard("")

    def _can_hide_dashboard(self) -> bool:
        return "icon" not in self._notices  # With no icon, nothing would bring it back.

    def _set_notice(self, topic: str, text: str | None) -> None:
        """Shows the user a notice once, and lists it until None clears its topic."""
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
        self._other_queue.add(lambda: self._system.notify(printable(text)))


class _GlobalHotkey:
    """Keeps the global hotkey in step with its setting."""

    def __init__(self, system: System, on_press: Callable[[], None]) -> None:
        self._system = system
        self._on_press = on_press
        self._setting = "off"
        self._release: Release | None = None
        self._retry_at = 0.0
        self.grabbed: Hotkey | None = None
        self.problem: str | None = None

    def update(self, setting: str) -> None:
        """Grabs the key if the setting has changed, or if a failed grab is due for a retry."""
        is_retry_due = self.problem and time.monotonic() > self._retry_at
        if setting == self._setting and not is_retry_due:
            return
        self.close()
        self._setting = setting
        self.problem = None
        if setting == "off":
            return
        hotkey = Hotkey.parse(setting)
        try:
            self._release = self._system.grab(hotkey, self._on_press)
            self.grabbed = hotkey
        except Unavailable as error:
            self._retry_at = time.monotonic() + _HOTKEY_RETRY_SECONDS
            self.problem = (
                f"The hotkey {hotkey} does not work. {error} Bind `ideamine capture` in the "
                "desktop's keyboard settings and set the hotkey to off, or choose another key."
            )

    def close(self) -> None:
        if self._release:
            self._release()
        self._release = None
        self.grabbed = None
