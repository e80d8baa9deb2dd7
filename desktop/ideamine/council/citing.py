"""Checks a model's links, quotes and statistics against the fetched sources. Pure functions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from ideamine.base.text import printable
from ideamine.council.research.sources import Research, Source

# What stands in the place of something that was removed.
NO_LINK = "(link removed: not fetched)"
NO_QUOTE = "(quote removed: not in its source)"
NO_FIGURE = "(figure removed: in no source)"

VERBATIM = {"verbatim": True}
"""Metadata for a field that is no Markdown, such as a title. It loses only unfetched URLs."""
TARGET = {"target": True}
"""Metadata for a field whose figures are goals and not claims, and so need no source."""

# Almost any source contains a shorter quote. In bytes, so that a few Chinese characters will do.
_MIN_QUOTE_BYTES = 8
# Fewer words in quotation marks are a name or a label, and are not checked.
_MIN_QUOTED_WORDS = 4
# A source's number is cut to this many digits, since `int` refuses a very long one.
_MAX_CITATION_DIGITS = 9

# A fenced block, or `inline code`.
_CODE = re.compile(r"(^```[^`\n]*\n(?s:.*?)^```$|`[^`\n]+`)", re.MULTILINE)
# [text](url) or ![text](url). The URL has a scheme or a host, and may hold pairs of brackets.
_LINK = re.compile(r"!?\[([^\[\]]*)\]\(((?:\w+:|www\.|//)(?:[^()\n]|\([^()\n]*\))*)\)")
# A bare URL, without the punctuation that follows it in a sentence.
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"`\[\]]*[^\s<>\"`\[\].,;:!?)']", re.IGNORECASE)
_LOCAL_URL = re.compile(r"https?://(localhost|127\.0\.0\.1)(:\d+)?(/|$)")
# A whole word that holds a URL, whose digits are no statistic.
_WORD_WITH_URL = re.compile(r"(?<!\S)(\S*://\S+)")
# [S1], [S1, S2] or [S1,2].
_CITATION = re.compile(r" ?\[(S\d+(?:, ?S?\d+)*)\]")
# Words in quotation marks, or a line that starts with >.
_QUOTATION = re.compile(r'["“]([^"“”\n]*)["”]|^ *> *([^\["“]+)')
# 73%, $2.3B, 40,500 or 12000, but not a year or a small count.
_STATISTIC = re.compile(
    r"[$€£]?(?<![\w.,])(?:\d[\d,.]{0,20} ?(?:%|(?:[kKMB]|bn|million|billion)\b)"
    r"|\d{1,3}(?:,\d{3})+|\d{5,}\b)"
)
# A number that does not directly follow a letter, as the 3 in S3 does.
_NUMBER = re.compile(r"(?<![^\W\d])\d+(?:[.,]\d+)*")
# A heading of level 1 to 3, which are the levels of our own documents.
_TOP_HEADING = re.compile(r"(?m)^ {0,3}#{1,3}(?=\s)")
# What opens an HTML tag, a link's target or a code fence. It takes in the backslashes before it,
# since one that is there already would undo ours.
_ACTIVE_MARKUP = re.compile(r"(?<!\\)\\*(<(?=[a-zA-Z/!?])|(?<=\])[(:]|`(?=``))")

# Returned for a quote or a record that has to go. None would not do, as a field may hold it.
_DROPPED = object()
_Value = TypeVar("_Value")


# Quote and Finding are sent to the model as JSON schema, so they have no docstring.


# Words from the source with this number, from 1.
@dataclass(frozen=True)
class Quote:
    source: int
    quote: str


# A claim about the market, with the quotes that support it.
@dataclass(frozen=True)
class Finding:
    name: str
    text: str
    evidence: list[Quote]


def check_against_sources(value: _Value, research: Research, brief: str = "") -> _Value:
    """Returns a model's answer without the links, quotes and records that no source supports.

    A record with `evidence` is dropped from its list unless it has one true quote, and its
    statistics need a source. URLs and numbers from the user's `brief` count as supported.
    """
    return cast(_Value, _check_required(value, _Grounding(research, brief), is_a_claim=False))


def has_sourced_figures(text: str, evidence: Iterable[Quote], research: Research) -> bool:
    """Returns whether each number in the text occurs in a source that `evidence` quotes."""
    sources = [research.source(quote.source) for quote in evidence]
    source_text = " ".join(f"{s.title} {s.text} {s.day}" for s in sources if s)
    return _numbers_in(_CITATION.sub("", text)) <= _numbers_in(source_text)


def cited_sources(evidence: Iterable[Quote]) -> list[int]:
    """Returns the numbers of the quoted sources, in order and each once."""
    return sorted({quote.source for quote in evidence})


@dataclass(frozen=True)
class _Grounding:
    """What the model was shown, and so may refer to."""

    research: Research
    brief: str

    @cached_property
    def urls(self) -> set[str]:
        text = " ".join([self.brief, *(source.url for source in self.research.sources)])
        return {url.rstrip("/") for url in _URL.findall(text)}

    @cached_property
    def numbers(self) -> set[str]:
        texts = (f"{source.title} {source.text}" for source in self.research.sources)
        return _numbers_in(" ".join([self.brief, *texts]))


def _check(value: Any, grounding: _Grounding, *, is_a_claim: bool) -> Any:
    """Returns any part of an answer as checked, or `_DROPPED`.

    `is_a_claim` is true inside a record that has `evidence`.
    """
    if isinstance(value, str):
        return _check_markdown(value, grounding, is_a_claim)
    if isinstance(value, list):
        items = [_check(item, grounding, is_a_claim=is_a_claim) for item in value]
        return [item for item in items if item is not _DROPPED]
    if isinstance(value, Quote):
        if not _contains_quote(grounding.research.source(value.source), value.quote):
            return _DROPPED
        return replace(value, quote=" ".join(value.quote.split()).strip('"“”'))
    if is_dataclass(value) and not isinstance(value, type):
        return _check_record(value, grounding, is_a_claim or hasattr(value, "evidence"))
    return value


def _check_required(value: Any, grounding: _Grounding, *, is_a_claim: bool) -> Any:
    """Like `_check`, but returns the value unchanged where only a list could have dropped it."""
    result = _check(value, grounding, is_a_claim=is_a_claim)
    if result is _DROPPED:
        return value
    return result


def _check_record(record: Any, grounding: _Grounding, is_a_claim: bool) -> Any:
    """Checks each field of a dataclass. Returns `_DROPPED` if none of its evidence is left."""
    values = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if field.metadata != VERBATIM:
            needs_a_source = is_a_claim and field.metadata != TARGET
            values[field.name] = _check_required(value, grounding, is_a_claim=needs_a_source)
        elif isinstance(value, list):
            values[field.name] = [_remove_unknown_urls(text, grounding) for text in value]
        else:
            values[field.name] = _remove_unknown_urls(value, grounding)
    if "evidence" in values and not values["evidence"]:
        return _DROPPED
    return replace(record, **values)


def _check_markdown(text: str, grounding: _Grounding, is_a_claim: bool) -> str:
    """Checks the prose of a text, and leaves its code as it is."""
    parts = _CODE.split(printable(text.strip()))
    # The split puts the code at the odd indexes.
    parts[::2] = [_check_prose(prose, grounding, is_a_claim) for prose in parts[::2]]
    return "".join(parts)


def _check_prose(text: str, grounding: _Grounding, is_a_claim: bool) -> str:
    """Returns checked Markdown that loads nothing, and can pass for none of our own headings."""
    # A link becomes "text (url)", so that its target is in plain view.
    text = _remove_unknown_urls(_LINK.sub(r"\1 (\2)", text), grounding)
    text = text.replace(f"({NO_LINK})", NO_LINK)
    text = "\n".join(_check_line(line, grounding, is_a_claim) for line in text.split("\n"))
    text = _TOP_HEADING.sub("####", text)
    return _ACTIVE_MARKUP.sub(r"\\\1", text)


def _remove_unknown_urls(text: str, grounding: _Grounding) -> str:
    """Removes each URL that was not fetched, is not in the brief, and is not on localhost."""

    def check_url(match: re.Match[str]) -> str:
        url = match[0]
        if url.rstrip("/") in grounding.urls or _LOCAL_URL.match(url):
            return url
        return NO_LINK

    return _URL.sub(check_url, text)


def _check_line(line: str, grounding: _Grounding, is_a_claim: bool) -> str:
    """Checks the quotations and statistics in a line that cites a source, and its citations.

    A line without a citation is opinion. Only inside a claim are its statistics checked too.
    """
    research = grounding.research
    cited = [number for group in _CITATION.findall(line) for number in _source_numbers(group)]

    def check_quotation(match: re.Match[str]) -> str:
        words = match[1] or match[2] or ""
        if len(words.split()) < _MIN_QUOTED_WORDS:
            return match[0]
        if any(_contains_quote(research.source(number), words) for number in cited):
            return match[0]
        return NO_QUOTE

    def check_statistic(match: re.Match[str]) -> str:
        if _numbers_in(match[0]) <= grounding.numbers:
            return match[0]
        return NO_FIGURE

    def check_citation(match: re.Match[str]) -> str:
        numbers = _source_numbers(match[1])
        return "".join(f" [S{number}]" for number in numbers if research.source(number))

    if cited:
        line = _QUOTATION.sub(check_quotation, line)
    if cited or is_a_claim:
        parts = _WORD_WITH_URL.split(line)
        # The split puts the URLs at the odd indexes.
        parts[::2] = [_STATISTIC.sub(check_statistic, part) for part in parts[::2]]
        line = "".join(parts)
    return _CITATION.sub(check_citation, line)


def _source_numbers(citation: str) -> list[int]:
    """Returns [1, 2] for "S1, S2"."""
    return [int(digits[:_MAX_CITATION_DIGITS]) for digits in re.findall(r"\d+", citation)]


def _numbers_in(text: str) -> set[str]:
    """Returns the numbers in a text, written so that 1,200.00 equals 1200."""
    return {number.replace(",", "").removesuffix(".00") for number in _NUMBER.findall(text)}


def _contains_quote(source: Source | None, quote: str) -> bool:
    """Returns whether the source's title or text has these words."""
    if not source:
        return False
    words = _normalize(quote)
    is_long_enough = len(words.encode()) >= _MIN_QUOTE_BYTES
    return is_long_enough and words in _normalize(f"{source.title} {source.text}")


def _normalize(text: str) -> str:
    """Drops what may differ in a faithful quote: case, spacing, quotation marks, outer dots."""
    unquoted = re.sub(r"[\"'“”‘’]", "", text.casefold())
    return " ".join(unquoted.split()).strip(".… ")
