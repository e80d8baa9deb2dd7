"""What the tray shows of the archive. The work grows with the changes, not with the archive."""

from collections import defaultdict

from ideamine.app.context import App
from ideamine.app.ideas import capture_history, wording
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.client.operations import Operations
from ideamine.ideas import changes, queue, table, waiting
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.search import duplicates_among
from ideamine.store import feed

# More than this between two looks is an import, which need not be read.
_MOST_CHANGES = 2 * IDEAS_PER_PASTE
_MOST_NOTIFICATIONS = 10


class NewCaptures:
    """The captures of every process, from now on, and the size of the inbox."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._since = app.clock()
        self._seen = 0
        self.inbox = 0

    def catch_up(self) -> list[list[Idea]]:
        """The ideas of each new capture. A script's flood counts as one."""
        with self._app.archive.read() as db:
            end = changes.position(db)
            if end == self._seen:
                return []
            uids_by_action, device = defaultdict(list), self._app.archive.device
            for change in changes.after(db, max(self._seen, end - _MOST_CHANGES)):
                is_ours = change.device == device
                if change.verb == "add" and change.at >= self._since and is_ours:
                    uids_by_action[change.action].append(change.idea)
            saved = [table.by_uids(db, uids) for uids in uids_by_action.values()]
            self._seen, self.inbox = end, table.lane_counts(db)["inbox"]
        # A capture from the spool is added now, but was made and confirmed long ago.
        new = [ideas for ideas in saved if ideas and ideas[0].created >= self._since]
        if len(new) > _MOST_NOTIFICATIONS:
            return [[idea for ideas in new for idea in ideas]]
        return new

    def describe(self, ideas: list[Idea]) -> str:
        alone = ideas if len(ideas) == 1 else []
        alike = self._app.finder.alike(alone)
        told = capture_history.of_ideas(self._app, alone, alike, with_memory=True)
        lines = wording.saved(ideas, duplicates_among(alike), told, self.inbox).splitlines()
        return "\n".join(line.strip() for line in lines)


class NextIdea:
    """The head of the queue."""

    def __init__(self, app: App, api: Operations) -> None:
        self._app = app
        self._api = api
        self._cursor: str | None = None
        self.idea: Idea | None = None

    def catch_up(self) -> None:
        head = [self.idea] if self.idea else []
        with self._app.archive.read() as db:
            entries = feed.after(db, self._cursor, _MOST_CHANGES) if self._cursor else None
            if entries == []:
                return
            end = feed.end(db)
            if entries and len(entries) < _MOST_CHANGES:
                uids = [entry.key for entry in entries if entry.kind == changes.FEED_KIND]
                changed = table.by_uids(db, uids)
                may_free_another = any(idea.lane not in OPEN_LANES for idea in changed)
                if not (may_free_another or any(idea.uid in uids for idea in head)):
                    # The head still beats all that did not change, so the queue need not be read.
                    ready = waiting.ready(db, [*head, *changed], self._app.clock())
                    self.idea = queue.pick_next(ready, here=())
                    self._cursor = end
                    return
        record = self._api.next()["idea"]
        with self._app.archive.read() as db:
            self.idea = table.by_uid(db, record["uid"]) if record else None
        self._cursor = end
