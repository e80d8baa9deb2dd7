"""Linux with GTK 3, whose one main loop serves the windows and the icon."""

import threading
from contextlib import suppress
from functools import cache
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

import gi
import psutil

from ideamine.base import resources
from ideamine.base.errors import IdeamineError
from ideamine.tray import NO_DISPLAY
from ideamine.tray.page import Page
from ideamine.tray.systems import x11
from ideamine.tray.systems.linux import BareLinux
from ideamine.tray.systems.system import BOX_TOP, BOX_WIDTH, Unavailable, Work

gi.require_versions({"Gtk": "3.0", "Gdk": "3.0", "GdkX11": "3.0"})
from gi.repository import GLib  # noqa: E402

# Importing Gdk connects to the display, under the name that docks will know the windows by.
GLib.set_prgname("ideamine")
from gi.repository import Gdk, GdkX11, Gio, Gtk  # noqa: E402

from ideamine.tray.systems.gtk_files import FileRelay  # noqa: E402

_NOTIFICATIONS_SERVICE = "org.freedesktop.Notifications"
_BUS_TIMEOUT_MS = 3000
_MAX_NOTIFICATION_CHARACTERS = 1000


class GtkLinux(BareLinux):
    """GTK and WebKitGTK for the windows, AppIndicator for the icon, D-Bus for notifications."""

    def __init__(self) -> None:
        if not Gdk.Display.get_default():
            raise IdeamineError(NO_DISPLAY)
        self._icon: Any = None

    def notify(self, text: str) -> None:
        if len(text) > _MAX_NOTIFICATION_CHARACTERS:
            text = text[: _MAX_NOTIFICATION_CHARACTERS - 1] + "…"
        with suppress(GLib.Error):  # A desktop may have no notification service.
            if "body-markup" in _call_session_bus(_NOTIFICATIONS_SERVICE, "GetCapabilities"):
                text = escape(text, quote=False)
            icon = (resources.ICONS / "ideamine.png").as_uri()
            # App name, id to replace, icon, summary, body, actions, hints, default timeout.
            fields: tuple[object, ...] = ("ideamine", 0, icon, "ideamine", text, [], {}, -1)
            message = GLib.Variant("(susssasa{sv}i)", fields)
            _call_session_bus(_NOTIFICATIONS_SERVICE, "Notify", message)

    def new_icon(self) -> Any:
        try:
            from pystray._appindicator import Icon  # It fails where the library is missing.
        except (ImportError, ValueError):
            raise Unavailable(
                "AppIndicator is missing (on Debian, gir1.2-ayatanaappindicator3-0.1)."
            ) from None
        self._icon = Icon("ideamine")
        # pystray's own start also takes over Ctrl+C, and sets up notifications that fail with a
        # traceback where no daemon shows them.
        self._icon._run_detached = self._icon._mark_ready
        return self._icon

    def load_web_view(self) -> Any:
        try:
            platform = import_module("webview.platforms.gtk")
        except (ImportError, ValueError):
            raise Unavailable("WebKitGTK is missing (on Debian, gir1.2-webkit2-4.1).") from None
        _share_one_context(platform.webkit)
        return "gtk"

    def has_panel(self) -> bool:
        return _has_indicator_host() or x11.has_tray()

    def on_main_thread(self, work: Work) -> None:
        def once() -> bool:
            work()
            return False  # Or GLib would call it again.

        # At idle priority it would wait for a busy page to be drawn.
        GLib.idle_add(once, priority=GLib.PRIORITY_DEFAULT)

    def run_until(self, done: threading.Event) -> None:
        loop = GLib.MainLoop()

        def stop_when_done() -> None:
            done.wait()
            self.on_main_thread(loop.quit)

        threading.Thread(target=stop_when_done, daemon=True).start()
        loop.run()

    def set_up_window(self, window: Any, is_box: bool, page: Page, on_quit: Work) -> None:
        frame = window.native
        view = frame.get_child().get_child()
        if isinstance(view, Gtk.Viewport):
            view = view.get_child()
        # pywebview turns this off in private mode, where it lives in memory alone.
        view.get_settings().set_enable_html5_local_storage(True)
        page.load = view.load_uri
        page.end_renderer = view.terminate_web_process
        view.connect("web-process-terminated", lambda _, reason: page.restart(reason.value_nick))
        view.connect("key-press-event", _swallow_modifier_keys)
        FileRelay(view)
        if is_box:
            # Setting up OpenGL would keep the box blank for longer than drawing it takes.
            view.get_settings().props.hardware_acceleration_policy = "never"
            frame.set_skip_taskbar_hint(True)
            frame.set_skip_pager_hint(True)
            # pywebview hides a window by showing it first, which takes the focus for a moment.
            frame.set_no_show_all(True)
            frame.get_child().show_all()
        else:
            view.connect("key-press-event", _reload_on_f5)
            view.get_context().connect(
                "download-started",
                lambda _, download: download.connect(
                    "decide-destination", _choose_destination, frame
                ),
            )

    def present(self, window: Any, *, is_box: bool) -> None:
        def present() -> None:
            frame = window.native
            if is_box:
                _place_box(frame)
            frame.show()
            surface = frame.get_window()
            if isinstance(surface, GdkX11.X11Window):
                # A window manager gives the focus only for a request newer than the last key.
                frame.present_with_time(GdkX11.x11_get_server_time(surface))
            else:
                frame.present()

        self.on_main_thread(present)

    def hide(self, window: Any) -> None:
        self.on_main_thread(window.native.hide)

    def close(self) -> None:
        if self._icon:
            self._icon._remove_fs_icon()
        # Only WebKit's: a browser that we opened is our child too, and is the user's to close.
        helpers = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if child.name().startswith("WebKit"):
                    child.kill()
                    helpers.append(child)
        psutil.wait_procs(helpers, timeout=3)


def _place_box(frame: Any) -> None:
    """Moves the box to the monitor with the pointer, and to whichever workspace is in view."""
    display = frame.get_display()
    _, x, y = display.get_default_seat().get_pointer().get_position()
    area = display.get_monitor_at_point(x, y).get_workarea()
    frame.move(area.x + (area.width - BOX_WIDTH) // 2, area.y + int(area.height * BOX_TOP))
    frame.stick()
    frame.set_keep_above(True)


def _share_one_context(webkit: Any) -> None:
    """Gives the web views one context, and so one network process, which connects directly.

    WebKitGTK would send our pages through a proxy. pywebview makes a window's context and loads
    its page in one step, so this has to come between.
    """
    new_ephemeral = webkit.WebContext.new_ephemeral

    @cache
    def new_context() -> Any:
        context = new_ephemeral()
        manager = context.get_website_data_manager()
        manager.set_network_proxy_settings(webkit.NetworkProxyMode.NO_PROXY, None)
        return context

    webkit.WebContext.new_ephemeral = new_context


def _swallow_modifier_keys(page: Any, event: Any) -> bool:
    """Keeps Alt and Super from the page.

    If a window hides before its page has seen the Alt of Alt+F4, WebKit drops the next key.
    """
    return event.keyval in (Gdk.KEY_Alt_L, Gdk.KEY_Super_L)


def _reload_on_f5(page: Any, event: Any) -> bool:
    if event.keyval != Gdk.KEY_F5:
        return False
    page.reload()
    return True


def _choose_destination(download: Any, name: str, parent: Any) -> bool:
    """Asks where to save a download.

    pywebview's own dialog fails with no Downloads folder, and cannot replace a file.
    """
    dialog = Gtk.FileChooserDialog(
        title="Save",
        action=Gtk.FileChooserAction.SAVE,
        transient_for=parent,
        destroy_with_parent=True,
        do_overwrite_confirmation=True,
    )
    dialog.add_buttons("_Cancel", Gtk.ResponseType.CANCEL, "_Save", Gtk.ResponseType.ACCEPT)
    dialog.set_default_response(Gtk.ResponseType.ACCEPT)
    downloads = GLib.get_user_special_dir(GLib.UserDirectory.DIRECTORY_DOWNLOAD)
    dialog.set_current_folder(downloads or str(Path.home()))
    dialog.set_current_name(name)
    if dialog.run() == Gtk.ResponseType.ACCEPT:
        download.set_allow_overwrite(True)
        download.set_destination(dialog.get_uri())
    else:
        download.cancel()
    dialog.destroy()
    return True


def _has_indicator_host() -> bool:
    """Returns whether a panel that shows AppIndicator icons is running."""
    name = GLib.Variant("(s)", ("org.kde.StatusNotifierWatcher",))
    try:
        return bool(_call_session_bus("org.freedesktop.DBus", "NameHasOwner", name))
    except GLib.Error:
        return False


def _call_session_bus(service: str, method: str, arguments: Any = None) -> Any:
    """Calls a method of a service whose path and interface are named after it."""
    bus = Gio.bus_get_sync(Gio.BusType.SESSION)
    path = "/" + service.replace(".", "/")
    flags = Gio.DBusCallFlags.NONE
    reply = bus.call_sync(service, path, service, method, arguments, None, flags, _BUS_TIMEOUT_MS)
    return reply.unpack()[0]
