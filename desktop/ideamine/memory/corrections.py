"""What the user has edited in a memory, and how that outlasts what the chat itself said."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from sqlite3 import Connection
from typing import Any

from ideamine.base.text import clip, cut
from ideamine.memory.model import WORDED, Memory, Turn
from ideamine.search.words import key_words
from ideamine.store.rows import Rows

_WORD = re.compile(r"\w+(?:[./-]\w+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LABEL = re.compile(r"^(?:Done|Answered|Last answer): ")
_LONGEST_SWAP, _WORDS_COMPARED, _SAME_MATTER = 2, 2_000, 2

_NEXT_STEPS = re.compile(
    r"(?:^\W{0,9}(?:next steps?|next|to ?do|remaining)\W*?(?::\**|$)|\. \**next steps?\**:\**)(.*)",
    re.I | re.M | re.S,
)


@dataclass(frozen=True)
class Correction:
    memory: str
    was: str
    now: str
    context: str
    """The sentence in which a plain word was swapped. A value such as a port needs none."""


ROWS = Rows("corrections", Correction)


def of_memory(db: Connection, memory_id: str) -> list[Correction]:
    return ROWS.where(db, "memory = ?", memory_id)


def note(db: Connection, before: Memory, after: Memory) -> None:
    """A word that is put back is no longer withdrawn."""
    found = list(_between(before, after))
    for each in found:
        ROWS.delete(db, "memory = ? AND was = ?", after.id, each.now)
        query = "UPDATE corrections SET now = ? WHERE memory = ? AND now = ?"
        db.execute(query, (each.now, after.id, each.was))
    ROWS.put(db, *found)


def with_edits(before: Memory, after: Memory) -> Memory:
    """Only a field that differs counts as edited, since a form sends them all."""
    changed = [name for name in WORDED if _text(before, name).split() != _text(after, name).split()]
    after = replace(after, edited=list(dict.fromkeys([*before.users_own, *changed])))
    if "summary" not in changed:
        return after
    gist = _gist(before, after.summary) if after.kind == "chat" else ""
    return replace(after, gist=gist, written_by="user")


def keeping_edits(new: Memory, known: Memory, made: Sequence[Correction]) -> Memory:
    """`new` is what a digest or a model has written."""
    kept: dict[str, Any] = {name: getattr(known, name) for name in known.users_own}
    if "summary" in kept:
        kept |= {"gist": known.gist, "written_by": "user"}
    return mended(replace(new, **kept, edited=list({*new.edited, *known.users_own})), made)


def mended(memory: Memory, made: Sequence[Correction]) -> Memory:
    """With the corrected values also in the fields that the user has left alone."""

    def mend(text: str) -> str:
        return _WORD.sub(lambda word: values.get(word[0], word[0]), text)

    values = {each.was: each.now for each in made if each.now and not each.context}

    fields: dict[str, Any] = {}
    for name in (each for each in WORDED if each not in memory.users_own):
        value = getattr(memory, name)
        fields[name] = mend(value) if isinstance(value, str) else list(map(mend, value))
    for each in made if "title" in fields else ():
        if each.context and is_withdrawn(fields["title"], [each]):
            fields["title"] = fields["title"].replace(each.was, each.now)
    return replace(memory, **fields, gist=mend(memory.gist) if "summary" in fields else memory.gist)


def is_withdrawn(text: str, made: Iterable[Correction]) -> bool:
    """Whether it has a value that was corrected, or a swapped word in much the same sentence."""
    sentences = _sentences(text)
    return any(
        not each.context
        or len(key_words(sentence) & key_words(each.context) - key_words(each.was)) >= _SAME_MATTER
        for each in made
        for sentence in sentences
        if _has(sentence, each.was)
    )


def _has(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE))


def _between(before: Memory, after: Memory) -> Iterator[Correction]:
    """Words that were swapped where they stood, and numbers that have given way to others."""
    old, new = (
        _WORD.findall("\n".join(_text(each, name) for name in WORDED[1:]))[:_WORDS_COMPARED]
        for each in (before, after)
    )
    swaps = {}
    for kind, start, end, *span in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        sides = old[start:end], new[slice(*span)]
        was, now = map(" ".join, sides)
        is_short = kind == "replace" and max(map(len, sides)) <= _LONGEST_SWAP
        if is_short and _is_telling(was) and was.lower() != now.lower():
            swaps[was] = now
    old_summary, new_summary = (set(_WORD.findall(each.summary)) for each in (before, after))
    gone, added = (
        [word for word in words if _has_a_digit(word) and len(word) > 1]
        for words in (old_summary - new_summary, new_summary - old_summary)
    )
    for number in gone if added else ():
        alike = [each for each in added if len(each) == len(number)]
        swaps.setdefault(number, alike[0] if len(alike) == len(gone) == 1 else "")
    edited = [name for name in WORDED[1:] if _text(before, name) != _text(after, name)]
    written = "\n".join(_text(after, name) for name in edited)
    for was, now in swaps.items():
        if _has_a_digit(was) and " " not in was:
            # One that the user has left standing elsewhere is still good for something.
            yield from [] if _has(written, was) else [Correction(after.id, was, now, "")]
        elif context := next((each for each in _sentences(written) if _has(each, now)), ""):
            yield Correction(after.id, was, now, context)


def _gist(before: Memory, summary: str) -> str:
    """The user's own sentences first, and then what is left of the former gist."""
    old, new = _sentences(before.summary), _sentences(summary)
    surviving = [each for each in _sentences(before.gist) if each in new]
    return " ".join([*(each for each in new if each not in old), *surviving]) or summary


def _sentences(text: str) -> list[str]:
    return [_LABEL.sub("", each.strip()) for each in _SENTENCE_END.split(text) if each.strip()]


def _text(memory: Memory, name: str) -> str:
    value = getattr(memory, name)
    return value if isinstance(value, str) else "\n".join(value)


def _is_telling(words: str) -> bool:
    return bool(key_words(words)) or (_has_a_digit(words) and len(words) > 1)


def _has_a_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def has_a_title_of_its_own(memory: Memory, turns: Sequence[Turn]) -> bool:
    return memory.title not in {clip(turn.text, 80) for turn in turns if turn.role == "user"}


def unedited(memory: Memory, turns: Sequence[Turn], own_title: str | None) -> Memory:
    """As it was digested. The first edit froze it, so that may have been at any exchange's end."""

    def likeness(state: Memory) -> int:
        return sum(_said(state, name) == _said(memory, name) for name in WORDED[1:])

    found = max(reversed(list(_states(memory, turns))), key=likeness, default=memory)
    is_renamed = has_a_title_of_its_own(memory, turns) and memory.title != clip(own_title or "", 80)
    alike: dict[str, Any] = {
        name: getattr(memory, name)
        for name in WORDED[1:]
        if _said(found, name) == _said(memory, name)
    }
    return replace(
        found, **alike, title=found.title if is_renamed else memory.title, written_by="import"
    )


def _said(memory: Memory, name: str) -> list[str]:
    value = getattr(memory, name)
    return [value] if isinstance(value, str) else list(dict.fromkeys(value))


def _states(memory: Memory, turns: Sequence[Turn]) -> Iterator[Memory]:
    requests, prompt, answer = list[str](), "", ""
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.role == "assistant":
            answer = turn.text
        elif len((prompt := turn.text).split(maxsplit=3)) >= 3 or len(prompt.encode()) >= 20:
            requests = [*requests, prompt][:8]
        if following and (turn.role, following.role) != ("assistant", "user"):
            continue
        first, listed = [*requests, prompt][0], _NEXT_STEPS.search(answer)
        parts = {
            "Asked": clip(first, 400),
            "Last asked": clip(prompt, 300) if prompt != first else "",
            "Last answer": cut(answer, 900),
        }
        steps = listed[1].strip().partition("\n\n")[0].splitlines()[:5] if listed else []
        yield replace(
            memory,
            title=clip(first, 80),
            summary="\n\n".join(f"{label}: {text}" for label, text in parts.items() if text),
            gist=parts["Last answer"],
            key_points=[clip(each, 200) for each in requests],
            next_steps=[clip(re.sub(r"^\s*(?:[-*•]|\d+[.)])\s*", "", s), 200) for s in steps],
        )
