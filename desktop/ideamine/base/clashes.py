"""Tells an edit from one that would overwrite what somebody else has changed meanwhile."""

from collections.abc import Mapping
from typing import Any

from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import clip

_QUOTED_CHARACTERS = 300


def check(
    what: str, *, base: Mapping[str, Any], current: Mapping[str, Any], wanted: Mapping[str, Any]
) -> None:
    """Raises Conflict if a field that is to be set no longer has the value that it started from.

    `base` holds those values. A field that it leaves out is set whatever it holds.
    """
    if unknown := base.keys() - current.keys():
        raise InvalidInput(f"base has no field {min(unknown)!r}. It takes {', '.join(current)}.")
    for name, value in wanted.items():
        if name not in base:
            continue
        now = _comparable(current[name])
        if now not in (_comparable(base[name]), _comparable(value)):
            raise Conflict(
                f"The {name.replace('_', ' ')} of {what} changed meanwhile to "
                f"{_quoted(current[name])}, so {_quoted(value)} was not saved."
            )


def _comparable(value: object) -> object:
    """JSON has lists for tuples, and a form has an empty text for what is not set."""
    if isinstance(value, tuple):
        value = list(value)
    return value or None


def _quoted(value: object) -> str:
    if not value:
        return "nothing"
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"“{clip(text, _QUOTED_CHARACTERS)}”"
