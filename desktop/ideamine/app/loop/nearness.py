"""Whether an idea is near a text in a way that is worth telling unasked."""

from ideamine.chats.routine import topic
from ideamine.ideas.finding import Alike

_MOST_RIVALS = 1
_WORDS_THAT_SETTLE_IT, _SHARE_THAT_SETTLES_IT = 3, 0.75


def is_telling(near: Alike, text: str, *, is_a_prompt: bool = False) -> bool:
    """In one project all texts share a vocabulary, so whatever is typed is near some ideas.

    The idea has to stand out from the others, or the text has to have nearly all of its words.
    """
    theirs, ours = set(topic(near.idea.title)), set(topic(text))
    shared = len(theirs & ours)
    is_spelt_out = shared >= max(_WORDS_THAT_SETTLE_IT, _SHARE_THAT_SETTLES_IT * len(theirs))
    # Of hundreds of short prompts, some are near a short idea by chance.
    is_no_chance = shared > 1 or (shared and not near.rivals and min(len(theirs), len(ours)) > 2)
    stands_out = near.rivals <= _MOST_RIVALS and (is_no_chance or not is_a_prompt)
    return bool(theirs and ours and (stands_out or is_spelt_out))
