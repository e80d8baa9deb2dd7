"""Parses a capture that may have pictures, and decides which of its ideas get which."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from ideamine.app.ideas.pastes import Paste
from ideamine.app.ideas.pictures import title_for
from ideamine.base.errors import InvalidInput
from ideamine.ideas import drafts, pasted, pictures
from ideamine.ideas.drafts import Draft
from ideamine.ideas.model import Picture, each_once


def parse(
    text: str,
    today: date,
    *,
    split: bool,
    tags: Sequence[str],
    attached: Sequence[Picture],
    paste: Paste,
) -> list[Draft]:
    """Returns the drafts of a capture, each with its pictures. Raises InvalidInput.

    A list is about its picture as a whole, such as the faults of one screen, so each bullet gets
    it. Only an image that was pasted into one bullet is for that bullet alone.
    """
    everything = each_once([*attached, *paste.pictures])
    pictures.check_count(len(everything))
    words = paste.reworded(text)
    if not words.strip() or (everything and drafts.has_only_marks(words, today)):
        if everything:
            words = f"{title_for(everything[0])} {words.strip()}"
        elif losses := paste.losses(None):
            raise InvalidInput(" ".join(["Nothing was saved.", *losses]))
    elif paste.numbers and split:
        bullets = drafts.parse(pasted.arrange_for_a_list(text), today, tags=tags)
        if len(bullets) > 1:
            return _with_own_pictures(bullets, attached, paste)
    parsed = drafts.parse(words, today, split=split, tags=tags)
    return [replace(draft, pictures=everything) for draft in parsed]


def _with_own_pictures(
    bullets: list[Draft], attached: Sequence[Picture], paste: Paste
) -> list[Draft]:
    result = []
    for draft, own in zip(
        bullets, paste.pictures_of([draft.text for draft in bullets]), strict=True
    ):
        text = paste.reworded(draft.text) or (title_for(own[0]) if own else "Pasted picture")
        result.append(replace(draft, text=text, pictures=each_once([*attached, *own])))
    return result
