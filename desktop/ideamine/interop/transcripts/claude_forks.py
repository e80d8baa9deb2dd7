"""Finds the records that a transcript has copied from another, as `/branch` does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.chats.chat import Chat
from ideamine.interop.transcripts.files import json_lines

# A transcript only grows, so its first record never changes.
_first_records: dict[Path, "_Record"] = {}


@dataclass(frozen=True)
class _Record:
    uuid: str
    at: str
    is_a_copy: bool
    is_an_answer: bool
    session: str
    origin: str
    """The chat that it says it is from."""


def inherited(file: Path, is_kept: Callable[[str], bool]) -> set[str]:
    """The uuids of the records that it has from an elder chat, if that chat `is_kept` as well."""
    if not (first := _first_record(file)):
        return set()
    family = [
        each
        for each in file.parent.glob("*.jsonl")
        if each != file and _starts_with(each, first) and is_kept(each.stem)
    ]
    own = list(_records(file)) if family or first.is_a_copy else []
    found = _marked_as_copies(own, is_kept)
    for relative in family:
        with suppress(OSError):
            theirs = list(_records(relative))
            if (*_youth(theirs, own), relative.name) < (*_youth(own, theirs), file.name):
                found |= {each.uuid for each in theirs}
    return found


def _marked_as_copies(records: list[_Record], is_kept: Callable[[str], bool]) -> set[str]:
    """Goes by the records alone, since Claude Code deletes the parent's transcript in time."""
    own_id = records[-1].session if records else ""
    # A chat that starts from an accepted plan has only that prompt under the planning chat's id.
    parents = {each.origin for each in records if each.is_an_answer} - {own_id, ""}
    kept = set(filter(is_kept, parents))
    return {each.uuid for each in records if each.origin in kept}


def _youth(records: list[_Record], others: list[_Record]) -> tuple[int, str]:
    """How many are marked as copies, and then when it went its own way."""
    shared = {each.uuid for each in others}
    parted = next((each.at for each in records if each.uuid not in shared), "")
    return sum(each.is_a_copy for each in records), parted


def _starts_with(file: Path, record: _Record) -> bool:
    first = _first_record(file)
    return first is not None and first.uuid == record.uuid


def _first_record(file: Path) -> _Record | None:
    with suppress(OSError):
        if file not in _first_records and (first := next(_records(file), None)):
            _first_records[file] = first
    return _first_records.get(file)


def _records(file: Path) -> Iterator[_Record]:
    def read(record: Any) -> Iterator[_Record]:
        if record["type"] in ("user", "assistant", "attachment", "system"):
            is_a_copy = "forkedFrom" in record or record.get("sessionId") != file.stem
            session = str(record.get("sessionId") or "")
            origin = str((record.get("forkedFrom") or {}).get("sessionId") or session)
            at, is_an_answer = str(record.get("timestamp")), record["type"] == "assistant"
            yield _Record(str(record["uuid"]), at, is_a_copy, is_an_answer, session, origin)

    return json_lines(file, Chat("", ""), read)
