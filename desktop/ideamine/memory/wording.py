"""Memories as text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ideamine.base.clock import age, local_day, local_time
from ideamine.base.inert_markdown import inert
from ideamine.base.projects import project_name
from ideamine.base.text import clip
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory, Turn
from ideamine.memory.replacements import Replacement

UNTOLD = " [does not fit into a chat's start]"
MEMORY_IS_OFF = "Memory is off, so no chat is told any of this. `ideamine memory on` turns it on."

_LISTED = 30
_SAID_BY = {
    "user": "by the user",
    "claude": "by Claude",
    "note": "from its note",
    "import": "imported",
}


Names = Mapping[str, str] | None
"""By folder, for a list in which two projects may have one name."""


def origin(memory: Memory, now: str, at: str | None = None, names: Names = None) -> str:
    place = f" in {_name(memory.project, names)}" if memory.project else ""
    return f"{memory.source}{place}, {age(at or memory.updated, now)}"


def row(memory: Memory, now: str, names: Names = None) -> str:
    state = "forgotten" if memory.forgotten else memory.tier + ("★" if memory.promoted else "")
    name = memory.trace if memory.tier == "cold" else memory.title
    return f"{memory.id}  {state:<5} {clip(name, 100)} ({origin(memory, now, names=names)})"


def entry_row(entry: Entry, now: str, *, longest: int = 10_000, names: Names = None) -> str:
    place = (
        "this chat"
        if entry.session
        else _name(entry.project, names)
        if entry.project
        else "all projects"
    )
    facts = [place, _SAID_BY[entry.source]]
    facts += ([f"{entry.times} times"] if entry.times > 1 else []) + [age(entry.updated, now)]
    state = "" if entry.is_live else f"{entry.state} "
    said = clip(entry.line, longest)
    return f"{entry.id}  {state}{entry.kind.replace('_', ' ')}: {said} ({', '.join(facts)})"


def replacing(old: Entry, *, in_a_chat: bool = False) -> str:
    command = f"ideamine {'rules' if old.kind == 'rule' else 'focus'} --restore"
    command = "/ideas-rules restore" if in_a_chat and old.kind == "rule" else command
    here = "Here it" if old.is_live else "It"
    return f'{here} replaces "{clip(old.line, 200)}". `{command} {old.id}` keeps both.'


def replacement_row(replaced: Replacement, now: str) -> str:
    by = f' by "{clip(replaced.by, 100)}"' if replaced.by else ""
    return f"{replaced.id}  {clip(replaced.text, 200)} (replaced{by}, {age(replaced.at, now)})"


def section(heading: str, rows: Sequence[str], most: int | None, command: str) -> str:
    """Nothing if it has no rows. The `command` shows those past the `most`."""
    left_out = len(rows) - len(shown := rows[:most])
    more = f"… and {left_out:,} more: `{command}`" if left_out else ""
    return "\n".join(filter(None, [heading, *shown, more])) if rows else ""


def described(memory: Memory, linked: Sequence[Memory], now: str) -> str:
    facts = [memory.kind, memory.id, origin(memory, now), *(f"#{tag}" for tag in memory.tags)]
    facts += (["secrets masked"] if memory.redacted else []) + (
        ["forgotten"] if memory.forgotten else []
    )
    blocks = [
        f"# {memory.title}\n{' · '.join(facts)}",
        memory.workspace and f"Folder: {memory.workspace}",
        memory.branch and f"Branch: {memory.branch}",
        memory.pull_request and f"Pull request: {memory.pull_request}",
        _list("Next steps", memory.next_steps),
        memory.summary,
        _list("Key points", memory.key_points),
        _list("Commits", memory.commits[-_LISTED:]),
        _list("Files edited", memory.files[-_LISTED:]),
        _list("Linked", [f"{each.id} {each.trace}" for each in linked]),
    ]
    return "\n\n".join(filter(None, blocks))


def conversation(turns: Iterable[Turn]) -> Iterator[str]:
    for turn in turns:
        when = f", {local_time(turn.at)}" if turn.at else ""
        yield f"**{turn.role.capitalize()}{when}**\n\n{turn.text}"


def as_markdown(
    memory: Memory, linked: Sequence[Memory], turns: Iterable[Turn], now: str
) -> Iterator[str]:
    yield f"{inert(described(memory, linked, now))}\n\nCreated {local_day(memory.created)}.\n\n"
    yield from (f"{inert(turn)}\n\n" for turn in conversation(turns))
    yield "---\n\n"


def _name(project: str, names: Names) -> str:
    return (names or {}).get(project) or project_name(project)


def _list(heading: str, items: Sequence[str]) -> str:
    return "\n".join([f"{heading}:", *(f"- {item}" for item in items)]) if items else ""
