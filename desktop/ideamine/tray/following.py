"""What the tray shows of the archive. The work grows with the changes, not with the archive."""

from collections import defaultdict

from ideamine.app.context import App
from ideamine.app.ideas import capture_history, wording
from ideamine.base.clock import local_day
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.client.operations import Operations
from ideamine.ideas import changes, queue, table, waiting
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.search import duplicates_to_name
from ideamine.store import feed

# More than this between two polls is an import, which need not be read.
_MAX_CHANGES = 2 * IDEAS_PER_PASTE
# More captures than this in one poll, as from a script, get one notification together.
_MAX_NOTIFICATIONS = 10


class NewCaptures:
    """Follows the captures that any process makes from now on, and the size of the inbox."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._since = app.clock()
        self._position = 0
        self.inbox = 0

    def catch_up(self) -> list[list[Idea]]:
        """Returns the ideas of each capture that was made on this machine since the last call."""
        with self._app.archive.read() as db:
            end = changes.position(db)
            if end == self._position:
                return []
            device = self._app.archive.device
            uids_by_action = defaultdict(list)
            for change in changes.after(db, max(self._position, end - _MAX_CHANGES)):
                is_ours = change.device == device
                if change.verb == "add" and change.at >= self._since and is_ours:
                    uids_by_action[change.action].append(change.idea)
            saved = [table.by_uids(db, uids) for uids in uids_by_action.values()]
            self.inbox = table.lane_counts(db)["inbox"]
            self._position = end
        # A capture from the spool is added now, but was made and confirmed long ago.
        new = [ideas for ideas in saved if ideas and ideas[0].created >= self._since]
        if len(new) > _MAX_NOTIFICATIONS:
            return [[idea for ideas in new for idea in ideas]]
        return new

    def describe(self, ideas: list[Idea]) -> str:
        """Returns the text of a capture's notification."""
        # Duplicates and history are looked up only for a capture of one idea.
        single_idea = ideas if len(ideas) == 1 else []
        alike = self._app.finder.find_duplicates(single_idea)
        history = capture_history.find_precedents(self._app, single_idea, alike, with_memory=True)
        lines = wording.saved(ideas, duplicates_to_name(alike), history, self.inbox).splitlines()
        return "\n".join(line.strip() for line in lines)


class NextIdea:
    """Follows the head of the queue."""

    def __init__(self, app: App, api: Operations) -> None:
        self._app = app
        self._api = api
        self._cursor: str | None = None
        self.idea: Idea | None = None

    def catch_up(self) -> None:
        """Updates `idea`, from the changed ideas alone where that is enough."""
        with self._app.archive.read() as db:
            entries = None
            if self._cursor:
                entries = feed.after(db, self._cursor, _MAX_CHANGES)
            if entries == []:
                return
            end = feed.end(db)
            if entries and len(entries) < _MAX_CHANGES:
                uids = [entry.key for entry in entries if entry.kind == changes.FEED_KIND]
                changed = table.by_uids(db, uids)
                head = [self.idea] if self.idea else []
                has_head_changed = any(idea.uid in uids for idea in head)
                # An idea that was closed may have been what another waited on.
                may_unblock_another = any(idea.lane not in OPEN_LANES for idea in changed)
                if not (has_head_changed or may_unblock_another):
                    # The head still beats all that did not change, so the queue need not be read.
                    ready = waiting.ready(db, [*head, *changed], self._app.clock())
                    self.idea = queue.pick_next(ready, (), local_day(self._app.clock()))
                    self._cursor = end
                    return

        record = self._api.next()["idea"]
        with self._app.archive.read() as db:
            self.idea = table.by_uid(db, record["uid"]) if record else None
        self._cursor = end
