"""Splits text in any script into terms and stems, weighs them, and detects other languages."""

import math
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import regex
import Stemmer

# The combining accents that NFKD splits off Latin, Greek and Cyrillic letters.
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
# No script has over 30 marks on one letter, and sorting a long run of them takes quadratic time.
_EXCESS_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")

# Scripts whose words cannot be told apart by spaces alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
# Either a run in such a script (group 1) or a word in any other (group 2).
_RUNS = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+")

# A name such as `loadConfig` or `HTTPServer`: a quick test for one, the name, and where it splits.
_HAS_CAMEL_CASE = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")
_CAMEL_CASE_NAME = regex.compile(r"\b[A-Za-z0-9]*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z0-9]*")
_CAMEL_CASE_BOUNDARY = regex.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")

_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been being but by can could did do does
    for from had has have he her him his how i if in into is it its just me my no not of on or our
    s she should so some t than that the their them then there these they this those to too us via
    was we were what when where which who why will with would you your""".split()
)
# Ideas are full of these, so they say nothing of what one is about.
_FILLERS = _STOP_WORDS | frozenset("add get let like make maybe more new out use using".split())

# Forms that a stemmer cannot derive. Those that are also nouns, such as "left", are not here.
_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven,
    eat ate eaten, feel felt, find found, fly flew flown, forget forgot forgotten,
    freeze froze frozen, give gave given, go went gone, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, index indices, keep kept, know knew known, learn learnt, lose lost,
    make made, mean meant, meet met, pay paid, run ran, say said, see saw seen, sell sold,
    send sent, sleep slept, speak spoke spoken, spend spent, stick stuck, take took taken,
    teach taught, tell told, think thought, throw threw thrown, understand understood, win won,
    write wrote written
"""
_BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
# Its own cache is off, since `_stem` has one.
_stemmer = Stemmer.Stemmer("english", 0)
# A stemmer keeps state, so only one thread may use it at a time.
_stemmer_lock = threading.Lock()

_WORD = regex.compile(r"\p{L}{2,}")
_NON_LATIN_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
# A set of texts is not English when at least this many of them, and this share, are foreign.
_MIN_FOREIGN_TEXTS = 3
_MIN_FOREIGN_SHARE = 0.3
# English, even full of jargon, has most of its words whole in the model's vocabulary.
_MIN_KNOWN_SHARE_IN_ENGLISH = 0.6


def fold(text: str) -> str:
    """Returns the text without case, accents and width, so that `creme` finds `Crème`."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", _EXCESS_MARKS.sub("", text))
    bare = _ACCENTS.sub("", decomposed.casefold())
    return unicodedata.normalize("NFC", bare)


def terms(text: str) -> list[str]:
    """Returns the words that are indexed. `loadConfig` also counts as `load` and `config`."""
    if _HAS_CAMEL_CASE.search(text):
        names = _CAMEL_CASE_NAME.findall(text)
        text = " ".join([text, *(_CAMEL_CASE_BOUNDARY.sub(" ", name) for name in names)])
    folded = fold(text)
    if folded.isascii():
        words = _ASCII_WORD.findall(folded)
    else:
        words = [word for word, _ in _tokenize(folded)]
    return [word for word in words if word not in _STOP_WORDS]


def query_terms(text: str) -> list[str]:
    """Returns the terms without fillers such as "make", unless there is nothing else."""
    all_terms = terms(text)
    return [term for term in all_terms if term not in _FILLERS] or all_terms


def topic_words(text: str) -> Iterator[tuple[str, str]]:
    """Yields the words that carry a text's topic: each as written, and without a plural's s."""
    for word, is_bigram in _tokenize(text):
        if is_bigram or (len(word) >= 3 and word not in _FILLERS):
            is_plural = len(word) >= 5 and word.endswith("s") and not word.endswith("ss")
            yield word, word[:-1] if is_plural else word


def key_words(text: str) -> frozenset[str]:
    """Returns a text's topic words, folded and in the singular, for comparing it with another."""
    return frozenset(singular for _, singular in topic_words(fold(text)))


def stems(words: Iterable[str]) -> list[str]:
    """Returns the English stem of each word, in the same order."""
    return list(map(_stem, words))


def idf(document_frequency: int, total: int) -> float:
    """Returns BM25's inverse document frequency, in the form that is never negative."""
    return math.log(1 + (total - document_frequency + 0.5) / (document_frequency + 0.5))


def is_in_another_script(text: str) -> bool:
    """Returns whether over a quarter of the text is non-Latin letters.

    To an English model, all such texts look alike.
    """
    return not text.isascii() and len(_NON_LATIN_LETTER.findall(text)) > len(text) / 4


def is_not_english(texts: Sequence[str], is_known: Callable[[str], bool]) -> bool:
    """Returns whether many of the texts are foreign. `is_known` tells an English word."""
    foreign_count = 0
    for text in texts:
        words = _WORD.findall(text.lower())
        known_count = sum(word.isascii() and is_known(word) for word in words)
        has_few_known = len(words) > 2 and known_count < _MIN_KNOWN_SHARE_IN_ENGLISH * len(words)
        if has_few_known or is_in_another_script(text):
            foreign_count += 1
    return foreign_count >= max(_MIN_FOREIGN_TEXTS, _MIN_FOREIGN_SHARE * len(texts))


def _tokenize(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each token, and whether it is a character bigram of a script without spaces."""
    for unspaced, word in _RUNS.findall(text):
        if unspaced:
            for start in range(max(1, len(unspaced) - 1)):
                yield unspaced[start : start + 2], True
        else:
            yield word, False


@lru_cache(20_000)
def _stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(_BASE_FORMS.get(word, word)))
