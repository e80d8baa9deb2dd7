"""References to ideas in the notes and triages that ideamine writes. Pure functions.

The text has a plain number, as in "Merged from #4", so that every reader can show it as it is: the
Node plugin too. Beside the text, the key `refs` says which idea each number means, as in
`{"text": [[4, UID]]}`. `renumbering` rewrites the text when that idea's number changes. A number
that is not listed there is somebody's own words, and is never touched.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ideamine.ideas.model import NOTE_FIELD, Idea

KEY = "refs"

Record = dict[str, Any]
"""A note or a triage, as it is stored."""

# Not the end of an address, an entity or an issue such as acme/shop#12.
_NUMBER = re.compile(r"(?<![\w&/])#(\d{1,15})(?!\w)")
_TEXT_KEYS = ("text", "why", "brief")


def numbers_in(text: str) -> list[int]:
    """Returns each number that is written like an idea's, in order."""
    return [int(digits) for digits in _NUMBER.findall(text)]


def listed(ideas: Iterable[Idea]) -> Record:
    """Returns the `refs` of a note whose text names these ideas, each once and in this order."""
    return {KEY: {"text": [[idea.number, idea.uid] for idea in ideas]}}


def bound(record: Record, uids: Mapping[int, str]) -> Record:
    """Returns a record in which each of these numbers refers to the idea with that uid."""
    references = {}
    for key in _TEXT_KEYS:
        numbers = numbers_in(record.get(key) or "")
        if pairs := [[number, uids[number]] for number in numbers if number in uids]:
            references[key] = pairs
    if not references:
        return record
    return record | {KEY: references}


def uids_in(record: Record) -> dict[int, str]:
    """Returns the ideas that a record refers to, by the number that its text has for them."""
    return {number: uid for key in _TEXT_KEYS for number, uid in _pairs(record, key)}


def with_numbers(record: Record, numbers: Mapping[str, int]) -> Record:
    """Returns a record in which the ideas with these uids have these numbers."""
    if all(numbers.get(uid, number) == number for number, uid in uids_in(record).items()):
        return record
    renumbered: Record = record | {KEY: {}}
    for key in _TEXT_KEYS:
        if pairs := _pairs(record, key):
            moves = [(number, numbers.get(uid, number)) for number, uid in pairs]
            renumbered[key] = _replace_in_order(record.get(key) or "", moves)
            renumbered[KEY][key] = [[numbers.get(uid, number), uid] for number, uid in pairs]
    return renumbered


def is_same(field: str, one: object, other: object) -> bool:
    """Returns whether two values of a field are equal, but for the numbers of their references."""
    is_a_record = field == "triage" or field.startswith(NOTE_FIELD)
    if not (is_a_record and isinstance(one, dict) and isinstance(other, dict)):
        return one == other
    if KEY in one or KEY in other:
        return _blanked(one) == _blanked(other)
    return one == other


def without_numbers(text: str) -> str:
    """Returns a text in a form that no renumbering changes."""
    return _NUMBER.sub("#", text)


def _blanked(record: Record) -> Record:
    texts = {key: without_numbers(record[key]) for key in _TEXT_KEYS if key in record}
    return record | texts | {KEY: None}


def _replace_in_order(text: str, moves: Iterable[tuple[int, int]]) -> str:
    """Replaces one number for each (old, new): the first `old` after the one replaced before."""
    position = 0
    for old, new in moves:
        matches = _NUMBER.finditer(text, position)
        # It is missing if the text was cut, or edited in a file.
        if match := next((each for each in matches if int(each[1]) == old), None):
            start = f"{text[: match.start()]}#{new}"
            position = len(start)
            text = start + text[match.end() :]
    return text


def _pairs(record: Record, key: str) -> list[tuple[int, str]]:
    """Returns the references of one text. An edited ideas.json can hold anything in their place."""
    references = record.get(KEY)
    if not (isinstance(references, dict) and isinstance(references.get(key), list)):
        return []
    pairs = []
    for item in references[key]:
        match item:
            case [int(number), str(uid)]:
                pairs.append((number, uid))
    return pairs
