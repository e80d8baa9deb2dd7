"""Reads the `.mind` folders of Mind: a project's, or the one in the home folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ideamine.base.clock import read_time
from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_text, parse_json
from ideamine.memory.entries import Entry, Kind
from ideamine.memory.model import id_for
from ideamine.memory.persona import Fact, fact_id
from ideamine.memory.project_note import split
from ideamine.memory.reminders import Reminder

_CUES: dict[str, Kind] = {
    r"decided against": "rejected",
    r"decided|decision|chose|went with": "decision",
    r"learned|learning|til|turns out": "learning",
    r"problem|stuck on|blocked": "problem",
    r"fixed|progress": "progress",
    r"gotcha": "gotcha",
    r"goal": "goal",
}
_OF_A_SESSION: dict[str, Kind] = {
    "experience": "learning",
    "blockers": "problem",
    "rejected": "rejected",
}
_OF_CLAUDE: dict[str, Kind] = {
    "PREFERENCE": "preference",
    "SKILL": "skill",
    "BLIND_SPOT": "blind_spot",
    "ANTI_PATTERN": "blind_spot",
    "FEEDBACK": "feedback",
}


@dataclass
class Mind:
    folder: Path
    project: str | None
    now: str
    entries: list[Entry] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)
    unread: int = 0
    """Lines that are of no kind that we know."""

    def read(self) -> None:
        self._read_memory()
        for heading, line in self._lines("SESSION.md"):
            if heading in _OF_A_SESSION:
                self._add(_OF_A_SESSION[heading], line, self.project)
            else:
                self._add("learning", f"Assumed: {line}", self.project)
        for _, line in self._lines("SELF_IMPROVE.md"):
            if (found := re.match(r"(\w+): (?:\[[^\]]*\] )?(.+)", line)) and found[1] in _OF_CLAUDE:
                self._add(_OF_CLAUDE[found[1]], found[2], None)
        for _, line in self._lines("REMINDERS.md"):
            self._read_reminder(line)
        self._read_gotchas()

    def _read_memory(self) -> None:
        for heading, written in self._lines("MEMORY.md"):
            day, is_superseded = read_time(heading[:10]), written.startswith("[superseded]")
            line = re.sub(
                r"^\[superseded\] |(?i:key|important): |\*\*| ?\(see also: \[\[.{0,500}?\]\]\)",
                "",
                written,
            )
            cued = (
                (kind, re.match(rf"(?:{cue})\b(:| that)?\s*", line, re.I))
                for cue, kind in _CUES.items()
            )
            kind, cue = next((each for each in cued if each[1]), (None, None))
            if stack := re.match(r"Stack: (.+)", line):
                self._add_stack(f"Uses {stack[1]}")
            elif heading == "gotchas":
                self._add("gotcha", line, self.project)
            elif not (kind and cue):
                self.unread += 1
            elif (text := line[cue.end() :] if cue[1] else line).lower() not in ("", "none"):
                self._add(kind, text, self.project, day, is_superseded=is_superseded)

    def _read_reminder(self, line: str) -> None:
        if not (found := re.match(r"\[([ xX])\] (.*?) \| (.*?) \| (.+)", line)):
            self.unread += 1
            return
        mark, due, kind, text = found.groups()
        at = read_time(f"{due}T09:00" if len(due) == 10 else due) if kind == "absolute" else None
        self.reminders.append(
            Reminder(
                id=id_for("mind", self.project or "", text)[:6],
                text=text,
                kind="context" if kind == "context" else "time" if at else "session",
                due=at,
                about=[each.strip() for each in due.split(",")] if kind == "context" else [],
                project=self.project,
                created=self.now,
                done=None if mark == " " else self.now,
            )
        )

    def _read_gotchas(self) -> None:
        if (file := self.folder / "global_edges.json").exists():
            try:
                for edge in parse_json(file.read_bytes()):
                    what, remedy = edge.get("description", ""), edge.get("workaround", "")
                    line = f"{edge['title']}. {what} — {remedy}"
                    self._add("gotcha", line, None, read_time(edge.get("created_at")))
            except (ValueError, TypeError, KeyError, AttributeError):
                raise InvalidInput(f"{file} is not a list of gotchas. Mend or move it.") from None

    def _add(
        self,
        kind: Kind,
        line: str,
        project: str | None,
        at: str | None = None,
        *,
        is_superseded: bool = False,
    ) -> None:
        parting = " - " if kind == "rejected" else " -> "
        text, detail = split(line.replace(parting, " — ", 1))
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
        """Each with its heading, and without its bullet."""
        file = self.folder / name
        try:
            text = decode_text(file.read_bytes()) if file.exists() else ""
        except InvalidInput as error:
            raise InvalidInput(f"{file}: {error}") from None
        heading = ""
        for written in re.sub(r"<!--(?:(?!<!--).)*?-->", "", text, flags=re.DOTALL).splitlines():
            if (line := " ".join(written.split())).startswith("#"):
                heading = line.strip("# ").lower()
            elif line.strip("-"):
                yield heading, re.sub(r"^[-*+] ", "", line)
