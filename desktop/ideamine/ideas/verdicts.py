"""Parses a model's judgement of an idea and applies it, keeping whatever the user has set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any, get_args

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import changes, edits, references, table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import IMPORT_SOURCE, Fields, Idea, Model, Size, Triage, Verdict

# Limits on what is stored of a model's text, in characters.
_MAX_TITLE_LENGTH = 90
_MAX_WHY_LENGTH = 300
_MAX_BRIEF_LENGTH = 2_000
# Keeps a number well within SQLite's integers.
_MAX_DIGITS = 14

_PROPERTIES = {
    "id": {"type": "integer"},
    "verdict": {"type": "string", "enum": get_args(Verdict)},
    "impact": {"type": "integer"},
    "size": {"type": "string", "enum": get_args(Size)},
    "model": {"type": "string", "enum": get_args(Model)},
    "title": {"type": "string"},
    "why": {"type": "string"},
    "brief": {"type": "string"},
    "dup_of": {"type": ["integer", "null"]},
    "project": {"type": ["string", "null"]},
}
# The JSON schemas of one verdict, and of a model's whole answer.
VERDICT_SCHEMA = {
    "type": "object",
    "properties": _PROPERTIES,
    "required": ["id", "verdict", "impact", "size", "model", "title", "why", "brief"],
}
SCHEMA = {
    "type": "object",
    "properties": {"verdicts": {"type": "array", "items": VERDICT_SCHEMA}},
    "required": ["verdicts"],
}


@dataclass(frozen=True)
class Judgement:
    """What a model says of the idea with this number."""

    number: int
    triage: Triage
    title: str
    dup_of: int | None
    project: str | None
    """The name of one of the projects that were offered."""


def parse(item: object) -> Judgement:
    """Parses one verdict of a model's answer.

    Raises InvalidInput unless its `id` and `verdict` are valid. The rest has defaults.
    """
    values = item if isinstance(item, dict) else {}
    number = _parse_number(values.get("id"))
    if number is None:
        raise InvalidInput("A verdict has no idea's number.")
    verdict: Any = _text_at(values, "verdict").lower()
    if verdict not in get_args(Verdict):
        raise InvalidInput(f"#{number}: the verdict is not do, maybe or skip.")

    impact = _parse_number(values.get("impact"))
    if impact is None:
        impact = 3
    size: Any = _text_at(values, "size").lower()
    if size not in get_args(Size):
        size = "m"
    brief = _text_at(values, "brief")[:_MAX_BRIEF_LENGTH]
    if verdict == "skip":
        brief = ""  # A brief is for a build.
    triage = Triage(
        verdict=verdict,
        impact=min(5, max(1, impact)),
        size=size,
        model=_model_alias_in(_text_at(values, "model")) or "sonnet",
        why=clip(_text_at(values, "why"), _MAX_WHY_LENGTH),
        brief=brief,
    )
    return Judgement(
        number=number,
        triage=triage,
        title=clip(_text_at(values, "title"), _MAX_TITLE_LENGTH),
        dup_of=_parse_number(values.get("dup_of")),
        project=_text_at(values, "project") or None,
    )


def check_rating(item: object) -> None:
    """Raises InvalidInput if a verdict's impact, size or model would need a default.

    Our own model calls enforce a schema, so there such a verdict means a broken answer.
    """
    values = item if isinstance(item, dict) else {}
    invalid = []
    if _parse_number(values.get("impact")) is None:
        invalid.append("impact")
    if str(values.get("size")).strip().lower() not in get_args(Size):
        invalid.append("size")
    if not _model_alias_in(str(values.get("model"))):
        invalid.append("model")
    if invalid:
        raise InvalidInput(f"#{_parse_number(values.get('id'))}: no valid {', '.join(invalid)}.")


def apply(
    editor: Editor, idea: Idea, judgement: Judgement, *, by: str, projects: Mapping[str, str]
) -> Idea:
    """Saves a judgement on an idea, and returns the edited idea.

    `by` names the model. `projects` holds the folders that it was offered, by name.
    """
    now = editor.time_after(idea)
    extra = {"paired": True} if projects else {}
    triage = replace(judgement.triage, at=now, by=by, extra=extra)
    # An idea that was put back in the inbox is asking for a new rating, so it keeps nothing.
    if idea.triage and idea.status != "inbox":
        triage = _keep_user_choices(triage, idea.triage)
    triage = _keep_in_the_queue(triage, idea)

    named = _named_ideas(editor.db, idea, judgement)
    values: Fields = {"triage": references.bound(triage.to_json(), named)}
    if idea.status == "inbox":
        values["status"] = "triaged"
    # An imported idea is known by its title in the tool that it came from, unless that was cut.
    has_known_title = idea.source == IMPORT_SOURCE and not idea.title.endswith("…")
    if judgement.title and not (has_known_title or changes.has_own_title(editor.db, idea)):
        values["title"] = judgement.title
    for original in table.by_number(editor.db, judgement.dup_of or 0):
        if original.uid != idea.uid and not original.removed:
            values["dup_of"] = original.uid
    folder = projects.get(judgement.project or "")
    if folder and folder != idea.project and not changes.has_own_project(editor.db, idea):
        note = f"paired with {folder}"
        if idea.project:
            note += f" (was {idea.project})"
        values["project"] = folder
        values |= edits.annotate(note, now)
    return editor.edit(idea, values)


def _named_ideas(db: Connection, idea: Idea, judgement: Judgement) -> dict[int, str]:
    """Returns the uids of the ideas that the model has named, by number.

    A number that it has from the user's own words may be something else, such as a GitHub issue.
    """
    numbers = set(references.numbers_in(f"{judgement.triage.why} {judgement.triage.brief}"))
    if not numbers:
        return {}
    typed = set(references.numbers_in(idea.text))
    for note in idea.notes:
        typed |= set(references.numbers_in(note.text)) - references.uids_in(note.to_json()).keys()
    meant = [number for number in numbers if number not in typed or number == judgement.dup_of]
    return {number: other.uid for number, other in table.by_numbers(db, meant).items()}


def _keep_user_choices(new: Triage, old: Triage) -> Triage:
    """Returns `new` with the parts of `old` that the user set by hand."""
    by_hand = old.set_by_hand
    if not by_hand:
        return new
    if "verdict" in by_hand and new.verdict != old.verdict:
        new = replace(new, why="")  # It argues for a verdict that is not applied.
    choices = {key: getattr(old, key) for key in by_hand}
    return replace(new, **choices, extra={**new.extra, "by_hand": by_hand})


def _keep_in_the_queue(triage: Triage, idea: Idea) -> Triage:
    """Returns the triage with a verdict that leaves a placed or dated idea where it is wanted."""
    if idea.placement and idea.lane in ("do", "maybe") and triage.verdict != idea.lane:
        return replace(triage, verdict=idea.lane, why="")
    is_wanted = idea.due or (idea.placement and idea.placement.rank < 0)
    if is_wanted and triage.verdict == "skip" and idea.lane != "skip":
        return replace(triage, verdict="maybe")  # Skip is hidden, and is never built from.
    return triage


def _text_at(values: Mapping[str, object], key: str) -> str:
    value = values.get(key)
    return value.strip() if isinstance(value, str) else ""


def _model_alias_in(name: str) -> str | None:
    """Returns the alias in a model's name, such as "opus" for "Claude Opus 4"."""
    return next((alias for alias in get_args(Model) if alias in name.lower()), None)


def _parse_number(value: object) -> int | None:
    """Reads 12, 12.0, "12" or "#12". Returns None for anything else."""
    digits = str(value).strip().removeprefix("#").removesuffix(".0")
    if digits.isdecimal() and len(digits) <= _MAX_DIGITS:
        return int(digits)
    return None
