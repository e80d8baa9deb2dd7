"""Finds the ideas that GitHub issues are already, however each of them came here."""

from collections import defaultdict
from collections.abc import Sequence
from sqlite3 import Connection

from ideamine.ideas import imported, issue_links
from ideamine.ideas.issue_links import Trace
from ideamine.interop.backlogs.items import Backlog, Item


def known_ideas(db: Connection, backlog: Backlog, project: str | None) -> dict[str, str]:
    """Returns uids by key, for a backlog's issues and for others that they may wait on."""
    issues = [(item, item.issue) for item in backlog.items if item.issue]
    if not issues:
        return {}
    traces = issue_links.traces(db)
    known = {trace.address.key: trace.uid for trace in traces if trace.address}
    by_id = {trace.id: trace.uid for trace in traces if trace.id}
    by_number = defaultdict(list)
    for trace in traces:
        by_number[trace.number].append(trace)
    # An idea whose issue was made, although the answer never arrived. A purged one stays away.
    marked = [issue.made_from for _, issue in issues if issue.made_from]
    unlinked = imported.known_uids(db, marked).keys() - known.values()

    for item, issue in issues:
        if issue.id in by_id:  # The repository may have been renamed.
            known[item.key] = by_id[issue.id]
        elif item.key in known:
            continue
        elif issue.made_from in unlinked:
            unlinked.remove(issue.made_from)  # Somebody may have copied the body, marker and all.
            known[item.key] = issue.made_from
        elif uid := _namesake(item, by_number[issue.number], project):
            known[item.key] = uid
    return known


def _namesake(item: Item, same_number: Sequence[Trace], project: str | None) -> str | None:
    """Returns the project's idea with an issue's number and title, if either lacks an address.

    A file that was saved without `url` does not say which repository it is from.
    """
    for trace in same_number:
        is_alike = (trace.project, trace.first_line) == (project, item.title.strip())
        if is_alike and not (item.link and trace.address):
            return trace.uid
    return None
