"""Commands for the vault: recall, writing, and the graph."""

import click

from ideamine.base.errors import NotRunning
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.processes import lower_own_priority
from ideamine.cli.shared import (
    FreeText,
    caller,
    json_option,
    progress_bar,
    run,
    run_with_embeddings,
    show,
    typed_text,
)
from ideamine.client import Client

commands = click.Group()
_words = click.argument("words", nargs=-1, required=True)


@commands.command()
@click.argument("path", required=False)
@click.option("--default", "ours", is_flag=True, help="Go back to our own vault.")
@click.option(
    "--share",
    multiple=True,
    metavar="FOLDER",
    help="Let chats be cued from this folder of the vault; `.` is all of it. Can be repeated.",
)
@click.option("--unshare", multiple=True, metavar="FOLDER", help="Take a share back; `.` is all.")
@json_option
def vault(path: str | None, ours: bool, as_json: bool, **shares: object) -> None:
    """Show the vault, or use the Markdown notes in PATH as that. Nothing is moved."""
    run("vault", {"path": "" if ours else path, **shares}, as_json)


@commands.command()
@click.option("--background", is_flag=True, hidden=True)
@click.option("--for-owner", is_flag=True, hidden=True)
@click.option("--topics", is_flag=True, hidden=True)
@json_option
def index(background: bool, for_owner: bool, topics: bool, as_json: bool) -> None:
    """Wait until everything can be found by its words and its meaning."""
    from ideamine.app import indexing
    from ideamine.app.notes import brain

    with Client(home := Home.locate()) as client:

        def end_with_the_owner(share: float) -> None:
            if for_owner and not owner_is_alive(home):
                raise NotRunning("ideamine has quit.")

        if topics or background or for_owner or owner_is_alive(home):
            lower_own_priority()
        if topics:
            brain.renew(client.app)
            return
        if background or for_owner:
            indexing.read_all_notes(client.app, end_with_the_owner)
            return
        with progress_bar() as on_progress:
            indexing.complete(client.app, on_progress)
        show(client.call_here("vault", {}, caller()), as_json)


@commands.command(cls=FreeText)
@_words
@click.option("-k", "--limit", "k", default=6, show_default=True, help="At most this many notes.")
@click.option("--episodes", default=2, show_default=True, help="At most this many from past chats.")
@click.option("--folder", help="Only the notes in this folder of the vault.")
@click.option("--full", is_flag=True, help="Whole sections.")
@json_option
def recall(words: list[str], as_json: bool, **options: object) -> None:
    """Find the notes and chats that answer a question. It may name a time, such as "last May"."""
    run_with_embeddings("recall", {"query": typed_text(words), **options}, as_json)


@commands.group()
def notes() -> None:
    """Write, list and read notes."""


@notes.command(cls=FreeText)
@_words
@click.option("--folder", help="A folder of the vault.  [default: Inbox]")
@click.option("--title", help="Its name, in place of its first words.")
@json_option
def add(words: list[str], as_json: bool, **options: object) -> None:
    """Write a new note. With `-`, its text comes from stdin."""
    run("add_note", {"text": typed_text(words), **options}, as_json)


@notes.command("list")
@click.option("--folder", help="Only the notes in this folder of the vault.")
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@json_option
def list_notes(as_json: bool, **options: object) -> None:
    """List the notes that were edited last."""
    run("list_notes", options, as_json)


@notes.command()
@_words
@json_option
def read(words: list[str], as_json: bool) -> None:
    """Print a note, given its path, name or alias."""
    run("read_note", {"note": " ".join(words)}, as_json)


@commands.command(cls=FreeText)
@_words
@click.option("--heading", help="What the entry is about.")
@json_option
def journal(words: list[str], heading: str | None, as_json: bool) -> None:
    """Add to today's page of the journal."""
    run("journal", {"text": typed_text(words), "heading": heading}, as_json)


@commands.command()
@click.argument("start", required=False)
@click.argument("end", required=False)
@json_option
def path(start: str | None, end: str | None, as_json: bool) -> None:
    """Show how two notes are connected. Name or describe each.

    With neither, print where ideas.json is.
    """
    if start is None:
        location = str(Home.locate().ideas_json)
        show({"path": location, "message": location}, as_json)
    elif end is None:
        raise click.UsageError("Give two notes.", click.get_current_context())
    else:
        run("path", {"start": start, "end": end}, as_json)


@commands.command()
@_words
@json_option
def explain(words: list[str], as_json: bool) -> None:
    """Show all that a note is connected to. Name or describe it."""
    run("explain", {"note": " ".join(words)}, as_json)


@commands.command()
@_words
@click.option("--depth", default=2, show_default=True, help="How many links to follow.")
@json_option
def affected(words: list[str], depth: int, as_json: bool) -> None:
    """Show the notes that rest on a note. Name or describe it."""
    run("affected", {"note": " ".join(words), "depth": depth}, as_json)


@commands.command("map")
@click.argument("words", nargs=-1)
@json_option
def map_notes(words: list[str], as_json: bool) -> None:
    """Show the clusters of notes, or the whole cluster of the note that you name or describe."""
    run("map", {"note": " ".join(words) or None}, as_json)


@commands.command()
@click.option(
    "--scope", metavar="FOLDER", help="Only the notes in this folder, and only within it."
)
@click.option("--offline", is_flag=True, help="Call no model: file loose notes by their clusters.")
@click.option("--dry-prompt", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--apply", is_flag=False, flag_value="", metavar="[ID]", help="Carry a plan out.")
@click.option("--undo", is_flag=False, flag_value="", metavar="[ID]", help="Take a plan back.")
@json_option
def reorganize(apply: str | None, undo: str | None, as_json: bool, **options: object) -> None:
    """Plan topical folders for the notes. Nothing moves until --apply."""
    if (apply is not None) + (undo is not None) + any(options.values()) > 1:
        raise click.UsageError(
            "Plan, --apply and --undo are three steps.", click.get_current_context()
        )
    if apply is not None:
        run("apply_reorganization", {"id": apply}, as_json, here=True)
    elif undo is not None:
        run("undo_reorganization", {"id": undo}, as_json, here=True)
    else:
        run("reorganize", options, as_json)
