"""Commands that test an idea or a candidate, and decide on it."""

import base64
import re
from functools import partial
from typing import IO, Literal, get_args

import click

from ideamine.base.limits import REQUEST_BYTES
from ideamine.cli.shared import Api, connect, show, shows_reply
from ideamine.client.calls import Reply

commands = click.Group()
_Measure = Literal["share", "total", "mean"]
_InterviewStatus = Literal["target", "contacted", "interviewed", "declined"]
_Verdict = Literal["promoted", "parked", "killed", "validated"]
# Matches 5 or 8-9. The limit on digits bounds the list that a range expands to.
_LINE_RANGE = re.compile(r"(\d{1,7})(?:-(\d{1,7}))?")

_FRACTION = re.compile(r"0?\.\d+")

_subject_argument = click.argument("subject")


@commands.group(invoke_without_command=True)
@shows_reply
def validate(api: Api) -> Reply:
    """List what is being validated. A SUBJECT is an idea's number or a candidate's id."""
    return api.validations()


@validate.command("show")
@_subject_argument
@shows_reply
def show_evidence(api: Api, subject: str) -> Reply:
    """Show all the evidence on a subject."""
    return api.validation(about=subject)


@validate.command()
@_subject_argument
@click.argument("name")
@click.option("--metric", required=True, help="What is measured: the column in the results.")
@click.option(
    "--threshold", required=True, metavar="NUMBER", help="For a share, a percentage: 10%."
)
@click.option(
    "--measure", default="share", type=click.Choice(get_args(_Measure)), help="How the rows add up."
)
@click.option("--at-most", is_flag=True, help="It passes up to the threshold.")
@click.option(
    "--min-rows", default="1", metavar="ROWS", help="With fewer, it neither passes nor fails."
)
@shows_reply
def experiment(
    api: Api,
    subject: str,
    name: str,
    metric: str,
    threshold: str,
    measure: _Measure,
    at_most: bool,
    min_rows: str,
) -> Reply:
    """Set an experiment, before there are results."""
    if measure == "share" and _FRACTION.fullmatch(threshold):
        threshold += "%"  # The help says that it is a percentage, which a form has to ask about.
    return api.add_experiment(
        about=subject,
        name=name,
        metric=metric,
        threshold=threshold,
        measure=measure,
        at_most=at_most,
        min_rows=min_rows,
    )


def _parse_lines(context: click.Context, option: click.Parameter, values: list[str]) -> list[int]:
    """Expands an option's values, such as `5,8-9`, to line numbers."""
    lines: list[int] = []
    for part in ",".join(values).replace(",", " ").split():
        match = _LINE_RANGE.fullmatch(part)
        if not match:
            raise click.BadParameter("Give line numbers, such as 5 or 5,8-9.")
        first, last = sorted([int(match[1]), int(match[2] or match[1])])
        lines += range(first, last + 1)
    return lines


_lines_option = partial(click.option, multiple=True, metavar="LINES", callback=_parse_lines)


@validate.command()
@click.argument("experiment")
@click.argument("file", type=click.File("rb"))
@click.option("--column", default="", help="If it is not called like the metric.")
@click.option("--append", is_flag=True, help="Add them to the earlier results.")
@_lines_option("--keep", help="Count these lines, though they look like summaries: 5 or 5,8-9.")
@_lines_option("--leave-out", help="Do not count these lines.")
@click.option("--dry-run", is_flag=True, help="Show which rows would be used, and save nothing.")
@shows_reply
def results(
    api: Api,
    experiment: str,
    file: IO[bytes],
    column: str,
    append: bool,
    keep: list[int],
    leave_out: list[int],
    dry_run: bool,
) -> Reply:
    """Read an experiment's results from a CSV file, or with - from stdin."""
    data = file.read(REQUEST_BYTES + 1)  # One byte more is enough to be refused.
    return api.add_results(
        experiment=experiment,
        file=base64.b64encode(data).decode(),
        column=column,
        append=append,
        keep=keep,
        leave_out=leave_out,
        dry_run=dry_run,
    )


@validate.command()
@_subject_argument
@click.argument("person")
@click.option(
    "--status", type=click.Choice(get_args(_InterviewStatus)), help="How far you are with them."
)
@click.option("--notes", help="They replace the earlier ones.")
@shows_reply
def interview(
    api: Api, subject: str, person: str, status: _InterviewStatus | None, notes: str | None
) -> Reply:
    """Put a person on the interview list, or change their status or notes."""
    return api.interview(about=subject, person=person, status=status, notes=notes)


@validate.command()
@click.argument("id")
@shows_reply
def rm(api: Api, id: str) -> Reply:
    """Delete an experiment or an interview."""
    return api.delete_evidence(id=id)


@validate.command()
def export() -> None:
    """Print every discovery, test, decision, monitor and suggestion as Markdown."""
    with connect() as api:
        show(api.export_validation(), as_json=False)


@commands.command()
@_subject_argument
@click.argument("verdict", type=click.Choice(get_args(_Verdict)))
@click.argument("words", nargs=-1, metavar="[WHY]")
@shows_reply
def decide(api: Api, subject: str, verdict: _Verdict, words: list[str]) -> Reply:
    """Decide on an idea or a candidate. The idea moves, and later councils are told."""
    return api.decide(about=subject, verdict=verdict, why=" ".join(words))


@commands.command()
@shows_reply
def decisions(api: Api) -> Reply:
    """List the decisions on ideas and candidates."""
    return api.decisions()
