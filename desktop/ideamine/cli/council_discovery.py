"""Commands that find what to build: discovery, the radar and the roadmap."""

from typing import Literal, get_args

import click

from ideamine.cli.council import run_council
from ideamine.cli.shared import (
    Api,
    connect,
    fetch_embedding_model,
    job_progress,
    json_option,
    show,
    shows_reply,
)
from ideamine.client.calls import Reply

commands = click.Group()
_Goal = Literal["commercial", "portfolio", "learning", "personal"]
_Capacity = Literal["solo-pro", "solo-learning", "team", "ai-assisted"]
_Inbox = Literal["inbox", "threlmark"]

_id_argument = click.argument("id")


@commands.command()
@click.argument("words", nargs=-1, required=True, metavar="DOMAIN")
@click.option(
    "--goal",
    default="commercial",
    type=click.Choice(get_args(_Goal)),
    help="What you build it for.",
)
@click.option(
    "--capacity", default="solo-pro", type=click.Choice(get_args(_Capacity)), help="Who builds it."
)
@click.option("--constraints", default="", help="Anything that binds.")
@click.option("--skills", help="What you are good at. Your profile is kept for next time.")
@click.option("--reach", help="The markets and people that you know.")
@click.option("--avoids", help="What you will not work on.")
@click.option("--hours", metavar="HOURS", help="That you have in a week, such as 7.5.")
@shows_reply
def discover(
    api: Api,
    words: list[str],
    goal: _Goal,
    capacity: _Capacity,
    constraints: str,
    skills: str | None,
    reach: str | None,
    avoids: str | None,
    hours: str | None,
) -> Reply:
    """Research what people struggle with in a domain, and propose up to eight candidates."""
    with job_progress(api, "discovery"):
        return api.discover(
            domain=" ".join(words),
            goal=goal,
            capacity=capacity,
            constraints=constraints,
            skills=skills,
            reach=reach,
            avoids=avoids,
            hours=hours,
        )


@commands.group(invoke_without_command=True)
@shows_reply
def discoveries(api: Api) -> Reply:
    """List the discoveries."""
    return api.discoveries()


@discoveries.command("show")
@_id_argument
@shows_reply
def show_discovery(api: Api, id: str) -> Reply:
    """Show a discovery's market read and opportunity map."""
    return api.discoveries(id=id)


@discoveries.command("rm")
@_id_argument
@shows_reply
def delete_discovery(api: Api, id: str) -> Reply:
    """Delete a discovery with its candidates."""
    return api.delete_discovery(id=id)


@commands.group(invoke_without_command=True)
@click.option("--discovery", metavar="ID", help="Only this one's.")
@click.option("--library", "kept", is_flag=True, help="Only those that you have kept.")
@click.option("--today", is_flag=True, help="Only the day's pick of the undecided ones.")
@click.option("--clusters", "clustered", is_flag=True, help="Group them by meaning.")
@shows_reply
def candidates(api: Api, discovery: str | None, kept: bool, today: bool, clustered: bool) -> Reply:
    """List the candidates, the best first."""
    if clustered:
        fetch_embedding_model(api)
    return api.candidates(discovery=discovery, kept=kept, today=today, clustered=clustered)


@candidates.command("show")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@shows_reply
def show_candidates(api: Api, ids: list[str]) -> Reply:
    """Show a candidate's report, or up to four side by side."""
    return api.candidate_report(ids=ids)


@candidates.command()
@_id_argument
@click.option("--undo", is_flag=True, help="Take it out again.")
@shows_reply
def keep(api: Api, id: str, undo: bool) -> Reply:
    """Put a candidate in the library."""
    return api.keep_candidate(id=id, kept=not undo)


@candidates.command()
@_id_argument
@click.option("--council", is_flag=True, help="Also have the council validate it, with research.")
@json_option
def promote(id: str, council: bool, as_json: bool) -> None:
    """Make an idea of a candidate."""
    with connect() as api:
        reply = api.promote_candidate(id=id)
        if not council:
            show(reply, as_json)
            return
    (idea,) = reply["ideas"]

    def validate(api: Api, estimate: bool) -> Reply:
        return api.council(id=idea["uid"], goal="validate", research=True, estimate=estimate)

    run_council(validate, as_json)


@commands.group(invoke_without_command=True)
@shows_reply
def radar(api: Api) -> Reply:
    """Show the topics and pages that are watched, and what has changed."""
    return api.monitors()


@radar.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TOPIC|URL")
@click.option("--every", default=7, show_default=True, metavar="DAYS", help="0 for on request.")
@shows_reply
def add_monitor(api: Api, words: list[str], every: int) -> Reply:
    """Watch a topic or a page while the app runs, or change how often."""
    return api.monitor(subject=" ".join(words), every_days=every)


@radar.command("check")
@click.argument("id", required=False)
@shows_reply
def check_monitors(api: Api, id: str | None) -> Reply:
    """Fetch one or all now."""
    with job_progress(api, "monitors"):
        return api.check_monitors(id=id)


@radar.command("rm")
@_id_argument
@shows_reply
def delete_monitor(api: Api, id: str) -> Reply:
    """Stop watching."""
    return api.delete_monitor(id=id)


@commands.command()
@click.argument("project", default=".", metavar="[FOLDER|NAME|URL]")
@click.option("--offline", is_flag=True, help="Only find the gaps.")
@click.option("--topic", default="", help="What to search for. By default, the project's name.")
@click.option("--per-kind", default=3, show_default=True, help="Features, spin-offs and services.")
@click.option("--last", is_flag=True, help="Show the last suggestions, and fetch nothing.")
@click.option("--accept", metavar="ID", help="Put this suggestion in an inbox.")
@click.option("--to", type=click.Choice(get_args(_Inbox)), help="By default, the project's.")
@shows_reply
def roadmap(
    api: Api,
    project: str,
    offline: bool,
    topic: str,
    per_kind: int,
    last: bool,
    accept: str | None,
    to: _Inbox | None,
) -> Reply:
    """Find the gaps in a project, ours or Threlmark's, and suggest what to add."""
    if accept:
        return api.accept_suggestion(id=accept, to=to)
    if last:
        return api.last_roadmap(project=project)
    with job_progress(api, "roadmap"):
        return api.roadmap(project=project, offline=offline, topic=topic, per_kind=per_kind)
