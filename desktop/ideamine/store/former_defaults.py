"""Keeps a setting as it was for an existing home, when new homes get another default."""

from contextlib import suppress
from pathlib import Path

from ideamine.base.errors import BrokenSettings
from ideamine.base.files import delete_file, write_file
from ideamine.base.home import Home
from ideamine.base.settings import Settings

# By setting: the first version of the archive with today's default, and the default before it.
_FORMER_DEFAULTS = {"hotkey": (20, "ctrl+shift+space")}


def in_use(settings: Settings, version: int) -> dict[str, str]:
    """Returns the former defaults that these settings rely on, beside an archive of `version`."""
    with suppress(BrokenSettings):
        return {
            key: former
            for key, (changed_in, former) in _FORMER_DEFAULTS.items()
            if 0 < version < changed_in and not _is_set(settings, key)
        }
    return {}


def keep(home: Home, defaults: dict[str, str]) -> None:
    """Writes into the settings each of these defaults for which they have no value.

    If they cannot be changed, a marker beside the archive stands in.
    """
    for key, value in defaults.items():
        try:
            if not _is_set(home.settings, key):
                home.settings.store({key: value})
        except (BrokenSettings, OSError):
            with suppress(OSError):  # A read-only home must still open.
                write_file(_marker(home, key), "")


def unwritten(home: Home, key: str) -> str | None:
    """Returns the former default that a marker keeps, unless the user has chosen a value."""
    if key in _FORMER_DEFAULTS and _marker(home, key).exists():
        with suppress(BrokenSettings):
            if home.settings.value(key).origin == "default":
                return _FORMER_DEFAULTS[key][1]
    return None


def forget(home: Home, key: str) -> None:
    """Deletes the marker of a setting that the user has set or reset."""
    if key in _FORMER_DEFAULTS:
        delete_file(_marker(home, key), durable=True)


def _marker(home: Home, key: str) -> Path:
    return home.state / f"former-{key}"


def _is_set(settings: Settings, key: str) -> bool:
    return bool(str(settings.stored(key) or "").strip())
