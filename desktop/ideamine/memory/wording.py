"""Formats memories and entries as text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ideamine.base.clock import age, local_day, local_time
from ideamine.base.inert_markdown import inert
from ideamine.base.projects import project_name
from ideamine.base.text import clip
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory, Turn
from ideamine.memory.replacements import Replacement

DOES_NOT_FIT = " [does not fit into a chat's start]"
MEMORY_IS_OFF = "Memory is off, so no chat is told any of this. `ideamine memory on` turns it on."

# A memory's details show this many of its last commits, and of its files.
_MAX_LISTED = 30
_SOURCE_LABELS = {
    "user": "by the user",
    "claude": "by Claude",
    "note": "from its note",
    "import": "imported",
}

ProjectNames = Mapping[str, str] | None
"""Names by folder, for a list in which two projects' folders may have one name."""


def origin(memory: Memory, now: str, at: str | None = None, names: ProjectNames = None) -> str:
    """Says from which tool and project a memory is, and how long ago it (or `at`) was."""
    place = memory.source
    if memory.project:
        place += f" in {_project_name(memory.project, names)}"
    return f"{place}, {age(at or memory.updated, now)}"


def memory_row(memory: Memory, now: str, names: ProjectNames = None) -> str:
    """Formats a memory as one line of a list."""
    state: str = memory.tier
    if memory.forgotten:
        state = "forgotten"
    elif memory.promoted:
        state += "★"
    name = memory.trace if memory.tier == "cold" else memory.title
    return f"{memory.id}  {state:<5} {clip(name, 100)} ({origin(memory, now, names=names)})"


def entry_row(
    entry: Entry, now: str, *, max_length: int = 10_000, names: ProjectNames = None
) -> str:
    """Formats an entry as one line of a list, with its text clipped to `max_length` characters."""
    if entry.session:
        place = "this chat"
    elif entry.project:
        place = _project_name(entry.project, names)
    else:
        place = "all projects"
    facts = [place, _SOURCE_LABELS[entry.source]]
    if entry.times > 1:
        facts.append(f"{entry.times} times")
    facts.append(age(entry.updated, now))
    kind = entry.kind.replace("_", " ")
    if not entry.is_live:
        kind = f"{entry.state} {kind}"
    return f"{entry.id}  {kind}: {clip(entry.line, max_length)} ({', '.join(facts)})"


def replacement_notice(old: Entry, *, in_a_chat: bool = False) -> str:
    """Says that a new entry replaces `old`, and names the command that undoes that."""
    if old.kind != "rule":
        command = "ideamine focus --restore"
    elif in_a_chat:
        command = "/ideas-rules restore"
    else:
        command = "ideamine rules --restore"
    # One that is still live is for all projects, and is only overridden in this one.
    subject = "Here it" if old.is_live else "It"
    return f'{subject} replaces "{clip(old.line, 200)}". `{command} {old.id}` keeps both.'


def replacement_row(replaced: Replacement, now: str) -> str:
    """Formats a replacement as one line of a list."""
    how = "replaced"
    if replaced.by:
        how += f' by "{clip(replaced.by, 100)}"'
    return f"{replaced.id}  {clip(replaced.text, 200)} ({how}, {age(replaced.at, now)})"


def section(heading: str, rows: Sequence[str], limit: int | None, command: str) -> str:
    """Formats up to `limit` rows under a heading, and names the `command` that shows the rest.

    With no rows, it returns the empty string.
    """
    if not rows:
        return ""
    shown = rows[:limit]
    lines = [heading, *shown]
    if len(shown) < len(rows):
        lines.append(f"… and {len(rows) - len(shown):,} more: `{command}`")
    return "\n".join(line for line in lines if line)


def details(memory: Memory, linked: Sequence[Memory], now: str) -> str:
    """Formats all of a memory but its conversation, as Markdown."""
    facts = [memory.kind, memory.id, origin(memory, now), *(f"#{tag}" for tag in memory.tags)]
    if memory.redacted:
        facts.append("secrets masked")
    if memory.forgotten:
        facts.append("forgotten")
    places = {
        "Folder": memory.workspace,
        "Branch": memory.branch,
        "Pull request": memory.pull_request,
    }
    blocks = [
        f"# {memory.title}\n{' · '.join(facts)}",
        *(f"{label}: {value}" for label, value in places.items() if value),
        _bullet_list("Next steps", memory.next_steps),
        memory.summary,
        _bullet_list("Key points", memory.key_points),
        _bullet_list("Commits", memory.commits[-_MAX_LISTED:]),
        _bullet_list("Files edited", memory.files[-_MAX_LISTED:]),
        _bullet_list("Linked", [f"{other.id} {other.trace}" for other in linked]),
    ]
    return "\n\n".join(block for block in blocks if block)


def conversation(turns: Iterable[Turn]) -> Iterator[str]:
    """Yields each turn as Markdown, under its speaker and its time."""
    for turn in turns:
        speaker = turn.role.capitalize()
        if turn.at:
            speaker += f", {local_time(turn.at)}"
        yield f"**{speaker}**\n\n{turn.text}"


def as_markdown(
    memory: Memory, linked: Sequence[Memory], turns: Iterable[Turn], now: str
) -> Iterator[str]:
    """Yields a memory and its conversation for an export, with nothing that a viewer would load."""
    yield f"{inert(details(memory, linked, now))}\n\nCreated {local_day(memory.created)}.\n\n"
    yield from (f"{inert(turn)}\n\n" for turn in conversation(turns))
    yield "---\n\n"


def _project_name(project: str, names: ProjectNames) -> str:
    return (names or {}).get(project) or project_name(project)


def _bullet_list(heading: str, items: Sequence[str]) -> str:
    if not items:
        return ""
    return "\n".join([f"{heading}:", *(f"- {item}" for item in items)])
