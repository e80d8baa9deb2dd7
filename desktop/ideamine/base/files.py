"""Reading, writing, moving and deleting whole files, safe from crashes and from other readers."""

import errno
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from ideamine.base.disk import flush_file, flush_folders, make_folder
from ideamine.base.errors import Conflict
from ideamine.base.text import parse_json

_Result = TypeVar("_Result")
# SQLite needs a file of 32 KiB beside a database, even to read it.
_MIN_FREE_BYTES = 32 * 1024
# Together, one second of waiting for a file that is in use on Windows.
_RETRIES = 40
_RETRY_SECONDS = 0.025


def read_text(path: Path, *, errors: Literal["strict", "replace"] = "strict") -> str:
    """Reads a file whose format is UTF-8, without a byte order mark and with `\\n` line ends.

    A file that a person may have saved in any encoding goes through `text.decode_text` instead.
    """
    return path.read_text(encoding="utf-8-sig", errors=errors)


def read_for_editing(path: Path, *, errors: Literal["strict", "surrogateescape"] = "strict") -> str:
    """Reads a UTF-8 file so that writing the text back changes no byte. A missing file is empty."""
    if not path.exists():
        return ""
    return path.read_bytes().decode(errors=errors)


def write_file(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Writes a file atomically, text as UTF-8, and creates its folder if need be."""
    make_folder(Path(os.path.realpath(path)).parent, 0o700)
    with replacing(path, durable=durable) as draft:
        if isinstance(content, str):
            content = content.encode()
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields an empty file that atomically replaces `path` if the block raises nothing.

    A symlink and the file's mode are kept, and on Linux its extended attributes. A new file is
    private. With `durable`, the change is flushed to disk, so that it survives a power cut.
    Without, a cut may leave the file empty.
    """
    target = Path(os.path.realpath(path))
    if target.is_char_device() or target.is_fifo():
        raise Conflict(f"{path} is a device or a pipe. Name a file.")
    if not target.parent.exists():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    # Beside the target, since a rename is atomic only within one file system.
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        yield draft
        if durable:
            flush_file(draft)
        if target.exists():
            written = draft.stat()
            shutil.copystat(target, draft)
            os.utime(draft, ns=(written.st_atime_ns, written.st_mtime_ns))
        move_file(draft, target, durable=durable)
    finally:
        delete_if_possible(draft)


def create_file(path: Path, content: bytes, *, draft: Path | None = None) -> None:
    """Writes a new file durably, with the permissions of the user's own. Raises FileExistsError.

    The name appears along with the content, wherever the disk has hard links.
    """
    draft = draft or path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(content)
        flush_file(draft)
        try:
            os.link(draft, path)
        except OSError:  # It exists, which this raises again, or the disk has no hard links.
            path.touch(exist_ok=False)
            move_file(draft, path)
    finally:
        delete_if_possible(draft)
    flush_folders([path.parent])


def move_file(source: Path, target: Path, *, durable: bool = True) -> None:
    """Moves a file, replacing any file at `target`."""
    retry_if_in_use(lambda: source.replace(target))
    if durable:
        flush_folders([target.parent, source.parent])


def delete_file(path: Path, *, durable: bool = False) -> None:
    """Deletes a file if it exists. Without `durable`, a power cut may bring it back."""
    retry_if_in_use(lambda: path.unlink(missing_ok=True))
    if durable:
        flush_folders([path.parent])


def delete_folder(path: Path) -> None:
    """Deletes a folder and all that it holds."""
    retry_if_in_use(lambda: shutil.rmtree(path))


def delete_if_possible(path: Path) -> None:
    """Deletes a file or a folder that has served its purpose, as far as it can. It never fails.

    Windows refuses while a process has it open or works in it, and that must not cost a result.
    """
    try:
        if path.is_dir() and not path.is_symlink():
            delete_folder(path)
        else:
            delete_file(path)
    except OSError:
        shutil.rmtree(path, ignore_errors=True)  # The files that are not in use.


def new_scratch_folder(parent: Path | None = None, prefix: str = "ideamine-") -> Path:
    """Makes a private temporary folder, for the caller to `delete_if_possible`."""
    import tempfile  # Slow to load, and every command imports this module.

    return Path(tempfile.mkdtemp(prefix=prefix, dir=parent))


@contextmanager
def scratch_folder(parent: Path | None = None, prefix: str = "ideamine-") -> Iterator[Path]:
    """Yields a private temporary folder. Failing to delete it afterwards is no error.

    `TemporaryDirectory` can raise then, even when it is told to ignore errors.
    """
    folder = new_scratch_folder(parent, prefix)
    try:
        yield folder
    finally:
        delete_if_possible(folder)


def long_path(path: Path) -> Path:
    """Returns a path in the form that Windows accepts beyond 260 characters."""
    if os.name != "nt" or str(path).startswith("\\\\?\\"):
        return path
    text = os.path.abspath(path)
    if text.startswith("\\\\"):  # A network share.
        text = "UNC" + text[1:]
    return Path("\\\\?\\" + text)


def retry_if_in_use(action: Callable[[], _Result]) -> _Result:
    """Runs an action on a file, and on Windows retries it for a second while the file is in use.

    Windows refuses to replace, move or delete a file that is being read, and the other way round.
    The reader may be another of our processes, a virus scanner or a sync client.
    """
    if sys.platform == "win32":
        for _ in range(_RETRIES):
            with suppress(PermissionError):
                return action()
            time.sleep(_RETRY_SECONDS)
    return action()


def can_write(path: Path) -> bool:
    """Returns whether permissions and the mount allow writing, and the disk has room."""
    if not os.access(path, os.W_OK):
        return False
    disk = shutil.disk_usage(path)
    return disk.free >= _MIN_FREE_BYTES or disk.total == 0  # Some file systems report no size.


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates a file which only its owner can read."""
    return os.open(path, flags, 0o600)


def write_json(path: Path, value: object, *, durable: bool = True) -> None:
    """Writes a value atomically as indented JSON."""
    write_file(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n", durable=durable)


def read_json_object(path: Path) -> dict[str, Any]:
    """Reads a JSON object. A missing or blank file is an empty one. Raises Conflict."""
    try:
        data = retry_if_in_use(path.read_bytes)
        if not data.strip():
            return {}
        value = parse_json(data)
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise Conflict(f"{path} is not valid JSON ({error}). Fix or delete it.") from None
    if not isinstance(value, dict):
        raise Conflict(f"{path} does not hold a JSON object. Fix or delete it.")
    return value


def signature(path: Path) -> str:
    """Returns text that changes whenever the file is written or replaced, or "" for no file."""
    try:
        status = path.stat()
    except (FileNotFoundError, ValueError):  # The second is for a name that no file can have.
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
