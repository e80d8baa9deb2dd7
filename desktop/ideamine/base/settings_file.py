"""Reads `config.json`. A file that may not say what the user meant is refused, with the line."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ideamine.base.errors import BrokenSettings
from ideamine.base.files import retry_if_in_use
from ideamine.base.text import parse_json


@dataclass(frozen=True, eq=False)
class SettingsFile:
    """A parsed `config.json`. It hashes by identity, so that it can be a cache key."""

    path: Path
    text: str
    values: Mapping[str, Any]

    def location_of(self, key: str) -> str:
        """Returns the path, with the last line that sets `key`, for an error message."""
        matches = list(re.finditer(rf'"{re.escape(key)}"\s*:', self.text))
        if not matches:
            return str(self.path)
        return f"{self.path}, line {_line_at(self.text, matches[-1].start())}"


def read(path: Path) -> SettingsFile:
    """Reads and parses the file. A missing one sets nothing. Raises BrokenSettings."""
    try:
        data = retry_if_in_use(path.read_bytes)
    except FileNotFoundError:
        if path.is_symlink():
            raise BrokenSettings.because(f"{path} is a link to a file that is missing.") from None
        data = b"{}"
    except OSError as error:
        raise BrokenSettings.because(f"{path} cannot be read: {error.strerror}.") from None
    return _parse(path, data)


# Every transaction checks the settings, and they rarely change.
@lru_cache(maxsize=4)
def _parse(path: Path, data: bytes) -> SettingsFile:
    try:
        # The encoding that `json.loads` will use below. Windows PowerShell writes UTF-16.
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BrokenSettings.because(
            f"{path}, line {line}, is not UTF-8 text. Save the file as UTF-8."
        ) from None
    # We never write an empty file. A crash, a full disk or a sync client does.
    if not text.strip():
        raise BrokenSettings.because(
            f"{path} is empty. Put your settings back, or write {{}} in it for the defaults."
        )
    try:
        values = parse_json(data)
    except ValueError as error:
        raise BrokenSettings.because(f"{path} is not valid JSON {_describe(error)}") from None
    if not isinstance(values, dict):
        raise BrokenSettings.because(
            f'{path}, line 1, does not start a JSON object like {{"theme": "dark"}}.'
        )
    file = SettingsFile(path, text, values)
    _check_repeated_keys(file)
    return file


def _check_repeated_keys(file: SettingsFile) -> None:
    """Refuses a key with two values. JSON keeps the last, and could drop an excluded folder."""
    seen: dict[str, object] = {}
    for key, value in json.loads(file.text, object_pairs_hook=list):
        if key in seen and seen[key] != value:
            raise BrokenSettings.because(f"{file.location_of(key)}, sets {key} again. Keep one.")
        seen[key] = value


def _describe(error: ValueError) -> str:
    """Says where the JSON is invalid, and how to fix a trailing comma."""
    if not isinstance(error, json.JSONDecodeError):
        return f"({error})."
    message = f"at line {error.lineno}, column {error.colno} ({error.msg})."
    # The parser names the line after a trailing comma, where there is nothing to see.
    before = error.doc[: error.pos].rstrip()
    after = error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("}", "]")):
        message += f" Take out the last comma of line {_line_at(error.doc, len(before))}."
    return message


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
