"""Separates prompts that have a topic from routine ones, such as "ok, commit it". English only."""

import re
from string import ascii_lowercase

from ideamine.search.words import stems, terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(stems(words.split()))


# Thanks and goodbyes. "ll", "ve" and the like are what is left of "we'll" and "I've".
_COURTESY = _stems(
    """thanks thank thx ty cheers great cool nice good perfect awesome excellent lovely amazing lgtm
    looks ok okay alright please pls bye done work job much lot very well night today now let lets
    ll ve re d m see later tomorrow enough appreciate"""
)
# Words for committing work and sending it off.
_SHIPPING = _stems(
    """commit push pr prs pull request draft open create make raise launch ship merge changes branch
    up everything git github gh remote origin main master new go ahead exit clear compact"""
)
# Words that could appear in any coding chat, whatever it is about.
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
# Single letters and small numbers are mostly picks from a list: "do B and 2".
_NO_TOPIC = _COURTESY | _SHIPPING | _GENERAL | {*ascii_lowercase, *map(str, range(100))}
# On their own these let the work go on ("yes, go ahead"), so they do not end it.
_CONSENT = _stems("yes yeah yep sure ok okay alright please pls go ahead let lets now good")
# "Ok, please commit this", "Perfect!", "that worked", or thanks anywhere in the line.
_WRAP_UP = re.compile(
    r"(?:(?:ok|okay|please|now|yes|let'?s|can you)\W+)*(?:commit|push|ship)\b"
    r"|\W*(?:great|perfect|awesome|excellent|nice|cool|brilliant|lgtm|that (?:works|worked|did))\b"
    r"|.*\b(?:thanks?|thx|cheers)\b",
    re.IGNORECASE,
)
# A sign that more is wanted: "thanks, but why?", "great, also add a test".
_FURTHER_REQUEST = re.compile(
    r"\?|\b(?:but|also|next|why|how|what|which|do (?:it|that|the)|go on|continue|add|fix|change"
    r"|make"
    r"|remove|update|write|run|try|check|look|use|show|explain|create|review|reply|respond"
    r"|start)\b",
    re.IGNORECASE,
)
# A longer prompt is taken to hold a request, however it starts.
_MAX_WRAP_UP_WORDS = 12
_MAX_WRAP_UP_CHARACTERS = 300
# Only the start of a prompt is stemmed, so that a long paste costs little.
_MAX_STEMMED_CHARACTERS = 2_000
# "[Image #1]", "[Pasted text #2 +40 lines]", or a leading "/review".
_PLACEHOLDER_OR_COMMAND = re.compile(r"\[(?:Image|Pasted text) #[^\]]*\]|^/[\w:-]+")


def topic(text: str) -> list[str]:
    """Returns the distinct stems that say what a text is about, in order."""
    return [stem for stem in dict.fromkeys(_stems_in(text)) if stem not in _NO_TOPIC]


def is_wrap_up(text: str) -> bool:
    """Returns whether a prompt only says thanks, or asks to commit and push the work."""
    if len(text) > _MAX_WRAP_UP_CHARACTERS:
        return False
    words = _stems_in(text.lstrip("/"))
    if set(words) <= _CONSENT:
        return False
    if set(words) <= _COURTESY | _SHIPPING | _CONSENT:
        return True
    is_brief = len(text.split()) <= _MAX_WRAP_UP_WORDS
    return is_brief and bool(_WRAP_UP.match(text)) and not _FURTHER_REQUEST.search(text)


def is_about_shipping(text: str) -> bool:
    """Returns whether a text is only about shipping, as "Commit these changes?" is."""
    if _stems("commit push pr merge").isdisjoint(_stems_in(text)):
        return False
    if text.startswith("Choose: "):
        return True
    # A next step may read "context → question". Only the question counts.
    topic_words = topic(text.rpartition("→")[2])
    if text.endswith("?"):
        return len(topic_words) <= 1
    return not topic_words


def _stems_in(text: str) -> list[str]:
    return stems(terms(_PLACEHOLDER_OR_COMMAND.sub(" ", text[:_MAX_STEMMED_CHARACTERS])))
