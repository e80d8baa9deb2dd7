"""Pure functions that tell which cells of an export's row were edited, and apply those."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from ideamine.base.clock import local_day, parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.base.limits import MAX_IDEA_NUMBER
from ideamine.base.projects import project_name
from ideamine.base.text import clip, printable
from ideamine.ideas import edits, parsing
from ideamine.ideas.model import LIVE_LANES, SOURCE_LINK, Idea, Size, Triage, Verdict
from ideamine.interop.backlogs.exports import rows
from ideamine.interop.backlogs.exports.rows import AWAITED, Record, Row
from ideamine.interop.backlogs.tables import dates, words

DATE_COLUMNS = ("Due", *rows.TIME_COLUMNS)

# Excel holds 32,767 characters in a cell, and counts an emoji as two.
_MIN_LENGTH_OF_A_CUT_CELL = 30_000
_NOT_ASCII_OR_QUESTION_MARK = re.compile(r"[^\x00->@-\x7f]")
_RATING_VALUES = {
    "Verdict": get_args(Verdict),
    "Impact": ("1", "2", "3", "4", "5"),
    "Size": get_args(Size),
}


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What it takes to understand a cell, from the rest of the file and from the archive."""

    name: str
    now: str
    date_order: dates.Order | None
    uids: Mapping[int | None, str]
    """By number."""
    projects: Collection[str]


def number_in(cell: str) -> int | None:
    """Reads "12", "#12", or what a spreadsheet makes of a number, such as "1,200" and "12.0"."""
    digits = re.sub(r"[.,]00?$|[\s#.,'’]", "", cell)
    number = words.whole_number(digits)
    return number if number and number <= MAX_IDEA_NUMBER else None


def looks_unedited(
    column: str, row: Row, shown: Mapping[str, str], now: str, order: dates.Order | None = None
) -> bool:
    """Returns whether a cell is the one that was `shown`, but for what a program does unasked."""
    cell = row.cells.get(column)
    if cell is None or column not in shown or cell == shown[column]:
        return True
    if column in ("Number", "Impact", "Duplicate of") and number_in(cell):
        return number_in(cell) == number_in(shown[column])
    if column == "Title" and cell.split() == shown[column].split():
        return True  # Release 1.0.0 wrote single spaces.
    if column in DATE_COLUMNS:
        readings = dates.readings(cell, local_day(now))
        moments = [readings[order]] if order and order in readings else list(readings.values())
        return any(moment.fits(shown[column]) for moment in moments)
    return _is_same_text(cell, shown[column])


def apply(row: Row, original: Record, current: Idea | None, around: Surroundings) -> Record:
    """Returns the record with a row's edits. `current` is the idea as we have it now, if we do."""
    return _RowEdit(row, original, current, around).result()


def _is_same_text(cell: str, shown: str) -> bool:
    if len(cell) >= _MIN_LENGTH_OF_A_CUT_CELL and shown.startswith(cell):
        return True
    # Saved in a code page, each character that it lacks becomes a question mark.
    if cell.count("?") > shown.count("?") and not shown.isascii():
        cell, shown = (_NOT_ASCII_OR_QUESTION_MARK.sub("", text) for text in (cell, shown))
    return _bare_lines(cell) == _bare_lines(shown)


def _bare_lines(text: str) -> list[str]:
    """Release 1.0.0 did not keep the whitespace around a line, and some editors do not either."""
    return [line.strip() for line in printable(text).strip().split("\n")]


class _RowEdit:
    """Applies the edited cells of one row to its original."""

    def __init__(
        self, row: Row, original: Record, current: Idea | None, around: Surroundings
    ) -> None:
        self._row = row
        self._current = current
        self._around = around
        self._record = dict(original)
        shown = rows.cells_of(original)
        shown["Verdict"] = (original.get("triage") or {}).get("verdict", "")
        self._edited = {
            column: cell.strip()
            for column, cell in row.cells.items()
            if not looks_unedited(column, row, shown, around.now, around.date_order)
        }
        self._is_new = "status" not in original

    def result(self) -> Record:
        self._apply_words()
        self._apply_rating()
        self._apply_lane()
        self._apply_dates()
        self._apply_references()
        if "Notes" in self._edited:
            self._apply_notes(self._edited["Notes"])
        self._record["notes"] = rows.notes_of(self._record)
        self._record.pop(AWAITED, None)
        return self._record

    def _apply_words(self) -> None:
        record, edited = self._record, self._edited
        if "Title" in edited:
            record["title"] = edited["Title"]
        text = edited.get("Text") or record.get("text")
        if text is None:
            text = record.get("title")
        if text is None:
            raise InvalidInput(f"{self._place()} has no title and no text. Give it one.")
        record["text"] = text
        if "Tags" in edited:
            record["tags"] = parsing.tag_names([edited["Tags"]])
        elif "Tags" in self._row.cells and not self._is_new:
            record.setdefault("tags", [])  # Or they would be taken from the text again.
        if "Project" in edited:
            record["project"] = self._project_called(edited["Project"])
        if "Source" in edited:
            source = edited["Source"]
            link = {"label": source}
            if source.startswith(("https://", "http://")):
                link = {"label": clip(source.partition("//")[2], 40), "url": source}
            self._set(SOURCE_LINK, source and link)

    def _project_called(self, typed: str) -> str | None:
        """Returns the folder for a cell, which may have only a project's name."""
        is_from_elsewhere = bool(self._row.details) and not self._current
        if not typed or typed in self._around.projects or is_from_elsewhere:
            return typed or None
        known = [each for each in self._around.projects if project_name(each) == typed]
        if len(known) == 1:
            return known[0]
        if self._is_new or re.search(r"[/\\]", typed):
            return typed
        raise self._error("Project", "Write a folder, or the name of one of your projects.")

    def _apply_rating(self) -> None:
        rating: dict[str, Any] = {}
        for column, allowed in _RATING_VALUES.items():
            # A rating cannot lose one of its parts.
            if cell := self._edited.get(column, "").lower():
                if cell not in allowed:
                    raise self._error(column, f"Write one of {', '.join(allowed)}.")
                rating[column.lower()] = int(cell) if column == "Impact" else cell
        if self._edited.get("Model"):
            rating["model"] = self._edited["Model"].lower()
        if rating:
            self._record |= edits.rate(self._as_idea(), **rating)
        for column in ("Why", "Brief"):
            if column in self._edited:
                triage = self._record.get("triage") or Triage(extra={"by_hand": []}).to_json()
                self._record["triage"] = triage | {column.lower(): self._edited[column]}

    def _apply_lane(self) -> None:
        cells = self._row.cells if self._is_new else self._edited
        typed = cells.get("Lane", "").lower()
        # An import removes nothing.
        if typed in ("", "removed"):
            return
        lane = typed if typed in LIVE_LANES else words.state_of(typed)
        if not lane:
            raise self._error("Lane", f"Write one of {', '.join(LIVE_LANES)}.")
        moved_at = self._around.now
        # An earlier import of this file may have moved it, and this one must change nothing.
        if self._current and self._current.lane == lane:
            moved_at = self._current.closed or self._current.started or moved_at
        self._record |= edits.move(self._as_idea(), edits.parse_destination(lane), moved_at)

    def _apply_dates(self) -> None:
        for column in ("Due", "Created", "Started", "Closed"):
            cell = self._edited.get(column)
            if cell and column == "Due":
                self._record["due"] = self._moment(column).day()
            elif cell:
                self._record[column.lower()] = self._moment(column).time()
            elif cell is not None and column in ("Due", "Started"):
                self._record.pop(column.lower(), None)

    def _moment(self, column: str) -> dates.Moment:
        cell = self._edited[column]
        readings = dates.readings(cell, local_day(self._around.now))
        if not readings:
            raise self._error(column, "Write a date such as 2027-03-01.")
        moment = dates.pick(readings, self._around.date_order)
        if not moment:
            raise dates.UnclearDates(self._around.name, self._row.line, column, cell)
        return moment

    def _apply_references(self) -> None:
        if "Waits on" in self._edited:
            awaited = self._numbers_in("Waits on")
            self._set("waits_on", [self._around.uids[number] for number in awaited])
        if "Duplicate of" in self._edited:
            originals = self._numbers_in("Duplicate of")
            self._set("dup_of", originals and originals[0])

    def _numbers_in(self, column: str) -> list[int]:
        typed = re.findall(r"[^\s,;]+", self._edited[column])
        numbers = [number for number in map(number_in, typed) if number]
        known = [number for number in numbers if number in self._around.uids]
        # Without details, it may be an unedited row of an export that had only some of the ideas.
        if len(numbers) < len(typed) or (known != numbers and not self._is_new):
            raise self._error(column, "Write the numbers of ideas, as in #3, #12.")
        return list(dict.fromkeys(known))

    def _apply_notes(self, cell: str) -> None:
        """Pairs each note of the cell with an original one, which has its exact time."""
        unpaired = list(self._record.get("notes") or ())
        notes = []
        for minute, text in rows.split_notes(cell):
            then = [note for note in unpaired if rows.minute_of(note["at"]) == minute]
            same = [note for note in then if _is_same_text(text, note.get("text", text))]
            if not then:
                notes.append(self._new_note(text, minute))
                continue
            note = (same or then)[0]
            unpaired.remove(note)
            if same:
                notes.append({"text": text, **note})
            elif "text" in note and text.startswith(note["text"] + "\n"):
                # Lines that were typed below a note are a new one.
                notes += [note, self._new_note(text.removeprefix(note["text"]).strip(), "")]
            else:
                notes.append(note | {"text": text})
        self._record["notes"] = notes

    def _new_note(self, text: str, minute: str) -> Record:
        # An earlier import of this file may have added it.
        ours = self._current.notes if self._current else ()
        earlier = next((note.at for note in ours if note.text == text), self._around.now)
        return {"at": parse_foreign_time(minute) or earlier, "text": text}

    def _as_idea(self) -> Idea:
        """Returns as much of the record as a move or a rating looks at."""
        values = {"status": "inbox", **self._record, "tags": (), "removed": None}
        return Idea.from_fields(self._record["uid"], values, revision=0, updated="")

    def _set(self, key: str, value: object) -> None:
        if value:
            self._record[key] = value
        else:
            self._record.pop(key, None)

    def _place(self) -> str:
        return f"{self._around.name}: line {self._row.line}"

    def _error(self, column: str, remedy: str) -> InvalidInput:
        cell = clip(self._row.cells[column], 40)
        return InvalidInput(f"{self._place()} has {cell!r} under {column}. {remedy}")
