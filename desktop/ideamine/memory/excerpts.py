"""Finds a query's words in a text without an index, and cuts out the part around them."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from ideamine.search.words import fold, query_terms, stems, terms

# About three lines of a list, with the first match in the first of them.
_LENGTH = 150
_LEAD = 30
# A shorter word has to match whole, or "go" would find "good".
_MIN_PREFIX_LENGTH = 3

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_MARKDOWN_MARKS = regex.compile(r"\*\*|`+|(?<!\S)#{2,} ")


@dataclass(frozen=True)
class Excerpt:
    """A short part of a text."""

    parts: list[str]
    """The text in pieces. Those at the odd indexes are words of the query."""

    @property
    def text(self) -> str:
        return "".join(self.parts)


class WordFinder:
    """Recognizes the words of one query in any inflection, and also while they are half typed."""

    def __init__(self, query: str) -> None:
        words = query_terms(query)
        self.roots = set(map(_root, words, stems(words)))

    def roots_in(self, text: str) -> set[str]:
        """Returns the roots of the query's words that the text has."""
        folded = fold(text)
        # Most texts have none, which this shows without splitting them.
        possible = [root for root in self.roots if root in folded]
        if not possible:
            return set()
        words = set(terms(text))
        return {root for root in possible if _starts_any(root, words)}

    def excerpt(self, text: str) -> Excerpt:
        """Returns the part of the text with the most of the words, or else its start."""
        text = " ".join(_MARKDOWN_MARKS.sub("", text).split())
        found = [
            (word, roots) for word in _WORD.finditer(text) if (roots := self.roots_in(word[0]))
        ]

        def variety_from(position: int) -> int:
            limit = position + _LENGTH - _LEAD
            near = (roots for word, roots in found if position <= word.start() < limit)
            return len(set[str]().union(*near))

        first = max((word.start() for word, _ in found), key=variety_from, default=0)
        start, end = _window(text, first)
        parts = []
        position = start
        for word, _ in found:
            if start <= word.start() < end:
                parts += [text[position : word.start()], text[word.start() : min(word.end(), end)]]
                position = word.end()
        parts.append(text[position:end])
        if start:
            parts[0] = f"…{parts[0]}"
        if end < len(text):
            parts[-1] += "…"
        return Excerpt(parts)


def _root(word: str, stem: str) -> str:
    """Returns how a word's inflections start: "librar" for "library", whose stem is "librari"."""
    root = stem.rstrip("ie")
    return root if word.startswith(root) and len(root) >= _MIN_PREFIX_LENGTH else word


def _starts_any(root: str, words: Iterable[str]) -> bool:
    if len(root) < _MIN_PREFIX_LENGTH:
        return root in words
    return any(word.startswith(root) for word in words)


def _window(text: str, position: int) -> tuple[int, int]:
    """Returns the start and end of an excerpt around a position, at spaces where there are any."""
    start = max(0, position - _LEAD)
    if start:
        start = text.find(" ", start, position) + 1 or start
    end = start + _LENGTH
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", position, end)
    return start, space if space > 0 else end
