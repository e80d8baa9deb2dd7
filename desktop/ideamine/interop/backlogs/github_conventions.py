"""What people on GitHub say by convention: priority and size in labels, blockers in the body."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ideamine.base.github_addresses import PUBLIC_HOST, IssueAddress, RepositoryAddress
from ideamine.ideas.model import Size

# The words of a label that say what it rates, as in "priority: high", "P-low" and "size/XL".
_PRIORITY_WORDS = {"priority", "prio", "pri", "p"}
_SIZE_WORDS = {"size", "effort"}
_IMPACTS = {
    5: ("0", "critical", "urgent", "highest", "blocker", "top"),
    4: ("1", "high", "major", "important", "soon"),
    3: ("2", "medium", "med", "normal", "moderate", "longterm"),
    2: ("3", "low", "minor", "backlog"),
    1: ("4", "5", "lowest", "trivial"),
}
_IMPACT_BY_WORD = {word: impact for impact, words in _IMPACTS.items() for word in words}
# These are a priority even with no word that says so.
_PRIORITY_LABELS = (["critical"], ["urgent"])
_SIZE_BY_WORD = {size: size for size in ("xs", "s", "m", "l", "xl")}
_SIZE_BY_WORD |= {"xxl": "xl", "small": "s", "medium": "m", "large": "l"}

_REFERENCE = (
    r"(?:https?://[\w.-]+/[\w.-]+/[\w.-]+/issues/\d{1,10}|(?:[\w.-]+/[\w.-]+)?#\d{1,10})(?!\w)"
)
_REFERENCES = re.compile(_REFERENCE)
# One of a list, perhaps as a link and with a remark: "issue #3 (the schema)" or "[#3](address)".
_LISTED = rf"(?:issues? )?[\[*_]*{_REFERENCE}[\]*_]*(?: ?\([^()\n]*\))?"
_IN_A_ROW = re.compile(rf"[ :*_]*{_LISTED}(?:(?:[ ,&+/]|and )+{_LISTED})*", re.IGNORECASE)
_LIST_BELOW = re.compile(r"[ :*_]*\n\s*((?:[ \t]*(?:[-*+]|\d+\.|#(?=\d)).*\n?)+)")
_LIST_ITEM = re.compile(rf"(?m)^[ \t]*(?:(?:[-*+]|\d+\.) +)?(?:\[[ xX]\] +)?({_LISTED})")
_BLOCKED_BY = re.compile(
    r"(?i)\b(?:blocked[ -](?:by|on)|depend(?:s|ent)[ -](?:up)?on|dependencies|requires)"
)
_BLOCKS = re.compile(r"(?im)^[ \t>*_#-]*(?:this (?:issue )?)?block(?:s|ing)\b")
# The start of a sentence that denies the blocking, or is about another issue's.
_NOT_THIS_ISSUE = re.compile(r"(?i)(?:\b(?:not|no longer|never|was|previously)|n['’]t|#\d+)\b")
# Code, the hints of a template, and what was struck out.
_NOT_MEANT = re.compile(r"(?s)```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|`[^`\n]*`|~~[^~\n]*~~")
# How far back the start of a sentence is looked for.
_SENTENCE_CHARACTERS = 120


def impact_of(labels: Sequence[str]) -> int | None:
    """Returns the highest priority that these labels give."""
    impacts = []
    for words in map(_words, labels):
        if _PRIORITY_WORDS.intersection(words) or words in _PRIORITY_LABELS:
            # The last word is the most exact, as in "priority/important-longterm".
            impacts += [_IMPACT_BY_WORD[word] for word in words if word in _IMPACT_BY_WORD][-1:]
    return max(impacts, default=None)


def size_of(labels: Sequence[str]) -> Size | None:
    for words in map(_words, labels):
        if len(words) == 2 and words[0] in _SIZE_WORDS and words[1] in _SIZE_BY_WORD:
            return cast(Size, _SIZE_BY_WORD[words[1]])
    return None


def blockers_in(body: str, own: IssueAddress | None) -> list[str]:
    """Returns the keys of the issues that a body names after words such as "Blocked by"."""
    return list(_named_after(_BLOCKED_BY, body, own))


def blocked_in(body: str, own: IssueAddress | None) -> list[str]:
    """Returns the keys of the issues that a body names in a line that starts with "Blocks"."""
    return list(_named_after(_BLOCKS, body, own))


def key_beside(own: IssueAddress | None, number: int) -> str:
    """Returns the key of another issue in the same repository, which may be unknown."""
    return IssueAddress(own.repository, number).key if own else f"#{number}"


def _words(label: str) -> list[str]:
    """Splits a label into words, and "P1" into two. An emoji such as ":fire:" is none."""
    plain = re.sub(r"(?<!\w):\w+:", "", label.lower())
    return re.findall(r"[^\W_]+", re.sub(r"\b([a-z]+)(\d)\b(?!\.\w)", r"\1 \2", plain))


def _named_after(phrase: re.Pattern[str], body: str, own: IssueAddress | None) -> Iterator[str]:
    if not (("#" in body or "/issues/" in body) and phrase.search(body)):  # True of few bodies.
        return
    text = _NOT_MEANT.sub("", body.replace("\r\n", "\n"))
    for match in phrase.finditer(text):
        before = text[max(match.start() - _SENTENCE_CHARACTERS, 0) : match.start()]
        if _NOT_THIS_ISSUE.search(re.split(r"[.;!?|·]\s|\n|\b(?:and|but)\b", before)[-1]):
            continue
        if row := _IN_A_ROW.match(text, match.end()):
            named = row[0]
        elif below := _LIST_BELOW.match(text, match.end()):
            named = " ".join(_LIST_ITEM.findall(below[1]))
        else:
            continue
        for reference in _REFERENCES.findall(re.sub(r"\([^()]*\)", "", named)):
            yield _key_of(reference, own)


def _key_of(reference: str, own: IssueAddress | None) -> str:
    if address := IssueAddress.from_url(reference):
        return address.key
    repository, _, number = reference.partition("#")
    if not repository:
        return key_beside(own, int(number))
    host = own.repository.host if own else PUBLIC_HOST
    return IssueAddress(RepositoryAddress(host, *repository.split("/")), int(number)).key
