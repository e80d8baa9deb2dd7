"""Finds the records that a transcript has copied from another, as `/branch` does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.chats.chat import Chat
from ideamine.interop.transcripts.files import json_lines

# A cache. A transcript only grows, so its first record never changes.
_first_records: dict[Path, "_Record"] = {}


@dataclass(frozen=True)
class _Record:
    """The parts of a transcript's record that show where it comes from."""

    uuid: str
    at: str
    is_a_copy: bool
    is_an_answer: bool
    session: str
    origin: str
    """The chat that the record says it was first written in."""


def copied_uuids(file: Path, is_kept: Callable[[str], bool]) -> set[str]:
    """Returns the uuids of the records that a transcript has from an older chat that `is_kept`."""
    first = _first_record(file)
    if not first:
        return set()
    # A fork starts with the same record as the chat that it was forked from.
    relatives = [
        other
        for other in file.parent.glob("*.jsonl")
        if other != file and _has_first_record(other, first) and is_kept(other.stem)
    ]
    if not (relatives or first.is_a_copy):
        return set()
    own = list(_records(file))
    copied = _marked_as_copies(own, is_kept)
    for relative in relatives:
        with suppress(OSError):
            theirs = list(_records(relative))
            # The file names break a tie, so that exactly one of the two keeps what they share.
            their_rank = (_seniority_key(theirs, own), relative.name)
            if their_rank < (_seniority_key(own, theirs), file.name):
                copied |= {record.uuid for record in theirs}
    return copied


def _marked_as_copies(records: list[_Record], is_kept: Callable[[str], bool]) -> set[str]:
    """Returns the uuids of the records that name another chat, which `is_kept`, as their origin.

    It needs no other file, since Claude Code deletes the parent's transcript in time.
    """
    own_id = records[-1].session if records else ""
    # A chat that starts from an accepted plan has only that prompt under the planning chat's id.
    parents = {record.origin for record in records if record.is_an_answer} - {own_id, ""}
    kept = set(filter(is_kept, parents))
    return {record.uuid for record in records if record.origin in kept}


def _seniority_key(records: list[_Record], others: list[_Record]) -> tuple[int, str]:
    """Returns a key that sorts the original of two related transcripts first.

    The original has fewer records that are marked as copies, or else it went on by itself earlier.
    """
    shared = {record.uuid for record in others}
    diverged_at = next((record.at for record in records if record.uuid not in shared), "")
    return sum(record.is_a_copy for record in records), diverged_at


def _has_first_record(file: Path, record: _Record) -> bool:
    first = _first_record(file)
    return first is not None and first.uuid == record.uuid


def _first_record(file: Path) -> _Record | None:
    if file not in _first_records:
        with suppress(OSError):
            if first := next(_records(file), None):
                _first_records[file] = first
    return _first_records.get(file)


def _records(file: Path) -> Iterator[_Record]:
    def read(record: Any) -> Iterator[_Record]:
        if record["type"] not in ("user", "assistant", "attachment", "system"):
            return
        session = str(record.get("sessionId") or "")
        yield _Record(
            uuid=str(record["uuid"]),
            at=str(record.get("timestamp")),
            is_a_copy="forkedFrom" in record or record.get("sessionId") != file.stem,
            is_an_answer=record["type"] == "assistant",
            session=session,
            origin=str((record.get("forkedFrom") or {}).get("sessionId") or session),
        )

    return json_lines(file, Chat("", ""), read)
