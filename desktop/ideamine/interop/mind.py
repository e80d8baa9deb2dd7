"""Reads the `.mind` folders of Mind: a project's, or the one in the home folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text, parse_json
from ideamine.memory.entries import Entry, Kind
from ideamine.memory.model import id_for
from ideamine.memory.persona import Fact, fact_id
from ideamine.memory.project_note import split_detail
from ideamine.memory.reminders import Reminder

# How a line of MEMORY.md starts. The first match wins, so "decided against" precedes "decided".
_KIND_BY_OPENING: dict[str, Kind] = {
    r"decided against": "rejected",
    r"decided|decision|chose|went with": "decision",
    r"learned|learning|til|turns out": "learning",
    r"problem|stuck on|blocked": "problem",
    r"fixed|progress": "progress",
    r"gotcha": "gotcha",
    r"goal": "goal",
}
# By the heading in SESSION.md.
_SESSION_KINDS: dict[str, Kind] = {
    "experience": "learning",
    "blockers": "problem",
    "rejected": "rejected",
}
# By the label of a line in SELF_IMPROVE.md, which is about Claude and not about a project.
_SELF_IMPROVE_KINDS: dict[str, Kind] = {
    "PREFERENCE": "preference",
    "SKILL": "skill",
    "BLIND_SPOT": "blind_spot",
    "ANTI_PATTERN": "blind_spot",
    "FEEDBACK": "feedback",
}

# "[superseded] ", "KEY: ", bold marks and "(see also: [[…]])".
_DECORATION = re.compile(
    r"^\[superseded\] |(?i:key|important): |\*\*| ?\(see also: \[\[.{0,500}?\]\]\)"
)
# "SKILL: [python] Run mypy first". The groups are the label and the text.
_LABELLED_LINE = re.compile(r"(\w+): (?:\[[^\]]*\] )?(.+)")
# "[ ] 2026-03-01 | absolute | Renew the domain". The groups are the tick, when, kind and text.
_REMINDER = re.compile(r"\[([ xX])\] (.*?) \| (.*?) \| (.+)")
# An HTML comment. It stops at the next opening, or each unclosed one would be read to the end.
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


@dataclass
class Mind:
    """One `.mind` folder, and what `read` has found in it."""

    folder: Path
    project: str | None
    now: str
    entries: list[Entry] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)
    unreadable: int = 0
    """How many lines were of no kind that we know."""

    def read(self) -> None:
        """Fills `entries`, `facts` and `reminders`. Raises InvalidInput for a damaged file."""
        self._read_memory()
        for heading, line in self._lines("SESSION.md"):
            if heading in _SESSION_KINDS:
                self._add(_SESSION_KINDS[heading], line, self.project)
            else:
                self._add("learning", f"Assumed: {line}", self.project)
        for _, line in self._lines("SELF_IMPROVE.md"):
            labelled = _LABELLED_LINE.match(line)
            if labelled and labelled[1] in _SELF_IMPROVE_KINDS:
                self._add(_SELF_IMPROVE_KINDS[labelled[1]], labelled[2], None)
        for _, line in self._lines("REMINDERS.md"):
            self._read_reminder(line)
        self._read_gotchas()

    def _read_memory(self) -> None:
        for heading, raw_line in self._lines("MEMORY.md"):
            day = parse_foreign_time(heading[:10])  # A heading may start with a date.
            is_superseded = raw_line.startswith("[superseded]")
            line = _DECORATION.sub("", raw_line)
            if stack := re.match(r"Stack: (.+)", line):
                self._add_stack(f"Uses {stack[1]}")
            elif heading == "gotchas":
                self._add("gotcha", line, self.project)
            elif classified := _classify(line):
                kind, text = classified
                if text.lower() not in ("", "none"):
                    self._add(kind, text, self.project, day, is_superseded=is_superseded)
            else:
                self.unreadable += 1

    def _read_reminder(self, line: str) -> None:
        columns = _REMINDER.match(line)
        if not columns:
            self.unreadable += 1
            return
        tick, when, kind, text = columns.groups()
        # Without a time or a context that we can read, it is due in the next session.
        reminder = Reminder(
            id=id_for("mind", self.project or "", text)[:6],
            text=text,
            kind="session",
            due=None,
            about=[],
            project=self.project,
            created=self.now,
            done=None if tick == " " else self.now,
        )
        if kind == "context":
            keywords = [keyword.strip() for keyword in when.split(",")]
            reminder = replace(reminder, kind="context", about=keywords)
        elif kind == "absolute":
            if len(when) == len("2026-03-01"):  # A day alone is due in the morning.
                when += "T09:00"
            if due := parse_foreign_time(when):
                reminder = replace(reminder, kind="time", due=due)
        self.reminders.append(reminder)

    def _read_gotchas(self) -> None:
        file = self.folder / "global_edges.json"
        if not file.exists():
            return
        try:
            for edge in parse_json(file.read_bytes()):
                description = edge.get("description", "")
                workaround = edge.get("workaround", "")
                line = f"{edge['title']}. {description} — {workaround}"
                self._add("gotcha", line, None, parse_foreign_time(edge.get("created_at")))
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InvalidInput(f"{file} is not a list of gotchas. Fix or move it.") from None

    def _add(
        self,
        kind: Kind,
        line: str,
        project: str | None,
        at: str | None = None,
        *,
        is_superseded: bool = False,
    ) -> None:
        # Mind writes "what - why" or "problem -> fix", where we write "text — detail".
        separator = " - " if kind == "rejected" else " -> "
        text, detail = split_detail(line.replace(separator, " — ", 1))
        self.entries.append(
            Entry(
                id=id_for("mind", project or "", kind, text)[:8],
                kind=kind,
                text=text,
                detail=detail,
                project=project,
                source="import",
                state="superseded" if is_superseded else "active",
                created=at or self.now,
                updated=at or self.now,
            )
        )

    def _add_stack(self, text: str) -> None:
        fact = Fact(
            id=fact_id(text, self.project),
            category="stack",
            text=text,
            project=self.project,
            source="declared",
            created=self.now,
        )
        self.facts.append(fact)

    def _lines(self, name: str) -> Iterator[tuple[str, str]]:
        """Yields each line of a Markdown file without its bullet, as (heading, line)."""
        file = self.folder / name
        try:
            text = decode_text(file.read_bytes()) if file.exists() else ""
        except InvalidInput as error:
            raise InvalidInput(f"{file}: {error}") from None
        heading = ""
        for raw_line in _COMMENT.sub("", text).splitlines():
            line = " ".join(raw_line.split())
            if line.startswith("#"):
                heading = line.strip("# ").lower()
            elif line.strip("-"):
                yield heading, re.sub(r"^[-*+] ", "", line)


def _classify(line: str) -> tuple[Kind, str] | None:
    """Returns the kind and the text of a line of MEMORY.md, if its opening is one that we know."""
    for pattern, kind in _KIND_BY_OPENING.items():
        opening = re.match(rf"(?:{pattern})\b(:| that)?\s*", line, re.I)
        if not opening:
            continue
        # "Decided: " and "Learned that " are labels, but "Chose Redis" needs its verb.
        if opening[1]:
            return kind, line[opening.end() :]
        return kind, line
    return None
