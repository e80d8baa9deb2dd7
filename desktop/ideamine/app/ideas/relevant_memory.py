"""What the memory knows that bears on an idea, for whoever judges, plans or builds it."""

from collections.abc import Iterable

from ideamine.app import privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.memory import briefing, entries, wording
from ideamine.memory.comparing import content
from ideamine.memory.entries import Entry
from ideamine.notes.access import Audience

FOR_TRIAGE, FOR_A_BUILD = 400, 1_500
"""In characters, for one idea."""

_KINDS = ("rule", "decision", "gotcha", "rejected", "problem")
_LONGEST_LINE, _SHARED_WORDS = 300, 2


def bearing_on(app: App, text: str, project: str | None, budget: int) -> list[str]:
    """The most telling first, each with its id, who said it and when."""
    if not app.settings.is_on("memory_for_ideas") or privacy.is_excluded(app, project):
        return []
    project, words = project and projects.repository_of(project), content(text[:2_000])
    near = retrieval.entries_near(app, Caller(folder=project), text[:2_000])
    with app.archive.read() as db:
        standing = entries.holding_in(db, project, ["rule"])
    # An idea is no question: most of its words are about what is new, and lower the confidence.
    found = [
        entry
        for each in near
        if (entry := each.entry).kind in _KINDS
        and (each.confidence >= 1 or len(words & content(entry.text)) >= _SHARED_WORDS)
    ]
    return within(app, [*found, *(r for r in standing if briefing.bears_on(r, words))], budget)


def latest_decisions(app: App, project: str | None, how_many: int) -> list[Entry]:
    """Those on any idea or candidate, and the project's own."""
    if not app.settings.is_on("memory_for_ideas"):
        return []
    with app.archive.read() as db:
        found = entries.latest_decisions(db, project, how_many)
    return [each for each in found if not privacy.is_excluded(app, each.project)]


def within(app: App, found: Iterable[Entry], budget: int) -> list[str]:
    lines, now = [], app.clock()
    allowed = privacy.allowed_entries(app, Audience.MODEL, found)
    for entry in {each.id: each for each in allowed}.values():
        line = " ".join(wording.entry_row(entry, now, longest=_LONGEST_LINE).split())
        if len(line := memory_store.stale_mark(app, entry.id) + line) <= budget:
            lines.append(line)
            budget -= len(line)
    return lines
