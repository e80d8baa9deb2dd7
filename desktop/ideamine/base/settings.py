"""Settings: `IDEAMINE_<KEY>` wins over `config.json`, which wins over the default.

Settings say what is private and where data goes. While they are broken, no default stands in.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import get_ident
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from zlib import crc32

from ideamine.base import addresses, settings_file
from ideamine.base.disk import make_folder
from ideamine.base.errors import BrokenSettings, InvalidInput
from ideamine.base.files import write_json
from ideamine.base.setting_table import SETTINGS
from ideamine.base.setting_types import Setting, unquoted
from ideamine.base.settings_file import SettingsFile
from ideamine.base.text import clip

if TYPE_CHECKING:
    from ideamine.base.caller import Caller

Origin = Literal["default", "file", "environment"]

# Falling back on the default of one of these stores, sends and costs nothing.
_HARMLESS = {
    *("hotkey", "theme", "notify_captures", "notify_replies"),
    *("serve_port", "serve_address", "serve_hosts"),
    *("search_threshold", "group_threshold", "model_timeout", "hot_days", "warm_days"),
}
# The hook, the server and the tray ask for these, and have to go on to keep captures.
_OFF_WHILE_BROKEN = {
    *("memory", "capture_context", "prompt_log", "resurface", "vault_guard", "warn_before_tools"),
    *("hub", "node_clients", "watch"),
}
# The difflib ratio from which an unknown key counts as a typo. It is high, since keys of the Node
# plugin and of later versions are allowed.
_MISSPELLING_SIMILARITY = 0.9
# A whole page that was pasted by mistake must not bury the advice.
_MAX_QUOTED_CHARACTERS = 120


@dataclass(frozen=True)
class Value:
    """A setting's effective value, and where it comes from."""

    text: str
    origin: Origin
    problem: str | None = None
    """Why a value that the user gave is not valid."""


class _Resolved(NamedTuple):
    values: Mapping[str, Value]
    faults: list[str]
    """The problems that keep ideamine from working."""


class Settings:
    """Reads and writes settings. The file is read each time, so any edit applies at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._pinned: dict[int, _Resolved] = {}  # By thread.

    @contextmanager
    def read_once(self) -> Iterator[None]:
        """Within the block, this thread reads the file once. A prompt would do so thirty times."""
        with suppress(BrokenSettings):  # Then each read reports that by itself.
            self._pinned[get_ident()] = self._resolved()
        try:
            yield
        finally:
            self._pinned.pop(get_ident(), None)

    def check(self) -> None:
        """Raises BrokenSettings if the file is unreadable, or a setting that matters invalid."""
        self._checked_values()

    def problem(self) -> str | None:
        """Returns why the settings are broken, or None if they are not."""
        try:
            self.check()
        except BrokenSettings as error:
            return str(error)
        return None

    def get(self, key: str) -> str:
        """Returns the value to act on. Raises BrokenSettings where a guess could do harm."""
        setting = _definition(key)
        try:
            return self._checked_values()[key].text
        except BrokenSettings:
            if key in _OFF_WHILE_BROKEN:
                return "off"
            if key in _HARMLESS:
                if override := _from_environment(setting):
                    return override.text
                return setting.default
            raise

    def is_on(self, key: str) -> bool:
        """Returns whether a switch is on."""
        return self.get(key) == "on"

    def value(self, key: str) -> Value:
        """Returns the value to display, with any problem. Raises only for a broken file."""
        return self._resolved().values[_definition(key).key]

    def variable(self, key: str) -> Value | None:
        """Returns the value that the environment sets, even while the file is broken."""
        return _from_environment(_definition(key))

    def is_from_node_plugin(self, key: str) -> bool:
        """Returns whether the Node plugin wrote this value into the file.

        It stores numbers where we store text, and leaves its vectors in the same folder.
        """
        is_number = isinstance(settings_file.read(self.path).values.get(key), int | float)
        has_vectors = self.path.with_name("vectors.json").exists()
        return is_number and has_vectors and self.value(key).origin == "file"

    def unused(self) -> dict[str, Any]:
        """Returns the entries with unknown keys: the Node plugin's, or a later version's."""
        stored = settings_file.read(self.path).values
        return {key: value for key, value in stored.items() if key not in SETTINGS}

    def stored(self, key: str) -> object:
        """Returns what the file has for a key, valid or not, or None."""
        return settings_file.read(self.path).values.get(key)

    def checksum(self, *keys: str) -> int:
        """Returns a number that changes when one of these settings does."""
        return crc32("\n".join(map(self.get, keys)).encode(errors="replace"))

    def set(self, key: str, text: str) -> None:
        """Validates and stores a value. Empty text restores the default.

        A file that cannot be read is left as it is.
        """
        text = unquoted(text)
        if text:
            setting = _definition(key)
            try:
                text = _parse(setting, text)
            except ValueError as error:
                raise refusal(key, text, error) from None
        elif key not in self.unused():
            _definition(key)  # An unknown key can be removed only if the file has it.
        self.store({key: text or None})

    def store(self, values: Mapping[str, object]) -> None:
        """Writes values to the file unchecked, and removes the keys whose value is None."""
        from filelock import FileLock  # Slow to load, and most commands only read.

        make_folder(self.path.parent, 0o700)
        # Without the lock, two processes that set different keys could lose one of them.
        with FileLock(self.path.with_name(".config.lock")):
            stored = dict(settings_file.read(self.path).values)
            for key, value in values.items():
                if value is None:
                    stored.pop(key, None)
                else:
                    stored[key] = value
            write_json(self.path, stored)
        self._pinned.clear()

    def _checked_values(self) -> Mapping[str, Value]:
        resolved = self._resolved()
        if resolved.faults:
            raise BrokenSettings.because(" ".join(resolved.faults))
        return resolved.values

    def _resolved(self) -> _Resolved:
        if pinned := self._pinned.get(get_ident()):
            return pinned
        names = [name for name in os.environ if name.startswith("IDEAMINE_")]
        variables = tuple((name, os.environ.get(name)) for name in names)
        return _resolve(settings_file.read(self.path), variables)


def named(key: str, caller: "Caller | None" = None) -> str:
    """Returns how a message refers to a setting: by its label on a page, and else by its key.

    A message that may be shown in either place has no `caller`, and gives both.
    """
    label = f'"{SETTINGS[key].label}"'
    if caller is None:
        return f"the setting {label} ({key})"
    if caller.source == "web":
        return label
    return key


def refusal(key: str, text: str, advice: ValueError, name: str = "") -> InvalidInput:
    """Returns the error for a wrong value, with any password hidden."""
    shown = clip(addresses.redact_setting(key, text), _MAX_QUOTED_CHARACTERS)
    return InvalidInput(f"'{shown}' is not valid for {name or key}: {advice}.", field="value")


def parse(key: str, text: str) -> str:
    """Returns a value in its stored form. Raises ValueError, or InvalidInput for an unknown key."""
    return _parse(_definition(key), text)


@lru_cache(maxsize=4)
def _resolve(file: SettingsFile, variables: tuple[tuple[str, str | None], ...]) -> _Resolved:
    """Works out every setting's value. Cached, since each transaction checks the settings."""
    environment = dict(variables)
    values = {
        key: _choose(setting, environment.get(setting.variable), file)
        for key, setting in SETTINGS.items()
    }
    faults = [
        value.problem for key, value in values.items() if value.problem and key not in _HARMLESS
    ]
    return _Resolved(values, faults + _misspelt_keys(file))


def _choose(setting: Setting, variable: str | None, file: SettingsFile) -> Value:
    """Returns the first valid one of the variable, the file's value and the default."""
    candidates: list[tuple[Origin, object]] = [
        ("environment", variable),
        ("file", file.values.get(setting.key)),
    ]
    problem = None
    for origin, raw in candidates:
        if raw is None or not str(raw).strip():
            continue
        try:
            return Value(_parse(setting, raw), origin, problem)
        except ValueError as error:
            place = setting.variable
            if origin == "file":
                place = f"{setting.key} in {file.location_of(setting.key)},"
            outcome = " and is ignored" if setting.key in _HARMLESS else ""
            shown = addresses.redact_setting(setting.key, str(raw).strip())
            problem = f"{place} is {shown!r}{outcome}: {error}."
    return Value(setting.default, "default", problem)


def _from_environment(setting: Setting) -> Value | None:
    value = _choose(setting, os.environ.get(setting.variable), SettingsFile(Path(), "", {}))
    if value.origin != "environment":
        return None
    return value


def _parse(setting: Setting, raw: object) -> str:
    """Parses a value from JSON or the environment. Raises ValueError."""
    if isinstance(raw, list | dict) or (isinstance(raw, bool) and not setting.choices):
        hint = ", with | between the folders" if setting.key == "memory_exclude" else ""
        raise ValueError(f"give one text in quotes{hint}")
    text = str(raw).strip()
    # JSON reads the \t of C:\temp as a tab, and the folder would never match.
    if re.search(r"[\b\t\n\f\r]", text):
        raise ValueError("give one line, and in the file write each backslash twice")
    return setting.parse(text)


def _misspelt_keys(file: SettingsFile) -> list[str]:
    """Returns a fault for each unknown key that looks like a typo of a setting that matters."""
    unknown = [key for key in file.values if key not in SETTINGS]
    faults = []
    for key in unknown:
        spelling = key.strip().lower().removeprefix("ideamine_")
        for intended in _similar_keys(spelling, _MISSPELLING_SIMILARITY):
            if intended not in _HARMLESS and intended not in file.values:
                faults.append(
                    f"{key!r} in {file.location_of(key)}, is no setting. Write {intended}."
                )
    return faults


def _definition(key: str) -> Setting:
    """Returns the setting with this key. Raises InvalidInput, with a suggestion."""
    if key in SETTINGS:
        return SETTINGS[key]
    hint = ""
    if similar := _similar_keys(key):
        hint = f" Did you mean {similar[0]}?"
    raise InvalidInput(f"There is no setting {key!r}.{hint} `ideamine config` lists them.")


def _similar_keys(key: str, cutoff: float = 0.6) -> list[str]:
    """Returns the one setting's key that is closest to this, or none."""
    from difflib import get_close_matches  # Only a typo needs it, and every command loads this.

    return get_close_matches(key, SETTINGS, 1, cutoff)
