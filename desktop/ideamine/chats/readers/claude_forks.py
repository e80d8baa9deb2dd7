"""Finds the records that a transcript has copied from another, as `/branch` does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.chats.chat import Chat
from ideamine.chats.readers.files import json_lines

# A transcript only grows, so its first record never changes.
_first_records: dict[Path, str] = {}


@dataclass(frozen=True)
class _Record:
    uuid: str
    at: str
    is_a_copy: bool


def inherited(file: Path, is_kept: Callable[[str], bool]) -> set[str]:
    """The uuids that an elder transcript beside it has too, if that chat `is_kept` as well."""
    if not (first := _first_record(file)):
        return set()
    family = [
        each
        for each in file.parent.glob("*.jsonl")
        if each != file and _first_record(each) == first and is_kept(each.stem)
    ]
    own, found = list(_records(file)) if family else [], set[str]()
    for relative in family:
        with suppress(OSError):
            theirs = list(_records(relative))
            if (*_youth(theirs, own), relative.name) < (*_youth(own, theirs), file.name):
                found |= {each.uuid for each in theirs}
    return found


def _youth(records: list[_Record], others: list[_Record]) -> tuple[int, str]:
    """How many are marked as copies, and then when it went its own way."""
    shared = {each.uuid for each in others}
    parted = next((each.at for each in records if each.uuid not in shared), "")
    return sum(each.is_a_copy for each in records), parted


def _first_record(file: Path) -> str | None:
    with suppress(OSError):
        if file not in _first_records and (first := next(_records(file), None)):
            _first_records[file] = first.uuid
    return _first_records.get(file)


def _records(file: Path) -> Iterator[_Record]:
    def read(record: Any) -> Iterator[_Record]:
        if record["type"] in ("user", "assistant", "attachment", "system"):
            is_a_copy = "forkedFrom" in record or record.get("sessionId") != file.stem
            yield _Record(str(record["uuid"]), str(record.get("timestamp")), is_a_copy)

    return json_lines(file, Chat("", ""), read)
