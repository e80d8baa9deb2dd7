"""Gives the user's text back when an operation fails. What came through a pipe is gone by then."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ideamine.base.errors import KeptForLater

_TEXT_ARGUMENTS = {
    "add": ("text",),
    "update": ("title", "text", "note"),
    "add_note": ("title", "text"),
    "journal": ("text",),
    "add_design": ("caption",),
    "remember": ("text", "why"),
    "remind": ("text",),
    "persona": ("add",),
    "edit_entry": ("text",),
    "save": ("title", "summary", "key_points", "next_steps"),
    "edit_memory": ("title", "summary", "key_points", "next_steps"),
    "council": ("title", "idea", "customer", "constraints"),
    "interview": ("notes",),
    "decide": ("why",),
}
# As in the message of a capture that is past a limit, and has gone to a file.
_KEPT_IN_A_FILE = "Your text is in "


@contextmanager
def giving_back(operation: str, arguments: Mapping[str, Any]) -> Iterator[None]:
    """Adds the user's text as a note to any exception, for the command line to show."""
    try:
        yield
    except KeptForLater:
        raise
    except Exception as error:
        text = _users_text(operation, arguments)
        if text.strip() and _KEPT_IN_A_FILE not in str(error):
            separator = "\n" if "\n" in text else " "
            error.add_note(f"Your text was:{separator}{text}")
        raise


def _users_text(operation: str, arguments: Mapping[str, Any]) -> str:
    parts: list[object] = []
    for name in _TEXT_ARGUMENTS.get(operation, ()):
        value = arguments.get(name)
        parts += value if isinstance(value, list | tuple) else [value]
    texts = [part.strip("\r\n") for part in parts if isinstance(part, str) and part]
    return "\n".join(texts).replace("\r\n", "\n")
