"""Decodes text from files and JSON, and shortens and cleans it for display."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from ideamine.base.errors import InvalidInput

# C0 and C1 controls start terminal escapes; the bidirectional overrides reorder a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# As an escape, as bytes that `json` lets pass in UTF-8, or in UTF-16 and UTF-32, which have NULs.
_MAYBE_A_SURROGATE = re.compile(rb"\\u[dD]|\xed[\xa0-\xbf]|\x00")


def decode_text(data: bytes) -> str:
    """Decodes a file that a person saved, in whatever encoding. Raises InvalidInput."""
    import chardet  # Slow to load, and most commands read no such file.

    detected = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # All of it: the first character that is not ASCII may come at the very end.
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    try:
        # chardet names no encoding for a text with control codes, such as a pasted terminal log.
        return data.decode(detected["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InvalidInput("That file is not text. Save it as text, in UTF-8.") from None


def parse_json(data: bytes) -> Any:
    """Parses JSON into values that can be stored and sent on. Raises ValueError.

    NaN and Infinity are refused, and lone surrogates are replaced.
    """
    try:
        value = json.loads(data, parse_constant=_refuse_constant)
        if not _MAYBE_A_SURROGATE.search(data):
            return value
        text = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    repaired = storable(text)
    if repaired == text:
        return value
    return json.loads(repaired)


def decode_argument(text: str) -> str:
    """Cleans an argument or a path. Bytes that the locale could not read are taken as UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def split_numbers_and_note(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Splits a command's words into idea numbers and a note.

    `1 2 3` names three ideas, and `1 fixed in 2` names one with a note.
    """
    if all(re.fullmatch(r"#?\d+,?", word) for word in words):
        return [word.rstrip(",") for word in words], ()
    return words[:1], words[1:]


def printable(text: str) -> str:
    """Replaces the control characters that a terminal would obey. Tabs and newlines stay."""
    return _CONTROLS.sub("\ufffd", text)


def without_colours(text: str) -> str:
    """Removes the escape sequences with which a program colours its output or moves the cursor."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)


def clip(text: str, width: int) -> str:
    """Returns the text as one line of at most `width` characters, with `…` if it was cut."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    return line[: width - 1] + "…"


def cut(text: str, length: int) -> str:
    """Shortens the text to at most `length` characters, with `…`, and keeps its line breaks."""
    if len(text) <= length:
        return text
    return text[: length - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    """Formats a number with its noun, as in "1 idea" and "1,200 ideas"."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def without_password(url: str) -> str:
    """Removes the `user:password@` from a URL."""
    return re.sub(r"(?<=://)[^/]*@", "", url)


def storable(text: str) -> str:
    """Replaces lone surrogates, which SQLite refuses.

    JavaScript leaves one when it cuts a string in the middle of an emoji.
    """
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
