"""Cuts a text into the pieces that are embedded. A model reads only so much at once."""

from collections.abc import Iterator, Mapping
from textwrap import dedent

import regex

from ideamine.base.text import cut
from ideamine.search.words import stems, terms

# A run without spaces counts once for each few characters, or Chinese would never be cut.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\s*|\S{1,24}\s*")
_LINE = regex.compile(r"^.*\S", regex.MULTILINE)
_SENTENCE = regex.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", regex.MULTILINE)

_CHARACTERS = 320


def windows(text: str, words: int) -> list[str]:
    """Each overlaps the last by a quarter, so that no sentence is only ever seen cut in two."""
    pieces = _WORD.findall(text)
    overlap = words // 4
    starts = range(0, max(1, len(pieces) - overlap), words - overlap)
    return ["".join(pieces[start : start + words]).strip() for start in starts]


def spans(text: str, words: int) -> list[tuple[int, int]]:
    """Where to cut a text into runs of whole lines or sentences, each half over the last."""
    pieces = list(_pieces(text, words))
    cuts, first = [], 0
    while first < len(pieces):
        last, size = first, pieces[first][2]
        while size < words and last + 1 < len(pieces):
            last += 1
            size += pieces[last][2]
        cuts.append((pieces[first][0], pieces[last][1]))
        if last + 1 == len(pieces):
            break
        passed, first = pieces[first][2], first + 1
        while first <= last and 2 * passed + pieces[first][2] <= size:
            passed, first = passed + pieces[first][2], first + 1
    return cuts


def sentences(text: str) -> list[str]:
    """A line's end is a sentence's too."""
    return [found[0] for found in _SENTENCE.finditer(text)]


def _pieces(text: str, words: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and size of each line; of its sentences if it is long; and so on."""
    for line in _LINE.finditer(text):
        if (size := len(_WORD.findall(line[0]))) <= 1.5 * words:
            yield *line.span(), size
            continue
        for sentence in _SENTENCE.finditer(text, *line.span()):
            found = list(_WORD.finditer(text, *sentence.span()))
            for run in (found[start : start + words] for start in range(0, len(found), words)):
                yield run[0].start(), run[-1].end(), len(run)


def snippet(passage: str, weights: Mapping[str, float]) -> str:
    """The line with the weightiest stems, and as much around it as fits."""
    lines = [line.rstrip() for line in passage.splitlines() if line.strip()]
    parts = [each for line in lines for each in _parts(line)]
    if sum(map(len, parts)) <= _CHARACTERS:
        return dedent("".join(parts)).rstrip()
    held = [sum(weights.get(stem, 0) for stem in set(stems(terms(part)))) for part in parts]
    first = last = held.index(max(held))
    room = _CHARACTERS - len(parts[first])
    # An answer tends to follow the line that names the subject.
    while last + 1 < len(parts) and (last == first or len(parts[last + 1]) <= room) and room > 60:
        last += 1
        room -= len(parts[last])
    while first and held[first - 1] and len(parts[first - 1]) <= room:
        first -= 1
        room -= len(parts[first])
    return cut(dedent("".join(parts[first : last + 1])).rstrip(), 2 * _CHARACTERS)


def _parts(line: str) -> list[str]:
    *before, last = [line] if len(line) <= _CHARACTERS / 2 else sentences(line)
    return [*(f"{sentence} " for sentence in before), f"{last}\n"]
