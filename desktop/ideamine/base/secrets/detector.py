"""Finds the keys of several hundred services, with Kingfisher.

Only its scanner is used, which makes no network call. Its validator would send keys to their
services, and must stay unused.
"""

import os
import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ideamine.base.home import Home
from ideamine.base.secrets.values import MASK_START, is_placeholder, looks_random, mask

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# A word that is long enough to be a service's key.
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
# "3f2a9c1e-77b0-…": commit ids and UUIDs are common in chats, and no reason to load the scanner.
_HASH_OR_UUID = re.compile(r"[0-9a-f-]+")
# A written-out "\n", a NUL, "%20" or a terminal's colour code. The scanner's rules want a word
# boundary before a key, which these hide.
_ESCAPE = re.compile(r"\\[nrt]|\0|%20|%0A|%3D|\x1b\[[\d;]{0,20}m")
# Without it, each request that comes while the rules compile would compile them again.
_LOADING = threading.Lock()


def masked(text: str) -> str:
    """Masks the keys that the scanner finds."""
    if not _may_hold_a_key(text):
        return text
    pieces = []
    copied = 0
    for start, end, kind in sorted(_keys_in(text)):
        if start >= copied:  # Findings that overlap share one mask.
            pieces += [text[copied:start], mask(kind)]
        copied = max(copied, end)
    return "".join([*pieces, text[copied:]])


def _keys_in(text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the kind of each key."""
    # One byte for each character, so that the scanner's offsets are the text's.
    blanked = _ESCAPE.sub(lambda escape: " " * len(escape[0]), text)
    with _LOADING:
        scanner = _scanner()
    for finding in scanner.scan(blanked.encode("ascii", errors="replace")):
        start = text.find(finding.secret, finding.location["start_offset"])
        if start >= 0 and finding.visible and _is_a_key(finding.secret):
            # The last part of the rule's id, in the characters that a mask may have.
            kind = re.split("[./]", finding.rule_id)[-1]
            yield start, start + len(finding.secret), re.sub("[^a-z0-9]", "-", kind.lower())


def _may_hold_a_key(text: str) -> bool:
    """Returns whether the text is worth the scanner, which takes 0.4 seconds to load."""
    words = _LONG_WORD.findall(text)
    return any(looks_random(word) and not _HASH_OR_UUID.fullmatch(word) for word in words)


def _is_a_key(secret: str) -> bool:
    """Returns False for findings that other steps judge: short passwords and private keys."""
    is_one_long_word = re.fullmatch(r"\S{16,}", secret)
    return bool(is_one_long_word) and MASK_START not in secret and not is_placeholder(secret)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner  # A large native library that few texts need.

    # Compiling the rules takes seconds, so the result is kept.
    folder = os.environ.get("KF_RULE_CACHE_DIR") or Home.locate().state / "secret-rules"
    return Scanner(Rules(cache_dir=folder), base64=False)
