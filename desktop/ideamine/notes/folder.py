"""Lists, reads and writes the vault's files.

No path and no symlink leads out of the vault, and a new file overwrites none.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from ideamine.base import files
from ideamine.base.clock import parse_time
from ideamine.base.disk import flush_file, make_folder
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.files import create_file, delete_file, read_text, write_file
from ideamine.base.limits import NOTE_BYTES
from ideamine.base.text import decode_argument
from ideamine.notes import presence

_NOTE_SUFFIXES = (".md", ".markdown")
GENERATED_FOLDER = "ideamine"
"""The folder for all that the user did not write."""

# Trash, dependencies, and the metadata that Synology and macOS leave. All in lower case.
_SKIPPED_FOLDERS = {"trash", "_trash", "$recycle.bin", "node_modules", "@eadir", "__macosx"}
# What Windows or Obsidian cannot have in a name.
_FORBIDDEN_CHARACTERS = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*#^\[\]]')
# Names that Windows reserves, with any suffix: `con`, `NUL.md`.
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
# A part of a path that is the root or a drive such as `C:`, or that has a NUL.
_ABSOLUTE_OR_INVALID = re.compile(r"^/|^\w:$|\0")
# Well below the 255 bytes that file systems allow, which leaves room for a number and a suffix.
_MAX_NAME_BYTES = 120
# Windows' IO_REPARSE_TAG_MOUNT_POINT.
_JUNCTION_TAG = 0xA0000003
_APPEND_RETRIES = 5


class _SavedMeanwhile(Conflict):
    """A note has changed since it was read, so that replacing it would lose an edit."""


class Unreadable(InvalidInput):
    """A note cannot be read. The message is only the cause, for the caller to put after a path."""


@dataclass
class Listing:
    """The result of a walk through the vault."""

    signatures: dict[str, str] = field(default_factory=dict)
    """The signature of each note, by its path. It changes whenever the note does."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why each path was skipped. The notes below such a folder are unknown, and not gone."""


@dataclass(frozen=True)
class Folder:
    """A vault on disk. Paths of notes are relative to `root`, with forward slashes."""

    root: Path
    is_ours: bool
    """Whether it is the default vault in ideamine's home, and not a folder of the user's."""
    last_seen: Path
    """The file in which `presence` records what the vault was like."""

    def identity(self) -> str | None:
        """Returns the vault's device and inode, or None if it is away.

        It is also away if only the folder is left on which its drive was mounted.
        """
        with suppress(OSError):
            status = self.root.stat()
            identity = f"{status.st_dev}:{status.st_ino}"
            if self.root.is_dir() and presence.is_present(
                self.root, identity, self._has_notes, self.last_seen
            ):
                return identity
        return None

    def accept(self) -> None:
        """Forgets what the vault was like, so that whatever is at `root` now counts as present."""
        delete_file(self.last_seen)

    def require(self) -> None:
        """Raises NotFound if the vault is away. Creates our own vault on first use.

        Call it before any write, or a note could land in an empty mount point, where the drive
        would hide it later.
        """
        if self.is_ours and not os.path.lexists(self.root):
            make_folder(self.root.parent, 0o700)
            make_folder(self.root, 0o700)
            self.accept()
        if not self.identity():
            raise self.missing_error()

    def missing_error(self) -> NotFound:
        """Returns the error for a vault that is away."""
        return NotFound(
            f"The vault {self.root} is not there. Plug its drive in, or if it has moved, choose it "
            "again in Settings → Notes or with `ideamine vault PATH`."
        )

    def notes(self) -> Listing:
        """Lists every note with its signature."""
        listing = Listing()
        for path, entry in self.files(listing.problems):
            if is_note(path):
                with suppress(FileNotFoundError):  # It was deleted during the walk.
                    listing.signatures[path] = _signature(entry.stat())
        return listing

    def files(self, problems: dict[str, str]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yields every file with its path, and adds to `problems` what it has to skip.

        Symlinks are not followed: their targets are either outside the vault, or listed anyway.
        """
        pending = [""]
        while pending:
            prefix = pending.pop()
            try:
                entries = list(os.scandir(self.root / prefix))
            except OSError as error:
                problems[prefix or "./"] = f"cannot be listed ({error.strerror})"
                continue
            for entry in entries:
                if is_skipped(entry.name):
                    continue
                path = prefix + entry.name
                printable_path = decode_argument(path)
                if printable_path != path:
                    problems[printable_path] = "has a name that is not UTF-8"
                elif entry.is_symlink() or _is_junction(entry):
                    may_lead_to_notes = is_note(path) or os.path.isdir(entry)
                    if may_lead_to_notes and not self._contains(Path(entry.path)):
                        problems[path] = "is a link that leads out of the vault"
                elif entry.is_dir():
                    pending.append(f"{path}/")
                elif entry.is_file():
                    yield path, entry

    def signature(self, path: str, known: str | None = None) -> str | None:
        """Returns a note's signature, or None if the path is no note or goes through a link.

        If the note still has the `known` signature, the check costs only one system call.
        """
        with suppress(OSError, ValueError):
            if known and _signature(os.lstat(os.path.join(self.root, path))) == known:
                return known
            file = self.root.resolve() / path
            if is_note(path) and file.resolve() == file and file.is_file():
                return _signature(file.stat())
        return None

    def locate(self, path: str) -> Path:
        """Returns the file for a path that a user or a model gives. It need not exist.

        Raises InvalidInput if the path leaves the vault, or enters a hidden or trash folder.
        """
        parts = PurePosixPath(path.replace("\\", "/")).parts
        # `is_skipped` also refuses "..", as it starts with a dot.
        if not any(is_skipped(part) or _ABSOLUTE_OR_INVALID.search(part) for part in parts):
            file = self.root.joinpath(*parts)
            if self._contains(file):
                return file
        raise InvalidInput(f"{path!r} is outside the vault, or in a hidden or trash folder.")

    def read(self, path: str) -> str:
        """Returns a note's text. Raises Unreadable if it is too large, not text, or not there."""
        try:
            file = self.locate(path)
            if file.stat().st_size > NOTE_BYTES:
                raise Unreadable("is larger than 5 MiB")
            text = read_text(file)
        except UnicodeDecodeError:
            raise Unreadable("is not UTF-8 text; save it as that") from None
        except OSError as error:
            raise Unreadable(f"cannot be read ({error.strerror})") from None
        if "\0" in text:  # Binary data may happen to be valid UTF-8.
            raise Unreadable("is not UTF-8 text; save it as that")
        return text

    def create(self, folder: str, name: str, content: str | bytes, suffix: str = ".md") -> str:
        """Writes a new file, and returns its path.

        If the name is taken, it gets a number. If the file that has it has the same content, that
        file's path is returned and nothing is written.
        """
        data = content.encode() if isinstance(content, str) else content
        if suffix == ".md" and len(data) > NOTE_BYTES:
            raise InvalidInput("A note can have 5 MiB. Save it in parts.")
        parent = self._make_folder(folder)
        for stem in numbered(file_name(name)):
            file = parent / f"{stem}{suffix}"
            with suppress(FileExistsError):
                create_file(file, data)
                break
            if not file.is_symlink() and file.is_file() and file.read_bytes() == data:
                break
        return file.relative_to(self.root).as_posix()

    def restore(self, path: str, data: bytes, modified: str | None) -> bool:
        """Writes a file from an export. Returns False if the vault has it already.

        If a different file has its path, it gets a number.
        """
        self.require()
        file = self.locate(path)
        make_folder(file.parent)
        if not file.exists():
            create_file(file, data)
        elif file.read_bytes() == data:
            return False
        else:
            existing = set(file.parent.iterdir())
            folder = str(PurePosixPath(path).parent)
            file = self.root / self.create(folder, file.stem, data, file.suffix)
            if file in existing:  # An earlier restore has made the numbered copy.
                return False
        if modified:  # The file's time is the date of a note that names no day.
            seconds = parse_time(modified).timestamp()
            os.utime(file, (seconds, seconds))
        return True

    def append(self, path: str, text: str) -> None:
        """Adds text on a new line at the end of a note, with the line endings that the note has.

        The caller holds a lock, since the whole note is replaced. A power cut could leave zeros at
        the end of a file that has grown, and those would make all of it unreadable.
        """
        self._make_folder(str(PurePosixPath(path).parent))
        for _ in range(_APPEND_RETRIES):
            with suppress(_SavedMeanwhile):
                return self._append(path, text)
        return self._append(path, text)

    def _append(self, path: str, text: str) -> None:
        file = self.locate(path)
        before = files.signature(file)
        existing = file.read_bytes() if file.exists() else b""
        if len(existing) + len(text.encode()) > NOTE_BYTES:
            raise InvalidInput(f"{path} would pass 5 MiB. Start another note.")
        if existing and not existing.endswith(b"\n"):
            text = f"\n{text}"
        if b"\r\n" in existing:
            text = text.replace("\n", "\r\n")
        if not file.exists():
            create_file(Path(os.path.realpath(file)), text.encode())
        elif os.access(file, os.W_OK):
            with files.replacing(file) as draft:
                draft.write_bytes(existing + text.encode())
                flush_file(draft)  # The slow step, in which an editor may save the note.
                if files.signature(file) != before:
                    raise _SavedMeanwhile(f"Another program keeps saving {path}. Try again.")
        else:
            raise Conflict(f"{path} is read-only. Allow writing to it.")

    def rewrite(self, path: str, text: str) -> None:
        """Replaces the text of a note that we wrote, and keeps the line endings that it has."""
        file = self.locate(path)
        if b"\r\n" in file.read_bytes():
            text = text.replace("\n", "\r\n")
        write_file(file, text)

    def _has_notes(self) -> bool:
        return any(is_note(path) for path, _ in self.files({}))

    def _make_folder(self, folder: str) -> Path:
        """Returns a folder of the vault, and creates it if it is missing."""
        self.require()
        directory = self.locate(folder)
        if directory.is_dir():
            return directory
        for part in directory.relative_to(self.root).parts:
            if file_name(part) != part:
                problem = f"{part!r} cannot be a folder's name on every system."
                raise InvalidInput(problem, field="folder")
        if directory.exists():
            raise Conflict(f"{folder} is a file. Choose another folder.", field="folder")
        make_folder(directory)
        return directory

    def _contains(self, file: Path) -> bool:
        """Returns whether a file is in the vault once all links are resolved."""
        return Path(os.path.realpath(file)).is_relative_to(os.path.realpath(self.root))


def is_note(path: str) -> bool:
    """Returns whether a path has the suffix of a Markdown file."""
    return path.lower().endswith(_NOTE_SUFFIXES)


def is_skipped(name: str) -> bool:
    """Returns whether a file or folder of this name is hidden, trash or a tool's data."""
    return name.startswith(".") or name.lower() in _SKIPPED_FOLDERS


def file_name(title: str) -> str:
    """Turns a title into a name, without a suffix, that is valid on every system."""
    words = " ".join(_FORBIDDEN_CHARACTERS.sub(" ", title).split())
    # The cut may split a character, whose rest is dropped.
    shortened = words.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    # A leading dot would hide the file, and Windows drops a trailing one.
    name = shortened.strip(". ") or "Note"
    if _DEVICE_NAME.match(name):
        return f"_{name}"
    return name


def numbered(stem: str) -> Iterator[str]:
    """Yields "Name", "Name 2", "Name 3" and so on, without end."""
    yield stem
    for number in count(2):
        yield f"{stem} {number}"


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Returns whether an entry is a junction, which is Windows' other kind of link to a folder."""
    return (
        os.name == "nt"
        and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION_TAG
    )


def _signature(status: os.stat_result) -> str:
    # The ctime changes with the permissions, after which a note may have become readable.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
