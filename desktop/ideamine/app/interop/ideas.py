"""Exports ideas as Markdown, and imports them from a file like ideas.json."""

from dataclasses import dataclass
from functools import partial

from ideamine.app.arguments import caller_path, parse_lane_filter
from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Reply, operation
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.errors import InvalidInput
from ideamine.base.exports import with_checksum, write_export
from ideamine.base.text import count
from ideamine.ideas import markdown, table
from ideamine.interop.node_plugin import merging, records


@dataclass(frozen=True, kw_only=True)
class IdeaExport(Reply):
    total: int
    markdown: str | None = None


@operation(tag="ideas", runs="in_command")
def export(
    app: App, caller: Caller, *, filter: str = "all", path: str | None = None, force: bool = False
) -> IdeaExport:
    """Export ideas as Markdown, in the reply or to `path`. `force` overwrites any file there."""
    with app.archive.read() as db:
        order = table.queued(db, parse_lane_filter(filter), local_day(app.clock()))
        # Loaded one at a time, so that a large archive is never in memory whole.
        ideas = (table.by_uid(db, uid) for uid in order)
        document = markdown.document(idea for idea in ideas if idea)
        if path is None:
            return IdeaExport(total=len(order), markdown="".join(with_checksum(document)))
        target = caller_path(path, caller)
        write_export(target, document, force=force, private=False)
    return IdeaExport(total=len(order), message=f"Wrote {count(len(order), 'idea')} to {target}")


@dataclass(frozen=True, kw_only=True)
class IdeaImport(Reply):
    action: str
    result: merging.MergeResult


@operation(tag="ideas", runs="in_command")
def import_ideas(app: App, caller: Caller, *, path: str) -> IdeaImport:
    """Add the new ideas of a file like ideas.json, and apply its edits. Nothing is deleted."""
    source = caller_path(path, caller)
    data = source.read_bytes()
    if not data.strip():
        raise InvalidInput(f"{source} is empty. Give a file like ideas.json.")
    file = records.parse(data, str(source))
    result = merging.merge(file, partial(app.editing, caller, "import"), requested=True)
    app.copy.keep_keys(file.other_keys)
    message = wording.merged(result, source.name)
    activity.record(app.home, "import", message)
    return IdeaImport(action=caller.change_id, result=result, message=message)
