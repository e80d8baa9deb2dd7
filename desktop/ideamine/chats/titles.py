"""A title for a chat whose tool gave it none. Pure functions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from ideamine.chats import prose
from ideamine.chats.routine import topic

_WIDTH, _WIDTH_OF_TWO_PARTS = 100, 130
_WORDS_THAT_TELL, _WORDS_OF_A_STORY = 3, 5
_REFERENCE = re.compile(r"\b[A-Za-z]+-\d+\b|#\d+|\S{1,200}/\S+")
_NUMBERED = re.compile(r"\b[A-Za-z]{2,}-\d+\b|\bPR #\d+")
_DEED = re.compile(
    r"(?:I(?:'ve| have)? )?((?:[A-Za-z][a-z]+ed|[Mm]ade|[Ww]rote|[Rr]ewrote|[Ss]plit) .*)"
)
_PREPARING = re.compile(
    r"explore|read|understand|research|find|check|look|examine|run|analy|investigate|test for", re.I
)
# Such an opening tells how things were before.
_BACKGROUND = re.compile(
    r"\b(?:currently|at the moment|right now)\b|^to \w+ .* we\b", re.IGNORECASE
)
_REVIEW = re.compile(r"\breview(?:ing)?\b", re.IGNORECASE)
_TRACKERS = re.compile(
    r"\b(?:linear|jira|ticket|parent|discuss|brainstorm|debug|together|access)\b", re.I
)
_POINTS_AT_SOMETHING = re.compile(
    r"\b(?:this|these|those|it|my|here|things|something|stuff)\b|\bthat(?= \w+(?: \w+)?$)|why$"
    r"|lines? \d",
    re.IGNORECASE,
)
_KIND_OF_COMMIT = re.compile(r"^[a-z]+(?:\(([^)]*)\))?!?: ")
_SAYS_NOTHING = re.compile(
    r"Merge |Revert |fixup!|wip\b|.*\b(?:after rebase|gofmt|typo)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Clues:
    requests: Sequence[str]
    """The first prompt, and then those that are about something."""
    plan: str
    answer: str
    headings: Sequence[str]
    """The first of each early answer."""
    report: str
    """Of the first piece of work."""
    request_title: str
    commit_subjects: Sequence[str]
    """The largest first."""
    tasks: Sequence[str]
    branch: str
    files: Sequence[str]
    """The most edited first."""


def title(clues: Clues) -> str:
    first = next(iter(clues.requests), "")
    opening = prose.headline(first)
    if first.startswith(prose.PLAN_PROMPT) and opening:
        return prose.short(opening, _WIDTH)
    if _REVIEW.search(opening) and not _is_clear(opening):
        headings = (each for each in clues.headings if _REVIEW.search(each) and _tells(each, 2))
        if heading := next(headings, ""):
            return _placed(heading, "" if _tells(heading) else clues.branch, ())
    if _tells(clues.request_title, 2):
        return prose.short(clues.request_title, _WIDTH)
    asks = not _BACKGROUND.search(opening)
    if asks and _stands_alone(opening):
        return opening
    if better := next(_in_place_of(opening, clues, is_sound=_is_clear(opening) and asks), ""):
        return prose.short(_after_the_opening(better, opening), _WIDTH_OF_TWO_PARTS)
    if not topic(opening) and not clues.files:
        others = [*clues.headings, *map(prose.headline, (*clues.requests[1:], clues.answer))]
        opening = next(filter(_tells, others), opening)
    elif not _is_clear(opening):
        opening = prose.headline(first, is_full=True)
    if asks and _stands_alone(opening):
        return opening
    return _placed(opening or first, clues.branch, clues.files[: 1 if _tells(opening) else 2])


def _after_the_opening(better: str, opening: str) -> str:
    """The user's own first words help them to know the chat again."""
    if reference := _NUMBERED.search(opening):
        return better if _NUMBERED.search(better) else f"{reference[0].upper()}: {better}"
    adds_words = _tells(opening, 1) and set(topic(opening)) - set(topic(better))
    is_of_use = len(opening) <= _WIDTH // 2 and (adds_words or "why" in opening.lower())
    return f"{opening} → {better}" if is_of_use else better


def _in_place_of(opening: str, clues: Clues, *, is_sound: bool) -> Iterator[str]:
    """For an opening like "fix this" or "have a look at SHOP-12", the best first."""
    yield from [clues.plan] if _tells(clues.plan, 2) else ()
    subjects = (each for each in clues.commit_subjects if not _SAYS_NOTHING.match(each))
    yield from (each for each in subjects if _tells(each, 2))
    if is_sound:
        return
    named = _branch_in_words(clues.branch)
    ticket = _NUMBERED.search(opening)
    if ticket and named.startswith(ticket[0].upper()) and _tells(named, 2):
        yield named
    if not _tells(opening, _WORDS_OF_A_STORY) or _BACKGROUND.search(opening):
        # One task is a mere step. The first few, under the branch's name, show the whole.
        tasks = (re.sub(r"^\w+ \d+: ", "", each) for each in clues.tasks)
        if steps := [each for each in tasks if topic(each) and not _PREPARING.match(each)]:
            yield f"{named}: " * bool(named) + "; ".join(steps)
    if _is_clear(opening):
        return
    # The items of a report's list are details.
    lead = "\n".join(takewhile(lambda line: not prose.item(line), prose.lines(clues.report)))
    reported = (prose.unadorned(each).rstrip(".:") for each in islice(prose.sentences(lead), 3))
    for deed in (found[1] for found in map(_DEED.match, reported) if found and _tells(found[1])):
        yield _placed(deed[0].upper() + deed[1:], "", clues.files[:1])
    if not _tells(opening, 2) and not _REVIEW.search(opening):
        yield from filter(_tells, clues.headings[:2])
        if len(opening) <= _WIDTH // 2:  # Or it says enough, though in everyday words.
            later = (each for each in clues.requests[1:3] if prose.is_an_order(each))
            yield from filter(_is_clear, map(prose.headline, later))


def _branch_in_words(branch: str) -> str:
    """Nothing for a name of one word, such as "main"."""
    name = re.sub(r"^[\d-]{6,}", "", branch.rpartition("/")[2])
    words = re.sub(r"^[a-z]{2,}-\d+\b", lambda ticket: ticket[0].upper(), name)
    return re.sub(r"_|-(?!\d)", " ", words) if re.search(r"[-_]", name) else ""


def _stands_alone(text: str) -> bool:
    return _is_clear(text) and len(text) <= _WIDTH


def _is_clear(text: str) -> bool:
    return _tells(text) and not _POINTS_AT_SOMETHING.search(text)


def _tells(text: str, least: int = _WORDS_THAT_TELL) -> bool:
    """The number of a ticket tells a reader nothing."""
    words = _TRACKERS.sub(" ", _REFERENCE.sub(" ", _KIND_OF_COMMIT.sub(r"\1 ", text)))
    return len(topic(words)) >= least


def _placed(words: str, branch: str, files: Sequence[str]) -> str:
    """One "fix the tests" is told from another by its files and its branch, as far as they fit."""
    words, named = prose.short(words, _WIDTH), _branch_in_words(branch)
    is_news = _tells(named, 1) and set(topic(named)) - set(topic(words))
    names = [name for each in files if (name := re.split(r"[/\\]", each)[-1]) not in words]
    on_branch = [f"branch: {named}"] if is_news else []
    for parts in ([*names[:1], *on_branch] if on_branch else names, on_branch, names[:1]):
        if parts and len(placed := f"{words} ({', '.join(parts)})") <= _WIDTH_OF_TWO_PARTS:
            return placed
    return words
