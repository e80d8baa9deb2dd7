"""What a model is shown for a triage: the ideas, and as much context as a small budget allows."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.app.ideas import capture_context, relevant_memory
from ideamine.app.models.calls import as_data
from ideamine.base import resources
from ideamine.base.errors import InvalidInput
from ideamine.base.files import read_text
from ideamine.base.limits import NOTE_BYTES
from ideamine.base.projects import can_be_built_in, project_names, project_of
from ideamine.base.text import clip, decode_text
from ideamine.ideas import table
from ideamine.ideas.model import Idea
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.search.words import key_words

_TEXT_CHARACTERS = 4_000
# For the projects and again for the earlier ideas. More ideas in a call earn more context.
_CONTEXT_CHARACTERS = 250
_CONTEXT_PER_IDEA = 150
_FACT_CHARACTERS = 200
_RECENT_IDEAS = 500
_MOST_PROJECTS = 200
_LEGENDS = {
    "context": "`context` is the chat that an idea was typed in. Use it to tell what is meant.\n",
    "memory": "`memory` is what the project has ruled, decided or learned. Heed it; cite its id.\n",
}


@dataclass(frozen=True)
class TriageInput:
    rubric: str
    data: str
    projects: dict[str, str]
    """The folders that `data` offers, by name."""


def for_ideas(app: App, ideas: Sequence[Idea]) -> TriageInput:
    budget = _CONTEXT_CHARACTERS + _CONTEXT_PER_IDEA * len(ideas)
    topics = [key_words(idea.text[:_TEXT_CHARACTERS]) for idea in ideas]
    folders = candidate_projects(app)
    names = {folder: name for name, folder in folders.items()}
    own = {names.get(project_of(idea.project)) for idea in ideas if idea.project}
    described = [
        [name, "" if privacy.is_excluded(app, folder) else about_folder(folder)]
        for name, folder in folders.items()
    ]
    described.sort(key=lambda each: (each[0] not in own, -_likeness(" ".join(each), topics)))
    projects = dict(within(budget, described))
    earlier = [
        [idea.number, idea.lane, clip(idea.title, 70)] for idea in _earlier(app, ideas, topics)
    ]
    described_ideas = [_described(app, idea, names) for idea in ideas]
    data = {
        "ideas": described_ideas,
        "projects": projects,
        "earlier": within(budget, earlier),
    }
    rubric = read_text(resources.PROMPTS / "triage.md")
    rubric += "".join(
        line for key, line in _LEGENDS.items() if any(key in e for e in described_ideas)
    )
    return TriageInput(rubric, as_data(data), {name: folders[name] for name in projects})


def candidate_projects(app: App) -> dict[str, str]:
    """The existing folders of ideas, then those that Claude Code knows, by name."""
    with app.archive.read() as db:
        known = list(table.project_counts(db))
    others = ClaudeConfig.locate().known_projects()
    known += [each for each in others if not privacy.is_excluded(app, each)]
    folders = [
        folder
        for folder in dict.fromkeys(project_of(each) for each in known if os.path.isdir(each))
        if os.path.isabs(folder)
        and can_be_built_in(folder)
        and "scratch-workspaces" not in Path(folder).parts
    ][:_MOST_PROJECTS]
    names = project_names(folders)
    return {names[folder]: folder for folder in folders}


def _described(app: App, idea: Idea, names: dict[str, str]) -> dict[str, Any]:
    described = {
        "id": idea.number,
        "text": idea.text[:_TEXT_CHARACTERS],
        "tags": [tag for tag in idea.tags if f"#{tag}" not in idea.text.lower()],
        "notes": [clip(note.text, 300) for note in idea.notes[-3:]],
        "context": capture_context.facts(app, idea, _FACT_CHARACTERS),
        "memory": relevant_memory.bearing_on(
            app, idea.text, idea.project, relevant_memory.FOR_TRIAGE
        ),
        "saved_in": idea.project and names.get(project_of(idea.project)),
    }
    return {key: value for key, value in described.items() if value}


def _earlier(app: App, ideas: Sequence[Idea], topics: list[frozenset[str]]) -> list[Idea]:
    """What they may duplicate: near duplicates of any age, then recent ideas, the likest first."""
    near = [idea for found in app.finder.near_duplicates(list(ideas)).values() for idea in found]
    with app.archive.read() as db:
        recent = table.newest(db, _RECENT_IDEAS)
    recent.sort(key=lambda idea: -_likeness(f"{idea.title} {idea.text[:300]}", topics))
    judged = {idea.uid for idea in ideas}
    return list({idea.uid: idea for idea in near + recent if idea.uid not in judged}.values())


def _likeness(text: str, topics: list[frozenset[str]]) -> float:
    words = key_words(text)
    return max((len(words & topic) / len(words | topic) for topic in topics if topic), default=0)


def within(budget: int, rows: Iterable[Any]) -> list[Any]:
    """The first rows, up to `budget` bytes of JSON."""
    taken = []
    for row in rows:
        budget -= len(as_data(row).encode())
        if budget < 0:
            break
        taken.append(row)
    return taken


def about_folder(folder: str) -> str:
    """The README's first line and, as that is often only the name, the line of prose after it."""
    with suppress(OSError, StopIteration, InvalidInput):
        readme = next(
            p for p in sorted(Path(folder).glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")) if p.is_file()
        )
        if readme.stat().st_size > NOTE_BYTES:
            return ""
        start = decode_text(readme.read_bytes())[:4_000].splitlines()
        lines = (line.strip() for line in start)
        prose = (
            line for line in lines if line.strip("#=- ") and not line.startswith(("<", "[!", "!["))
        )
        return clip(" ".join(line.lstrip("# ") for line in islice(prose, 2)), 90)
    return ""
