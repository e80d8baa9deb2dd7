"""Decides what a file or a folder is, by its content and its name, and has it read."""

from collections.abc import Mapping
from pathlib import Path

from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text, parse_json
from ideamine.interop.backlogs.items import Backlog
from ideamine.interop.node_plugin import records

Content = Backlog | records.IdeasFile
"""Another tool's items, or ideas of our own, which have their uids and numbers already."""

_FORMATS = "a Markdown list, CSV, ideas.json, or the export of gh, beads or Backlog.md"


def read_path(path: Path, columns: Mapping[str, str]) -> Content:
    """Reads a file or a folder. Raises InvalidInput if it is no backlog, and OSError."""
    return read_file(path.read_bytes(), str(path), columns)


def read_file(data: bytes, name: str, columns: Mapping[str, str]) -> Content:
    """Reads a file's bytes. `name` is its path or name, and `columns` chooses those of a table."""
    text = decode_text(data)
    if not text.strip():
        raise InvalidInput(f"{name} is empty. Give {_FORMATS}.")
    if _is_json(text, name):
        return _read_json(data, text, name)
    raise InvalidInput(f"{name} is no backlog. Give {_FORMATS}.")


def _is_json(text: str, name: str) -> bool:
    start = "".join(text[:200].split())
    return name.lower().endswith(".json") or start.startswith(("{", "[{")) or start == "[]"


def _read_json(data: bytes, text: str, name: str) -> Content:
    try:
        content = parse_json(text.encode())
    except ValueError as error:
        raise InvalidInput(f"{name} is not valid JSON ({error}). Fix it there.") from None
    if isinstance(content, dict) and "ideas" in content:
        return records.parse(data, name)  # From its bytes: we write UTF-8, so no other is guessed.
    return records.from_json(content, name)
