"""Windows: WinForms and WebView2 for the windows, and a thread each for the icon and the hotkey."""

import ctypes
import sys
import threading
import winreg
from concurrent.futures import Future
from contextlib import suppress
from ctypes import wintypes
from functools import partial
from importlib import import_module
from typing import Any

from ideamine.base import resources
from ideamine.base.hotkeys import FUNCTION_KEYS, Hotkey
from ideamine.tray.badge import draw_icon
from ideamine.tray.page import Page
from ideamine.tray.systems import webview2
from ideamine.tray.systems.system import (
    BOX_HEIGHT,
    BOX_TOP,
    BOX_WIDTH,
    TAKEN,
    Release,
    System,
    Unavailable,
    Work,
)

assert sys.platform == "win32"

_user32 = ctypes.WinDLL("user32", use_last_error=True)
_user32.GetForegroundWindow.restype = wintypes.HWND

# Constants of the Windows API.
_MODIFIERS = {"alt": 0x1, "ctrl": 0x2, "shift": 0x4, "super": 0x8}
_MOD_NOREPEAT = 0x4000
_VK_SPACE = 0x20
_VK_F1 = 0x70
_WM_QUIT = 0x0012
_WM_RBUTTONUP = 0x0205
_WM_HOTKEY = 0x0312
_ERROR_HOTKEY_ALREADY_REGISTERED = 1409
_GWL_EXSTYLE = -20
_WS_EX_TOOLWINDOW = 0x80
_WS_EX_APPWINDOW = 0x40000
_SW_RESTORE = 9

# The DPI at a display scale of 100%.
_BASE_DPI = 96
# What the buffer for a notification's text can take.
_BALLOON_UTF16_UNITS = 255
_WEBVIEW2 = "https://developer.microsoft.com/microsoft-edge/webview2/"
_WEBVIEW2_KEY = r"Software\Microsoft\EdgeUpdate\Clients\{F3017226-FE2A-4295-8BDF-00C3A9A7E4C5}"


class Win32(System):
    """The Windows desktop. `import_module("System…")` gives .NET's classes, through pythonnet."""

    window_icon = resources.ICONS / "ideamine.ico"

    def __init__(self) -> None:
        self._icon: Any = None
        self._previous_app: int | None = None
        # Or the taskbar files the dashboard under Python, with Python's icon.
        ctypes.WinDLL("shell32").SetCurrentProcessExplicitAppUserModelID("ideamine")

    def grab(self, hotkey: Hotkey, on_press: Work) -> Release:
        error: Future[int | None] = Future()
        thread = threading.Thread(
            target=_hold_hotkey, args=(hotkey, on_press, error), name="hotkey", daemon=True
        )
        thread.start()
        code = error.result()
        if code == _ERROR_HOTKEY_ALREADY_REGISTERED:
            raise Unavailable(TAKEN)
        if code is not None:
            raise Unavailable(ctypes.FormatError(code))

        def release() -> None:
            _user32.PostThreadMessageW(thread.native_id, _WM_QUIT, 0, 0)
            thread.join(timeout=2)

        return release

    def notify(self, text: str) -> None:
        units = text.encode("utf-16-le")
        if len(units) > 2 * _BALLOON_UTF16_UNITS:
            text = units[: 2 * (_BALLOON_UTF16_UNITS - 1)].decode("utf-16-le", "ignore") + "…"
        self._icon.notify(text, "ideamine")

    def new_icon(self) -> Any:
        from pystray import Icon  # Importing it picks and loads a backend.

        class LateMenuIcon(Icon):  # type: ignore[misc]
            """Builds its menu as that opens. pystray would destroy an open one at any change."""

            _menu_handle = None

            def _update_menu(self) -> None:
                pass

            def _on_notify(self, wparam: int, message: int) -> None:
                if message == _WM_RBUTTONUP:
                    super()._update_menu()
                super()._on_notify(wparam, message)

        return LateMenuIcon("ideamine", draw_icon(""), "ideamine is starting")

    def show_placeholder(self) -> None:
        self.running_icon().visible = True

    def running_icon(self) -> Any:
        if not self._icon:  # The placeholder, if there is one, is reused as the real icon.
            self._icon = super().running_icon()
        return self._icon

    def close(self) -> None:
        # If the app failed to start, the icon's thread would keep the process alive.
        if self._icon and self._icon.visible:
            self._icon.visible = False
            self._icon.stop()

    def load_web_view(self) -> Any:
        if not _has_webview2():
            raise Unavailable(f"Microsoft's WebView2 Runtime is missing. It is at {_WEBVIEW2}")
        try:
            renderer = webview2.import_backend().renderer
        except Exception as error:  # pythonnet raises what the .NET loader gave it.
            raise Unavailable("The .NET Framework (4.6.2 or later) is missing.") from error
        # pywebview would fall back on Internet Explorer, which cannot run the pages.
        if renderer != "edgechromium":
            raise Unavailable(f"Microsoft's WebView2 Runtime is too old. It is at {_WEBVIEW2}")
        import_module("webview").settings["ALLOW_DOWNLOADS"] = True
        return "edgechromium"

    def menu_text(self, text: str) -> str:
        return text.replace("&", "&&")  # A single one marks the access key.

    def on_window_thread(self, window: Any, work: Work) -> None:
        window.native.BeginInvoke(import_module("System").Action(work))

    def set_up_window(self, window: Any, is_box: bool, page: Page, on_quit: Work) -> None:
        user_closing = import_module("System.Windows.Forms").CloseReason.UserClosing

        # Our windows refuse to close, which must not hold up a logout or a shutdown.
        def let_windows_shut_down(form: Any, event: Any) -> None:
            if event.CloseReason != user_closing:
                event.Cancel = False
                on_quit()

        window.native.FormClosing += let_windows_shut_down
        webview2.Recovery(window, page, partial(self.on_window_thread, window)).watch()

    def present(self, window: Any, *, is_box: bool) -> None:
        def present() -> None:
            form = window.native
            handle = wintypes.HWND(form.Handle.ToInt64())
            front = _user32.GetForegroundWindow()
            if is_box:
                if front != handle.value:
                    self._previous_app = front
                _place_box(form, handle)
            form.Show()
            if _user32.IsIconic(handle):
                _user32.ShowWindow(handle, _SW_RESTORE)
            _take_foreground(handle, front)
            form.webview.Focus()

        self.on_window_thread(window, present)

    def hide(self, window: Any) -> None:
        def hide() -> None:
            form = window.native
            has_focus = _user32.GetForegroundWindow() == form.Handle.ToInt64()
            # WinForms would hand the focus to our dashboard.
            if window.on_top and has_focus and self._previous_app:
                _user32.SetForegroundWindow(wintypes.HWND(self._previous_app))
            form.Hide()

        self.on_window_thread(window, hide)


def _has_webview2() -> bool:
    """Looks for WebView2 in the registry, as Microsoft documents, which spares loading .NET."""
    access = winreg.KEY_READ | winreg.KEY_WOW64_32KEY
    for hive in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
        with suppress(OSError), winreg.OpenKey(hive, _WEBVIEW2_KEY, access=access) as key:
            if winreg.QueryValueEx(key, "pv")[0] not in ("", "0.0.0.0"):
                return True
    return False


def _hold_hotkey(hotkey: Hotkey, on_press: Work, error: Future[int | None]) -> None:
    """Registers the hotkey, sets `error` to the outcome, and handles presses until WM_QUIT.

    A hotkey belongs to the thread that registered it, and arrives in that thread's queue.
    """
    received = wintypes.MSG()
    message = ctypes.byref(received)
    _user32.PeekMessageW(message, None, 0, 0, 0)  # Creates the queue.
    modifiers = sum(_MODIFIERS[name] for name in hotkey.modifiers) | _MOD_NOREPEAT
    if not _user32.RegisterHotKey(None, 1, modifiers, _virtual_key(hotkey.key)):
        error.set_result(ctypes.get_last_error())
        return
    error.set_result(None)
    while _user32.GetMessageW(message, None, 0, 0) > 0:
        if received.message == _WM_HOTKEY:
            on_press()
    _user32.UnregisterHotKey(None, 1)


def _virtual_key(key: str) -> int:
    if key in FUNCTION_KEYS:
        return _VK_F1 + FUNCTION_KEYS.index(key)
    if key == "space":
        return _VK_SPACE
    return ord(key.upper())  # A letter's or digit's code is its ASCII value.


def _place_box(form: Any, handle: wintypes.HWND) -> None:
    """Moves the box to the monitor with the pointer, and keeps it out of the taskbar."""
    forms = import_module("System.Windows.Forms")
    area = forms.Screen.FromPoint(forms.Cursor.Position).WorkingArea
    scale = _user32.GetDpiForWindow(handle) / _BASE_DPI
    width = int(BOX_WIDTH * scale)
    height = int(BOX_HEIGHT * scale)
    left = area.X + (area.Width - width) // 2
    top = area.Y + int(area.Height * BOX_TOP)
    form.SetBounds(left, top, width, height)
    # Not through ShowInTaskbar, which makes a new window under the running web view.
    style = _user32.GetWindowLongW(handle, _GWL_EXSTYLE)
    _user32.SetWindowLongW(handle, _GWL_EXSTYLE, style & ~_WS_EX_APPWINDOW | _WS_EX_TOOLWINDOW)


def _take_foreground(handle: wintypes.HWND, front: int | None) -> None:
    """Brings the window to the front, which Windows allows only an app that has just had input.

    The hotkey counts as that. For `ideamine capture` we attach to the front app's input.
    """
    if _user32.SetForegroundWindow(handle) or not front:
        return
    ours = threading.get_native_id()
    theirs = _user32.GetWindowThreadProcessId(wintypes.HWND(front), None)
    _user32.AttachThreadInput(ours, theirs, True)
    _user32.SetForegroundWindow(handle)
    _user32.AttachThreadInput(ours, theirs, False)
