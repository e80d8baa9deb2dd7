"""The operations that control the running app: open its pages, stop it, and manage its jobs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.host import Window
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.store.jobs import Job

_MAX_JOBS_LISTED = 20

# A route of the dashboard, such as `idea/12` or `notes?note=a.md`. It is put into a URL as it is.
View = Annotated[str, Field(pattern=r"^[a-z0-9/]*(\?[A-Za-z0-9%=&+._~-]*)?$")]


@dataclass(frozen=True, kw_only=True)
class Link(Reply):
    """A link that logs a browser in, or None if a window of the tray app was shown instead."""

    url: str | None


@dataclass(frozen=True, kw_only=True)
class JobList(Reply):
    """The jobs that were asked for."""

    jobs: list[Job]


@operation(uses_archive=False, runs="in_owner")
def web(app: App, caller: Caller, *, view: View = "") -> Link:
    """A link that logs one browser in to the dashboard."""
    url = app.running_host().login_link(view)
    return Link(url=url, message=f"ideamine web: {url}\nThe link works once, within ten minutes.")


@operation(uses_archive=False, internal=True)
def show(app: App, caller: Caller, *, window: Window = "dashboard", view: View = "") -> Link:
    """Raise a window of the tray app. A plain server has none, and gives a link instead."""
    host = app.running_host()
    if not host.desktop:
        return Link(url=host.login_link(view, window=window))
    host.desktop.show(window, view)
    return Link(url=None)


@operation(uses_archive=False, internal=True)
def hide_capture(app: App, caller: Caller) -> Reply:
    """Hide the capture box."""
    if app.host and app.host.desktop:
        app.host.desktop.hide_capture()
    return Reply()


@operation(uses_archive=False)
def stop(app: App, caller: Caller) -> Reply:
    """Log every browser out, and end a plain server. The tray app keeps running."""
    if app.host is None:
        return Reply(message="ideamine web: not running.")
    app.host.log_out_browsers()
    if app.host.address.kind == "tray":
        return Reply(message="ideamine web: browsers are logged out. The tray app keeps running.")
    # A server that was started for the watcher or for sync has to go on with that.
    has_work = app.settings.is_on("watch") or app.settings.get("sync_url")
    if has_work and app.host.address.kind == "background":
        return Reply(message="ideamine web: browsers are logged out. Background work goes on.")
    app.host.quit()
    return Reply(message="ideamine web: stopped.")


@operation(uses_archive=False)
def quit(app: App, caller: Caller) -> Reply:
    """End the tray app or the server. The hook will not start it again for the watcher."""
    host = app.running_host()
    with suppress(OSError):  # A home that cannot be written must not prevent quitting.
        app.home.quit_marker.touch()
    host.quit()
    return Reply(message="ideamine has quit.")


@operation(uses_archive=False, internal=True)
def reverse(app: App, caller: Caller, *, undo: str) -> Reply:
    """Undo a change to anything but an idea. `undo` is the change id of its request."""
    app.reversals.run(undo)
    return Reply(message="Undone.")


@operation()
def jobs(app: App, caller: Caller, *, id: str | None = None) -> JobList:
    """One job, or the latest ones. Its `message` is its progress, and in the end its result."""
    if id:
        return JobList(jobs=[app.jobs.get(id)])
    return JobList(jobs=app.jobs.latest(_MAX_JOBS_LISTED))


@operation()
def cancel_job(app: App, caller: Caller, *, id: str) -> Reply:
    """End a job, whichever process runs it."""
    job = app.jobs.get(id)  # Raises if there is no such job.
    if job.state != "running":
        return Reply(message="It has ended already.")
    app.jobs.cancel(job.id)
    return Reply(message="Cancelled.")


@operation(internal=True)
def open_jobs(app: App, caller: Caller) -> JobList:
    """The jobs that are running, and those that have ended without the user being told."""
    # In this order, a job that ends between the two reads is not missed.
    jobs = [*app.jobs.running_now(), *app.jobs.untold()]
    return JobList(jobs=list({job.id: job for job in jobs}.values()))


@operation(internal=True)
def dismiss_job(app: App, caller: Caller, *, id: str) -> Reply:
    """Record that the user has seen how a job ended."""
    app.jobs.dismiss(id)
    return Reply()
