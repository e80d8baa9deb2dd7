"""Detects edit conflicts: an edit must not overwrite what somebody else changed meanwhile."""

from collections.abc import Mapping
from typing import Any

from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import clip

# How much of each conflicting value the error message quotes.
_MAX_QUOTED_CHARACTERS = 300


def check(
    what: str, *, base: Mapping[str, Any], current: Mapping[str, Any], wanted: Mapping[str, Any]
) -> None:
    """Raises Conflict if a field in `wanted` has changed since the editor read it.

    `base` holds the values that the editor started from, and `current` those that are stored. A
    field that is not in `base` is not checked. `what` names the record in the message.
    """
    if unknown := base.keys() - current.keys():
        raise InvalidInput(f"base has no field {min(unknown)!r}. It takes {', '.join(current)}.")
    for name, value in wanted.items():
        if name not in base:
            continue
        stored = _comparable(current[name])
        # If the other edit set the same value, nothing is lost.
        if stored not in (_comparable(base[name]), _comparable(value)):
            raise Conflict(
                f"The {name.replace('_', ' ')} of {what} changed meanwhile to "
                f"{_quoted(current[name])}, so {_quoted(value)} was not saved."
            )


def _comparable(value: object) -> object:
    """Normalizes a value, since JSON has lists for tuples and a form has "" for None."""
    if isinstance(value, tuple):
        value = list(value)
    return value or None


def _quoted(value: object) -> str:
    if not value:
        return "nothing"
    if isinstance(value, list | tuple):
        text = ", ".join(map(str, value))
    else:
        text = str(value)
    return f"“{clip(text, _MAX_QUOTED_CHARACTERS)}”"
