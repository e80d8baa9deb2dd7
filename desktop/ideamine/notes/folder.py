"""The vault's files. No path and no symlink leads out of it, and nothing is overwritten."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from ideamine.base.clock import parse_time
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.files import delete_file, read_text
from ideamine.base.limits import NOTE_BYTES
from ideamine.base.text import from_system
from ideamine.notes import presence

NOTE_SUFFIXES = (".md", ".markdown")
GENERATED = "ideamine"
"""The folder for all that the user did not write."""

_SKIPPED_FOLDERS = {"trash", "_trash", "$recycle.bin", "node_modules", "@eadir", "__macosx"}
# What Windows or Obsidian cannot have in a name.
_UNFIT = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*#^\[\]]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NAME_BYTES = 120


class Unreadable(InvalidInput):
    """Its message is only the cause."""


@dataclass
class Listing:
    signatures: dict[str, str] = field(default_factory=dict)
    """By path. Each changes whenever its note does."""
    problems: dict[str, str] = field(default_factory=dict)
    """By path. What is below such a folder is not gone, but unknown."""


@dataclass(frozen=True)
class Folder:
    root: Path
    is_ours: bool
    last_seen: Path
    """The file by which `presence` knows it again."""

    def identity(self) -> str | None:
        """None if it is not there, also if only the folder is left that its drive is mounted on."""
        with suppress(OSError):
            status = self.root.stat()
            identity = f"{status.st_dev}:{status.st_ino}"
            if self.root.is_dir() and presence.is_present(
                self.root, identity, self._has_notes, self.last_seen
            ):
                return identity
        return None

    def accept(self) -> None:
        """Takes whatever is at `root` now for the vault."""
        delete_file(self.last_seen)

    def notes(self) -> Listing:
        listing = Listing()
        for path, entry in self.files(listing.problems):
            if is_note(path):
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    listing.signatures[path] = _signature(status)
        return listing

    def files(self, problems: dict[str, str]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Symlinks are not followed: what they name is either outside, or here already."""
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            try:
                entries = list(os.scandir(self.root / prefix))
            except OSError as error:
                problems[prefix or "./"] = f"cannot be listed ({error.strerror})"
                continue
            for entry in entries:
                path = prefix + entry.name
                if is_skipped(entry.name):
                    continue
                if (readable := from_system(path)) != path:
                    problems[readable] = "has a name that is not UTF-8"
                elif entry.is_symlink() or _is_junction(entry):
                    is_wanted = is_note(path) or os.path.isdir(entry)
                    if is_wanted and not self._holds(Path(entry.path)):
                        problems[path] = "is a link that leads out of the vault"
                elif entry.is_dir():
                    waiting.append(f"{path}/")
                elif entry.is_file():
                    yield path, entry

    def signature(self, path: str, known: str | None = None) -> str | None:
        """None if it is no note that `notes` would list. It is quick if it is the `known` one."""
        with suppress(OSError, ValueError):
            if known and _signature(os.lstat(os.path.join(self.root, path))) == known:
                return known
            file = self.root.resolve() / path
            if is_note(path) and file.resolve() == file and file.is_file():
                return _signature(file.stat())
        return None

    def locate(self, path: str) -> Path:
        """Of a path that a user or a model gives, which need not exist."""
        parts = PurePosixPath(path.replace("\\", "/")).parts
        is_plain = not any(is_skipped(part) or re.search(r"^/|^\w:$|\0", part) for part in parts)
        if not (is_plain and self._holds(file := self.root.joinpath(*parts))):
            raise InvalidInput(f"{path!r} is outside the vault, or in a hidden or trash folder.")
        return file

    def read(self, path: str) -> str:
        """Raises Unreadable."""
        try:
            if (file := self.locate(path)).stat().st_size > NOTE_BYTES:
                raise Unreadable("is larger than 5 MiB")
            text = read_text(file)
        except UnicodeDecodeError:
            raise Unreadable("is not UTF-8 text; save it as that") from None
        except OSError as error:
            raise Unreadable(f"cannot be read ({error.strerror})") from None
        if "\0" in text:
            raise Unreadable("is not UTF-8 text; save it as that")
        return text

    def create(self, folder: str, name: str, content: str | bytes, suffix: str = ".md") -> str:
        """Its path. If the name is taken it gets a number, unless that file is the same."""
        data = content.encode() if isinstance(content, str) else content
        if suffix == ".md" and len(data) > NOTE_BYTES:
            raise InvalidInput("A note can have 5 MiB. Save it in parts.")
        parent, stem = self._made(folder), file_name(name)
        for number in count(1):
            file = parent / f"{stem}{f' {number}' * (number > 1)}{suffix}"
            with suppress(FileExistsError):
                _write(file, "xb", data)
                break
            if not file.is_symlink() and file.is_file() and file.read_bytes() == data:
                break
        return file.relative_to(self.root).as_posix()

    def restore(self, path: str, data: bytes, modified: str | None) -> bool:
        """Whether it was not there. If another file has its path, it gets a number."""
        self.require()
        (file := self.locate(path)).parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            _write(file, "xb", data)
        elif file.read_bytes() == data:
            return False
        else:
            before, folder = set(file.parent.iterdir()), str(PurePosixPath(path).parent)
            if (file := self.root / self.create(folder, file.stem, data, file.suffix)) in before:
                return False
        if modified:  # It dates a note that names no day.
            os.utime(file, (parse_time(modified).timestamp(),) * 2)
        return True

    def append(self, path: str, text: str) -> None:
        """With the line ends that the note has."""
        self._made(str(PurePosixPath(path).parent))
        before = file.read_bytes() if (file := self.locate(path)).exists() else b""
        if len(before) + len(text.encode()) > NOTE_BYTES:
            raise InvalidInput(f"{path} would pass 5 MiB. Start another note.")
        added = ("\n" if not before.endswith(b"\n") and bool(before) else "") + text
        _write(file, "ab", added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())

    def require(self) -> None:
        """Before any write, or a note would land where the drive will hide it."""
        if self.is_ours and not os.path.lexists(self.root):
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.mkdir(mode=0o700, exist_ok=True)
            self.accept()
        if not self.identity():
            raise self.missing()

    def missing(self) -> NotFound:
        return NotFound(
            f"The vault {self.root} is not there. Plug its drive in, or if it has moved, choose it "
            "again with `ideamine vault PATH`."
        )

    def _has_notes(self) -> bool:
        return any(is_note(path) for path, _ in self.files({}))

    def _made(self, folder: str) -> Path:
        self.require()
        place = self.locate(folder)
        if not place.is_dir():
            new = (part for part in place.relative_to(self.root).parts)
            if unfit := next((part for part in new if file_name(part) != part), None):
                raise InvalidInput(f"{unfit!r} cannot be a folder's name on every system.")
            if place.exists():
                raise Conflict(f"{folder} is a file. Choose another folder.")
            place.mkdir(parents=True, exist_ok=True)
        return place

    def _holds(self, file: Path) -> bool:
        return Path(os.path.realpath(file)).is_relative_to(os.path.realpath(self.root))


def is_note(path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES)


def is_skipped(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SKIPPED_FOLDERS


def file_name(title: str) -> str:
    words = " ".join(_UNFIT.sub(" ", title).split())
    name = words.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ") or "Note"
    return f"_{name}" if _DEVICE.match(name) else name


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder."""
    mount_point = 0xA0000003
    return (
        os.name == "nt"
        and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == mount_point
    )


def _signature(status: os.stat_result) -> str:
    # The last changes with the permissions, after which a note may have become readable.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _write(file: Path, mode: str, data: bytes) -> None:
    """All of `data` or none. A full disk would otherwise leave an empty or cut-off note."""
    existed = file.exists()
    with open(file, mode, buffering=0) as opened:
        size = opened.seek(0, os.SEEK_END)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[opened.write(rest) :]
            os.fsync(opened.fileno())
        except BaseException:
            opened.truncate(size)
            if not existed:
                opened.close()  # Windows deletes no open file.
                delete_file(file)
            raise
