"""Turns the rows of a CSV or a Markdown export into whole records, for `node_plugin.merging`.

A row is compared with its *original*: the record that it was written from, as far as its details
and the archive tell. A cell that still shows the original's value stands for that exact value, and
so does a column that was deleted. Any other cell is an edit.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection

from ideamine.base.clock import local_day, normalized_time
from ideamine.base.errors import InvalidInput
from ideamine.base.exports import CHECKSUM_KEY
from ideamine.base.text import parse_json
from ideamine.ideas import changes, table
from ideamine.ideas.model import LANES, Idea
from ideamine.interop.backlogs import blockers
from ideamine.interop.backlogs.exports import cell_edits, rows
from ideamine.interop.backlogs.exports.cell_edits import DATE_COLUMNS, Surroundings, looks_unedited
from ideamine.interop.backlogs.exports.rows import AWAITED, Record, Row
from ideamine.interop.backlogs.tables import dates
from ideamine.interop.node_plugin import records


@dataclass(frozen=True)
class Export:
    """The rows of a file that we wrote, and that someone may have edited."""

    name: str
    rows: Sequence[Row]
    left_out: Sequence[str] = ()
    date_order: str | None = None
    """Which of day and month comes first, if the user has said so."""


@dataclass(frozen=True)
class _Match:
    row: Row
    original: Record
    current: Idea | None


def parse_details(text: str, name: str, line: int) -> Record:
    """Parses a row's details. Raises InvalidInput if they are damaged."""
    if not text:
        return {}
    try:
        details: Record = parse_json(text.encode())
        notes = [{"text": "", **note} for note in details.get("notes", ())]
        record = records.Record.model_validate({"text": "", **details, "notes": notes})
        awaited = zip(details.get(AWAITED, ()), details.get("waits_on") or (), strict=False)
        is_whole = record.uid and record.id and all(note.at for note in record.notes)
        if is_whole and all(isinstance(number, int | None) for number, _ in awaited):
            details.pop(CHECKSUM_KEY, None)
            return details
    except (ValueError, TypeError, AttributeError):
        pass
    raise InvalidInput(
        f"{name}: the ideamine data of the idea on line {line} is damaged. Delete that data."
    )


def as_ideas_file(export: Export, db: Connection, now: str) -> records.IdeasFile:
    """Returns an export's ideas with its edits applied. Raises InvalidInput, naming the line."""
    numbers = table.numbers_by_uid(db, LANES)
    repeats: Counter[str] = Counter()
    matches = []
    for row in _without_copied_details(export):
        if row.details:
            matches.append(_match_by_details(db, row))
        else:
            matches.append(_match_by_cells(db, row, numbers, repeats, now))

    in_file = {match.original.get("id"): match.original["uid"] for match in matches}
    around = Surroundings(
        name=export.name,
        now=now,
        date_order=dates.chosen_order(export.date_order) or _date_order(matches, now),
        uids={number: uid for uid, number in numbers.items()} | in_file,
        projects=table.project_counts(db),
    )
    edited = [cell_edits.apply(each.row, each.original, each.current, around) for each in matches]
    _require_no_new_cycle(matches, edited, export.name)
    return records.from_json({"ideas": edited}, export.name)


def _without_copied_details(export: Export) -> Iterator[Row]:
    """Yields the rows. A copy of another is a new idea, and loses its details."""
    owners: dict[str, Row] = {}
    for row in export.rows:
        if _has_its_number(row):
            first = owners.setdefault(row.details["uid"], row)
            if first is not row:
                raise InvalidInput(
                    f"{export.name} has #{row.details['id']} on lines {first.line} and {row.line}. "
                    "Delete one, or delete the number of the one that is a new idea."
                )
    for row in export.rows:
        if not row.details or _has_its_number(row):
            yield row
        elif row.details["uid"] in owners:
            cells = {key: cell for key, cell in row.cells.items() if key not in rows.TIME_COLUMNS}
            yield Row(cells, line=row.line)
        elif not row.cells["Number"]:
            yield row
        else:
            # Applying it would give one idea the words of another.
            raise InvalidInput(
                f"{export.name}: line {row.line} has the number {row.cells['Number']}, but the "
                f"ideamine data of #{row.details['id']}. Sort whole rows, and keep their numbers."
            )


def _has_its_number(row: Row) -> bool:
    if not row.details:
        return False
    if "Number" not in row.cells:
        return True
    return bool(cell_edits.number_in(row.cells["Number"]) == row.details["id"])


def _match_by_details(db: Connection, row: Row) -> _Match:
    """Returns a row with its original: its details, and the words that we have for that version."""
    details = row.details
    current = table.by_uid(db, details["uid"])
    if not current:
        return _Match(row, details, None)
    written = normalized_time(details.get("updated", current.updated))
    version = current
    if written < current.updated:
        history = [each for each in changes.for_idea(db, current.uid) if each.at <= written]
        if any(change.kind == "create" for change in history):
            version = changes.replay(history)

    ours = records.to_record(version)
    original = {key: ours[key] for key in ("title", "text", "tags", "project")} | details
    if version.triage and details.get("triage"):
        words = {"why": version.triage.why, "brief": version.triage.brief}
        original["triage"] = words | details["triage"]
    unpaired = list(version.notes)
    original["notes"] = []
    for note in details.get("notes", ()):
        at = normalized_time(note["at"])
        if ours_too := next((each for each in unpaired if each.at == at), None):
            unpaired.remove(ours_too)
        original["notes"].append({"text": ours_too.text, **note} if ours_too else note)
    return _Match(row, original, current)


def _match_by_cells(
    db: Connection, row: Row, numbers: dict[str, int], repeats: Counter[str], now: str
) -> _Match:
    """Finds the idea of a row without details, by its number and words, or starts one."""
    number = cell_edits.number_in(row.cells.get("Number", ""))
    words = row.cells.get("Text") or row.cells.get("Title")
    # The same at each import, so that a row which was added by hand is added only once.
    identity = records.derived_uid(number, words)
    repeats[identity] += 1
    uid = records.derived_uid(identity, repeats[identity])

    for idea in table.by_number(db, number) if number else ():
        original = _closest_version(db, idea, row, numbers, now)
        shown = rows.cells_of(original)
        telling = [column for column in ("Title", "Text") if row.cells.get(column)]
        if any(looks_unedited(column, row, shown, now) for column in telling or ["Created"]):
            return _Match(row, original, idea)
    if added := table.by_uid(db, uid):
        return _Match(row, _closest_version(db, added, row, numbers, now), added)
    return _Match(row, {"uid": uid, "id": number}, None)


def _closest_version(
    db: Connection, idea: Idea, row: Row, numbers: dict[str, int], now: str
) -> Record:
    """Returns the version of an idea that a row was most likely written from.

    Were it compared with the latest, an old export would take back all that has changed since.
    """

    def count_edits(record: Record) -> int:
        shown = rows.cells_of(record)
        return sum(not looks_unedited(column, row, shown, now) for column in row.cells)

    closest = rows.record_of(idea, numbers)
    fewest = count_edits(closest)
    history = changes.for_idea(db, idea.uid) if fewest else []
    for time in sorted({change.at for change in history}, reverse=True)[1:]:
        earlier = [change for change in history if change.at <= time]
        if not fewest or not any(change.kind == "create" for change in earlier):
            break
        version = changes.replay(earlier)
        version = replace(version, dup_of_number=numbers.get(version.dup_of or ""))
        record = rows.record_of(version, numbers) | {"id": idea.number}
        if (edits := count_edits(record)) < fewest:
            closest, fewest = record, edits
    return closest


def _date_order(matches: Sequence[_Match], now: str) -> dates.Order | None:
    """Tells from the dates that a spreadsheet has rewritten whether it puts the day first."""
    votes: Counter[dates.Order] = Counter()
    for match in matches:
        for column in DATE_COLUMNS:
            cell = match.row.cells.get(column, "")
            if not dates.may_have_either_order(cell):
                continue
            readings = dates.readings(cell, local_day(now))
            shown = rows.cells_of(match.original)[column]
            fitting = [order for order, moment in readings.items() if moment.fits(shown)]
            if len(fitting or readings) == 1:
                votes.update(fitting or list(readings))
    return votes.most_common(1)[0][0] if votes else None


def _require_no_new_cycle(matches: Sequence[_Match], edited: Sequence[Record], name: str) -> None:
    kept: dict[str, list[str]] = {}
    lines: dict[tuple[str, str], int] = {}
    for match, record in zip(matches, edited, strict=True):
        if record.get("waits_on") == match.original.get("waits_on"):
            if AWAITED in match.original:
                kept[record["uid"]] = record["waits_on"]
        else:
            lines |= {(record["uid"], uid): match.row.line for uid in record.get("waits_on", ())}
    for edge in blockers.closing_cycles(kept, list(lines)):
        raise InvalidInput(
            f"{name}: the idea on line {lines[edge]} would wait on itself. Change its Waits on."
        )
