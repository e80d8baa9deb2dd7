"""What the tray shows of the archive. The work grows with the changes, not with the archive."""

from collections import defaultdict, deque
from datetime import date
from typing import NamedTuple

from ideamine.app.context import App
from ideamine.app.host import CaptureMarks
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


class NewCapture(NamedTuple):
    ideas: list[Idea]
    marks: CaptureMarks | None
    """None if another process saved it, which has then told the user of them itself."""


class NewCaptures:
    """Follows the captures that any process makes from now on, and the size of the inbox."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._since = app.clock()
        self._position = 0
        self._expected: deque[tuple[str, CaptureMarks]] = deque(maxlen=_MAX_NOTIFICATIONS)
        self.inbox = 0

    def expect(self, action: str, marks: CaptureMarks) -> None:
        """Keeps a capture's marks, which its ideas no longer show. Any thread may call it."""
        self._expected.append((action, marks))

    def catch_up(self) -> list[NewCapture]:
        """Returns each capture that was made on this machine since the last call."""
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
            marks = dict(self._expected.copy())
            saved = [
                NewCapture(table.by_uids(db, uids), marks.get(action))
                for action, uids in uids_by_action.items()
            ]
            self.inbox = table.lane_counts(db)["inbox"]
            self._position = end
        # A capture from the spool is added now, but was made and confirmed long ago.
        new = [each for each in saved if each.ideas and each.ideas[0].created >= self._since]
        if len(new) > _MAX_NOTIFICATIONS:
            return [NewCapture([idea for each in new for idea in each.ideas], None)]
        return new

    def describe(self, capture: NewCapture) -> str:
        """Returns the text of a capture's notification."""
        ideas = capture.ideas
        remarks = capture.marks.remarks(ideas) if capture.marks else []
        # Duplicates and history are looked up only for a capture of one idea.
        single_idea = ideas if len(ideas) == 1 else []
        alike = self._app.finder.find_duplicates(single_idea)
        history = capture_history.find_precedents(self._app, single_idea, alike, with_memory=True)
        text = wording.saved(ideas, duplicates_to_name(alike), history, self.inbox, remarks)
        return "\n".join(line.strip() for line in text.splitlines())


class NextIdea:
    """Follows the head of the queue."""

    def __init__(self, app: App, api: Operations) -> None:
        self._app = app
        self._api = api
        self._cursor: str | None = None
        self._day: date | None = None
        self.idea: Idea | None = None

    def catch_up(self) -> None:
        """Updates `idea`, from the changed ideas alone where that is enough."""
        today = local_day(self._app.clock())
        if today != self._day:  # Another idea may have come due, with no change to any.
            self._day = today
            self._cursor = None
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
                    self.idea = queue.pick_next(ready, (), today)
                    self._cursor = end
                    return

        record = self._api.next()["idea"]
        with self._app.archive.read() as db:
            self.idea = table.by_uid(db, record["uid"]) if record else None
        self._cursor = end
