"""Finds the memory entries relevant to an idea, for the model that triages, plans or builds it."""

from collections.abc import Iterable

from ideamine.app import privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.memory import briefing, entries, wording
from ideamine.memory.comparing import topic_words
from ideamine.memory.entries import Entry
from ideamine.notes.access import Audience

# How many characters of memory go along with one idea.
TRIAGE_BUDGET = 400
BUILD_BUDGET = 1_500

# The kinds of entry that can change whether or how something is built.
_KINDS = ("rule", "decision", "gotcha", "rejected", "problem")
# In characters.
_MAX_QUERY_LENGTH = 2_000
_MAX_LINE_LENGTH = 300
# An entry that the search is not sure of counts if it shares this many words with the idea.
_MIN_SHARED_WORDS = 2


def lines_for(app: App, text: str, project: str | None, budget: int) -> list[str]:
    """Returns a line for each entry relevant to a text, the best first, in `budget` characters.

    Each line has the entry's id, who said it and when.
    """
    if not app.settings.is_on("memory_for_ideas") or privacy.is_excluded(app, project):
        return []
    if project:
        project = projects.repository_of(project)
    query = text[:_MAX_QUERY_LENGTH]
    words = topic_words(query)
    matches = retrieval.search_entries(app, Caller(folder=project), query)
    with app.archive.read() as db:
        rules = entries.active_in(db, project, ["rule"])

    relevant = []
    for match in matches:
        entry = match.entry
        if entry.kind not in _KINDS:
            continue
        # An idea is no question: most of its words are about what is new, and lower the confidence.
        if match.confidence >= 1 or len(words & topic_words(entry.text)) >= _MIN_SHARED_WORDS:
            relevant.append(entry)
    relevant += [rule for rule in rules if briefing.is_relevant(rule, words)]
    return format_entries(app, relevant, budget)


def latest_decisions(app: App, project: str | None, how_many: int) -> list[Entry]:
    """Returns the latest decisions about any idea or candidate, and those of the project."""
    if not app.settings.is_on("memory_for_ideas"):
        return []
    with app.archive.read() as db:
        decisions = entries.latest_decisions(db, project, how_many)
    return [entry for entry in decisions if not privacy.is_excluded(app, entry.project)]


def format_entries(app: App, candidates: Iterable[Entry], budget: int) -> list[str]:
    """Formats the entries that a model may see, one line each, in at most `budget` characters.

    An entry that does not fit is skipped, and a shorter one after it may still be taken.
    """
    now = app.clock()
    allowed = privacy.allowed_entries(app, Audience.MODEL, candidates)
    unique = {entry.id: entry for entry in allowed}
    lines = []
    for entry in unique.values():
        row = wording.entry_row(entry, now, max_length=_MAX_LINE_LENGTH)
        line = memory_store.stale_warning(app, entry.id) + " ".join(row.split())
        if len(line) <= budget:
            lines.append(line)
            budget -= len(line)
    return lines
