"""Ideas as plain text, for terminals, chats and notifications alike."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from textwrap import indent

from ideamine.app.sync.hub_client import renumbered
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.limits import NAMED_IN_A_MESSAGE
from ideamine.base.projects import project_name
from ideamine.base.text import clip, count
from ideamine.ideas.model import NOTE_FIELD, OPEN_LANES, Idea, Lane
from ideamine.ideas.undo import Undone
from ideamine.interop.node_plugin.merging import Merged

_HEADINGS = {"do": "DO (best first)", "inbox": "INBOX (untriaged)"}
_UNDONE = {
    "add": "capture",
    "remove": "removal",
    "update": "change",
    "import": "import",
}


def command(caller: Caller, name: str) -> str:
    """How the caller would type one of our commands."""
    if caller.source != "hook":
        return f"ideamine {name}"
    return "/idea" if name == "add" else f"/ideas-{name}"


def numbers(listed: Sequence[int]) -> str:
    named = ", ".join(f"#{number}" for number in listed[:NAMED_IN_A_MESSAGE])
    return named if len(listed) <= NAMED_IN_A_MESSAGE else f"{named} … #{listed[-1]}"


def _which(ideas: Sequence[Idea], width: int = 60) -> str:
    if len(ideas) == 1:
        return f"#{ideas[0].number} · {clip(ideas[0].title, width)}"
    return f"{count(len(ideas), 'idea')}: {numbers([idea.number for idea in ideas])}"


def saved(
    ideas: Sequence[Idea],
    similar: Mapping[str, Sequence[Idea]],
    past: Mapping[str, Mapping[str, str]],
    inbox: int,
) -> str:
    lines = []
    for idea in ideas:
        told = past.get(idea.uid, {})
        alike = (
            f"similar to #{other.number} ({other.lane}): {clip(other.title, 60)}"
            for other in similar.get(idea.uid, ())
            if other.uid not in told
        )
        lead = f"#{idea.number} " if len(ideas) > 1 else ""
        lines += [f"   {lead}{line}" for line in (*told.values(), *alike)]
    return "\n".join(
        [f"💡 Saved {_which(ideas, 70)}  ({inbox} in inbox)", *lines[:NAMED_IN_A_MESSAGE]]
    )


def updated(ideas: Sequence[Idea], *, moved: bool, noted: bool) -> str:
    what = f"#{ideas[0].number} {clip(ideas[0].title, 60)}" if len(ideas) == 1 else _which(ideas)
    lanes = " or ".join(dict.fromkeys(idea.lane for idea in ideas))
    outcome = f" → {lanes}" if moved else "" if noted else " (updated)"
    return f"✓ {what}{outcome}{' (note added)' if noted else ''}"


def removed(ideas: Sequence[Idea], caller: Caller) -> str:
    lines = [f"✗ Removed {_which([idea])}" for idea in ideas]
    if len(ideas) > NAMED_IN_A_MESSAGE:
        lines = [f"✗ Removed {_which(ideas)}"]
    return "\n".join([*lines, f"  `{command(caller, 'undo')}` takes this back within 30 days."])


def undone(result: Undone, ideas: Sequence[Idea]) -> str:
    if not ideas:
        return "The last action was on ideas that are purged, so it cannot be undone."
    # A backlog's capture also notes itself on the idea that it came from, which stays.
    named = [idea for idea in ideas if idea.removed and result.verb == "add"] or ideas
    lines = [f"↩ Undid the {_UNDONE.get(result.verb, result.verb)} of {_which(named)}"]
    for idea in ideas:
        if fields := result.changed_since.get(idea.uid):
            names = ", ".join("a note" if name.startswith(NOTE_FIELD) else name for name in fields)
            lines.append(f"  #{idea.number}: left {names} alone, which changed since.")
    return "\n".join(lines)


def merged(result: Merged, name: str) -> str:
    parts = [f"{result.added} added", f"{result.changed} changed", f"{result.unchanged} unchanged"]
    if result.removed:
        parts.append(f"{result.removed} removed")
    lines = [f"Read {name}: {', '.join(parts)}."]
    if result.stay_removed:
        lines.append(f"Left out {count(result.stay_removed, 'idea')} that you removed here.")
    if result.newer_here:
        lines.append(f"Kept your later changes to {numbers(result.newer_here)}.")
    if result.renumbered:
        lines.append(
            f"Where a number was taken, the newer idea moved: {renumbered(result.renumbered)}."
        )
    return "\n".join(lines)


def summary(counts: Mapping[Lane, int]) -> str:
    waiting = " · ".join(f"{counts[lane]} {lane}" for lane in OPEN_LANES if counts[lane])
    line = f"ideamine: {sum(counts[lane] for lane in OPEN_LANES)} open"
    line += f" ({waiting})" if waiting else ""
    return line + (f" · {counts['done']} done" if counts["done"] else "")


def lanes(
    ideas: Sequence[Idea], totals: Mapping[Lane, int], here: Collection[str], held: Collection[str]
) -> list[str]:
    """A block of rows for each lane. `totals` counts the ideas that were cut off too."""
    blocks = []
    for lane, members in groupby(ideas, key=lambda idea: idea.lane):
        rows = [f"  {row(idea, here)}{'  (waiting)' * (idea.uid in held)}" for idea in members]
        if hidden := totals[lane] - len(rows):
            rows.append(f"  … and {hidden:,} more")
        blocks.append("\n".join([_HEADINGS.get(lane, lane.upper()), *rows]))
    return blocks


def row(idea: Idea, here: Collection[str]) -> str:
    triage = idea.triage
    rating = f"{triage.model:<6} {triage.size.upper():<2} ▲{triage.impact}  " if triage else ""
    is_elsewhere = idea.project and idea.project not in here
    project = f"  · {project_name(idea.project)}" if idea.project and is_elsewhere else ""
    return f"#{idea.number:<3} {rating}{clip(idea.title, 64)}{project}"


def in_full(idea: Idea, blockers: Sequence[Idea] = ()) -> str:
    rows = {
        "lane": idea.lane,
        "project": idea.project,
        "tags": " ".join(f"#{tag}" for tag in idea.tags),
        "added": local_time(idea.created) + (f" by {idea.source}" if idea.source else ""),
        "started": idea.started and local_time(idea.started),
        "closed": idea.closed and local_time(idea.closed),
        "snoozed": idea.snoozed_until and f"until {local_time(idea.snoozed_until)}",
        "waits on": numbers([each.number for each in blockers]),
        "dup of": f"#{idea.dup_of_number}" if idea.dup_of_number else None,
    }
    if triage := idea.triage:
        rows["status"] = (
            f"{idea.lane} · {triage.model} · size {triage.size.upper()} · impact {triage.impact}"
        )
        rows |= {"why": triage.why, "brief": triage.brief}
        rows["triaged"] = triage.at and f"{local_time(triage.at)} by {triage.by or 'a model'}"
    lines = [f"#{idea.number} {idea.title}"]
    lines += [f"  {label:<9}{_hanging(value, 11)}" for label, value in rows.items() if value]
    lines += ["", "text", indent(idea.text, "  ")]
    if idea.notes:
        lines += ["", "notes"]
        lines += [f"  {local_time(note.at)}  {_hanging(note.text, 20)}" for note in idea.notes]
    return "\n".join(lines)


def _hanging(text: str, width: int) -> str:
    return text.replace("\n", "\n" + " " * width)


def read_as(corrections: dict[str, str]) -> list[str]:
    read = ", ".join(f'"{typed}" as "{meant}"' for typed, meant in corrections.items())
    return [f"Read {read}."] if read else []
