"""Settings: `IDEAMINE_<KEY>` wins over `config.json`, which wins over the default.

Settings say what is private and where data goes. While they are broken, no default stands in.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from ideamine.base import addresses, settings_file
from ideamine.base.errors import BrokenSettings, InvalidInput
from ideamine.base.files import write_json
from ideamine.base.setting_table import SETTINGS
from ideamine.base.setting_types import Setting
from ideamine.base.settings_file import SettingsFile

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
_MISSPELLING_SIMILARITY = 0.9


@dataclass(frozen=True)
class Value:
    text: str
    origin: Origin
    problem: str | None = None
    """Why a value that the user gave is not valid."""


@dataclass(frozen=True)
class _Resolved:
    values: Mapping[str, Value]
    faults: list[str]
    """The problems that keep ideamine from working."""


class Settings:
    """Reads the file anew each time, so an edit from any process applies at once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self) -> None:
        """Raises BrokenSettings unless every setting that matters is known."""
        self._checked_values()

    def problem(self) -> str | None:
        """What `check` would raise."""
        try:
            self.check()
        except BrokenSettings as error:
            return str(error)
        return None

    def get(self, key: str) -> str:
        """The value to act on. Raises BrokenSettings where a guess could do harm."""
        setting = _named(key)
        try:
            return self._checked_values()[key].text
        except BrokenSettings:
            if key in _OFF_WHILE_BROKEN:
                return "off"
            if key in _HARMLESS:
                return (_from_environment(setting) or Value(setting.default, "default")).text
            raise

    def is_on(self, key: str) -> bool:
        return self.get(key) == "on"

    def value(self, key: str) -> Value:
        """The value to show, also if it is not valid. Raises BrokenSettings for a broken file."""
        return self._resolved().values[_named(key).key]

    def variable(self, key: str) -> Value | None:
        """What the environment sets, which is known also while the file is broken."""
        return _from_environment(_named(key))

    def is_from_node_plugin(self, key: str) -> bool:
        """It stores numbers where we store text, and has left its vectors in the same folder."""
        is_number = isinstance(settings_file.read(self.path).values.get(key), int | float)
        has_vectors = self.path.with_name("vectors.json").exists()
        return is_number and has_vectors and self.value(key).origin == "file"

    def unused(self) -> dict[str, Any]:
        """Keys of the Node plugin or of a later version. They are kept as they are."""
        stored = settings_file.read(self.path).values
        return {key: value for key, value in stored.items() if key not in SETTINGS}

    def set(self, key: str, text: str) -> None:
        """An empty value restores the default. A file that cannot be read is left as it is."""
        from filelock import FileLock

        text = text.strip()
        if text or key not in self.unused():
            setting = _named(key)
            try:
                text = text and _parse(setting, text)
            except ValueError as error:
                shown = addresses.shown_setting(key, text)
                raise InvalidInput(f"{shown!r} is not valid for {key}: {error}.") from None
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_name(".config.lock")):
            stored = dict(settings_file.read(self.path).values)
            if text:
                stored[key] = text
            else:
                stored.pop(key, None)
            write_json(self.path, stored)

    def _checked_values(self) -> Mapping[str, Value]:
        resolved = self._resolved()
        if resolved.faults:
            raise BrokenSettings.because(" ".join(resolved.faults))
        return resolved.values

    def _resolved(self) -> _Resolved:
        names = [name for name in os.environ if name.startswith("IDEAMINE_")]
        variables = tuple((name, os.environ.get(name)) for name in names)
        return _resolve(settings_file.read(self.path), variables)


@lru_cache(maxsize=4)
def _resolve(file: SettingsFile, variables: tuple[tuple[str, str | None], ...]) -> _Resolved:
    environment = dict(variables)
    values = {
        key: _choose(setting, environment.get(setting.variable), file)
        for key, setting in SETTINGS.items()
    }
    faults = [each.problem for key, each in values.items() if each.problem and key not in _HARMLESS]
    return _Resolved(values, faults + _misspelt_keys(file))


def _choose(setting: Setting, variable: str | None, file: SettingsFile) -> Value:
    """The first valid one of the variable, the file's value and the default."""
    candidates: list[tuple[Origin, object]] = [
        ("environment", variable),
        ("file", file.values.get(setting.key)),
    ]
    problem = None
    for origin, given in candidates:
        if given is None or not str(given).strip():
            continue
        try:
            return Value(_parse(setting, given), origin, problem)
        except ValueError as error:
            place = setting.variable
            if origin == "file":
                place = f"{setting.key} in {file.place_of(setting.key)},"
            outcome = " and is ignored" if setting.key in _HARMLESS else ""
            shown = addresses.shown_setting(setting.key, str(given).strip())
            problem = f"{place} is {shown!r}{outcome}: {error}."
    return Value(setting.default, "default", problem)


def _from_environment(setting: Setting) -> Value | None:
    value = _choose(setting, os.environ.get(setting.variable), SettingsFile(Path(), "", {}))
    return value if value.origin == "environment" else None


def _parse(setting: Setting, given: object) -> str:
    """Raises ValueError."""
    if isinstance(given, list | dict) or (isinstance(given, bool) and not setting.choices):
        several = ", with | between the folders" if setting.key == "memory_exclude" else ""
        raise ValueError(f"give one text in quotes{several}")
    text = str(given).strip()
    # JSON reads the \t of C:\temp as a tab, and the folder would never match.
    if re.search(r"[\b\t\n\f\r]", text):
        raise ValueError("give one line, and in the file write each backslash twice")
    return setting.parse(text)


def _misspelt_keys(file: SettingsFile) -> list[str]:
    """Unknown keys that are so like a setting's that the user must think it is set."""
    unknown = [key for key in file.values if key not in SETTINGS]
    if not unknown:
        return []
    from difflib import get_close_matches

    faults = []
    for key in unknown:
        spelling = key.strip().lower().removeprefix("ideamine_")
        for meant in get_close_matches(spelling, SETTINGS, 1, _MISSPELLING_SIMILARITY):
            if meant not in _HARMLESS and meant not in file.values:
                faults.append(f"{key!r} in {file.place_of(key)}, is no setting. Write {meant}.")
    return faults


def _named(key: str) -> Setting:
    if key not in SETTINGS:
        from difflib import get_close_matches

        near = "".join(f" Did you mean {each}?" for each in get_close_matches(key, SETTINGS, 1))
        raise InvalidInput(f"There is no setting {key!r}.{near} `ideamine config` lists them.")
    return SETTINGS[key]
