"""Text on its way in from files and JSON, and on its way out to a terminal."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from ideamine.base.errors import InvalidInput

# C0 and C1 controls start terminal escapes; the bidirectional overrides reorder a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def decode_text(data: bytes) -> str:
    """Decode a file that a person saved, in whatever encoding. Raises InvalidInput."""
    import chardet

    detected = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    try:
        # chardet names no encoding for a text with control codes, such as a pasted terminal log.
        return data.decode(detected["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InvalidInput("That file is not text. Save it as text, in UTF-8.") from None


def parse_json(data: bytes) -> Any:
    """Parse JSON into values that can be stored and sent on. Raises ValueError."""
    try:
        value = json.loads(data, parse_constant=_refuse_constant)
        text = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    mended = storable(text)
    return value if mended == text else json.loads(mended)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def from_system(text: str) -> str:
    """An argument or a path. Bytes that the locale could not read are taken as UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def numbers_then_note(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """`1 2 3` names three ideas, and `1 fixed in 2` names one with a note."""
    are_numbers = all(re.fullmatch(r"#?\d+,?", word) for word in words)
    return ([word.rstrip(",") for word in words], ()) if are_numbers else (words[:1], words[1:])


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def clip(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url)


def cut(text: str, length: int) -> str:
    """Unlike `clip`, it keeps the lines."""
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def storable(text: str) -> str:
    """JavaScript cuts strings in the middle of an emoji, and SQLite refuses the half left over."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
