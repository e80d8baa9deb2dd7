"""One JSON file with everything: ideas, memories with their conversations and links, and notes."""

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
from ideamine.app.memory import chat_traces
from ideamine.app.memory.chat_import import Import
from ideamine.app.upgrade.memory import rejudge_all_but
from ideamine.base.caller import Caller
from ideamine.base.clock import read_time
from ideamine.base.errors import InvalidInput
from ideamine.base.files import replacing
from ideamine.base.inert_markdown import inert
from ideamine.base.secrets import masked
from ideamine.chats import prompt_log
from ideamine.council import discoveries, monitors, packet, roadmaps, runs, validation
from ideamine.council.research import sources
from ideamine.ideas.editor import SYSTEM, Purged, purges_asked_for
from ideamine.ideas.model import LIVE_LANES
from ideamine.ideas.table import by_uids, in_lanes
from ideamine.interop import mindmap
from ideamine.interop.node_plugin import merging, records
from ideamine.interop.transcripts.files import json_items
from ideamine.memory import collections, corrections, entries, forgotten, persona, reminders, table
from ideamine.notes.folder import GENERATED
from ideamine.store import feed
from ideamine.store.rows import Rows

FORMAT, _VERSION = "ideamine-passport", 2

_OF_A_MEMORY: list[Rows[Any]] = [table.TURNS, table.EPISODES, table.LINKS, corrections.ROWS]
_STANDING_ALONE: list[Rows[Any]] = [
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
_ROWS_AT_ONCE = 100
_ITEM_WITH_AN_ID = re.compile(r"^- (?P<words>.*) \^(?P<id>[0-9a-f]{6,})\b", re.MULTILINE)


def write(app: App, target: Path) -> Counter[str]:
    """How many of each it holds. It appears only once it is whole."""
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
        file.write(json.dumps(header, indent=0).removesuffix("\n}"))
        sections: dict[str, Iterable[Any]] = {
            "ideas": map(records.to_record, in_lanes(db, LIVE_LANES)),
            _PURGED_IDEAS: map(asdict, purges_asked_for(db)),
            forgotten.ERASED.table: map(asdict, forgotten.ERASED.each(db)),
            forgotten.MARKS.table: map(asdict, forgotten.current_marks(db)),
            **{
                r.table: map(asdict, _exported_rows(db, r))
                for r in (table.MEMORIES, *_OF_A_MEMORY, *_STANDING_ALONE)
            },
            "files": _files(app),
        }
        for name, items in sections.items():
            file.write(f',\n"{name}": [')
            for item in items:
                file.write(f"{',' * bool(counts[name])}\n{json.dumps(item, ensure_ascii=False)}")
                counts[name] += 1
            file.write("\n]")
        file.write("\n}\n")
    return counts


def _exported_rows(db: Connection, rows: Rows[Any]) -> Iterator[Any]:
    """Returns a table's rows, without those of forgotten memories. Only their marks travel."""
    if rows is prompt_log.ROWS:
        return prompt_log.each_kept(db)
    if rows is table.MEMORIES or rows in _OF_A_MEMORY:
        return forgotten.each_remembered(db, rows)
    return rows.each(db)


def format_of(path: Path) -> object:
    with path.open("rb") as file:
        return next(json_items(file, "format"), None)


def read(run: Import, caller: Caller, path: Path) -> list[str]:
    """Ours or Mind Map's. Gives what it has to say of all but the memories."""
    if (kind := format_of(path)) not in (FORMAT, mindmap.PASSPORT_FORMAT):
        raise InvalidInput(f"{path} is no passport. `ideamine passport FILE` writes one.")
    with path.open("rb") as file:
        # To its end, so that nothing is taken from a file that is cut off.
        if (version := list(json_items(file, "version"))) not in ([1], [_VERSION]):
            raise InvalidInput(f"{path} is of a newer version. Upgrade ideamine.")
        if kind == mindmap.PASSPORT_FORMAT:
            run.take_threads(json_items(file, "memories.item"))
            run.take_persona(json_items(file, "persona.item"))
            return []
        remarks = _take_marks(run, file)
        for memory in _records(run, file, table.MEMORIES):
            run.take_memory(memory)
        if run.dry_run:
            more = "It would also take in the passport's ideas, notes, rules and collections."
            return [*remarks, more]
        with run.app.archive.read() as db:
            had = {entry.id for entry in entries.ROWS.each(db)}
        remarks += _restore_the_rest(run, caller, file)
    if version == [1]:
        rejudge_all_but(run.app, had)
    with run.app.archive.read() as db:
        has_erased = forgotten.ERASED.has_any(db)
        has_forgotten = bool(forgotten.current_marks(db))
    if has_erased or has_forgotten:  # An older passport brings their prompts and statements.
        chat_traces.follow(run.app, has_erased=has_erased)
    upkeep.scrub(run.app)
    return remarks


def _take_marks(run: Import, file: IO[bytes]) -> list[str]:
    """Forgets, erases and purges here what was so where the passport was written."""
    erased = [each.id for each in _records(run, file, forgotten.ERASED)]
    marks = list(_records(run, file, forgotten.MARKS))
    uids = [each.uid for each in _section(run, file, _PURGED_IDEAS, Purged)]
    if run.project or run.limit:  # Such an import leaves the ideas alone.
        uids = []
    with run.app.archive.read() as db:
        erasing, purging = len(table.by_ids(db, erased)), len(by_uids(db, uids))
    forgetting = 0
    if not run.dry_run:
        with run.app.editing(Caller(actor=SYSTEM), "purge") as editor:
            for memory_id in erased:
                chat_traces.begin_erasing(editor.db, memory_id)
            forgetting = sum(forgotten.take_mark(editor.db, mark) for mark in marks)
            for uid in uids:
                editor.purge_by_uid(uid)
            if forgetting:
                chat_traces.mark_due(editor.db)
    counts = {"erased memories": erasing, "forgotten memories": forgetting, "purged ideas": purging}
    named = ", ".join(f"{name} {number:,}" for name, number in counts.items() if number)
    if not named:
        return []
    return [f"{'Would follow' if run.dry_run else 'Followed'} the passport's marks: {named}."]


def _restore_the_rest(run: Import, caller: Caller, file: IO[bytes]) -> list[str]:
    app, is_whole, added = run.app, not (run.project or run.limit), Counter[str]()
    known_plans = _plans_of_known_runs(run, file)
    for rows in (*_OF_A_MEMORY, *(_STANDING_ALONE if is_whole else ())):
        found = _records(run, file, rows)
        while batch := list(islice(found, _ROWS_AT_ONCE)):
            with app.archive.write() as db:
                for record in batch:
                    with suppress(IntegrityError):  # Its memory was left out.
                        added[rows.table] += rows.add(db, [record])
    with app.archive.write() as db:
        for memory_id in run.taken:
            feed.append(db, table.FEED_KIND, memory_id)
        for entry in entries.ROWS.where(db):
            feed.append(db, entries.FEED_KIND, entry.id)
    if not is_whole:
        return []
    theirs = records.from_json({"ideas": list(json_items(file, "ideas.item"))}, "The passport")
    merged = merging.merge(theirs, partial(app.editing, caller, "import"), requested=False)
    restored = 0
    for each in json_items(file, "files.item"):
        try:
            data = each["text"].encode() if "text" in each else base64.b64decode(each["base64"])
            modified = read_time(each.get("modified"))
            path, checksum = known_plans.get(each["path"], (str(each["path"]), None))
            if checksum == packet.checksum_of(data) and app.notes.folder().signature(path):
                continue  # Nobody has edited it, and ours may have been masked since.
            with app.archive.read() as db:
                data = _without_forgotten_chats(db, path, data)
                if path.startswith(projects.NOTES_FOLDER):
                    data = _with_our_lines_made_safe(db, data)
            restored += app.notes.folder().restore(path, data, modified)
        except (AttributeError, KeyError, TypeError, ValueError, InvalidInput):
            run.counts["torn"] += 1
    others = "".join(f"{r.table} {added[r.table]:,}, " for r in _STANDING_ALONE if added[r.table])
    return [wording.merged(merged, "the passport"), f"Also new: {others}files {restored:,}."]


def _plans_of_known_runs(run: Import, file: IO[bytes]) -> dict[str, tuple[str, str]]:
    """By a document's path in the passport: its path here, and its checksum if it is unedited."""
    with run.app.archive.read() as db:
        ours = {each.id: each for each in runs.ROWS.each(db)}
    found = {}
    # With a count of its own, since what is torn is counted when the runs are taken in.
    for theirs in _records(Import(run.app), file, runs.ROWS):
        if known := ours.get(theirs.id):
            for name, checksum in theirs.written.items():
                found[packet.path_of(theirs, name)] = packet.path_of(known, name), checksum
    return found


def _with_our_lines_made_safe(db: Connection, note: bytes) -> bytes:
    """Release 1.0.0 wrote a chat's secrets, escapes and remote images into a project's note."""

    def made_safe(line: re.Match[str]) -> str:
        entry = entries.ROWS.get(db, id=line["id"])
        if not entry or entry.source == "note":
            return line[0]
        return f"- {inert(masked(line['words']))} ^{line['id']}"

    text = _ITEM_WITH_AN_ID.sub(made_safe, note.decode(errors="surrogateescape"))
    return text.encode(errors="surrogateescape")


def _without_forgotten_chats(db: Connection, path: str, data: bytes) -> bytes:
    """A plan or a project's note may be from before a chat was forgotten here."""
    if path.startswith(projects.NOTES_FOLDER):
        return chat_traces.without_forgotten_lines(db, data, None)
    if plan := runs.ROWS.get(db, folder=path.rpartition("/")[0]):
        return chat_traces.without_forgotten_lines(db, data, plan)
    return data


def _records(run: Import, file: IO[bytes], rows: Rows[Any]) -> Iterator[Any]:
    return _section(run, file, rows.table, rows.record)


def _section(run: Import, file: IO[bytes], name: str, record: type[Any]) -> Iterator[Any]:
    adapter = TypeAdapter(record)
    for given in json_items(file, f"{name}.item"):
        try:
            texts = {
                key: masked(given[key])
                for key in ("text", "sequel", "detail", "prompt")
                if key in given
            }
            yield adapter.validate_python(given | texts)
        except (ValidationError, TypeError):
            run.counts["torn"] += 1


def _files(app: App) -> Iterator[dict[str, str | None]]:
    """All of our own vault. Of the user's, only what we have put there."""
    folder = app.notes.folder()
    for path, entry in folder.files({}):
        if folder.is_ours or path.startswith(f"{GENERATED}/"):
            data = Path(entry.path).read_bytes()
            about = {"path": path, "modified": read_time(entry.stat().st_mtime)}
            try:
                yield about | {"text": data.decode()}
            except UnicodeDecodeError:
                yield about | {"base64": base64.b64encode(data).decode()}
