"""Commands that start unattended builds, and review them."""

import sys
import time
from collections.abc import Sequence

import click

from ideamine.base.errors import NotFound
from ideamine.base.processes import lower_own_priority
from ideamine.base.text import printable
from ideamine.cli.shared import (
    Api,
    FreeText,
    connect,
    json_option,
    make_caller,
    opened_option,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client.calls import Reply
from ideamine.client.replies import BuildsReply

commands = click.Group()
_wait_option = click.option(
    "--wait", is_flag=True, help="Return when none of these is queued or running."
)
_POLL_SECONDS = 0.1
# A worker takes about a second to start. One that is missing for longer is started again.
_WORKER_SECONDS = 3


@commands.command()
@click.argument("numbers", nargs=-1, metavar="[NUMBER]…")
@_wait_option
@json_option
def build(numbers: Sequence[str], wait: bool, as_json: bool) -> None:
    """Build ideas unattended, each on a branch of its own.

    With no NUMBER, the best idea in the queue is built.
    """
    with connect() as api:
        try:
            reply = api.build(ids=" ".join(numbers).replace(",", " ").split())
        except NotFound:
            # The best idea may still be in the inbox.
            if numbers or not api.triage_for_build()["message"]:
                raise
            reply = api.build()
        show(_await(api, reply) if wait else reply, as_json)


@commands.group(invoke_without_command=True)
@shows_reply
def builds(api: Api) -> Reply:
    """List and review builds, and show how they went on each model."""
    return api.builds()


@builds.command()
@click.option("--install", metavar="COMMAND", help='Prepares a new worktree. "" for none.')
@click.option("--check", metavar="COMMAND", help='Tests a build. "" for none.')
@click.option("--host", "hosts", multiple=True, help='One that builds may reach. "" for none.')
@click.option(
    "--read", multiple=True, metavar="FOLDER", help='One that they may read. "" for none.'
)
@click.option("--night/--no-night", default=None, help="Whether the night shift builds it.")
@click.option("--project", help="In place of the current folder's.")
@shows_reply
def setup(
    api: Api,
    install: str | None,
    check: str | None,
    hosts: Sequence[str],
    read: Sequence[str],
    night: bool | None,
    project: str | None,
) -> Reply:
    """Show or set how this project is built on this machine."""
    return api.build_setup(
        project=project,
        install=install,
        check=check,
        hosts=hosts or None,
        readable=read or None,
        night=night,
    )


@builds.command("show")
@click.argument("number")
@shows_reply
def show_build(api: Api, number: str) -> Reply:
    """Show a build's report, its check and its diff."""
    return api.show_build(id=number, with_patch=True)


@builds.command()
@click.argument("number")
@shows_reply
def merge(api: Api, number: str) -> Reply:
    """Merge a build into the default branch, and close its idea."""
    return api.merge_build(id=number)


@builds.command()
@click.argument("number")
@shows_reply
def pr(api: Api, number: str) -> Reply:
    """Push a build's branch, and open a pull request with your gh."""
    return api.build_pull_request(id=number)


@builds.command(cls=FreeText)
@click.argument("number")
@click.argument("note", nargs=-1)
@_wait_option
@json_option
def retry(number: str, note: Sequence[str], wait: bool, as_json: bool) -> None:
    """Send a build back to its model. NOTE says what to change, or answers its question."""
    with connect() as api:
        reply = api.retry_build(id=number, note=text_or_stdin(note))
        show(_await(api, reply) if wait else reply, as_json)


@builds.command()
@click.argument("number")
@shows_reply
def check(api: Api, number: str) -> Reply:
    """Run the check on a build. Where there is no sandbox, read its diff first."""
    return api.check_build(id=number)


@builds.command()
@click.argument("number")
@shows_reply
def discard(api: Api, number: str) -> Reply:
    """Remove a build's worktree, and queue its idea again. Its branch is kept for 30 days."""
    return api.discard_build(id=number)


@builds.command()
@click.argument("number")
@shows_reply
def cancel(api: Api, number: str) -> Reply:
    """End all processes of an unfinished build, and discard it."""
    return api.cancel_build(id=number)


@builds.command()
@click.argument("number")
@opened_option
def chat(number: str, opened: bool) -> None:
    """Open a build's chat here. It works in the build's worktree and sandbox."""
    from ideamine.app.builds import review, summaries, workspace
    from ideamine.cli import terminal

    with terminal.pausing_on_failure(opened), connect() as api:
        app = api.client.app
        # The lock is held throughout, so that the worktree is not merged or removed meanwhile.
        with workspace.holding(app, summaries.find(app, number)) as work:
            command, environment = review.chat_command(work)
            terminal.run_in(work.files.worktree, command, environment)
            work.commit()


@builds.command(hidden=True)
def work() -> None:
    """Work on the builds that are due."""
    from ideamine.app.builds import worker

    lower_own_priority()  # The model's commands and the check inherit it.
    with connect() as api:
        worker.work(api.client.app)


def _await(api: Api, reply: BuildsReply) -> BuildsReply:
    """Waits until none of a reply's builds is queued or running, and returns them as they are."""
    from ideamine.app.builds import scheduler

    numbers = [build["idea"] for build in reply["builds"]]
    here = api.client.operations_here(make_caller)
    worker_seen = time.monotonic()
    statuses: dict[int, str] = {}
    while any(build["state"] in ("queued", "running") for build in reply["builds"]):
        for build in reply["builds"]:
            is_news = statuses.get(build["idea"]) != build["status"]
            if is_news and build["state"] == "running" and sys.stderr.isatty():
                print(f"#{build['idea']} {printable(build['status'])} …", file=sys.stderr)
            statuses[build["idea"]] = build["status"]
        time.sleep(_POLL_SECONDS)
        if time.monotonic() > worker_seen + _WORKER_SECONDS:
            scheduler.start_worker_if_due(api.client.app)
            worker_seen = time.monotonic()
        reply = here.list_builds(ids=numbers)
    return reply
