"""What the tray shows of the unattended builds, and which of them are news."""

from contextlib import suppress
from dataclasses import dataclass

from ideamine.app.builds import summaries
from ideamine.app.builds.summaries import BuildSummary
from ideamine.app.context import App
from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object, write_json
from ideamine.base.text import clip, count
from ideamine.builds import jobs
from ideamine.builds.jobs import BuildJob
from ideamine.store import feed

# More than this at once, as after a night with the app closed, get one notification together.
_MAX_NOTIFICATIONS = 3
_MAX_TITLE_CHARACTERS = 60
_MAX_STATUS_CHARACTERS = 160
_HEADLINES = {"ready": "is ready to review", "failed": "has failed", "question": "has a question"}


@dataclass(frozen=True)
class BuildActivity:
    """The builds in brief. It leaves out their steps, since a new menu closes the open one."""

    running: tuple[tuple[int, str], ...] = ()
    """The number and the title of each idea."""
    pending: int = 0
    """How many are queued or waiting."""
    to_review: int = 0


class OpenBuilds:
    """Follows the builds that any process runs."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._cursor: str | None = None
        self._record = app.home.state / "announced_builds.json"
        # By build, the request whose end was announced. A build comes to rest once for each
        # request, so a check that the user starts is no news, while the end of a retry is.
        self._announced: dict[str, str] = {}
        with suppress(Conflict, OSError):  # At worst, a build is announced twice.
            self._announced = read_json_object(self._record)
        self.activity = BuildActivity()

    def catch_up(self) -> list[str]:
        """Updates `activity`, and returns a notification for each build that has come to rest."""
        with self._app.archive.read() as db:
            cursor = feed.end(db)
            if cursor == self._cursor:
                return []
            builds = jobs.in_states(db, jobs.OPEN)
            in_review = jobs.to_review(db)
        running = summaries.summarize(self._app, (job for job in builds if job.state == "running"))
        self.activity = BuildActivity(
            running=tuple((build.idea, build.title) for build in running),
            pending=sum(job.state in ("queued", "waiting") for job in builds),
            to_review=len(in_review),
        )
        new = [job for job in in_review if self._announced.get(job.id) != job.request]
        news = summaries.summarize(self._app, new)
        if new:
            self._mark_announced(new, builds)
        self._cursor = cursor
        if len(news) > _MAX_NOTIFICATIONS:
            return [f"{count(len(in_review), 'build')} await your review."]
        return [_describe(build) for build in news]

    def _mark_announced(self, new: list[BuildJob], still_open: list[BuildJob]) -> None:
        earlier = self._announced
        self._announced = {job.id: earlier[job.id] for job in still_open if job.id in earlier}
        self._announced |= {job.id: job.request for job in new}
        with suppress(OSError):  # A full disk must not cost the notification.
            write_json(self._record, self._announced, durable=False)


def _describe(build: BuildSummary) -> str:
    title = clip(build.title, _MAX_TITLE_CHARACTERS)
    status = clip(build.status, _MAX_STATUS_CHARACTERS)
    return f"Build #{build.idea} {_HEADLINES[build.state]} · {title}\n{status}"
