"""The rules and the persona in other tools' files, kept current once the user has asked."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ideamine.app.context import App
from ideamine.base.errors import IdeamineError
from ideamine.base.inert_markdown import without_escapes
from ideamine.integrations import marked_blocks
from ideamine.memory import briefing, entries, persona
from ideamine.memory.entries import Entry


def write_rules(app: App) -> list[Path]:
    """The files that have changed. With the setting off, every block goes."""
    lines: dict[Path, list[str]] = defaultdict(list)
    with app.archive.read() as db:
        standing = entries.ROWS.find(db, kind="rule", order_by="created")
    for rule in filter(briefing.is_ripe, standing if app.settings.is_on("graduate_rules") else ()):
        if not rule.project or os.path.isdir(rule.project):
            lines[_file_for(rule)].append(f"- {rule.line}")
    files = dict.fromkeys([*lines, *(file for file, _ in marked_blocks.written(app.home, "rules"))])
    return [
        f
        for f in files
        if marked_blocks.write(app.home, f, "rules", _block("Standing rules", lines[f]))
    ]


def has_rule(rule: Entry) -> bool:
    with suppress(OSError, IdeamineError):
        return (
            briefing.is_ripe(rule)
            and without_escapes(rule.line).encode() in _file_for(rule).read_bytes()
        )
    return False


def write_persona(app: App, file: Path) -> bool:
    """A file inside a project also gets that project's facts. None gets what Claude noted."""
    with app.archive.read() as db:
        facts = [
            fact
            for fact in persona.listed(db)
            if fact.state == "active"
            and fact.source != "noted"
            and (not fact.project or file.is_relative_to(fact.project))
        ]
    lines = [f"- {line}" for line in persona.by_category(facts)]
    return marked_blocks.write(app.home, file, "persona", _block("How I work", lines))


def refresh_persona(app: App) -> None:
    for file, _ in marked_blocks.written(app.home, "persona"):
        write_persona(app, file)


def _file_for(rule: Entry) -> Path:
    return marked_blocks.file_of("claude", rule.project, everywhere=not rule.project)


def _block(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}", "", *map(without_escapes, lines)]) if lines else ""
