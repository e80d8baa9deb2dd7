"""How two notes are connected, and what kind of link the words around it suggest."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby, pairwise
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.base.clock import parse_time
from ideamine.search.index import IN_LIST

REFERENCES = "references"
SUPERSEDES = "supersedes"
_LEAD_IN = r"(?:\W+(?:the|an?|our|my|is|was|in|see|note|old|new))*\W*"
_DENIED = re.compile(r"(?:\bnot|n['’]t|\bnever|\bno longer)(?: \w+)? $")
_THIS_NOTE = re.compile(
    r"\W*(?:(?:this|it|status|note|page|doc|document|adr|rfc|decision|plan|design|guide|approach"
    r"|proposal|one|is|was|has|been|now|also|and|outdated|obsolete|deprecated|\d+)\b\W*)*"
)
_LINK = "\0"

# A tag on more notes than this says little about any two of them.
_MOST_SHARING_A_TAG = 8
_LONGEST_GAP_DAYS = 3
_MOST_SUCCESSORS = 8


class LinkKind(NamedTuple):
    kind: str
    is_reversed: bool = False
    """The note that is linked to is the subject, as in "superseded by"."""


_CUES = {
    LinkKind(
        SUPERSEDES, True
    ): "(?:superseded|replaced|obsoleted)(?: (?:on|in) [\\w ,]{4,20})? (?:by|with)"
    "|deprecated in favou?r of|successor",
    LinkKind(SUPERSEDES): "supersedes?|superseding|replaces|obsoletes|predecessor",
    LinkKind("caused_by"): "(?:caused|triggered) by|due to|because of|root cause|causes?(?= ?:)",
    LinkKind("caused_by", True): "causes|caused|leads to|led to|results in",
    LinkKind("fixed_by"): "(?:fixed|solved|resolved) (?:by|in|with)|fix|solution|workaround",
    LinkKind("fixed_by", True): "fixes|solves|resolves|(?:fix|solution|workaround) for",
    LinkKind("same_as"): "same as|duplicates?(?: of)?|identical to",
    LinkKind("depends_on"): "depends on|depending on|requires?|blocked by|built on|relies on|needs"
    "|dependenc(?:y|ies)|prerequisites?",
    LinkKind("depends_on", True): "(?:required|needed|used) by|blocks",
    LinkKind("part_of"): "part of|belongs to|parent|up(?= ?:)",
    LinkKind("example_of"): "(?:example|instance) of",
    LinkKind("related_to"): "related(?: to| notes?| links?)?|see also|similar to",
}
_BEFORE_A_LINK = re.compile(rf"\b(?:{'|'.join(f'({cue})' for cue in _CUES.values())}){_LEAD_IN}$")
_LIST_OF_LINKS = re.compile(rf"(?:{_LINK}(?:[\s,;&\"'*-]|and\b|or\b)*)+$")


def link_kind(before: str, heading: str = "") -> LinkKind:
    """In `before`, a NUL stands for each earlier link. A list of links shares its cue."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\S\n]+|[_-]", " ", before[-160:]).lower()
    words = _LIST_OF_LINKS.sub("", spaced).rstrip()
    if not (cue := _BEFORE_A_LINK.search(words.replace("\n", " "))):
        is_bare = not re.search(r"\w", words)
        return link_kind(f"{heading}:") if heading and is_bare else LinkKind(REFERENCES)
    subject = words[: cue.start()]
    # In "[[A]] is replaced by [[B]]" this note only tells of two others.
    is_about_others = re.search(rf"{_LINK} (?:(?:is|was|has been|now) )*$", subject)
    if _DENIED.search(subject) or is_about_others:
        return LinkKind(REFERENCES)
    meaning = list(_CUES)[(cue.lastindex or 1) - 1]
    # This one changes what recall shows, so the whole note must be what is spoken of.
    clause = re.split(r"[.!;:|\n]", subject)[-1]
    is_of_a_part = meaning.kind == SUPERSEDES and not _THIS_NOTE.fullmatch(clause)
    return LinkKind(REFERENCES) if is_of_a_part else meaning


class Edge(NamedTuple):
    """It reads as a sentence: the source `kind` the target."""

    source: str
    target: str
    kind: str
    weight: float
    detail: str = ""
    written_in: str | None = None
    """For a link, the note that holds it."""

    def beyond(self, path: str) -> str:
        return self.target if path == self.source else self.source


def links(db: Connection, around: Sequence[str] | None = None) -> list[Edge]:
    query = (
        "SELECT source, target, kind, is_reversed, context FROM note_links WHERE source != target"
    )
    if around is None:
        rows = db.execute(query)
    else:
        listed = json.dumps(around)
        rows = db.execute(f"{query} AND (source {IN_LIST} OR target {IN_LIST})", (listed, listed))
    return [
        Edge(target, source, kind, 1, context, source)
        if is_reversed
        else Edge(source, target, kind, 1, context, source)
        for source, target, kind, is_reversed, context in rows
    ]


def linked_pairs(db: Connection, most: int) -> list[tuple[str, str]]:
    query = "SELECT source, target FROM note_links WHERE source != target LIMIT ?"
    return list(map(tuple, db.execute(query, (most,))))


def successors(db: Connection, paths: Sequence[str]) -> dict[str, str]:
    """For those that are superseded, the last of the line. In a ring there is none."""
    query = f"""
        SELECT target, source FROM note_links WHERE target {IN_LIST}
            AND kind = '{SUPERSEDES}' AND NOT is_reversed AND source != target
        UNION SELECT source, target FROM note_links WHERE source {IN_LIST}
            AND kind = '{SUPERSEDES}' AND is_reversed AND source != target
    """
    last = {path: path for path in paths}
    for _ in range(_MOST_SUCCESSORS):
        listed = json.dumps(list(last.values()))
        if not (following := dict(db.execute(query, (listed, listed)).fetchall())):
            break
        last = {path: following.get(end, end) for path, end in last.items()}
    return {path: end for path, end in last.items() if end != path and end not in following}


def by_tag(db: Connection) -> Iterator[Edge]:
    rows = db.execute("SELECT tag, path FROM note_tags ORDER BY tag, path")
    for tag, group in groupby(rows, lambda row: row[0]):
        if len(paths := [row[1] for row in group]) <= _MOST_SHARING_A_TAG:
            weight = 0.5 / math.log2(2 + len(paths))
            yield from (Edge(*pair, "tag", weight, f"#{tag}") for pair in combinations(paths, 2))


def by_time(db: Connection) -> Iterator[Edge]:
    """Between the days of a journal: the dated notes of one folder."""
    rows = db.execute("SELECT path, day FROM note_files WHERE is_dated")
    dated = sorted((path.rpartition("/")[0], day, path) for path, day in rows)
    for (folder, earlier, first), (same, later, second) in pairwise(dated):
        gap = parse_time(later) - parse_time(earlier)
        if folder == same and gap.days <= _LONGEST_GAP_DAYS:
            yield Edge(first, second, "timeline", 0.2)


def by_meaning(pairs: Iterable[tuple[str, str, float]]) -> Iterator[Edge]:
    cosines = {(min(a, b), max(a, b)): cosine for a, b, cosine in pairs}
    return (Edge(*pair, "similar", 0.6 * c, f"{c:.2f}") for pair, c in cosines.items())


def by_recall(pairs: Iterable[tuple[str, str, int]]) -> Iterator[Edge]:
    return (Edge(a, b, "recalled_together", 0.4, f"in {chats} chats") for a, b, chats in pairs)
