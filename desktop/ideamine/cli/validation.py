"""Commands that test an idea or a candidate, and decide on it."""

import base64
import re
from functools import partial
from typing import IO, Any

import click

from ideamine.base.limits import REQUEST_BYTES
from ideamine.cli.shared import json_option, run

commands = click.Group()
_about = click.argument("about", metavar="SUBJECT")


@commands.group(invoke_without_command=True)
@json_option
@click.pass_context
def validate(context: click.Context, as_json: bool) -> None:
    """List what is being validated. A SUBJECT is an idea's number or a candidate's id."""
    if context.invoked_subcommand is None:
        run("validations", {}, as_json)


@validate.command()
@_about
@json_option
def show(as_json: bool, **options: Any) -> None:
    """Show all the evidence on a subject."""
    run("validation", options, as_json)


@validate.command()
@_about
@click.argument("name")
@click.option("--metric", required=True, help="What is measured: the column in the results.")
@click.option("--threshold", required=True, type=float, help="For a share, a percentage.")
@click.option(
    "--measure",
    default="share",
    type=click.Choice(["share", "total", "mean"]),
    help="How the rows add up.",
)
@click.option("--at-most", is_flag=True, help="It passes up to the threshold.")
@click.option("--min-rows", default=1, help="With fewer, it neither passes nor fails.")
@json_option
def experiment(as_json: bool, **options: Any) -> None:
    """Set an experiment, before there are results."""
    run("add_experiment", options, as_json)


def _line_numbers(context: click.Context, option: click.Parameter, given: list[str]) -> list[int]:
    lines: list[int] = []
    for part in ",".join(given).replace(",", " ").split():
        if not (found := re.fullmatch(r"(\d{1,7})(?:-(\d{1,7}))?", part)):
            raise click.BadParameter("Give line numbers, such as 5 or 5,8-9.")
        first, last = sorted([int(found[1]), int(found[2] or found[1])])
        lines += range(first, last + 1)
    return lines


_lines_option = partial(click.option, multiple=True, metavar="LINES", callback=_line_numbers)


@validate.command()
@click.argument("experiment")
@click.argument("file", type=click.File("rb"))
@click.option("--column", default="", help="If it is not called like the metric.")
@click.option("--append", is_flag=True, help="Add them to the earlier results.")
@_lines_option("--keep", help="Count these lines, though they look like summaries: 5 or 5,8-9.")
@_lines_option("--leave-out", help="Do not count these lines.")
@click.option("--dry-run", is_flag=True, help="Show which rows would be used, and save nothing.")
@json_option
def results(file: IO[bytes], as_json: bool, **options: Any) -> None:
    """Read an experiment's results from a CSV file, or with - from stdin."""
    data = file.read(REQUEST_BYTES + 1)  # One byte more is enough to be refused.
    run("add_results", {"file": base64.b64encode(data).decode(), **options}, as_json)


@validate.command()
@_about
@click.argument("person")
@click.option(
    "--status",
    type=click.Choice(["target", "contacted", "interviewed", "declined"]),
    help="How far you are with them.",
)
@click.option("--notes", help="They replace the earlier ones.")
@json_option
def interview(as_json: bool, **options: Any) -> None:
    """Put a person on the interview list, or change their status or notes."""
    run("interview", options, as_json)


@validate.command()
@click.argument("id")
@json_option
def rm(as_json: bool, **options: Any) -> None:
    """Delete an experiment or an interview."""
    run("delete_evidence", options, as_json)


@validate.command()
def export() -> None:
    """Print every discovery, test, decision, monitor and suggestion as Markdown."""
    run("export_validation", {}, as_json=False, here=True)


@commands.command()
@_about
@click.argument("verdict", type=click.Choice(["promoted", "parked", "killed", "validated"]))
@click.argument("words", nargs=-1, metavar="[WHY]")
@json_option
def decide(words: list[str], as_json: bool, **options: Any) -> None:
    """Record a decision on an idea or a candidate, for later councils to see."""
    run("decide", {"why": " ".join(words), **options}, as_json)


@commands.command()
@json_option
def decisions(as_json: bool) -> None:
    """List the decisions on ideas and candidates."""
    run("decisions", {}, as_json)
