"""Writes and reads a passport: one JSON file with ideas, memories, notes and all the rest."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from sqlite3 import Connection, IntegrityError
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError

from ideamine import __version__
from ideamine.app import projects, upkeep
from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.interop import passport_pictures
from ideamine.app.memory import chat_traces, quoted_lines
from ideamine.app.memory.chat_import import Importer
from ideamine.app.upgrade.memory import upgrade_imported_entries
from ideamine.base.caller import Caller
from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.base.files import replacing
from ideamine.base.inert_markdown import inert
from ideamine.base.secrets import masked
from ideamine.chats import prompt_log
from ideamine.council import discoveries, monitors, packet, roadmaps, runs, validation
from ideamine.council.research import sources
from ideamine.ideas.editor import SYSTEM, PurgedIdea, user_purges
from ideamine.ideas.model import LANES, LIVE_LANES
from ideamine.ideas.table import by_uids, in_lanes, numbers_by_uid
from ideamine.interop import mindmap
from ideamine.interop.node_plugin import merging, records
from ideamine.interop.transcripts.files import json_items
from ideamine.memory import collections, corrections, entries, forgotten, persona, reminders, table
from ideamine.notes.folder import GENERATED_FOLDER
from ideamine.store import feed, meta, numbered_texts
from ideamine.store.numbered_texts import Moves
from ideamine.store.rows import Rows

FORMAT = "ideamine-passport"
_VERSION = 2

# Their rows belong to a memory, and are exported and imported only with it.
_MEMORY_TABLES: list[Rows[Any]] = [table.TURNS, table.EPISODES, table.LINKS, corrections.ROWS]
# An import that is limited to a project, or to a number of memories, leaves these out.
_STANDALONE_TABLES: list[Rows[Any]] = [
    prompt_log.ROWS,
    entries.ROWS,
    persona.ROWS,
    reminders.ROWS,
    collections.ROWS,
    collections.COLLECTED,
    runs.ROWS,
    sources.LANES,
    discoveries.DISCOVERIES,
    discoveries.CANDIDATES,
    validation.EXPERIMENTS,
    validation.INTERVIEWS,
    monitors.ROWS,
    roadmaps.ROWS,
]
_PURGED_IDEAS = "purged_ideas"
# These are masked on import, since a passport may be from before a secret was recognized.
_TEXT_KEYS = ("text", "sequel", "detail", "prompt")
# Between two transactions, a capture can get the write lock.
_ROWS_PER_TRANSACTION = 100
# An entry in a project's note: "- Use UTC everywhere ^3fa9c1".
_ENTRY_LINE = re.compile(r"^- (?P<words>.*) \^(?P<id>[0-9a-f]{6,})\b", re.MULTILINE)


def write(app: App, target: Path) -> Counter[str]:
    """Writes a passport, and returns the number of items in each section that has any.

    The file appears only once it is complete.
    """
    counts: Counter[str] = Counter()
    header = {
        "format": FORMAT,
        "version": _VERSION,
        "generator": f"ideamine {__version__}",
        "exported": app.clock(),
    }
    with (
        replacing(target) as draft,
        draft.open("w", encoding="utf-8") as file,
        app.archive.read() as db,
    ):
        # The JSON is written item by item, so that a large archive is never in memory whole.
        file.write(json.dumps(header, indent=0).removesuffix("\n}"))
        for name, items in _exported_sections(app, db).items():
            file.write(f',\n"{name}": [')
            for item in items:
                if counts[name]:
                    file.write(",")
                file.write(f"\n{json.dumps(item, ensure_ascii=False)}")
                counts[name] += 1
            file.write("\n]")
        file.write("\n}\n")
    return counts


def format_of(path: Path) -> object:
    """Returns the value of a JSON file's `format` key, or None."""
    with path.open("rb") as file:
        return next(json_items(file, "format"), None)


def read(run: Importer, caller: Caller, path: Path) -> list[str]:
    """Imports our passport or Mind Map's. Returns report lines on everything but the memories."""
    kind = format_of(path)
    if kind not in (FORMAT, mindmap.PASSPORT_FORMAT):
        raise InvalidInput(f"{path} is no passport. `ideamine passport FILE` writes one.")
    with path.open("rb") as file:
        # `list` parses the file to its end, so that nothing is imported from one that is cut off.
        version = list(json_items(file, "version"))
        if version not in ([1], [_VERSION]):
            raise InvalidInput(f"{path} is of a newer version. Upgrade ideamine.")
        if kind == mindmap.PASSPORT_FORMAT:
            run.import_mindmap_threads(json_items(file, "memories.item"))
            run.import_mindmap_persona(json_items(file, "persona.item"))
            return []
        # The marks come first, so that nothing that they hide is imported.
        remarks = _apply_marks(run, file)
        for memory in _records(run, file, table.MEMORIES):
            run.import_memory(memory)
        if run.dry_run:
            more = "It would also take in the passport's ideas, notes, rules and collections."
            return [*remarks, more]
        with run.app.archive.read() as db:
            existing_entries = {entry.id for entry in entries.ROWS.each(db)}
        remarks += _restore_the_rest(run, caller, file)
    if version == [1]:  # Its entries were detected by older rules.
        upgrade_imported_entries(run.app, existing_entries)
    with run.app.archive.read() as db:
        has_erased = forgotten.ERASED.has_any(db)
        has_forgotten = bool(forgotten.current_marks(db))
    if has_erased or has_forgotten:  # An older passport brings their prompts and statements.
        chat_traces.propagate(run.app, has_erased=has_erased)
    upkeep.scrub(run.app)
    return remarks


def _exported_sections(app: App, db: Connection) -> dict[str, Iterable[Any]]:
    """Returns the items of each section, in the order of the file."""
    sections: dict[str, Iterable[Any]] = {
        "ideas": map(records.to_record, in_lanes(db, LIVE_LANES)),
        _PURGED_IDEAS: map(asdict, user_purges(db)),
        forgotten.ERASED.table: map(asdict, forgotten.ERASED.each(db)),
        forgotten.MARKS.table: map(asdict, forgotten.current_marks(db)),
    }
    for rows in (table.MEMORIES, *_MEMORY_TABLES, *_STANDALONE_TABLES):
        sections[rows.table] = map(asdict, _exported_rows(db, rows))
    sections["files"] = _exported_files(app)
    sections[passport_pictures.SECTION] = passport_pictures.exported(app, in_lanes(db, LIVE_LANES))
    return sections


def _exported_rows(db: Connection, rows: Rows[Any]) -> Iterator[Any]:
    """Returns a table's rows, without those of forgotten memories. Only their marks travel."""
    if rows is prompt_log.ROWS:
        return prompt_log.each_kept(db)
    if rows is table.MEMORIES or rows in _MEMORY_TABLES:
        return forgotten.each_remembered(db, rows)
    return rows.each(db)


def _exported_files(app: App) -> Iterator[dict[str, str | None]]:
    """Yields all files of our own vault, or those that we have put in the user's."""
    folder = app.notes.folder()
    for path, entry in folder.files({}):
        if folder.is_ours or path.startswith(f"{GENERATED_FOLDER}/"):
            data = Path(entry.path).read_bytes()
            about = {"path": path, "modified": parse_foreign_time(entry.stat().st_mtime)}
            try:
                yield about | {"text": data.decode()}
            except UnicodeDecodeError:
                yield about | {"base64": base64.b64encode(data).decode()}


def _apply_marks(run: Importer, file: IO[bytes]) -> list[str]:
    """Forgets, erases and purges what the passport marks as such, and returns report lines."""
    erased = [memory.id for memory in _records(run, file, forgotten.ERASED)]
    marks = list(_records(run, file, forgotten.MARKS))
    uids = [purge.uid for purge in _section(run, file, _PURGED_IDEAS, PurgedIdea)]
    if run.project or run.limit:  # Such an import leaves the ideas alone.
        uids = []
    with run.app.archive.read() as db:
        erasing = len(table.by_ids(db, erased))
        purging = len(by_uids(db, uids))
    forgetting = 0
    if not run.dry_run:
        with run.app.editing(Caller(actor=SYSTEM), "purge") as editor:
            for memory_id in erased:
                chat_traces.begin_erasing(editor.db, memory_id)
            forgetting = sum(forgotten.apply_mark(editor.db, mark) for mark in marks)
            for uid in uids:
                editor.purge_by_uid(uid)
            if forgetting:
                chat_traces.mark_due(editor.db)
    counts = {"erased memories": erasing, "forgotten memories": forgetting, "purged ideas": purging}
    named = ", ".join(f"{name} {number:,}" for name, number in counts.items() if number)
    if not named:
        return []
    verb = "Would follow" if run.dry_run else "Followed"
    return [f"{verb} the passport's marks: {named}."]


def _restore_the_rest(run: Importer, caller: Caller, file: IO[bytes]) -> list[str]:
    """Imports what follows the memories: their rows, the ideas, the other tables and the files."""
    # Before the passport's runs are added, or all of them would count as known.
    known_plans = _plans_of_known_runs(run, file)
    if run.project or run.limit:
        _restore_tables(run, file, _MEMORY_TABLES, {})
        return []
    ideas = records.from_json({"ideas": list(json_items(file, "ideas.item"))}, "The passport")
    merged = merging.merge(ideas, partial(run.app.editing, caller, "import"), requested=False)
    moves = _new_numbers(run.app, ideas.records)
    added = _restore_tables(run, file, [*_MEMORY_TABLES, *_STANDALONE_TABLES], moves)
    restored = 0
    for item in json_items(file, "files.item"):
        try:
            restored += _restore_file(run.app, item, known_plans, moves)
        except (AttributeError, KeyError, TypeError, ValueError, InvalidInput):
            run.counts["torn"] += 1
    if moves:
        with run.app.archive.write() as db:
            meta.write(db, numbered_texts.FILES_DUE, True)
    items = json_items(file, f"{passport_pictures.SECTION}.item")
    new_pictures, damaged = passport_pictures.restore(run.app, items)
    run.counts["torn"] += damaged
    names = [rows.table for rows in _STANDALONE_TABLES if added[rows.table]]
    others = "".join(f"{name} {added[name]:,}, " for name in names)
    if new_pictures:
        others += f"pictures {new_pictures:,}, "
    return [wording.merged(merged, "the passport"), f"Also new: {others}files {restored:,}."]


def _new_numbers(app: App, ideas: list[records.Record]) -> Moves:
    """Returns the numbers that the passport's ideas have here, where they differ."""
    with app.archive.read() as db:
        here = numbers_by_uid(db, LANES)
    numbers = ((idea.id, here.get(idea.identity)) for idea in ideas)
    return {theirs: ours for theirs, ours in numbers if theirs and ours and theirs != ours}


def _restore_tables(
    run: Importer, file: IO[bytes], tables: list[Rows[Any]], moves: Moves
) -> Counter[str]:
    """Adds the passport's rows to these tables, and returns how many were new in each."""
    added = Counter[str]()
    for rows in tables:
        remaining = _section(run, file, rows.table, rows.record, moves)
        while batch := list(islice(remaining, _ROWS_PER_TRANSACTION)):
            with run.app.archive.write() as db:
                for record in batch:
                    with suppress(IntegrityError):  # Its memory was left out.
                        added[rows.table] += rows.add(db, [record])
    # The rows went straight into their tables, so the feed's readers do not know of them yet.
    with run.app.archive.write() as db:
        for memory_id in run.imported_ids:
            feed.append(db, table.FEED_KIND, memory_id)
        for entry in entries.ROWS.where(db):
            feed.append(db, entries.FEED_KIND, entry.id)
    return added


def _restore_file(
    app: App, item: Any, known_plans: dict[str, tuple[str, str]], moves: Moves
) -> bool:
    """Puts one of the passport's files into the vault, and returns whether it was written."""
    data = item["text"].encode() if "text" in item else base64.b64decode(item["base64"])
    modified = parse_foreign_time(item.get("modified"))
    path, checksum = known_plans.get(item["path"], (str(item["path"]), None))
    if checksum == packet.content_checksum(data) and app.notes.folder().signature(path):
        return False  # Nobody has edited it, and ours may have been masked since.
    with app.archive.read() as db:
        data = _without_forgotten_chats(db, path, data)
        if path.startswith(projects.NOTES_FOLDER):
            data = _sanitize_entry_lines(db, data, moves)
    return app.notes.folder().restore(path, data, modified)


def _plans_of_known_runs(run: Importer, file: IO[bytes]) -> dict[str, tuple[str, str]]:
    """Returns where the documents of the runs that we already have belong here.

    The key is a document's path in the passport. The value is its path here, and the checksum that
    it has if nobody edited it.
    """
    with run.app.archive.read() as db:
        ours = {council_run.id: council_run for council_run in runs.ROWS.each(db)}
    plans = {}
    # A throwaway `Importer`, or a damaged run would be counted here and again when it is imported.
    for their_run in _records(Importer(run.app), file, runs.ROWS):
        if our_run := ours.get(their_run.id):
            for name, checksum in their_run.written.items():
                plans[packet.document_path(their_run, name)] = (
                    packet.document_path(our_run, name),
                    checksum,
                )
    return plans


def _sanitize_entry_lines(db: Connection, note: bytes, moves: Moves) -> bytes:
    """Masks and disarms the lines of a project's note that came from chats.

    Release 1.0.0 wrote a chat's secrets, escapes and remote images into such a note.
    """

    def sanitize(line: re.Match[str]) -> str:
        entry = entries.ROWS.get(db, id=line["id"])
        if not entry or entry.source == "note":
            return line[0]
        words = line["words"]
        if entry.about:
            words = numbered_texts.renumber_entry_line(moves, words)
        return f"- {inert(masked(words))} ^{line['id']}"

    text = _ENTRY_LINE.sub(sanitize, note.decode(errors="surrogateescape"))
    return text.encode(errors="surrogateescape")


def _without_forgotten_chats(db: Connection, path: str, data: bytes) -> bytes:
    """Removes from a plan or a project's note the lines of chats that were forgotten here."""
    if path.startswith(projects.NOTES_FOLDER):
        return quoted_lines.without_forgotten_lines(db, data, None)
    if plan := runs.ROWS.get(db, folder=path.rpartition("/")[0]):
        return quoted_lines.without_forgotten_lines(db, data, plan)
    return data


def _records(run: Importer, file: IO[bytes], rows: Rows[Any]) -> Iterator[Any]:
    return _section(run, file, rows.table, rows.record)


def _section(
    run: Importer, file: IO[bytes], name: str, record: type[Any], moves: Moves | None = None
) -> Iterator[Any]:
    """Yields a section's items as `record`s, masked. An invalid one is counted and skipped."""
    adapter = TypeAdapter(record)
    for item in json_items(file, f"{name}.item"):
        try:
            texts = {key: masked(item[key]) for key in _TEXT_KEYS if key in item}
            row = numbered_texts.renumber_row(name, moves or {}, item | texts)
            yield adapter.validate_python(row)
        except (ValidationError, TypeError):
            run.counts["torn"] += 1
