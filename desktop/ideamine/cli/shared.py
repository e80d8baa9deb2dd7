"""What the commands have in common: who calls, and how a reply is shown."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from ideamine.base.caller import Caller
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.text import decode_text, from_system, printable
from ideamine.client import Client

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


class FreeText(click.Command):
    """For commands that take the user's own words, which may well include `--json`.

    Options count only before the text, or in an unbroken run after it.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}

        def end_of_options(position: int) -> int:
            while (
                position < len(args) and (name := args[position].partition("=")[0]) in takes_value
            ):
                position += 2 if takes_value[name] and name == args[position] else 1
            return position

        start = end_of_options(0)
        if start >= len(args) or args[start] == "--":
            return super().parse_args(ctx, args)
        end = next(i for i in range(start + 1, len(args) + 1) if end_of_options(i) == len(args))
        return super().parse_args(ctx, [*args[:start], *args[end:], "--", *args[start:end]])


def caller(source: str = "cli") -> Caller:
    try:
        return Caller(source=source, folder=from_system(os.getcwd()))
    except FileNotFoundError:  # The shell sits in a folder that has been deleted.
        return Caller(source=source)


def run(
    operation: str, arguments: Mapping[str, Any], as_json: bool, *, here: bool = False
) -> dict[str, Any]:
    """Run an operation and show its reply. `here` keeps it in this process."""
    with Client(Home.locate()) as client:
        reply = (client.call_here if here else client.call)(operation, arguments, caller())
        show(reply, as_json)
    return reply


def show(reply: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps({key: value for key, value in reply.items() if key != "message"}))
    elif reply["message"]:
        print(printable(reply["message"]))
    print(end="", flush=True)  # A windowed program has no sys.stdout to flush.


def typed_text(words: Sequence[str]) -> str:
    """The words as one text. A lone `-` reads it from stdin."""
    if list(words) != ["-"]:
        return " ".join(words)
    return decode_text(sys.stdin.buffer.read())


def run_with_embeddings(operation: str, arguments: dict[str, Any], as_json: bool) -> dict[str, Any]:
    """A running app fetches the model by itself. Otherwise the first search does."""
    with Client(Home.locate()) as client:
        if not owner_is_alive(client.home):
            with progress_bar() as on_progress:
                client.app.embedder.fetch(lambda share: on_progress("Downloading the model", share))
        show(reply := client.call(operation, arguments, caller()), as_json)
    return reply


def run_as_job(operation: str, arguments: Mapping[str, Any], as_json: bool, *, kind: str) -> None:
    """In this process, with its progress on a terminal."""
    with Client(Home.locate()) as client:
        with showing_job(client, kind):
            reply = client.call_here(operation, arguments, caller())
        show(reply, as_json)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """On a terminal only, and gone once it is over."""
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}% {bar:30} {remaining} left"
    with tqdm(
        total=1, bar_format=shape, file=sys.stderr, disable=None, leave=False, delay=0.2
    ) as bar:

        def on_progress(label: str, share: float) -> None:
            bar.set_description_str(label, refresh=False)
            if share < bar.n:  # The next stage.
                bar.reset()
            bar.update(share - bar.n)

        yield on_progress


@contextmanager
def showing_job(client: Client, kind: str) -> Iterator[None]:
    """On a terminal, the progress of this process's job, on one line that is gone at the end."""
    is_over, jobs = threading.Event(), client.app.jobs

    def follow() -> None:
        while not is_over.wait(0.3):
            for job in jobs.latest(1, kind):
                said = printable(job.message) if job.state == "running" else ""
                print(f"\r{said:<70.70}", end="", file=sys.stderr, flush=True)
        print(f"\r{'':70}\r", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=follow if sys.stderr and sys.stderr.isatty() else None)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
