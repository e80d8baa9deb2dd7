"""Text as words, in any script."""

import re
import unicodedata
from collections.abc import Iterator

import regex

_ACCENTS = regex.compile(r"[\u0300-\u036f]")
# No script has more on one letter, and sorting a long run of them takes quadratic time.
_PILED_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
_RUNS = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_HAS_A_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")
_IDENTIFIER = regex.compile(r"\b[A-Za-z0-9]*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z0-9]*")
_HUMP = regex.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_GRAMMAR = frozenset(
    """a about after all also am an and any are as at be been being but by can could did do does
    for from had has have he her him his how i if in into is it its just me my no not of on or our
    s she should so some t than that the their them then there these they this those to too us via
    was we were what when where which who why will with would you your""".split()
)
# Ideas are full of these, so they say nothing of what one is about.
_FILLERS = _GRAMMAR | frozenset("add get let like make maybe more new out use using".split())


def fold(text: str) -> str:
    """Without case, accents and width, so that `creme` finds `Crème`."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", _PILED_MARKS.sub("", text))
    bare = _ACCENTS.sub("", decomposed.casefold())
    return unicodedata.normalize("NFC", bare)


def terms(text: str) -> list[str]:
    """What is indexed and searched for. `loadConfig` also counts as `load` and `config`."""
    if _HAS_A_HUMP.search(text):
        text = " ".join([text, *(_HUMP.sub(" ", name) for name in _IDENTIFIER.findall(text))])
    folded = fold(text)
    words = _ASCII_WORD.findall(folded) if folded.isascii() else [w for w, _ in _words(folded)]
    return [word for word in words if word not in _GRAMMAR]


def query_terms(text: str) -> list[str]:
    """Without the likes of "make", unless there is nothing else."""
    every = terms(text)
    return [term for term in every if term not in _FILLERS] or every


def topic_words(text: str) -> Iterator[tuple[str, str]]:
    """The words that carry a text's topic: each as it is written, and without a plural's s."""
    for word, is_pair in _words(text):
        if is_pair or (len(word) >= 3 and word not in _FILLERS):
            is_plural = len(word) >= 5 and word.endswith("s") and not word.endswith("ss")
            yield word, word[:-1] if is_plural else word


def key_words(text: str) -> frozenset[str]:
    return frozenset(singular for _, singular in topic_words(fold(text)))


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Scripts without spaces give pairs of characters, which are marked."""
    for unspaced, word in _RUNS.findall(text):
        if unspaced:
            yield from ((unspaced[i : i + 2], True) for i in range(max(1, len(unspaced) - 1)))
        else:
            yield word, False
