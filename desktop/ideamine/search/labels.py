"""Names groups of texts by the words that set each apart. Pure functions."""

import math
from collections import Counter
from collections.abc import Sequence

from ideamine.search.words import topic_words

# More than a label shows, so that a caller can weigh them again.
_MAX_CANDIDATES = 12


def distinctive_words(
    groups: Sequence[Sequence[str]], others: Sequence[str]
) -> list[dict[str, float]]:
    """Returns each group's most distinctive words with their scores, the best first.

    `others` are the texts that are in no group.
    """
    # Words are counted in the singular, and shown as they were last written.
    spellings: dict[str, str] = {}

    def document_frequencies(texts: Sequence[str]) -> Counter[str]:
        frequencies: Counter[str] = Counter()
        for text in texts:
            words = {stem: word for word, stem in topic_words(text.lower()) if not word.isdigit()}
            spellings.update(words)
            frequencies.update(words.keys())
        return frequencies

    by_group = [document_frequencies(texts) for texts in groups]
    overall = document_frequencies(others)
    for frequencies in by_group:
        overall.update(frequencies)
    total = len(others) + sum(map(len, groups))

    def best_words(frequencies: Counter[str], group_size: int) -> dict[str, float]:
        scores = {}
        for stem, frequency in frequencies.items():
            # How much of the group has the word, times how much commoner it is there than overall.
            share = frequency / group_size
            scores[spellings[stem]] = share * math.log(1 + share * total / overall[stem])
        return dict(sorted(scores.items(), key=lambda pair: -pair[1])[:_MAX_CANDIDATES])

    return [best_words(counts, len(texts)) for counts, texts in zip(by_group, groups, strict=True)]
