"""Builds the prompt for a triage: the ideas, and as much context as a small budget allows."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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

# How much of one idea is sent. The lengths are in characters.
_MAX_TEXT_LENGTH = 4_000
_MAX_FACT_LENGTH = 200
_MAX_NOTE_LENGTH = 300
_MAX_NOTES = 3
# Bytes of JSON for the projects, and as many again for the earlier ideas. More ideas in a call
# earn more context.
_BASE_BUDGET = 250
_BUDGET_PER_IDEA = 150
# How many earlier ideas and projects compete for that budget.
_MAX_RECENT_IDEAS = 500
_MAX_PROJECTS = 200
# A line is added to the rubric only if an idea has that key.
_KEY_EXPLANATIONS = {
    "context": "`context` is the chat that an idea was typed in. Use it to tell what is meant.\n",
    "memory": "`memory` is what the project has ruled, decided or learned. Heed it; cite its id.\n",
}
# A README's lines that start like this are HTML, badges or images.
_MARKUP_PREFIXES = ("<", "[!", "![")


@dataclass(frozen=True)
class TriageInput:
    """A triage's prompt: the instructions in `rubric`, and the ideas as JSON in `data`."""

    rubric: str
    data: str
    projects: dict[str, str]
    """The folders that `data` offers, by name."""


def for_ideas(app: App, ideas: Sequence[Idea]) -> TriageInput:
    """Builds the prompt for triaging these ideas."""
    budget = _BASE_BUDGET + _BUDGET_PER_IDEA * len(ideas)
    topics = [key_words(idea.text[:_MAX_TEXT_LENGTH]) for idea in ideas]

    # The projects to choose from: those that the ideas are in, then those most like the ideas.
    folders = candidate_projects(app)
    names = {folder: name for name, folder in folders.items()}
    own_names = {names.get(project_of(idea.project)) for idea in ideas if idea.project}
    project_rows = []
    for name, folder in folders.items():
        description = "" if privacy.is_excluded(app, folder) else describe_project(folder)
        project_rows.append([name, description])
    project_rows.sort(key=lambda row: (row[0] not in own_names, -_overlap(" ".join(row), topics)))
    projects = dict(take_within(budget, project_rows))

    earlier_rows = [
        [idea.number, idea.lane, clip(idea.title, 70)]
        for idea in _possible_originals(app, ideas, topics)
    ]
    idea_rows = [_describe_idea(app, idea, names) for idea in ideas]
    data = {"ideas": idea_rows, "projects": projects, "earlier": take_within(budget, earlier_rows)}

    rubric = read_text(resources.PROMPTS / "triage.md")
    for key, explanation in _KEY_EXPLANATIONS.items():
        if any(key in row for row in idea_rows):
            rubric += explanation
    return TriageInput(rubric, as_data(data), {name: folders[name] for name in projects})


def candidate_projects(app: App) -> dict[str, str]:
    """Returns the folders that triage may assign, by name: those of ideas, then Claude Code's."""
    with app.archive.read() as db:
        paths = list(table.project_counts(db))
    claude_paths = ClaudeConfig.locate().known_projects()
    paths += [path for path in claude_paths if not privacy.is_excluded(app, path)]
    projects = dict.fromkeys(project_of(path) for path in paths if os.path.isdir(path))
    folders = [folder for folder in projects if _is_assignable(folder)][:_MAX_PROJECTS]
    names = project_names(folders)
    return {names[folder]: folder for folder in folders}


def take_within(budget: int, rows: Iterable[Any]) -> list[Any]:
    """Returns the first rows that fit into `budget` bytes of JSON."""
    taken = []
    for row in rows:
        budget -= len(as_data(row).encode())
        if budget < 0:
            break
        taken.append(row)
    return taken


def describe_project(folder: str) -> str:
    """Returns a short description of a project from its README, or "" if it has no readable one."""
    lines = [line.strip() for line in _read_readme(folder)[:4_000].splitlines()]
    # Blank lines and the underlines of headings have nothing left after the strip.
    prose = [line for line in lines if line.strip("#=- ") and not line.startswith(_MARKUP_PREFIXES)]
    # The first line is often only the project's name, so the second goes along.
    return clip(" ".join(line.lstrip("# ") for line in prose[:2]), 90)


def _read_readme(folder: str) -> str:
    try:
        for path in sorted(Path(folder).glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
            if path.is_file():
                if path.stat().st_size > NOTE_BYTES:
                    return ""
                return decode_text(path.read_bytes())
    except (OSError, InvalidInput):
        return ""
    return ""


def _is_assignable(folder: str) -> bool:
    is_scratch = "scratch-workspaces" in Path(folder).parts
    return os.path.isabs(folder) and can_be_built_in(folder) and not is_scratch


def _describe_idea(app: App, idea: Idea, names: dict[str, str]) -> dict[str, Any]:
    """Returns what the model is shown of an idea. `names` holds the projects' names by folder."""
    row = {
        "id": idea.number,
        "text": idea.text[:_MAX_TEXT_LENGTH],
        # Only the tags that the text does not show already.
        "tags": [tag for tag in idea.tags if f"#{tag}" not in idea.text.lower()],
        "notes": [clip(note.text, _MAX_NOTE_LENGTH) for note in idea.notes[-_MAX_NOTES:]],
        "pictures_that_the_builder_will_see": len(idea.attachments),
        "context": capture_context.facts(app, idea, _MAX_FACT_LENGTH),
        "memory": relevant_memory.lines_for(
            app, idea.text, idea.project, relevant_memory.TRIAGE_BUDGET
        ),
    }
    if idea.project:
        row["saved_in"] = names.get(project_of(idea.project))
    return {key: value for key, value in row.items() if value}


def _possible_originals(
    app: App, ideas: Sequence[Idea], topics: list[frozenset[str]]
) -> list[Idea]:
    """Returns what the ideas may duplicate: near duplicates of any age, then recent ideas."""
    candidates = []
    for duplicates in app.finder.near_duplicates(list(ideas)).values():
        candidates += duplicates
    with app.archive.read() as db:
        recent = table.newest(db, _MAX_RECENT_IDEAS)
    recent.sort(key=lambda idea: -_overlap(f"{idea.title} {idea.text[:300]}", topics))
    candidates += recent
    own_uids = {idea.uid for idea in ideas}
    unique = {idea.uid: idea for idea in candidates if idea.uid not in own_uids}
    return list(unique.values())


def _overlap(text: str, topics: list[frozenset[str]]) -> float:
    """Returns the highest Jaccard similarity between a text's key words and one of the topics."""
    words = key_words(text)
    return max((len(words & topic) / len(words | topic) for topic in topics if topic), default=0)
