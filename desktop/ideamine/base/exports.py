"""Writes exports. One may replace an earlier export, but never the user's own edits."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ideamine.base.errors import InvalidInput
from ideamine.base.files import delete_file, replacing

CHECKSUM_KEY = "ideamine_checksum"
"""The key under which JSON holds an export's checksum."""

_CHECKSUM_DIGITS = 16
# More than the length of any footer.
_TAIL_BYTES = 100


@dataclass(frozen=True)
class Footer:
    """The end of an export. If its checksum still fits the text above, nobody has edited that."""

    before: str
    after: str

    def around(self, checksum: str) -> str:
        return self.before + checksum[:_CHECKSUM_DIGITS] + self.after


MARKDOWN_FOOTER = Footer("\n<!-- Exported by ideamine. Checksum: ", " -->\n")
JSON_FOOTER = Footer(f',\n  "{CHECKSUM_KEY}": "', '"\n}\n')
# A row of its own would be junk in a spreadsheet, so this ends the JSON in the very last cell.
CSV_FOOTER = Footer(f',""{CHECKSUM_KEY}"":""', '""}"\n')
_FOOTERS = (MARKDOWN_FOOTER, JSON_FOOTER, CSV_FOOTER)


def with_checksum(parts: Iterable[str], footer: Footer = MARKDOWN_FOOTER) -> Iterator[str]:
    """Yields the parts of a document, and then a footer with their checksum."""
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(_without_spacing(part.encode()))
        yield part
    yield footer.around(checksum.hexdigest())


def write_export(
    target: Path, parts: Iterable[str], *, force: bool, private: bool, blank: str = ""
) -> None:
    """Writes the whole document or nothing. Its parts come from `with_checksum`.

    Raises InvalidInput if `target` is a file other than an unedited export, unless `force` is set.
    `blank` is the text of an export that is too empty to have a place for a checksum.
    A `private` file can be read by its owner only.
    """
    if target.is_file() and not force:
        _require_replaceable(target, blank)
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
        output.writelines(parts)


def _require_replaceable(file: Path, blank: str) -> None:
    """Raises InvalidInput unless the file is blank or an unedited export."""
    checksum = hashlib.sha256()
    tail = b""
    length = 0
    is_export = False
    marks = [_without_spacing(footer.before.encode()).lstrip(b',"') for footer in _FOOTERS]
    with file.open("rb") as lines:
        for line in map(_without_spacing, lines):
            # The checksum lags behind, so that the footer itself stays out of it.
            tail += line
            checksum.update(tail[:-_TAIL_BYTES])
            tail = tail[-_TAIL_BYTES:]
            length += len(line)
            is_export = is_export or any(mark in line for mark in marks)
    blank_bytes = _without_spacing(blank.encode())
    if not length:
        return
    if length == len(blank_bytes) and _without_spacing(file.read_bytes()) == blank_bytes:
        return
    for footer in _FOOTERS:
        footer_length = len(_without_spacing(footer.around(checksum.hexdigest()).encode()))
        above = checksum.copy()
        above.update(tail[:-footer_length])
        if tail.endswith(_without_spacing(footer.around(above.hexdigest()).encode())):
            return
    if is_export:
        cause = "was edited since it was exported"
    else:
        cause = "is not an export, or is one of release 1.0.0 that may have been edited"
    raise InvalidInput(f"{file} {cause}. Name another file, or add --force.")


def _without_spacing(data: bytes) -> bytes:
    """Drops whitespace and byte order marks, which git or an editor may change unasked."""
    return b"".join(data.replace(BOM_UTF8, b"").split())
