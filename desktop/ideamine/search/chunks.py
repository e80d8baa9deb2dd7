"""Cuts a text into chunks that a model can read at once, and a passage into a snippet to show."""

from collections.abc import Iterator, Mapping
from textwrap import dedent
from typing import NamedTuple

import regex

from ideamine.base.text import cut
from ideamine.search.words import stems, terms

# A run without spaces counts once for each few characters, or Chinese would never be cut.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\s*|\S{1,24}\s*")
# A line that is not blank, without its trailing spaces.
_LINE = regex.compile(r"^.*\S", regex.MULTILINE)
# A stop counts only before a space, so that "v1.2" ends no sentence.
_SENTENCE = regex.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", regex.MULTILINE)

# The length that a snippet aims at. It is cut off at twice that.
_SNIPPET_CHARACTERS = 320
# With no more characters than this to spare, a snippet takes no further line.
_MIN_SNIPPET_ROOM = 60


class _Piece(NamedTuple):
    start: int
    end: int
    word_count: int


def windows(text: str, words: int) -> list[str]:
    """Cuts a text into windows of so many words.

    Each overlaps the last by a quarter, so that no sentence is only ever seen cut in two.
    """
    tokens = _WORD.findall(text)
    overlap = words // 4
    starts = range(0, max(1, len(tokens) - overlap), words - overlap)
    return ["".join(tokens[start : start + words]).strip() for start in starts]


def spans(text: str, words: int) -> list[tuple[int, int]]:
    """Returns the start and end of passages of about so many words, each half over the last.

    A passage is made of whole lines or sentences where it can be.
    """
    pieces = list(_pieces(text, words))
    passages = []
    first = 0
    while first < len(pieces):
        # Take pieces until the passage is long enough.
        last = first
        size = pieces[first].word_count
        while size < words and last + 1 < len(pieces):
            last += 1
            size += pieces[last].word_count
        passages.append((pieces[first].start, pieces[last].end))
        if last + 1 == len(pieces):
            break
        # The next one starts at the piece nearest to the middle, and at least one piece on.
        skipped = pieces[first].word_count
        first += 1
        while first <= last and 2 * skipped + pieces[first].word_count <= size:
            skipped += pieces[first].word_count
            first += 1
    return passages


def sentences(text: str) -> list[str]:
    """Splits a text into sentences. The end of a line also ends one."""
    return [match[0] for match in _SENTENCE.finditer(text)]


def snippet(passage: str, weights: Mapping[str, float]) -> str:
    """Returns the line whose stems weigh the most, with as much around it as fits."""
    parts = []
    for line in passage.splitlines():
        if line.strip():
            parts += _snippet_parts(line.rstrip())
    if sum(map(len, parts)) <= _SNIPPET_CHARACTERS:
        return dedent("".join(parts)).rstrip()
    scores = [sum(weights.get(stem, 0) for stem in set(stems(terms(part)))) for part in parts]
    first = last = scores.index(max(scores))
    room = _SNIPPET_CHARACTERS - len(parts[first])
    # An answer tends to follow the line that names the subject, so the next is taken however long.
    while last + 1 < len(parts) and room > _MIN_SNIPPET_ROOM:
        if last > first and len(parts[last + 1]) > room:
            break
        last += 1
        room -= len(parts[last])
    # Earlier lines are taken only while they match too.
    while first > 0 and scores[first - 1] and len(parts[first - 1]) <= room:
        first -= 1
        room -= len(parts[first])
    return cut(dedent("".join(parts[first : last + 1])).rstrip(), 2 * _SNIPPET_CHARACTERS)


def _pieces(text: str, words: int) -> Iterator[_Piece]:
    """Yields each line; or its sentences if it is long; or runs of words if those are long."""
    for line in _LINE.finditer(text):
        word_count = len(_WORD.findall(line[0]))
        if word_count <= 1.5 * words:
            yield _Piece(line.start(), line.end(), word_count)
            continue
        for sentence in _SENTENCE.finditer(text, *line.span()):
            tokens = list(_WORD.finditer(text, *sentence.span()))
            for start in range(0, len(tokens), words):
                run = tokens[start : start + words]
                yield _Piece(run[0].start(), run[-1].end(), len(run))


def _snippet_parts(line: str) -> list[str]:
    """Returns a short line whole, and a long one in sentences, each with its separator."""
    if len(line) <= _SNIPPET_CHARACTERS / 2:
        return [f"{line}\n"]
    *earlier, last = sentences(line)
    return [*(f"{sentence} " for sentence in earlier), f"{last}\n"]
