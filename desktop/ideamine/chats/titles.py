"""Makes a title for a chat whose tool gave it none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from ideamine.chats import prose
from ideamine.chats.routine import topic

# In characters. A title of two parts is "opening → better words", or "words (file, branch)".
_MAX_TITLE = 100
_MAX_TWO_PART_TITLE = 130
# With this many topic words, a text is informative enough for a title.
_MIN_TOPIC_WORDS = 3
# An opening with this many says more than the chat's task list would.
_DETAILED_OPENING_WORDS = 5
# "SHOP-12", "#12" or "src/tax.py", none of which says what the work was.
_REFERENCE = re.compile(r"\b[A-Za-z]+-\d+\b|#\d+|\S{1,200}/\S+")
# "SHOP-12" or "PR #12".
_TICKET = re.compile(r"\b[A-Za-z]{2,}-\d+\b|\bPR #\d+")
# "I've added paging to the cart". The group starts at the verb.
_REPORTED_ACTION = re.compile(
    r"(?:I(?:'ve| have)? )?((?:[A-Za-z][a-z]+ed|[Mm]ade|[Ww]rote|[Rr]ewrote|[Ss]plit) .*)"
)
# A task that starts like "Explore the code base" or "Run the tests".
_PREPARATORY_TASK = re.compile(
    r"explore|read|understand|research|find|check|look|examine|run|analy|investigate|test for", re.I
)
# An opening that says how things were before: "Currently the cart…", "To log in we…".
_BACKGROUND = re.compile(
    r"\b(?:currently|at the moment|right now)\b|^to \w+ .* we\b", re.IGNORECASE
)
# "Review this branch".
_REVIEW = re.compile(r"\breview(?:ing)?\b", re.IGNORECASE)
# Words on how the work is organized, not on what it is: "discuss the Jira ticket".
_PROCESS_WORD = re.compile(
    r"\b(?:linear|jira|ticket|parent|discuss|brainstorm|debug|together|access)\b", re.I
)
# A pointer to something that a title's reader cannot see: "fix this", "line 40".
_VAGUE_REFERENCE = re.compile(
    r"\b(?:this|these|those|it|my|here|things|something|stuff)\b|\bthat(?= \w+(?: \w+)?$)|why$"
    r"|lines? \d",
    re.IGNORECASE,
)
# "fix(cart): ". The group is the scope, which does say something.
_COMMIT_PREFIX = re.compile(r"^[a-z]+(?:\(([^)]*)\))?!?: ")
# "Merge main", "wip", "Fix a typo".
_ROUTINE_COMMIT = re.compile(
    r"Merge |Revert |fixup!|wip\b|.*\b(?:after rebase|gofmt|typo)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Clues:
    """The parts of a chat that a title can be made from."""

    requests: Sequence[str]
    """The first prompt, and then those that have a topic."""
    plan: str
    answer: str
    headings: Sequence[str]
    """The first heading of each early answer."""
    report: str
    """The answer that reported the first piece of work."""
    pull_request_title: str
    commit_subjects: Sequence[str]
    """The largest first."""
    tasks: Sequence[str]
    branch: str
    files: Sequence[str]
    """The most edited first."""


def make_title(clues: Clues) -> str:
    """Returns the chat's opening request if that is clear, and otherwise the best other clue."""
    first_request = next(iter(clues.requests), "")
    opening = prose.headline(first_request)

    # A plan, a review and a pull request come with a name of their own.
    if first_request.startswith(prose.PLAN_PROMPT) and opening:
        return prose.shorten_line(opening, _MAX_TITLE)
    if _REVIEW.search(opening) and not _is_clear(opening):
        for heading in clues.headings:
            if _REVIEW.search(heading) and _is_informative(heading, 2):
                branch = "" if _is_informative(heading) else clues.branch
                return _with_location(heading, branch, ())
    if _is_informative(clues.pull_request_title, 2):
        return prose.shorten_line(clues.pull_request_title, _MAX_TITLE)

    is_background = bool(_BACKGROUND.search(opening))
    if not is_background and _stands_alone(opening):
        return opening
    if alternative := next(_alternatives(opening, clues), ""):
        return prose.shorten_line(_join_with_opening(alternative, opening), _MAX_TWO_PART_TITLE)

    # Nothing better is at hand, so more of the conversation itself has to do.
    if not topic(opening) and not clues.files:
        others = [*clues.headings, *map(prose.headline, (*clues.requests[1:], clues.answer))]
        opening = next(filter(_is_informative, others), opening)
    elif not _is_clear(opening):
        opening = prose.headline(first_request, is_full=True)
    if not is_background and _stands_alone(opening):
        return opening
    file_count = 1 if _is_informative(opening) else 2
    return _with_location(opening or first_request, clues.branch, clues.files[:file_count])


def _join_with_opening(title: str, opening: str) -> str:
    """Puts the opening, or its ticket, before a title: users know a chat by their own words."""
    if ticket := _TICKET.search(opening):
        if _TICKET.search(title):
            return title
        return f"{ticket[0].upper()}: {title}"
    adds_words = _is_informative(opening, 1) and set(topic(opening)) - set(topic(title))
    if len(opening) <= _MAX_TITLE // 2 and (adds_words or "why" in opening.lower()):
        return f"{opening} → {title}"
    return title


def _alternatives(opening: str, clues: Clues) -> Iterator[str]:
    """Yields titles to replace an opening like "fix this" or "look at SHOP-12", the best first."""
    if _is_informative(clues.plan, 2):
        yield clues.plan
    for subject in clues.commit_subjects:
        if not _ROUTINE_COMMIT.match(subject) and _is_informative(subject, 2):
            yield subject

    # A clear request that is merely too long is better than any of the rest.
    is_background = _BACKGROUND.search(opening)
    if _is_clear(opening) and not is_background:
        return
    branch = _branch_in_words(clues.branch)
    ticket = _TICKET.search(opening)
    if ticket and branch.startswith(ticket[0].upper()) and _is_informative(branch, 2):
        yield branch
    if is_background or not _is_informative(opening, _DETAILED_OPENING_WORDS):
        yield from _title_from_tasks(clues.tasks, branch)

    if _is_clear(opening):
        return
    yield from _titles_from_report(clues)
    if not _is_informative(opening, 2) and not _REVIEW.search(opening):
        yield from filter(_is_informative, clues.headings[:2])
        # A longer opening says enough, though in everyday words.
        if len(opening) <= _MAX_TITLE // 2:
            instructions = filter(prose.is_instruction, clues.requests[1:3])
            yield from filter(_is_clear, map(prose.headline, instructions))


def _title_from_tasks(tasks: Sequence[str], branch: str) -> Iterator[str]:
    """Yields the tasks joined after the branch's name, since one task alone is a mere step."""
    unnumbered = (re.sub(r"^\w+ \d+: ", "", task) for task in tasks)  # "Task 1: ", "Phase 2: "
    steps = "; ".join(
        task for task in unnumbered if topic(task) and not _PREPARATORY_TASK.match(task)
    )
    if steps:
        yield f"{branch}: {steps}" if branch else steps


def _titles_from_report(clues: Clues) -> Iterator[str]:
    """Yields the sentences at the start of the first report that say what was done."""
    # The items of a report's list are details.
    lead = "\n".join(takewhile(lambda line: not prose.list_item(line), prose.lines(clues.report)))
    for sentence in islice(prose.sentences(lead), 3):
        reported = _REPORTED_ACTION.match(prose.strip_pleasantries(sentence).rstrip(".:"))
        if reported and _is_informative(reported[1]):
            action = reported[1]
            yield _with_location(action[0].upper() + action[1:], "", clues.files[:1])


def _branch_in_words(branch: str) -> str:
    """Turns "ann/shop-12-fix-rates" into "SHOP-12 fix rates". One word, like "main", gives ""."""
    name = re.sub(r"^[\d-]{6,}", "", branch.rpartition("/")[2])  # Without a leading date.
    if not re.search(r"[-_]", name):
        return ""
    name = re.sub(r"^[a-z]{2,}-\d+\b", lambda ticket: ticket[0].upper(), name)
    return re.sub(r"_|-(?!\d)", " ", name)


def _stands_alone(text: str) -> bool:
    """Returns whether a text can be the title just as it is."""
    return _is_clear(text) and len(text) <= _MAX_TITLE


def _is_clear(text: str) -> bool:
    """Returns whether a text is informative and can be understood outside its chat."""
    return _is_informative(text) and not _VAGUE_REFERENCE.search(text)


def _is_informative(text: str, min_words: int = _MIN_TOPIC_WORDS) -> bool:
    """Returns whether a text has enough topic words, not counting tickets and paths."""
    words = _PROCESS_WORD.sub(" ", _REFERENCE.sub(" ", _COMMIT_PREFIX.sub(r"\1 ", text)))
    return len(topic(words)) >= min_words


def _with_location(title: str, branch: str, files: Sequence[str]) -> str:
    """Adds files and the branch as far as they fit, to tell one "fix the tests" from another."""
    title = prose.shorten_line(title, _MAX_TITLE)
    names = [re.split(r"[/\\]", path)[-1] for path in files]
    names = [name for name in names if name not in title]
    branch = _branch_in_words(branch)
    # The suffixes to try, the fullest first.
    if _is_informative(branch, 1) and set(topic(branch)) - set(topic(title)):
        label = f"branch: {branch}"
        suffixes = [[*names[:1], label], [label], names[:1]]
    else:
        suffixes = [names, names[:1]]
    for parts in suffixes:
        located = f"{title} ({', '.join(parts)})"
        if parts and len(located) <= _MAX_TWO_PART_TITLE:
            return located
    return title
