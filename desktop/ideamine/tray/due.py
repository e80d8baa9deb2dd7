"""What the tray shows of due dates, and which of them are news."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from ideamine.app.context import App
from ideamine.base.clock import local_day
from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object, write_json
from ideamine.base.text import clip, count
from ideamine.ideas import due, waiting
from ideamine.ideas.model import Idea
from ideamine.store import feed

# Home lists the rest.
_MAX_LISTED = 3
_MAX_TITLE_CHARACTERS = 60


@dataclass(frozen=True)
class Deadlines:
    """The ideas that are due, in brief."""

    first: tuple[tuple[int, str, str], ...] = ()
    """The number, the title and a phrase such as "due today", for those due soonest."""
    overdue: int = 0
    today: int = 0
    total: int = 0
    """With those that are due in the next days."""


class DueIdeas:
    """Follows the ideas whose due date is near, through changes and through midnight."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._seen: tuple[str, date] | None = None
        self._record = app.home.state / "announced_due.json"
        # By uid, the date that was announced. An idea that is put off is announced again.
        self._announced: dict[str, str] = {}
        with suppress(Conflict, OSError):  # At worst, an idea is announced twice.
            self._announced = read_json_object(self._record)
        self.deadlines = Deadlines()

    def catch_up(self) -> str | None:
        """Updates `deadlines`, and returns a notification if the day of any idea has come."""
        now = self._app.clock()
        today = local_day(now)
        with self._app.archive.read() as db:
            seen = (feed.end(db), today)
            if seen == self._seen:
                return None
            near = waiting.due_soon(db, now)
        self._seen = seen
        reached = [idea for idea in near if idea.due and idea.due <= today]
        due_today = sum(idea.due == today for idea in reached)
        self.deadlines = Deadlines(
            first=tuple((i.number, i.title, _when(i, today)) for i in near[:_MAX_LISTED]),
            overdue=len(reached) - due_today,
            today=due_today,
            total=len(near),
        )
        new = [idea for idea in reached if self._announced.get(idea.uid) != str(idea.due)]
        if not new:
            return None
        # Forgets the ideas that are closed or put off. One that comes back is news again.
        self._announced = {idea.uid: str(idea.due) for idea in reached}
        with suppress(OSError):  # A full disk must not cost the notification.
            write_json(self._record, self._announced, durable=False)
        return _describe(new, today)


def _describe(ideas: list[Idea], today: date) -> str:
    """Words one notification for all, since on Windows each replaces the one before."""
    latest_first = sorted(ideas, key=lambda idea: idea.due or today, reverse=True)
    lines = [
        f"{_when(idea, today).capitalize()}: #{idea.number} "
        + clip(idea.title, _MAX_TITLE_CHARACTERS)
        for idea in latest_first[:_MAX_LISTED]
    ]
    if len(ideas) > _MAX_LISTED:
        lines.append(f"And {count(len(ideas) - _MAX_LISTED, 'more idea')}, which Home lists.")
    return "\n".join(lines)


def _when(idea: Idea, today: date) -> str:
    return due.describe(idea.due or today, today)
