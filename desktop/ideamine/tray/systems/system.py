"""What the tray app needs of a desktop. `window` is always one of pywebview's."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ideamine.base import resources
from ideamine.base.hotkeys import Hotkey
from ideamine.tray.page import Page

if TYPE_CHECKING:
    from webview.guilib import GUIType

# The capture box, in logical pixels.
BOX_WIDTH = 640
BOX_HEIGHT = 260
BOX_TOP = 0.2
"""The share of the screen's height above the capture box."""
TAKEN = "Another program has taken it."

Work = Callable[[], object]
Release = Callable[[], object]
"""Gives a grabbed hotkey back."""


class Unavailable(Exception):
    """This desktop lacks something. The message tells the user what, in full sentences."""


class System(ABC):
    """One kind of desktop. The defaults suit one that needs nothing special."""

    window_icon = resources.ICONS / "ideamine.png"

    @abstractmethod
    def grab(self, hotkey: Hotkey, on_press: Work) -> Release:
        """Takes the key from every other program. Raises Unavailable."""

    @abstractmethod
    def notify(self, text: str) -> None:
        """Shows plain text, if the desktop can. It may wait, so it is not for the main thread."""

    @abstractmethod
    def new_icon(self) -> Any:
        """Returns a pystray icon that is not running yet. Raises Unavailable."""

    @abstractmethod
    def load_web_view(self) -> "GUIType":
        """Loads a web view that can show the pages, and returns its name. Raises Unavailable."""

    def show_placeholder(self) -> None:  # noqa: B027
        """Shows an icon while the app starts, where that needs no main loop."""

    def running_icon(self) -> Any:
        """Returns a pystray icon that has been started. Raises Unavailable."""
        icon = self.new_icon()
        is_running = threading.Event()
        icon.run_detached(setup=lambda _: is_running.set())
        is_running.wait(5)
        return icon

    def menu_text(self, text: str) -> str:
        """Returns `text` escaped for a menu's label."""
        return text

    def has_panel(self) -> bool:
        """Returns whether something shows tray icons."""
        return True

    def on_main_thread(self, work: Work) -> None:
        """Runs `work` where the icon may be changed. Does not wait if that is another thread."""
        work()

    def on_window_thread(self, window: Any, work: Work) -> None:
        """Runs `work` where the window may be changed."""
        self.on_main_thread(work)

    def run_until(self, done: threading.Event) -> None:
        """Keeps the icon alive, when there is no web view whose loop would."""
        done.wait()

    def set_up_window(  # noqa: B027
        self, window: Any, is_box: bool, page: Page, on_quit: Work
    ) -> None:
        """Sets up what pywebview has no option for, and tells `page` of crashes.

        It also sets `page.load` and `page.end_renderer`. It runs on the window's thread.
        """

    def present(self, window: Any, *, is_box: bool) -> None:
        """Brings the window over every other app and gives it the keyboard."""
        window.show()

    def hide(self, window: Any) -> None:
        window.hide()

    def close(self) -> None:  # noqa: B027
        """Cleans up, once the main loop has ended."""
