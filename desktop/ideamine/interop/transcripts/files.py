"""Streams records out of other programs' files, which may be huge, zipped or half written."""

import codecs
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import unquote, urlsplit

import platformdirs

from ideamine.base.errors import InvalidInput, NotFound
from ideamine.chats.chat import Chat

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
"""What reading a record of an unknown shape raises."""

# A longer line is an image or a tool's output, and parsing takes several times its size.
_LONGEST_LINE = 16 * 1024 * 1024
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# ijson reads a string again from its start with each buffer that the string reaches into.
_JSON_BYTES_AT_ONCE = 1024 * 1024
_DEEPEST = 500
_Item = TypeVar("_Item")
OnProgress = Callable[[float], None]


def app_data() -> Path:
    return platformdirs.user_config_path(appauthor=False, roaming=True)


def files_in(path: Path, *patterns: str) -> list[Path]:
    """The newest first. `path` may also be one file."""
    if not path.exists():
        raise NotFound(f"{path} is not there. Give the path of the file or folder.")
    found = (
        [path]
        if path.is_file()
        else [f for each in patterns for f in path.glob(each) if f.is_file()]
    )
    return sorted(found, key=lambda file: -file.stat().st_mtime)


def with_progress(items: list[_Item], on_progress: OnProgress) -> Iterator[_Item]:
    for done, item in enumerate(items):
        on_progress(done / len(items))
        yield item


def json_lines(
    path: Path, chat: Chat, read: Callable[[Any], Iterable[_Item]], start: int = 0
) -> Iterator[_Item]:
    """What `read` makes of each record. One that is torn or misshapen is counted in `chat`."""
    with _opened(path) as file:
        if start:
            file.seek(start)
        while line := file.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                while (rest := file.readline(_LONGEST_LINE)) and not rest.endswith(b"\n"):
                    pass
                chat.unreadable += 1
            elif line.strip():
                try:
                    items = list(read(json.loads(line)))
                except MISSHAPEN:
                    chat.unreadable += 1
                else:
                    yield from items


def conversations(path: Path, on_progress: OnProgress) -> Iterator[Any]:
    """Of an export: its zip, its folder, or its conversations.json."""
    try:
        if path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                members = [m for m in archive.infolist() if _holds_conversations(m.filename)]
                for member in _at_least_one(members, path):
                    with archive.open(member) as file:
                        yield from _items(file, member.file_size, on_progress)
        else:
            files = [
                f for f in files_in(path, "*.json") if f == path or _holds_conversations(f.name)
            ]
            for each in _at_least_one(sorted(files), path):
                with each.open("rb") as file:
                    yield from _items(file, each.stat().st_size, on_progress)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InvalidInput(f"{path} is damaged ({error}). Download it again.") from None
    except RuntimeError as error:  # What zipfile raises for a password, or a method it lacks.
        advice = "Unpack it, and import the folder."
        raise InvalidInput(f"{path} cannot be unpacked here ({error}). {advice}") from None


def json_items(file: IO[bytes], prefix: str) -> Iterator[Any]:
    """What stands at `prefix`, as ijson names it."""
    import ijson

    name = getattr(file, "name", "The file")
    # ijson's memory grows with the square of the depth.
    with suppress(ijson.JSONError, UnicodeError):
        events = ijson.basic_parse(_rewound(file), buf_size=_JSON_BYTES_AT_ONCE)
        steps = (_NESTING.get(event, 0) for event, _ in events)
        if any(depth > _DEEPEST for depth in accumulate(steps)):
            raise InvalidInput(f"{name} is nested too deeply to be an export.")
    try:
        yield from ijson.items(_rewound(file), prefix, use_float=True, buf_size=_JSON_BYTES_AT_ONCE)
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0].strip(". ")
        raise InvalidInput(f"{name} is cut off, or no JSON in UTF-8 ({cause}).") from None


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    if file.read(3) != codecs.BOM_UTF8:
        file.seek(0)
    return file


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix != ".zst":
        with path.open("rb") as file:
            yield file
        return
    import zstandard

    try:
        with io.BufferedReader(zstandard.open(path)) as unpacked:
            yield unpacked
    except zstandard.ZstdError as error:
        raise OSError(f"{path} is damaged") from error


def _items(file: IO[bytes], size: int, on_progress: OnProgress) -> Iterator[Any]:
    is_wrapped = file.read(100).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    for item in json_items(file, "conversations.item" if is_wrapped else "item"):
        on_progress(file.tell() / size)
        yield item


def _holds_conversations(name: str) -> bool:
    return bool(re.search(r"(^|/)conversations(-\d+)?\.json$", name))


def _at_least_one(files: list[_Item], path: Path) -> list[_Item]:
    if not files:
        raise InvalidInput(f"{path} holds no conversations.json. Give the export as it came.")
    return files


def folder_of_workspace(storage: Path) -> str | None:
    """VS Code and Cursor keep a folder for each workspace, which names it by a URL."""
    with suppress(OSError, *MISSHAPEN):
        named = json.loads((storage / "workspace.json").read_bytes())
        path = unquote(urlsplit(named.get("folder") or named["workspace"]).path)
        local = re.sub(r"^/(?=\w:)", "", path)
        return os.path.normpath(local if "folder" in named else os.path.dirname(local))
    return None


def whole_chats(source: str, records: Iterable[Any], read: Callable[[Any], Chat]) -> Iterator[Chat]:
    """For formats with one record to a chat. One that is misshapen gives an empty chat."""
    for record in records:
        try:
            chat = read(record)
            chat.events = list(chat.events)
        except MISSHAPEN:
            chat = Chat(source, "", unreadable=1)
        yield chat
