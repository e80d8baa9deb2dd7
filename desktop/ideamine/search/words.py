"""Text as words in any script: terms, stems, spelling correction and language detection."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import regex
import Stemmer

_ACCENTS = regex.compile(r"[\u0300-\u036f]")
# No script has more on one letter, and sorting a long run of them takes quadratic time.
_PILED_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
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

# What no rule for endings can know. Forms that are also nouns, such as "left", are not here.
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
_stemmer = Stemmer.Stemmer("english", 0)
_one_thread_at_a_time = threading.Lock()

_SHORTEST_MENDED = 4

_WORD = regex.compile(r"\p{L}{2,}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_FEWEST_TEXTS = 3
_FOREIGN_TEXTS = 0.3
# English, even full of jargon, has most of its words whole in the model's vocabulary.
_KNOWN_IN_ENGLISH = 0.6
_RUNS = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.V1)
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


_PLAIN = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}


def stems(words: Iterable[str]) -> list[str]:
    return list(map(_stem, words))


@lru_cache(20_000)
def _stem(word: str) -> str:
    with _one_thread_at_a_time:
        return str(_stemmer.stemWord(_PLAIN.get(word, word)))


def may_be_misspelt(word: str) -> bool:
    return len(word) >= _SHORTEST_MENDED and word.isalpha()


def nearest_spellings(word: str, known: Sequence[str]) -> list[str]:
    """Those that are the fewest slips away."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 2 if len(word) >= 8 else 1
    near = process.extract(word, known, scorer=OSA.distance, score_cutoff=slips, limit=5)
    return sorted(spelling for spelling, distance, _ in near if distance == near[0][1])


def mended(text: str, corrections: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: corrections.get(word[0].lower(), word[0]), text)


def is_in_another_script(text: str) -> bool:
    """To an English model, all such texts look alike."""
    return not text.isascii() and len(_OTHER_SCRIPT.findall(text)) > len(text) / 4


def is_not_english(texts: Sequence[str], is_known: Callable[[str], bool]) -> bool:
    foreign = 0
    for text in texts:
        words = _WORD.findall(text.lower())
        known = sum(word.isascii() and is_known(word) for word in words)
        is_strange = len(words) > 2 and known < _KNOWN_IN_ENGLISH * len(words)
        foreign += is_strange or is_in_another_script(text)
    return foreign >= max(_FEWEST_TEXTS, _FOREIGN_TEXTS * len(texts))
