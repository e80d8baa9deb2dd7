"""Commands for the council, its runs and its research."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

import click

from ideamine.base.text import printable
from ideamine.cli.shared import Api, connect, job_progress, json_option, show, shows_reply
from ideamine.client.calls import Reply

commands = click.Group()
_Goal = Literal["validate", "plan", "build", "pitch", "refine"]
_Service = Literal["web", "hackernews", "reddit", "github"]

_run_argument = click.argument("run")
_estimate_option = click.option("--estimate", is_flag=True, help="Only tell what it would cost.")


@commands.command()
@click.argument("id", required=False, metavar="[NUMBER]")
@click.option("--title", default="", help="Of a new brief.")
@click.option("--idea", default="", help="Of a new brief: 10 characters or more.")
@click.option(
    "--goal", default="plan", type=click.Choice(get_args(_Goal)), help="What the plan is for."
)
@click.option("--customer", default="", help="Whom it is for.")
@click.option("--constraints", default="", help="Time, money, anything that binds.")
@click.option("--stack", default="", help="What you would build it with.")
@click.option("--competitor", "competitors", multiple=True, metavar="URL", help="Read in research.")
@click.option("--research", is_flag=True, help="Search the web first.")
@click.option("--topic", default="", help="What to search for. By default, from the title.")
@click.option("--offline", is_flag=True, help="Call no model: write a worksheet.")
@_estimate_option
@json_option
def council(
    id: str | None,
    title: str,
    idea: str,
    goal: _Goal,
    customer: str,
    constraints: str,
    stack: str,
    competitors: list[str],
    research: bool,
    topic: str,
    offline: bool,
    estimate: bool,
    as_json: bool,
) -> None:
    """Have two models argue over an idea, and write a plan into the vault."""

    def start(api: Api, estimate: bool) -> Reply:
        return api.council(
            id=id,
            title=title,
            idea=idea,
            goal=goal,
            customer=customer,
            constraints=constraints,
            stack=stack,
            competitors=competitors,
            research=research,
            topic=topic,
            offline=offline,
            estimate=estimate,
        )

    run_council(start, as_json, only_estimate=estimate, is_free=offline)


def run_council(
    start: Callable[[Api, bool], Mapping[str, Any]],
    as_json: bool,
    *,
    only_estimate: bool = False,
    is_free: bool = False,
) -> None:
    """Shows what a run would cost, asks on a terminal whether to go on, and runs it.

    `start(api, estimate)` calls the operation.
    """
    if not (only_estimate or is_free or as_json):
        with connect() as api:
            cost = start(api, True)
        print(printable(cost["message"]), file=sys.stderr)
        if cost["estimate"]["calls"] and sys.stdin.isatty():
            click.confirm("Go on?", default=True, abort=True, err=True)
    with connect() as api:
        with job_progress(api, "council"):
            reply = start(api, only_estimate)
        show(reply, as_json)


@commands.group(invoke_without_command=True)
@click.option("--all", "shows_all", is_flag=True, help="Not only the latest 200.")
@shows_reply
def runs(api: Api, shows_all: bool) -> Reply:
    """List the council's runs."""
    if shows_all:
        return api.list_runs(limit=0)
    return api.list_runs()


@runs.command("show")
@_run_argument
@click.argument("document", default="Plan")
@shows_reply
def show_run(api: Api, run: str, document: str) -> Reply:
    """Show a run's plan, or another of its documents."""
    return api.show_run(run=run, document=document)


@runs.command()
@_run_argument
@shows_reply
def resume(api: Api, run: str) -> Reply:
    """Go on from the step that failed."""
    with job_progress(api, "council"):
        return api.resume_run(run=run)


@runs.command()
@_run_argument
@click.option(
    "--offline/--with-model",
    default=None,
    help="Write a worksheet, or call the models. By default, as the run did.",
)
@_estimate_option
@json_option
def again(run: str, offline: bool | None, estimate: bool, as_json: bool) -> None:
    """Run the same brief again. The document Changes shows how the plan differs."""

    def start(api: Api, estimate: bool) -> Reply:
        return api.run_again(run=run, offline=offline, estimate=estimate)

    run_council(start, as_json, only_estimate=estimate)


@runs.command()
@_run_argument
@shows_reply
def cancel(api: Api, run: str) -> Reply:
    """End a run, and keep the steps that are done."""
    return api.cancel_run(run=run)


@runs.command()
@_run_argument
@click.argument("items", nargs=-1, type=int, metavar="[ITEM]...")
@shows_reply
def accept(api: Api, run: str, items: list[int]) -> Reply:
    """Make ideas of the backlog's items: those with these numbers, or all."""
    return api.accept_backlog(run=run, items=items)


@runs.command()
@_run_argument
@shows_reply
def rm(api: Api, run: str) -> Reply:
    """Delete a run and its packet."""
    return api.delete_run(run=run)


@commands.command()
@click.argument("words", nargs=-1, required=True, metavar="TOPIC")
@shows_reply
def research(api: Api, words: list[str]) -> Reply:
    """Show what the source lanes find for a topic."""
    with job_progress(api, "research"):
        return api.research(topic=" ".join(words))


@commands.command()
@click.argument("name", required=False)
@click.option("--service", type=click.Choice(get_args(_Service)), help="Where it searches.")
@click.option("--query", "queries", multiple=True, help="With {topic} in it. It can be repeated.")
@click.option("--results", type=int, help="For each query, up to 10.")
@click.option("--on/--off", default=None, help="Whether it is searched.")
@click.option("--reset", is_flag=True, help="Undo your changes to this lane, or to all.")
@shows_reply
def sources(
    api: Api,
    name: str | None,
    service: _Service | None,
    queries: list[str],
    results: int | None,
    on: bool | None,
    reset: bool,
) -> Reply:
    """List the source lanes of research, or change or add the one that is named."""
    return api.sources(
        name=name, service=service, queries=queries or None, results=results, on=on, reset=reset
    )
