"""Exports ideas as Markdown."""

from dataclasses import dataclass

from ideamine.app.arguments import caller_path, parse_lane_filter
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.exports import with_checksum, write_export
from ideamine.base.text import count
from ideamine.ideas import markdown, table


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
