"""Tells a prompt that is about something from one that only keeps the work going. English only."""

import re
from string import ascii_lowercase

from ideamine.search.words import stems, terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(stems(words.split()))


_COURTESY = _stems(
    """thanks thank thx ty cheers great cool nice good perfect awesome excellent lovely amazing lgtm
    looks ok okay alright please pls bye done work job much lot very well night today now let lets
    ll ve re d m see later tomorrow enough appreciate"""
)
_SHIPPING = _stems(
    """commit push pr prs pull request draft open create make raise launch ship merge changes branch
    up everything git github gh remote origin main master new go ahead exit clear compact"""
)
_GENERAL = _stems(
    """yes yeah yep yup sure no nope nah hmm oh hey hi hello um uh ah wait sorry actually don doesn
    didn isn try again continue proceed carry keep going resume retry start stop finish implement
    apply fix fixes add update remove change check review look have take run rerun test tests lint
    linter linting fmt format build ci code errors error issues issue problem fail failing failures
    broken pass passing comments comment feedback address respond reply resolve conflicts rebase
    diff status latest last first next one ones both other others rest more still anything else
    something thing things stuff way option plan task step idea think want need like use get got
    give show tell explain mean happen why right wrong fine sounds sense agree same here out off
    back before over only own current local uncommitted recent made undo revert skip leave help
    maybe really quick quickly bit little files file clean cleanup simplify sure verify double
    summary summarize description message ready remaining left found findings suggestions"""
)
_NO_TOPIC = _COURTESY | _SHIPPING | _GENERAL | {*ascii_lowercase, *map(str, range(100))}
_CONSENT = _stems("yes yeah yep sure ok okay alright please pls go ahead let lets now good")
_WRAPS_UP = re.compile(
    r"(?:(?:ok|okay|please|now|yes|let'?s|can you)\W+)*(?:commit|push|ship)\b"
    r"|\W*(?:great|perfect|awesome|excellent|nice|cool|brilliant|lgtm|that (?:works|worked|did))\b"
    r"|.*\b(?:thanks?|thx|cheers)\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"\?|\b(?:but|also|next|why|how|what|which|do (?:it|that|the)|go on|continue|add|fix|change"
    r"|make"
    r"|remove|update|write|run|try|check|look|use|show|explain|create|review|reply|respond"
    r"|start)\b",
    re.IGNORECASE,
)
_WORDS_OF_A_WRAP_UP, _LONGEST_WRAP_UP = 12, 300
_NOT_WORDS = re.compile(r"\[(?:Image|Pasted text) #[^\]]*\]|^/[\w:-]+")


def topic(text: str) -> list[str]:
    """The stems that say what it is about."""
    return [stem for stem in dict.fromkeys(_words(text)) if stem not in _NO_TOPIC]


def wraps_up(text: str) -> bool:
    """Whether it only thanks, or has the work committed and sent off."""
    if len(text) > _LONGEST_WRAP_UP:
        return False
    words = _words(text.lstrip("/"))
    if set(words) <= _CONSENT:
        return False
    if set(words) <= _COURTESY | _SHIPPING | _CONSENT:
        return True
    is_brief = len(text.split()) <= _WORDS_OF_A_WRAP_UP
    return is_brief and bool(_WRAPS_UP.match(text)) and not _GOES_ON.search(text)


def is_about_shipping(text: str) -> bool:
    """Such as "Commit these changes?" or "Push, and open a PR"."""
    ships = not _stems("commit push pr merge").isdisjoint(_words(text))
    return ships and (
        text.startswith("Choose: ") or len(topic(text.rpartition("→")[2])) <= text.endswith("?")
    )


def _words(text: str) -> list[str]:
    return stems(terms(_NOT_WORDS.sub(" ", text[:2_000])))
