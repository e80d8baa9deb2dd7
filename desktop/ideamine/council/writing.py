"""Pieces of Markdown. What a page or a person wrote goes through `plain`, and stays text."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from ideamine.base.inert_markdown import without_escapes
from ideamine.council.citing import Finding, Quote
from ideamine.council.research.sources import Research, Source

Block = str | None


def plain(text: str) -> str:
    """On one line."""
    return re.sub(r"[\\`*\[\]<]|^[#>+-]", r"\\\g<0>", without_escapes(" ".join(text.split())))


def line(markdown: str) -> str:
    return " ".join(markdown.split())


def blocks(*parts: Block) -> str:
    return "\n\n".join(filter(None, parts))


def section(heading: str, *parts: Block, empty: Block = None, level: int = 2) -> Block:
    body = blocks(*parts) or empty
    return body and f"{'#' * level} {heading}\n\n{body}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Block:
    def row(cells: Sequence[object]) -> str:
        return "| " + " | ".join(line(str(cell)).replace("|", "\\|") for cell in cells) + " |"

    lines = list(map(row, rows))
    return "\n".join([row(headings), "|---" * len(headings) + "|", *lines]) if lines else None


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def link(source: Source, words: str = "") -> str:
    return f"[{plain(words or source.title)}]({quote(source.url, safe=':/?&=#%+@,;~')})"


def linked(markdown: str, research: Research | None) -> str:
    """Each citation becomes a link to its source."""

    def cited(found: re.Match[str]) -> str:
        source = research and research.source(int(found[1]))
        return link(source, f"S{found[1]}") if source else found[0]

    return re.sub(r"\[S(\d{1,6})\](?!\()", cited, markdown)


def as_text(checked: str) -> str:
    """A model's checked words for where there is no Markdown, and no list of sources."""
    return re.sub(r" ?\[S\d+\]|\\(?=[<(:`])", "", checked)


def citations(numbers: Iterable[int]) -> str:
    return " ".join(f"[S{number}]" for number in numbers)


def quotes(evidence: Iterable[Quote]) -> str:
    return bullets(f"“{plain(each.quote)}” [S{each.source}]" for each in evidence)


def findings(found: Iterable[Finding]) -> str:
    return blocks(
        *(f"**{line(each.name)}.** {each.text}\n\n{quotes(each.evidence)}" for each in found)
    )


def research_report(research: Research) -> str:
    rows = (
        (f"S{number}", link(source), source.lane, source.day)
        for number, source in enumerate(research.sources, 1)
    )
    return blocks(
        f"Searched for “{plain(research.topic)}” on {research.at[:10]}.",
        bullets(plain(lane.line) for lane in research.lanes),
        table(("No.", "Source", "Lane", "Date"), rows),
    )
