"""Markdown exports. One replaces an earlier export, and never a word that the user has written."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ideamine.base.errors import InvalidInput
from ideamine.base.files import delete_file, replacing

_SEAL = "<!-- Exported by ideamine. Checksum: {} -->"


def sealed(parts: Iterable[str]) -> Iterator[str]:
    """The document with a last line by which a later export sees that nobody has edited it."""
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(_without_spacing(part.encode()))
        yield part
    yield f"\n{_SEAL.format(checksum.hexdigest()[:16])}\n"


def write_export(target: Path, parts: Iterable[str], *, force: bool, private: bool) -> None:
    """Writes the whole document or nothing. `force` lets it replace any file."""
    if target.is_file() and not force:
        _require_replaceable(target)
    if target.is_char_device() or target.is_fifo():
        _write(target, parts)
        return
    with replacing(target) as draft:
        if not private:
            delete_file(draft)  # It is made anew, with the permissions that the user's files get.
        _write(draft, parts)


def _write(file: Path, parts: Iterable[str]) -> None:
    with file.open("w", encoding="utf-8") as opened:
        opened.writelines(sealed(parts))


def _require_replaceable(file: Path) -> None:
    checksum, last = hashlib.sha256(), b""
    is_export = False
    with file.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            checksum.update(_without_spacing(last))
            last = line
            is_export |= line.startswith(_SEAL.partition("{")[0].encode())
    if last.strip().decode(errors="replace") in ("", _SEAL.format(checksum.hexdigest()[:16])):
        return
    if is_export:
        cause = "was edited since it was exported"
    else:
        cause = "is not an export, or is one of release 1.0.0 that may have been edited"
    raise InvalidInput(f"{file} {cause}. Name another file, or add --force.")


def _without_spacing(data: bytes) -> bytes:
    """Git and editors change line ends and trim lines, which loses nothing of the user's."""
    return b"".join(data.split())
