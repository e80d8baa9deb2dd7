"""Exports the memories, and all that the council has found, as Markdown."""

from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.council import discovery, radar, roadmaps, validation
from ideamine.app.interop import passport
from ideamine.app.interop.memory_import import MemoryTransfer
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.exports import with_checksum, write_export
from ideamine.base.inert_markdown import inert
from ideamine.council.writing import blocks, escape
from ideamine.memory import table, wording
from ideamine.memory.model import Memory


@operation(reads_chats=True, tag="memory", runs="in_command")
def export_memories(app: App, caller: Caller, *, path: str, force: bool = False) -> Reply:
    """Write every memory with its conversation to one Markdown file."""
    target = caller_path(path, caller)
    now = app.clock()
    with app.archive.read() as db:
        memories = table.remembered(db)
        document = with_checksum(_as_markdown(db, memories, now))
        write_export(target, document, force=force, private=True)
    return Reply(message=f"Wrote {len(memories):,} to {target}")


@operation(name="passport", tag="memory", runs="in_command")
def write_passport(app: App, caller: Caller, *, path: str, force: bool = False) -> MemoryTransfer:
    """Write everything to one file, which `import` reads as the source `passport`."""
    target = caller_path(path, caller)
    if target.exists() and not force and not _is_passport(target):
        raise InvalidInput(f"{target} is not a passport. Name another file, or add --force.")
    counts = passport.write(app, target)
    contents = ", ".join(_describe_section(name, number) for name, number in counts.items())
    return MemoryTransfer(
        counts=dict(counts), message=f"Wrote {target}: {contents or 'nothing yet'}."
    )


def _as_markdown(db: Connection, memories: list[Memory], now: str) -> Iterator[str]:
    for memory in memories:
        linked = table.linked(db, memory.id)
        yield from wording.as_markdown(memory, linked, table.turns(db, memory.id), now)


def _is_passport(path: Path) -> bool:
    try:
        return passport.format_of(path) == passport.FORMAT
    except InvalidInput:
        return False


def _describe_section(name: str, number: int) -> str:
    """Words a section's size, as in "1 erased memory" and "2 erased memories"."""
    noun = name.replace("_", " ")  # Sections are named in the plural.
    if number != 1:
        return f"{number:,} {noun}"
    if noun.endswith("ies"):
        return f"1 {noun.removesuffix('ies')}y"
    return f"1 {noun.removesuffix('s')}"


@operation(tag="council", runs="in_command")
def export_validation(app: App, caller: Caller) -> Reply:
    """Export the council's findings as Markdown, except packets, which are in the vault already."""
    parts = []
    for search in discovery.discoveries(app, caller).discoveries:
        parts.append(f"# Discovery: {escape(search.quest.domain)}")
        parts.append(discovery.discoveries(app, caller, id=search.id).message)
        for candidate in discovery.candidates(app, caller, discovery=search.id).candidates:
            parts.append(discovery.candidate_report(app, caller, ids=[candidate.id]).message)
    for subject in validation.validations(app, caller).subjects:
        parts.append(validation.validation(app, caller, about=subject.key).message)
    parts += ["# Decisions", validation.decisions(app, caller).message]
    parts += ["# Radar", radar.monitors(app, caller).message]
    parts += roadmaps.render_roadmaps(app)
    # The text comes from models and the web, so nothing in it may act when it is opened.
    return Reply(message=blocks(*map(inert, parts)))
