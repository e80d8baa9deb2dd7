"""Makes a user's edits of a memory outlast what the chat itself said.

An edited field is never replaced. An edit that swaps a value, such as a port, is also stored as a
correction, which is applied to the other fields and hides the episodes that have the old value.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from sqlite3 import Connection
from typing import Any

from ideamine.memory.model import TEXT_FIELDS, Memory
from ideamine.search.words import key_words
from ideamine.store.rows import Rows

BODY_FIELDS = TEXT_FIELDS[1:]
"""The text fields except for the title."""

# A word with its inner punctuation, so that "1.2.3" or "src/rates.py" is swapped as a whole.
_WORD = re.compile(r"\w+(?:[./-]\w+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# The label that a digest puts before a sentence of its summary.
_LABEL = re.compile(r"^(?:Done|Answered|Last answer): ")
# A longer change is a rewording, and not one term in the place of another.
_MAX_SWAPPED_WORDS = 2
# Bounds the diff, whose time grows with the square of the length.
_MAX_COMPARED_WORDS = 2_000
# Two sentences with this many key words in common are about the same thing.
_MIN_SHARED_KEY_WORDS = 2


@dataclass(frozen=True)
class Correction:
    """A word or a value that the user has swapped for another."""

    memory: str
    was: str
    now: str
    """Empty if a number is gone and it is unclear which one took its place."""
    context: str
    """The sentence in which a plain word was swapped. A value such as a port needs none."""


ROWS = Rows("corrections", Correction)


def of_memory(db: Connection, memory_id: str) -> list[Correction]:
    return ROWS.find(db, memory=memory_id)


def record(db: Connection, before: Memory, after: Memory) -> None:
    """Stores the corrections that an edit has made."""
    corrections = list(_find_corrections(before, after))
    for correction in corrections:
        # A word that is put back is no longer wrong.
        ROWS.remove(db, memory=after.id, was=correction.now)
        # After A → B and B → C, A leads to C.
        query = "UPDATE corrections SET now = ? WHERE memory = ? AND now = ?"
        db.execute(query, (correction.now, after.id, correction.was))
    ROWS.put(db, *corrections)


def mark_edited(before: Memory, after: Memory) -> Memory:
    """Returns `after` with its changed fields marked as the user's, and its gist to match."""
    # Only a field whose words differ counts as edited, since a form sends them all.
    changed = [
        name for name in TEXT_FIELDS if _text(before, name).split() != _text(after, name).split()
    ]
    after = replace(after, edited=list(dict.fromkeys([*before.user_fields, *changed])))
    if "summary" not in changed:
        return after
    gist = _edited_gist(before, after.summary) if after.kind == "chat" else ""
    return replace(after, gist=gist, written_by="user")


def keep_edits(new: Memory, stored: Memory, corrections: Sequence[Correction]) -> Memory:
    """Returns what a digest or a model has written, with the user's edits of `stored` on top."""
    kept: dict[str, Any] = {name: getattr(stored, name) for name in stored.user_fields}
    if "summary" in kept:
        kept |= {"gist": stored.gist, "written_by": "user"}
    edited = list({*new.edited, *stored.user_fields})
    return apply(replace(new, **kept, edited=edited), corrections)


def apply(memory: Memory, corrections: Sequence[Correction]) -> Memory:
    """Puts the corrected values into the fields that the user has not edited."""
    # A plain word may be right in another sentence, so only values are replaced everywhere.
    values = {fix.was: fix.now for fix in corrections if fix.now and not fix.context}

    def correct(text: str) -> str:
        return _WORD.sub(lambda word: values.get(word[0], word[0]), text)

    fields: dict[str, Any] = {}
    for name in TEXT_FIELDS:
        if name in memory.user_fields:
            continue
        value = getattr(memory, name)
        if isinstance(value, str):
            fields[name] = correct(value)
        else:
            fields[name] = [correct(item) for item in value]
    if "title" in fields:
        for fix in corrections:
            if fix.context and is_withdrawn(fields["title"], [fix]):
                fields["title"] = fields["title"].replace(fix.was, fix.now)
    if "summary" in fields:
        fields["gist"] = correct(memory.gist)
    return replace(memory, **fields)


def is_withdrawn(text: str, corrections: Iterable[Correction]) -> bool:
    """Whether a text has a corrected value, or a swapped word in much the same sentence."""
    sentences = _sentences(text)
    for correction in corrections:
        for sentence in sentences:
            if not _contains(sentence, correction.was):
                continue
            if not correction.context:
                return True
            topic = key_words(correction.context) - key_words(correction.was)
            if len(key_words(sentence) & topic) >= _MIN_SHARED_KEY_WORDS:
                return True
    return False


def _find_corrections(before: Memory, after: Memory) -> Iterator[Correction]:
    """Yields the words that were swapped in place, and the numbers that gave way to others."""
    swaps = _swapped_words(before, after)
    for old, new in _swapped_numbers(before.summary, after.summary):
        swaps.setdefault(old, new)
    edited = [name for name in BODY_FIELDS if _text(before, name) != _text(after, name)]
    edited_text = "\n".join(_text(after, name) for name in edited)
    for old, new in swaps.items():
        if _has_a_digit(old) and " " not in old:
            # A value that the user has left standing elsewhere is still right for something.
            if not _contains(edited_text, old):
                yield Correction(after.id, old, new, "")
            continue
        contexts = (sentence for sentence in _sentences(edited_text) if _contains(sentence, new))
        if context := next(contexts, ""):
            yield Correction(after.id, old, new, context)


def _swapped_words(before: Memory, after: Memory) -> dict[str, str]:
    """Maps each word or two that an edit has replaced to what stands there now."""
    old_words, new_words = _body_words(before), _body_words(after)
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    swaps = {}
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "replace" or max(end - start, new_end - new_start) > _MAX_SWAPPED_WORDS:
            continue
        old = " ".join(old_words[start:end])
        new = " ".join(new_words[new_start:new_end])
        if _is_informative(old) and old.lower() != new.lower():
            swaps[old] = new
    return swaps


def _swapped_numbers(old_summary: str, new_summary: str) -> Iterator[tuple[str, str]]:
    """Yields the numbers that a rewritten summary has lost, if it has gained others.

    Each comes with its successor if that is clear, and otherwise with the empty string.
    """
    old_words, new_words = set(_WORD.findall(old_summary)), set(_WORD.findall(new_summary))
    removed = [word for word in old_words - new_words if _is_a_number(word)]
    added = [word for word in new_words - old_words if _is_a_number(word)]
    if not added:
        return
    for number in removed:
        same_length = [other for other in added if len(other) == len(number)]
        if len(same_length) == len(removed) == 1:
            yield number, same_length[0]
        else:
            yield number, ""


def _edited_gist(before: Memory, summary: str) -> str:
    """Returns the user's own sentences, and then what is left of the former gist."""
    old, new = _sentences(before.summary), _sentences(summary)
    added = [sentence for sentence in new if sentence not in old]
    surviving = [sentence for sentence in _sentences(before.gist) if sentence in new]
    return " ".join([*added, *surviving]) or summary


def _body_words(memory: Memory) -> list[str]:
    body = "\n".join(_text(memory, name) for name in BODY_FIELDS)
    return _WORD.findall(body)[:_MAX_COMPARED_WORDS]


def _sentences(text: str) -> list[str]:
    return [_LABEL.sub("", part.strip()) for part in _SENTENCE_END.split(text) if part.strip()]


def _text(memory: Memory, name: str) -> str:
    """Returns a text field as one string, with a line for each item of a list."""
    value = getattr(memory, name)
    return value if isinstance(value, str) else "\n".join(value)


def _contains(text: str, words: str) -> bool:
    """Whether the text has these as whole words, in any case."""
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE))


def _is_informative(words: str) -> bool:
    return bool(key_words(words)) or _is_a_number(words)


def _is_a_number(word: str) -> bool:
    """Whether it is a value such as "5433" or "v2". A single digit does not count."""
    return _has_a_digit(word) and len(word) > 1


def _has_a_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
