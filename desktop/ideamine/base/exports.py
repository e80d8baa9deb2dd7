"""Writes Markdown exports. One may replace an earlier export, but never the user's own edits."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ideamine.base.errors import InvalidInput
from ideamine.base.files import delete_file, replacing

# The last line of an export. If its checksum still fits the text above it, nobody has edited it.
_FOOTER = "<!-- Exported by ideamine. Checksum: {} -->"
_FOOTER_START = _FOOTER.partition("{")[0].encode()


def with_checksum(parts: Iterable[str]) -> Iterator[str]:
    """Yields the parts of a document, and then a footer with their checksum."""
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(_without_spacing(part.encode()))
        yield part
    yield f"\n{_FOOTER.format(checksum.hexdigest()[:16])}\n"


def write_export(target: Path, parts: Iterable[str], *, force: bool, private: bool) -> None:
    """Writes the whole document or nothing.

    Raises InvalidInput if `target` is a file other than an unedited export, unless `force` is set.
    A `private` file can be read by its owner only.
    """
    if target.is_file() and not force:
        _require_replaceable(target)
    # A device or a pipe, such as /dev/stdout, cannot be replaced by a rename.
    if target.is_char_device() or target.is_fifo():
        _write(target, parts)
        return
    with replacing(target) as draft:
        if not private:
            delete_file(draft)  # It is made anew, with the permissions that the user's files get.
        _write(draft, parts)


def _write(file: Path, parts: Iterable[str]) -> None:
    with file.open("w", encoding="utf-8") as output:
        output.writelines(with_checksum(parts))


def _require_replaceable(file: Path) -> None:
    """Raises InvalidInput unless the file is blank or an unedited export."""
    checksum = hashlib.sha256()
    last_line = b""
    is_export = False
    with file.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            # One line behind, so that the footer itself stays out of the checksum.
            checksum.update(_without_spacing(last_line))
            last_line = line
            if line.startswith(_FOOTER_START):
                is_export = True
    footer = _FOOTER.format(checksum.hexdigest()[:16]).encode()
    if last_line.strip() in (b"", footer):
        return
    if is_export:
        cause = "was edited since it was exported"
    else:
        cause = "is not an export, or is one of release 1.0.0 that may have been edited"
    raise InvalidInput(f"{file} {cause}. Name another file, or add --force.")


def _without_spacing(data: bytes) -> bytes:
    """Drops all whitespace, so that line ends changed by git or an editor count as no edit."""
    return b"".join(data.split())
