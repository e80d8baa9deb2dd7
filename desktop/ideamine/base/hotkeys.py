"""Parses and formats a global hotkey, as it is written in the settings."""

import string
from dataclasses import dataclass

MODIFIERS = ("ctrl", "alt", "shift", "super")
FUNCTION_KEYS = tuple(f"f{number}" for number in range(1, 25))
_KEYS = {"space", *string.ascii_lowercase, *string.digits, *FUNCTION_KEYS}
_ALIASES = {
    "control": "ctrl",
    "option": "alt",
    "cmd": "super",
    "command": "super",
    "meta": "super",
    "win": "super",
}


@dataclass(frozen=True)
class Hotkey:
    """A key with its modifiers. `str` gives the form that the settings store."""

    modifiers: frozenset[str]
    key: str

    @classmethod
    def parse(cls, text: str) -> "Hotkey":
        """Parses text such as `Cmd + Shift + I`. Raises ValueError with advice for the user."""
        parts = [part.strip() for part in text.lower().split("+")]
        *modifiers, key = [_ALIASES.get(part, part) for part in parts]
        if key not in _KEYS or not set(modifiers) <= set(MODIFIERS):
            raise ValueError(
                "write it like ctrl+shift+space: any of ctrl, alt, shift and super, "
                "then a letter, a digit, space or f1 to f24"
            )
        if key not in FUNCTION_KEYS and not set(modifiers) - {"shift"}:
            raise ValueError("add ctrl, alt or super, or that key could no longer be typed")
        return cls(frozenset(modifiers), key)

    def __str__(self) -> str:
        in_order = [name for name in MODIFIERS if name in self.modifiers]
        return "+".join([*in_order, self.key])
