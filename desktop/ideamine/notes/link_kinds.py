"""Infers the kind of a link, such as `depends_on`, from the words before it or its heading."""

import re
from typing import NamedTuple

REFERENCES = "references"
"""The kind of a link that no phrase says more about."""
SUPERSEDES = "supersedes"
LINK_MARK = "\0"
"""Stands for an earlier link in the text before a link. No readable note has a NUL."""


class LinkKind(NamedTuple):
    kind: str
    is_reversed: bool = False
    """Whether the note that is linked to is the subject, as in "superseded by"."""


# The phrases that introduce each kind. None may have a capturing group: see `_PHRASE`.
_PHRASES = {
    LinkKind(SUPERSEDES, True): (
        r"(?:superseded|replaced|obsoleted)(?: (?:on|in) [\w ,]{4,20})? (?:by|with)"
        "|deprecated in favou?r of|successor"
    ),
    LinkKind(SUPERSEDES): "supersedes?|superseding|replaces|obsoletes|predecessor",
    LinkKind("caused_by"): "(?:caused|triggered) by|due to|because of|root cause|causes?(?= ?:)",
    LinkKind("caused_by", True): "causes|caused|leads to|led to|results in",
    LinkKind("fixed_by"): "(?:fixed|solved|resolved) (?:by|in|with)|fix|solution|workaround",
    LinkKind("fixed_by", True): "fixes|solves|resolves|(?:fix|solution|workaround) for",
    LinkKind("same_as"): "same as|duplicates?(?: of)?|identical to",
    LinkKind("depends_on"): (
        "depends on|depending on|requires?|blocked by|built on|relies on|needs"
        "|dependenc(?:y|ies)|prerequisites?"
    ),
    LinkKind("depends_on", True): "(?:required|needed|used) by|blocks",
    LinkKind("part_of"): "part of|belongs to|parent|up(?= ?:)",
    LinkKind("example_of"): "(?:example|instance) of",
    LinkKind("related_to"): "related(?: to| notes?| links?)?|see also|similar to",
}
_KINDS = list(_PHRASES)
# What may stand between a phrase and its link, as in "depends on the new [[parser]]".
_FILLER = r"(?:\W+(?:the|an?|our|my|is|was|in|see|note|old|new))*\W*"
# A phrase at the end of a text. There is one group for each of `_KINDS`, in that order.
_PHRASE = re.compile(rf"\b(?:{'|'.join(f'({phrase})' for phrase in _PHRASES.values())}){_FILLER}$")

# The "not" of "is not caused by", and of "does not really require".
_NEGATION = re.compile(r"(?:\bnot|n['’]t|\bnever|\bno longer)(?: \w+)? $")
# The "[[A]] is" of "[[A]] is replaced by [[B]]", where this note only reports on two others.
_OTHER_NOTE_AS_SUBJECT = re.compile(rf"{LINK_MARK} (?:(?:is|was|has been|now) )*$")
# A subject that means the whole note: "This ADR was", "Status", or nothing at all.
_WHOLE_NOTE_AS_SUBJECT = re.compile(
    r"\W*(?:(?:this|it|status|note|page|doc|document|adr|rfc|decision|plan|design|guide|approach"
    r"|proposal|one|is|was|has|been|now|also|and|outdated|obsolete|deprecated|\d+)\b\W*)*"
)
# The "[[A]], [[B]] and" before a third link.
_EARLIER_LINKS_OF_A_LIST = re.compile(rf"(?:{LINK_MARK}(?:[\s,;&\"'*-]|and\b|or\b)*)+$")
# Lets the keys `dependsOn`, `depends_on` and `depends-on` all read as "depends on".
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[^\S\n]+|[_-]")
# How far back from a link its phrase and subject are looked for.
_LOOKBACK_CHARACTERS = 160


def link_kind(before: str, heading: str = "") -> LinkKind:
    """Returns the kind of a link, given the text before it with `LINK_MARK` for each other link.

    All links of a list get the kind of the first. A link with no word before it gets the kind that
    its `heading` names.
    """
    spaced = _WORD_BREAK.sub(" ", before[-_LOOKBACK_CHARACTERS:]).lower()
    words = _EARLIER_LINKS_OF_A_LIST.sub("", spaced).rstrip()
    phrase = _PHRASE.search(words.replace("\n", " "))
    if not phrase:
        if heading and not re.search(r"\w", words):
            return link_kind(f"{heading}:")
        return LinkKind(REFERENCES)

    subject = words[: phrase.start()]
    if _NEGATION.search(subject) or _OTHER_NOTE_AS_SUBJECT.search(subject):
        return LinkKind(REFERENCES)

    kind = _KINDS[(phrase.lastindex or 1) - 1]
    if kind.kind == SUPERSEDES:
        # This kind changes what recall shows, so "the retry loop was replaced by" must not count.
        clause = re.split(r"[.!;:|\n]", subject)[-1]
        if not _WHOLE_NOTE_AS_SUBJECT.fullmatch(clause):
            return LinkKind(REFERENCES)
    return kind
