"""Formats ideas, and replies about them, as plain text for terminals, chats and notifications."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from textwrap import indent

from ideamine.app.sync import hub_client
from ideamine.base import dates
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.limits import MAX_LISTED_IN_MESSAGE
from ideamine.base.projects import project_name
from ideamine.base.text import clip, count
from ideamine.ideas import due, undo
from ideamine.ideas.model import NOTE_FIELD, OPEN_LANES, Idea, Lane
from ideamine.ideas.queue import ARRANGED_LANES
from ideamine.interop.node_plugin import merging

# Any other lane's heading is its name in capitals.
_HEADINGS = {"do": "DO (best first)", "inbox": "INBOX (untriaged)"}
# The noun for each verb, in "Undid the capture of #12". Any other verb is its own noun.
_ACTION_NOUNS = {
    "add": "capture",
    "redirect": "change",
    "remove": "removal",
    "restore": "restoring",
    "update": "change",
}


def command(caller: Caller, name: str) -> str:
    """Returns how the caller would type one of our commands: in a shell, or as a slash command."""
    if caller.source != "hook":
        return f"ideamine {name}"
    if name == "add":
        return "/idea"
    return f"/ideas-{name}"


def numbers(listed: Sequence[int]) -> str:
    """Formats numbers as "#1, #2, #3". A long list is cut, and ends with its last number."""
    named = ", ".join(f"#{number}" for number in listed[:MAX_LISTED_IN_MESSAGE])
    if len(listed) > MAX_LISTED_IN_MESSAGE:
        named += f" … #{listed[-1]}"
    return named


def saved(
    ideas: Sequence[Idea],
    similar: Mapping[str, Sequence[Idea]],
    past: Mapping[str, Mapping[str, str]],
    inbox: int,
    remarks: Sequence[str] = (),
) -> str:
    """Formats the reply to a capture. `similar` and `past` are by the uid of each new idea."""
    lines = []
    for idea in ideas:
        past_lines = past.get(idea.uid, {})
        findings = list(past_lines.values())
        for other in similar.get(idea.uid, ()):
            if other.uid not in past_lines:  # "already built as #3" says more than "similar to #3".
                title = clip(other.title, 60)
                findings.append(f"similar to #{other.number} ({other.lane}): {title}")
        prefix = f"#{idea.number} " if len(ideas) > 1 else ""
        lines += [f"   {prefix}{finding}" for finding in findings]
    heading = f"💡 Saved {_name_ideas(ideas, 70)}  ({inbox} in inbox)"
    if any(idea.attachments for idea in ideas):
        remarks = [picture_count(ideas), *remarks]
    return "\n".join(
        [heading, *(f"   {remark}" for remark in remarks), *lines[:MAX_LISTED_IN_MESSAGE]]
    )


def updated(ideas: Sequence[Idea], *, moved: bool, noted: bool) -> str:
    """Formats the reply to an edit."""
    if len(ideas) == 1:
        message = f"✓ #{ideas[0].number} {clip(ideas[0].title, 60)}"
    else:
        message = f"✓ {_name_ideas(ideas)}"
    if moved:
        # Reopened ideas can end up in different lanes.
        message += " → " + " or ".join(dict.fromkeys(idea.lane for idea in ideas))
    if noted:
        message += " (note added)"
    if not moved and not noted:
        message += " (updated)"
    return message


def due_date(idea: Idea, today: date) -> str:
    """Says when an idea is due, with the date itself, so that a misread phrase shows."""
    if not idea.due:
        return "It has no due date."
    if idea.due < today:
        return f"Was due on {idea.due}."
    return f"Due on {dates.WEEKDAYS[idea.due.weekday()].capitalize()}, {idea.due}."


def picture_count(ideas: Sequence[Idea]) -> str:
    """Says how many pictures ideas have."""
    counts = {idea.number: len(idea.attachments) for idea in ideas}
    if len(set(counts.values())) > 1:
        parts = [f"#{number} has {count(n, 'picture')}" for number, n in counts.items() if n]
        return f"{', '.join(parts[:MAX_LISTED_IN_MESSAGE])}."
    subject = "Each" if len(ideas) > 1 else "It"
    how_many = counts[ideas[0].number]
    return f"{subject} has {count(how_many, 'picture') if how_many else 'no pictures'}."


def placed(ideas: Sequence[Idea], beside: Sequence[Idea], *, is_after: bool) -> str:
    """Says where ideas were put: beside an idea or, if `beside` is empty, on top."""
    lanes = " and ".join(dict.fromkeys(idea.lane for idea in ideas))
    if beside:
        return f"Now {'after' if is_after else 'before'} #{beside[0].number} in {lanes}."
    if lanes in ("do", "doing"):
        return f"Now first in {lanes}."
    return f"Now first in {lanes}. Builds start from do, where it will be first as well."


def removed(ideas: Sequence[Idea], caller: Caller) -> str:
    """Formats the reply to a removal."""
    if len(ideas) > MAX_LISTED_IN_MESSAGE:
        lines = [f"✗ Removed {_name_ideas(ideas)}"]
    else:
        lines = [f"✗ Removed {_name_ideas([idea])}" for idea in ideas]
    return "\n".join([*lines, f"  `{command(caller, 'undo')}` takes this back within 30 days."])


def undone(result: undo.UndoResult, ideas: Sequence[Idea]) -> str:
    """Formats the reply to an undo, naming the fields that it left alone."""
    if not ideas:
        return "The last action was on ideas that are purged, so it cannot be undone."
    named = ideas
    if result.verb == "add":
        # Capturing a backlog also adds a note to the idea that it came from, which is not removed.
        named = [idea for idea in ideas if idea.removed] or ideas
    subject = _name_ideas(named)
    if result.verb == "import" and len(named) > MAX_LISTED_IN_MESSAGE:
        subject = count(len(named), "idea")
    lines = [f"↩ Undid the {_ACTION_NOUNS.get(result.verb, result.verb)} of {subject}"]
    for idea in ideas:
        fields = result.changed_since.get(idea.uid)
        if fields:
            names = ", ".join("a note" if name.startswith(NOTE_FIELD) else name for name in fields)
            lines.append(f"  #{idea.number}: left {names} alone, which changed since.")
    if len(lines) > MAX_LISTED_IN_MESSAGE + 1:
        lines[MAX_LISTED_IN_MESSAGE:] = [f"  … and {len(lines) - MAX_LISTED_IN_MESSAGE:,} more"]
    return "\n".join(lines)


def merged(result: merging.MergeResult, name: str) -> str:
    """Formats the result of importing the file called `name`."""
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
            "Where a number was taken, the newer idea moved: "
            f"{hub_client.format_renumberings(result.renumbered)}."
        )
    return "\n".join(lines)


def summary(counts: Mapping[Lane, int]) -> str:
    """Formats the lane counts as "ideamine: 3 open (1 do · 2 inbox) · 5 done"."""
    by_lane = " · ".join(f"{counts[lane]} {lane}" for lane in OPEN_LANES if counts[lane])
    line = f"ideamine: {sum(counts[lane] for lane in OPEN_LANES)} open"
    if by_lane:
        line += f" ({by_lane})"
    if counts["done"]:
        line += f" · {counts['done']} done"
    return line


def lane_blocks(
    ideas: Sequence[Idea],
    totals: Mapping[Lane, int],
    here: Collection[str],
    not_ready: Collection[str],
    today: date,
) -> list[str]:
    """Formats a block of rows for each lane. `totals` also counts the ideas that were cut off."""
    blocks = []
    for lane, members in groupby(ideas, key=lambda idea: idea.lane):
        rows = []
        for idea in members:
            line = f"  {row(idea, here)}"
            if idea.due and lane in ARRANGED_LANES:
                line += f"  ({due.describe(idea.due, today)})"
            if idea.uid in not_ready:
                line += "  (waiting)"
            rows.append(line)
        hidden = totals[lane] - len(rows)
        if hidden:
            rows.append(f"  … and {hidden:,} more")
        blocks.append("\n".join([_HEADINGS.get(lane, lane.upper()), *rows]))
    return blocks


def row(idea: Idea, here: Collection[str]) -> str:
    """Formats an idea as one line of a list. Its project is named unless it is in `here`."""
    line = f"#{idea.number:<3} "
    triage = idea.triage
    if triage:
        line += f"{triage.model:<6} {triage.size.upper():<2} ▲{triage.impact}  "
    line += clip(idea.title, 64)
    if idea.project and idea.project not in here:
        line += f"  · {project_name(idea.project)}"
    return line


def in_full(idea: Idea, blockers: Sequence[Idea] = ()) -> str:
    """Formats an idea with its details, text and notes. `blockers` are the ideas it waits on."""
    lines = [f"#{idea.number} {idea.title}"]
    # The hanging indents are the widths of what comes before the value and before the note.
    for label, value in _details(idea, blockers).items():
        if value:
            lines.append(f"  {label:<9}{_hanging_indent(value, 11)}")
    lines += ["", "text", indent(idea.text, "  ")]
    if idea.notes:
        lines += ["", "notes"]
        for note in idea.notes:
            lines.append(f"  {local_time(note.at)}  {_hanging_indent(note.text, 20)}")
    return "\n".join(lines)


def pictures(idea: Idea, locate: Callable[[str], Path | None] | None) -> str:
    """Formats an idea's pictures to follow `in_full`, with the paths that `locate` finds by id."""
    lines = []
    for position, picture in enumerate(idea.attachments, 1):
        lines.append(f"  {position}  {picture.name} ({picture.width} × {picture.height})")
        if locate:
            lines.append(f"     {locate(picture.id) or 'It is not on this machine yet.'}")
    if not lines:
        return ""
    return "\n".join(["", "", "pictures", *lines])


def correction_lines(corrections: dict[str, str]) -> list[str]:
    """Returns the line that lists a search's spelling corrections, or no line if it made none."""
    if not corrections:
        return []
    pairs = ", ".join(f'"{typed}" as "{corrected}"' for typed, corrected in corrections.items())
    return [f"Read {pairs}."]


def _details(idea: Idea, blockers: Sequence[Idea]) -> dict[str, str | None]:
    """Returns the labelled values at the top of `in_full`. Some may be empty."""
    added = local_time(idea.created)
    if idea.source:
        added += f" by {idea.source}"
    details = {
        "lane": idea.lane,
        "project": idea.project,
        "tags": " ".join(f"#{tag}" for tag in idea.tags),
        "added": added,
    }
    if idea.started:
        details["started"] = local_time(idea.started)
    if idea.closed:
        details["closed"] = local_time(idea.closed)
    if idea.due:
        details["due"] = idea.due.isoformat()
    if idea.snoozed_until:
        details["snoozed"] = f"until {local_time(idea.snoozed_until)}"
    details["waits on"] = numbers([blocker.number for blocker in blockers])
    if idea.dup_of_number:
        details["dup of"] = f"#{idea.dup_of_number}"
    if link := idea.source_link:
        details["source"] = f"{link.label} {link.url or ''}".strip()
    triage = idea.triage
    if triage:
        details["status"] = (
            f"{idea.lane} · {triage.model} · size {triage.size.upper()} · impact {triage.impact}"
        )
        details["why"] = triage.why
        details["brief"] = triage.brief
        if triage.at:
            details["triaged"] = f"{local_time(triage.at)} by {triage.by or 'a model'}"
    return details


def _name_ideas(ideas: Sequence[Idea], width: int = 60) -> str:
    """Names one idea by its number and title, and several by their count and numbers."""
    if len(ideas) == 1:
        return f"#{ideas[0].number} · {clip(ideas[0].title, width)}"
    return f"{count(len(ideas), 'idea')}: {numbers([idea.number for idea in ideas])}"


def _hanging_indent(text: str, width: int) -> str:
    return text.replace("\n", "\n" + " " * width)
