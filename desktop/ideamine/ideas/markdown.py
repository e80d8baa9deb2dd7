"""Ideas as a Markdown document, in which the user's text stays text."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ideamine.base.clock import local_time
from ideamine.base.text import printable
from ideamine.ideas.model import Idea

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~|$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=>]|#+(?:\s|$)))")


def document(ideas_in_queue_order: Iterable[Idea]) -> Iterator[str]:
    yield "# Ideas\n"
    for lane, ideas in groupby(ideas_in_queue_order, key=lambda idea: idea.lane):
        yield f"\n## {lane.capitalize()}\n"
        yield from map(_section, ideas)


def _section(idea: Idea) -> str:
    facts = {"Added": local_time(idea.created), "Project": idea.project}
    facts["Tags"] = ", ".join(idea.tags)
    facts["Started"] = idea.started and local_time(idea.started)
    facts["Closed"] = idea.closed and local_time(idea.closed)
    facts["Duplicate of"] = f"#{idea.dup_of_number}" if idea.dup_of_number else None
    if triage := idea.triage:
        facts["Triage"] = (
            f"{triage.verdict}, impact {triage.impact}, size {triage.size}, {triage.model}"
        )
        facts |= {"Why": triage.why, "Brief": triage.brief}
    rows = [(label, value) for label, value in facts.items() if value]
    rows += [(f"Note, {local_time(note.at)}", note.text) for note in idea.notes]
    listed = "".join(f"- {label}: {_literal(value, '  ')}\n" for label, value in rows)
    title = _literal(" ".join(idea.title.split()))
    return f"\n### #{idea.number} {title}\n\n{_literal(idea.text)}\n\n{listed}"


def _literal(text: str, indent: str = "") -> str:
    lines = []
    for line in printable(text).split("\n"):
        bare = line.strip()
        # Markdown drops plain leading spaces, or reads them as the start of a code block.
        margin = "\u00a0" * (len(line) - len(line.lstrip())) if bare else ""
        lines.append(margin + _BLOCK_MARKUP.sub(r"\g<0>\\", _INLINE_MARKUP.sub(r"\\\g<0>", bare)))
    return f"  \n{indent}".join(lines)
