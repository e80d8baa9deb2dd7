"""Exports ideas as a Markdown document, with the user's text escaped."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ideamine.base.clock import local_time
from ideamine.base.text import printable
from ideamine.ideas.model import Idea

# What Markdown would read as markup anywhere in a line: its special characters, the `&` of an
# entity such as `&amp;`, and an `_` at the edge of a word. One inside snake_case is harmless.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~|$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
# Matches up to where a backslash keeps a line from starting a list, a quote or a heading:
# the `1` of "1. text", and the empty string before "- text", "> text" or "# text".
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=>]|#+(?:\s|$)))")


def document(ideas_in_queue_order: Iterable[Idea]) -> Iterator[str]:
    """Yields the document in pieces: a heading for each lane, and a section for each idea."""
    yield "# Ideas\n"
    for lane, ideas in groupby(ideas_in_queue_order, key=lambda idea: idea.lane):
        yield f"\n## {lane.capitalize()}\n"
        yield from map(_format_idea, ideas)


def _format_idea(idea: Idea) -> str:
    facts = {
        "Added": local_time(idea.created),
        "Project": idea.project,
        "Tags": ", ".join(idea.tags),
    }
    if idea.started:
        facts["Started"] = local_time(idea.started)
    if idea.closed:
        facts["Closed"] = local_time(idea.closed)
    if idea.dup_of_number:
        facts["Duplicate of"] = f"#{idea.dup_of_number}"
    triage = idea.triage
    if triage:
        facts["Triage"] = (
            f"{triage.verdict}, impact {triage.impact}, size {triage.size}, {triage.model}"
        )
        facts["Why"] = triage.why
        facts["Brief"] = triage.brief
    rows = [(label, value) for label, value in facts.items() if value]
    rows += [(f"Note, {local_time(note.at)}", note.text) for note in idea.notes]
    bullets = "".join(f"- {label}: {_escape(value, '  ')}\n" for label, value in rows)
    title = _escape(" ".join(idea.title.split()))
    return f"\n### #{idea.number} {title}\n\n{_escape(idea.text)}\n\n{bullets}"


def _escape(text: str, indent: str = "") -> str:
    """Returns Markdown that renders as `text`. `indent` goes before each line but the first."""
    lines = []
    for line in printable(text).split("\n"):
        escaped = _INLINE_MARKUP.sub(r"\\\g<0>", line.strip())
        escaped = _BLOCK_MARKUP.sub(r"\g<0>\\", escaped)
        if escaped:
            # Markdown drops plain leading spaces, or reads them as the start of a code block.
            escaped = "\u00a0" * (len(line) - len(line.lstrip())) + escaped
        lines.append(escaped)
    # Two spaces at the end of a line keep the line break.
    return f"  \n{indent}".join(lines)
