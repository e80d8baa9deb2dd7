"""Exports ideas as Markdown, CSV or JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ideamine.app.arguments import caller_path, parse_lane_filter
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.errors import InvalidInput
from ideamine.base.exports import write_export
from ideamine.base.text import count
from ideamine.ideas import listing, table
from ideamine.ideas.model import LANES, Idea
from ideamine.interop.backlogs.exports import as_csv, as_json, as_markdown, rows
from ideamine.interop.backlogs.tables.reader import WORKBOOK_SUFFIXES

ExportFormat = Literal["markdown", "csv", "json"]

_FORMATS_BY_SUFFIX: dict[str, ExportFormat] = {".csv": "csv", ".json": "json"}
_FORMAT_NAMES = {"markdown": "Markdown", "csv": "CSV", "json": "JSON"}
# The programs that open these would fail on any of our formats. Every other name gets Markdown.
_MISLEADING_SUFFIXES = (*WORKBOOK_SUFFIXES, ".tsv", ".jsonl", ".ndjson")


@dataclass(frozen=True, kw_only=True)
class IdeaExport(Reply):
    total: int
    format: ExportFormat
    """Without a `path`, the field of this name has the export."""
    markdown: str | None = None
    csv: str | None = None
    json: str | None = None


@operation(tag="ideas", runs="in_command")
def export(
    app: App,
    caller: Caller,
    *,
    filter: str = "all",
    path: str | None = None,
    format: ExportFormat | None = None,
    force: bool = False,
) -> IdeaExport:
    """Export ideas, in the reply or to `path`. `force` overwrites any file there.

    Without a `format`, it is that of the path's extension, or else Markdown.
    """
    target = None if path is None else caller_path(path, caller)
    format = format or _format_for(target)
    pictures = 0

    with app.archive.read() as db:
        order = listing.queued(db, parse_lane_filter(filter), local_day(app.clock())).uids
        numbers = table.numbers_by_uid(db, LANES)

        def each_idea() -> Iterator[Idea]:
            """Loads one at a time, so that a large archive is never in memory whole."""
            nonlocal pictures
            for uid in order:
                if idea := table.by_uid(db, uid):
                    pictures += len(idea.attachments)
                    yield idea

        if format == "json":
            document = as_json.document(each_idea())
        else:
            writer = as_csv if format == "csv" else as_markdown
            document = writer.document(rows.row_of(idea, numbers) for idea in each_idea())
        texts = {}
        lines = []
        if target:
            write_export(target, document, force=force, private=False, blank=as_csv.HEADER)
            lines.append(f"Wrote {count(len(order), 'idea')} to {target}{_as(format, target)}")
        else:
            texts[format] = "".join(document)

    if pictures:
        lines.append(
            f"An export has no picture files, and these ideas have {pictures:,}. "
            "A backup or a passport carries them."
        )
    return IdeaExport(
        total=len(order),
        format=format,
        markdown=texts.get("markdown"),
        csv=texts.get("csv"),
        json=texts.get("json"),
        message="\n".join(lines),
    )


def _format_for(target: Path | None) -> ExportFormat:
    suffix = target.suffix.lower() if target else ""
    if suffix in _MISLEADING_SUFFIXES:
        raise InvalidInput(
            f"ideamine writes no {suffix} files. End the name with .csv, which every spreadsheet "
            "opens, or with .json or .md."
        )
    return _FORMATS_BY_SUFFIX.get(suffix, "markdown")


def _as(format: ExportFormat, target: Path) -> str:
    """Names the format, unless the file's name does."""
    if target.suffix.lower() in (f".{format}", ".md" if format == "markdown" else None):
        return ""
    return f", as {_FORMAT_NAMES[format]}"
