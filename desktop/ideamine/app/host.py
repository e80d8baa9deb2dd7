"""What an operation can ask of the process that it runs in."""

from collections.abc import Sequence
from typing import Literal, Protocol

from ideamine.base.ownership import OwnerAddress
from ideamine.ideas.model import Idea

Window = Literal["dashboard", "capture"]


class CaptureMarks(Protocol):
    """Words what became of the `@project` and `due:` in a capture, given its ideas."""

    def remarks(self, ideas: Sequence[Idea]) -> list[str]: ...

    def warnings(self, ideas: Sequence[Idea]) -> list[str]: ...


class Desktop(Protocol):
    """The tray app. Any thread may call these, and none of them waits."""

    def show(self, window: Window, view: str = "") -> None:
        """Raises a window. `view` is a route of the dashboard, such as `settings` or `idea/12`."""

    def hide_capture(self) -> None:
        """Hides the capture box."""

    def expect_capture(self, action: str, marks: CaptureMarks) -> None:
        """Passes on the marks of a capture before it is saved, for its notification."""

    def hook_replied(self, reply: str, *, is_saved_idea: bool) -> None:
        """Passes on a hook's reply, which the tray may repeat as a notification."""

    def notices(self) -> list[str]:
        """Returns what does not work on this desktop, each with what to do instead."""


class Host(Protocol):
    """The owner: the running tray app or server."""

    desktop: Desktop | None
    """None for a plain server."""

    @property
    def address(self) -> OwnerAddress:
        """Where the owner listens, and which kind it is."""

    @property
    def is_hub(self) -> bool:
        """Whether it accepts the tokens of devices."""

    def pairing_code(self, device: str) -> str:
        """Returns a code that can be exchanged once for a token under this device name."""

    def login_link(self, view: str = "", *, window: Window = "dashboard") -> str:
        """Returns a link that logs one browser in, and opens this view."""

    def log_out_browsers(self) -> None:
        """Ends the login of every browser."""

    def quit(self) -> None:
        """Asks the owner to exit."""
