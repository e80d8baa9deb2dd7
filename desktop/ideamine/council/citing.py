"""Holds what a model says against the sources that were fetched. Pure functions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from ideamine.base.text import printable
from ideamine.council.research.sources import Research, Source

NO_LINK, NO_QUOTE = "(link removed: not fetched)", "(quote removed: not in its source)"
NO_FIGURE = "(figure removed: in no source)"

VERBATIM = {"verbatim": True}
"""For a field that is no Markdown: a title, or a prompt. It loses only unfetched addresses."""
A_TARGET = {"target": True}
"""For a field whose figures are aims, and no claims."""

_SHORTEST_QUOTE = 8
_CODE = re.compile(r"(^```[^`\n]*\n(?s:.*?)^```$|`[^`\n]+`)", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\(((?:\w+:|www\.|//)(?:[^()\n]|\([^()\n]*\))*)\)")
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"`\[\]]*[^\s<>\"`\[\].,;:!?)']", re.IGNORECASE)
_OWN_MACHINE = re.compile(r"https?://(localhost|127\.0\.0\.1)(:\d+)?(/|$)")
_CITATION = re.compile(r" ?\[(S\d+(?:, ?S?\d+)*)\]")
# Fewer words are a name or a label.
_QUOTED = re.compile(r'["“]([^"“”\n]*)["”]|^ *> *([^\["“]+)')
_FEWEST_QUOTED_WORDS = 4
_STATISTIC = re.compile(
    r"[$€£]?(?<![\w.,])(?:\d[\d,.]{0,20} ?(?:%|(?:[kKMB]|bn|million|billion)\b)"
    r"|\d{1,3}(?:,\d{3})+|\d{5,}\b)"
)
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Quote:
    source: int
    quote: str


@dataclass(frozen=True)
class Finding:
    name: str
    text: str
    evidence: list[Quote]


def checked(value: _Value, research: Research, brief: str = "") -> _Value:
    """A model's whole answer, less every link, quote and record that the sources do not bear out.

    A record with `evidence` needs one true quote, or it goes, and its statistics need a source.
    What the user has written in the `brief` is no invention.
    """
    return next(_checked(value, _Basis(research, brief), is_a_claim=False), value)


@dataclass(frozen=True)
class _Basis:
    research: Research
    brief: str

    @cached_property
    def addresses(self) -> set[str]:
        given = " ".join([self.brief, *(source.url for source in self.research.sources)])
        return {url.rstrip("/") for url in _URL.findall(given)}

    @cached_property
    def figures(self) -> set[str]:
        said = (f"{source.title} {source.text}" for source in self.research.sources)
        return _figures(" ".join([self.brief, *said]))


def _checked(value: Any, basis: _Basis, *, is_a_claim: bool) -> Iterator[Any]:
    if isinstance(value, str):
        yield _prose(value, basis, is_a_claim)
    elif isinstance(value, list):
        yield [kept for item in value for kept in _checked(item, basis, is_a_claim=is_a_claim)]
    elif isinstance(value, Quote):
        if _holds(basis.research.source(value.source), value.quote):
            yield replace(value, quote=" ".join(value.quote.split()).strip('"“”'))
    elif is_dataclass(value) and not isinstance(value, type):
        is_a_claim, parts = is_a_claim or hasattr(value, "evidence"), {}
        for part in fields(value):
            given, claims = getattr(value, part.name), is_a_claim and part.metadata != A_TARGET
            if part.metadata != VERBATIM:
                parts[part.name] = next(_checked(given, basis, is_a_claim=claims), given)
            elif isinstance(given, list):
                parts[part.name] = [_with_known_addresses(each, basis) for each in given]
            else:
                parts[part.name] = _with_known_addresses(given, basis)
        if parts.get("evidence", True):
            yield replace(value, **parts)
    else:
        yield value


def _with_known_addresses(text: str, basis: _Basis) -> str:
    """Remove each address that was not fetched, is not in the brief, and is not this machine's."""

    def address(found: re.Match[str]) -> str:
        is_sound = found[0].rstrip("/") in basis.addresses or _OWN_MACHINE.match(found[0])
        return found[0] if is_sound else NO_LINK

    return _URL.sub(address, text)


def _prose(text: str, basis: _Basis, is_a_claim: bool) -> str:
    """Markdown that loads nothing, and can pass for none of our own headings."""

    def outside_code(part: str) -> str:
        part = _with_known_addresses(_LINK.sub(r"\1 (\2)", part), basis)
        part = part.replace(f"({NO_LINK})", NO_LINK)
        part = "\n".join(_line(each, basis, is_a_claim) for each in part.split("\n"))
        part = re.sub(r"(?m)^ {0,3}#{1,3}(?=\s)", "####", part)
        # A backslash that is there already would undo ours.
        return re.sub(r"(?<!\\)\\*(<(?=[a-zA-Z/!?])|(?<=\])[(:]|`(?=``))", r"\\\1", part)

    parts = _CODE.split(printable(text.strip()))
    return "".join(part if at % 2 else outside_code(part) for at, part in enumerate(parts))


def _line(line: str, basis: _Basis, is_a_claim: bool) -> str:
    """A line that cites anything answers for each quotation and statistic in it."""
    source = basis.research.source
    cited = [int(n[:9]) for each in _CITATION.findall(line) for n in re.findall(r"\d+", each)]

    def quotation(found: re.Match[str]) -> str:
        words = found[1] or found[2] or ""
        is_short = len(words.split()) < _FEWEST_QUOTED_WORDS
        return found[0] if is_short or any(_holds(source(n), words) for n in cited) else NO_QUOTE

    def statistic(found: re.Match[str]) -> str:
        return found[0] if _figures(found[0]) <= basis.figures else NO_FIGURE

    def citation(found: re.Match[str]) -> str:
        numbers = (int(each[:9]) for each in re.findall(r"\d+", found[1]))
        return "".join(f" [S{number}]" for number in numbers if source(number))

    line = _QUOTED.sub(quotation, line) if cited else line
    if cited or is_a_claim:
        words = re.split(r"(?<!\S)(\S*://\S+)", line)
        line = "".join(w if at % 2 else _STATISTIC.sub(statistic, w) for at, w in enumerate(words))
    return _CITATION.sub(citation, line)


def has_sourced_figures(text: str, evidence: Iterable[Quote], research: Research) -> bool:
    """Whether each number in it stands in a source that is quoted."""
    sources = filter(None, (research.source(each.source) for each in evidence))
    said = " ".join(f"{each.title} {each.text} {each.day}" for each in sources)
    return _figures(_CITATION.sub("", text)) <= _figures(said)


def sources_of(evidence: Iterable[Quote]) -> list[int]:
    return sorted({each.source for each in evidence})


def _figures(text: str) -> set[str]:
    found = re.findall(r"(?<![^\W\d])\d+(?:[.,]\d+)*", text)
    return {each.replace(",", "").removesuffix(".00") for each in found}


def _holds(source: Source | None, quote: str) -> bool:
    def bare(text: str) -> str:
        return " ".join(re.sub(r"[\"'“”‘’]", "", text.casefold()).split()).strip(".… ")

    said = bare(f"{source.title} {source.text}") if source else ""
    return len(bare(quote).encode()) >= _SHORTEST_QUOTE and bare(quote) in said
