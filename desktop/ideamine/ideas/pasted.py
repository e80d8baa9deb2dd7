"""The placeholders that Claude Code leaves in a prompt for what was pasted, such as `[Image #1]`.

They mean nothing outside their chat, so they never stay in an idea. One in backticks is the user's
own text.
"""

import re
from collections.abc import Iterator

from ideamine.ideas.code_words import CodeWords

_IMAGE = r"\[Image #(?P<image>\d{1,9})\]"
_TEXT = r"\[(?:Pasted text|\.\.\.Truncated text) #\d+(?: \+\d+ lines?)?(?:\.\.\.)?\]"
_PLACEHOLDER = re.compile(f"{_IMAGE}|{_TEXT}")
_RUN = r"(?:\[Image #\d{1,9}\][ \t]*)+"
_AT_THE_START = re.compile(rf"\A(?:\s*{_RUN})+")
_ON_ITS_OWN_LINE = re.compile(rf"(?m)(?<=\S)[ \t\r]*\n\s*({_RUN})\r?$")
# Beside one of these words, a placeholder is part of the sentence: "as in [Image #1]".
_WORD_BEFORE = re.compile(
    r"(?i)\b(?:in|on|at|of|to|from|with|like|as|than|per|and|or|vs|see|make|use|match|matches"
    r"|compare|replace)[ \t]*$"
)
_WORD_AFTER = re.compile(r"(?i)[ \t]*(?:is|has|shows|looks|should|needs|vs)\b")
# No word of `_WORD_BEFORE` reaches further back.
_MAX_WORD_LENGTH = 20


def placeholders(text: str) -> list[str]:
    """Returns a text's placeholders as they are written."""
    return [match[0] for match in _matches(text)]


def image_numbers(text: str) -> list[int]:
    """Returns the numbers of a text's images, in the order in which they were pasted."""
    return sorted({int(match["image"]) for match in _matches(text) if match["image"]})


def lacks_pasted_text(text: str) -> bool:
    """Returns whether a text has the placeholder of a long paste instead of its words."""
    return any(not match["image"] for match in _matches(text))


def without_placeholders(text: str, numbers: list[int]) -> str:
    """Takes the placeholders out. One that the sentence needs becomes "the picture".

    `numbers` are those of all images of the prompt. Of several, each is called by its position.
    """
    for match in reversed(list(_matches(text))):
        before, after = text[: match.start()], text[match.end() :]
        is_needed = _WORD_BEFORE.search(before[-_MAX_WORD_LENGTH:]) or _WORD_AFTER.match(after)
        words = ""
        if is_needed and not match["image"]:
            words = "a pasted text"
        elif is_needed and len(numbers) > 1:
            words = f"picture {numbers.index(int(match['image'])) + 1}"
        elif is_needed:
            words = "the picture"
        text = _joined(_joined(before, words), after)
    return text


def arrange_for_a_list(text: str) -> str:
    """Moves the placeholders that would keep a list from being split, and drops those for all.

    An image before the list is for all of its bullets, and so is one below it if no bullet has its
    own. Any other on a line of its own belongs to the bullet above.
    """
    text = _AT_THE_START.sub("", text)
    lines = list(_ON_ITS_OWN_LINE.finditer(text))
    if lines and not text[lines[-1].end() :].strip():
        above = text[: lines[-1].start()]
        if not image_numbers(above):
            return above
    return _ON_ITS_OWN_LINE.sub(r" \1", text)


def _matches(text: str) -> Iterator[re.Match[str]]:
    code = CodeWords(text)
    return (match for match in _PLACEHOLDER.finditer(text) if not code.is_quoted(match.start()))


def _joined(before: str, after: str) -> str:
    """Joins two parts of a text with one space, or with none at a line's edge or punctuation."""
    after = after.lstrip(" \t")
    if not before.rpartition("\n")[2].strip():
        return before + after.lstrip(":, ")
    before = before.rstrip(" \t")
    if before.endswith("(") and after.startswith(")"):
        return _joined(before[:-1], after[1:])
    if not after or after[0] in "\r\n.,;:!?)" or before.endswith("("):
        return before + after
    return f"{before} {after}"
