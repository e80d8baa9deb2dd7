"""What the commands have in common: how they call operations, read text and show replies."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import takewhile
from typing import Any

import click

from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.text import decode_argument, decode_text, printable
from ideamine.client import Client
from ideamine.client.calls import Reply
from ideamine.client.operations import Operations

_IMAGE_SUFFIXES = tuple(".png .jpg .jpeg .gif .webp .bmp .tif .tiff .avif .heic .svg".split())
_JOB_REFRESH_SECONDS = 0.3
# In columns. A line that wrapped could not be overwritten with a carriage return.
_JOB_LINE_WIDTH = 70

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
opened_option = click.option("--opened", is_flag=True, hidden=True, help="We opened this terminal.")


class Api(Operations):
    """The operations as a command calls them, with the client that runs them."""

    def __init__(self, client: Client) -> None:
        super().__init__(client.call, make_caller)
        self.client = client


@contextmanager
def connect() -> Iterator[Api]:
    """Opens a client. Show the reply inside the block, since leaving it may do slow chores."""
    with Client(Home.locate()) as client:
        try:
            yield Api(client)
        except IdeamineError as error:
            _name_option_at_fault(error)
            raise


def _name_option_at_fault(error: IdeamineError) -> None:
    """Adds the option to an error. An operation names none, since pages and tools have none."""
    context = click.get_current_context(silent=True)
    for parameter in context.command.params if context else ():
        if isinstance(parameter, click.Option) and parameter.name == error.field:
            option = max(parameter.opts, key=len)
            if option not in str(error):
                error.args = (f"{error} ({option})",)


def shows_reply(function: Callable[..., Reply]) -> Callable[..., None]:
    """Makes a command of `function(api, parameters)`: adds `--json`, and shows what it returns.

    A group's function is skipped when one of its subcommands was asked for.
    """

    @wraps(function)
    def command(as_json: bool, **parameters: object) -> None:
        if click.get_current_context().invoked_subcommand is None:
            with connect() as api:
                show(function(api, **parameters), as_json)

    return json_option(command)


def make_caller(source: str = "cli") -> Caller:
    """Returns a caller in the current folder, with a new change id."""
    try:
        return Caller(source=source, folder=decode_argument(os.getcwd()))
    except FileNotFoundError:  # The shell sits in a folder that has been deleted.
        return Caller(source=source)


def show(reply: Mapping[str, Any], as_json: bool) -> None:
    """Prints the reply's message, or all its other fields as JSON."""
    if as_json:
        print(json.dumps({key: value for key, value in reply.items() if key != "message"}))
    elif reply["message"]:
        print(printable(reply["message"]))
    print(end="", flush=True)  # A windowed program has no sys.stdout to flush.


class FreeText(click.Command):
    """A command that takes the user's own words, which may well include `--json`.

    Options count only before the text, or in an unbroken run after it.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}

        def skip_options(position: int) -> int:
            while position < len(args):
                name, equals_sign, _ = args[position].partition("=")
                if name not in takes_value:
                    break
                position += 1
                if takes_value[name] and not equals_sign:
                    position += 1
            return position

        start = skip_options(0)
        if start >= len(args) or args[start] == "--":
            return super().parse_args(ctx, args)
        # The text ends at the first word from which only options follow.
        end = next(i for i in range(start + 1, len(args) + 1) if skip_options(i) == len(args))
        return super().parse_args(ctx, [*args[:start], *args[end:], "--", *args[start:end]])


class WithPictures(click.Command):
    """A command that takes all files of `--attach *.png`. The rest would become the idea's text."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for word in args:
            follows_a_picture = spelt_out[-2:-1] == ["--attach"]
            if (
                follows_a_picture
                and word.lower().endswith(_IMAGE_SUFFIXES)
                and os.path.isfile(word)
            ):
                spelt_out.append("--attach")
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


class FreeTextWithPictures(WithPictures, FreeText):
    """A command that takes the user's own words, and pictures."""


class WithPicturesAndDate(WithPictures):
    """A command that also takes `--due 2 weeks` unquoted. "weeks" would become the idea's text."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--due" in args:
            from ideamine.base.clock import local_day, now  # They would slow `add` and `ls`.
            from ideamine.ideas.due import day_named

            start = args.index("--due") + 1
            words = list(takewhile(lambda word: word[:1] != "-" and " " not in word, args[start:]))
            phrase = " ".join(words)
            if day_named(phrase, local_day(now())):
                args = [*args[:start], phrase, *args[start + len(words) :]]
        return super().parse_args(ctx, args)


def text_or_stdin(words: Sequence[str]) -> str:
    """Returns the words as one text, or what is on stdin if they are a single `-`."""
    if list(words) != ["-"]:
        return " ".join(words)
    return decode_text(sys.stdin.buffer.read())


def fetch_embedding_model(api: Api) -> None:
    """Downloads the embedding model if it is missing. A running app does that by itself."""
    if owner_is_alive(api.client.home):
        return
    with progress_bar() as on_progress:
        api.client.app.embedder.fetch(lambda share: on_progress("Downloading the model", share))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that draws a label and a share as a bar, on a terminal only."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% {bar:30} {remaining} left"
    # With the delay, work that is over at once shows no bar.
    with tqdm(
        total=1, bar_format=layout, file=sys.stderr, disable=None, leave=False, delay=0.2
    ) as bar:

        def on_progress(label: str, share: float) -> None:
            bar.set_description_str(label, refresh=False)
            if share < bar.n:  # The next stage has begun.
                bar.reset()
            bar.update(share - bar.n)

        yield on_progress


@contextmanager
def job_progress(api: Api, kind: str) -> Iterator[None]:
    """Shows on a terminal how this process's job is going, in one line that is erased after."""
    jobs = api.client.app.jobs
    is_over = threading.Event()

    def follow() -> None:
        if not (sys.stderr and sys.stderr.isatty()):
            return
        while not is_over.wait(_JOB_REFRESH_SECONDS):
            for job in jobs.latest(1, kind):
                status = printable(job.message) if job.state == "running" else ""
                line = status[:_JOB_LINE_WIDTH].ljust(_JOB_LINE_WIDTH)
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
        print(f"\r{' ' * _JOB_LINE_WIDTH}\r", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=follow)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
