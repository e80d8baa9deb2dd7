"""Commands that save, show and change ideas."""

from typing import Any

import click

from ideamine.base.errors import InvalidInput
from ideamine.base.home import Home
from ideamine.base.text import numbers_then_note
from ideamine.cli.shared import FreeText, caller, json_option, run, show, typed_text
from ideamine.client import Client

commands = click.Group()
_ROWS = 50

project_option = click.option("--project", help="A project's name or folder; '' for none.")
here_option = click.option("--here", is_flag=True, help="Only this folder's project.")


@commands.command(cls=FreeText)
@click.argument("text", nargs=-1, required=True)
@click.option("--tag", "tags", multiple=True, help="A tag; can be repeated.")
@project_option
@click.option("--no-project", is_flag=True, help="It belongs to no project.")
@click.option("--no-split", is_flag=True, help="Save a list as one idea.")
@json_option
def add(
    text: list[str],
    tags: list[str],
    project: str | None,
    no_project: bool,
    no_split: bool,
    as_json: bool,
) -> None:
    """Save an idea for this folder's project.

    A list saves one idea for each bullet, and #words become tags. TEXT - reads stdin.
    """
    arguments = {"text": typed_text(text), "tags": tags, "split": not no_split}
    run("add", {**arguments, "project": "" if no_project else project}, as_json)


@commands.command()
@click.argument("words", nargs=-1, metavar="[LANE] [here]")
@click.option("--all", "-a", "every_lane", is_flag=True, help="Every lane.")
@click.option("--lane", default="open", help="The same as LANE.")
@here_option
@project_option
@click.option("--tag", help="Only ideas with this tag.")
@click.option("--query", help="Only ideas with these words.")
@click.option(
    "--limit",
    type=int,
    help=f"At most this many in each lane; 0 for all. By default {_ROWS}, and with --json all.",
)
@json_option
def ls(
    words: list[str], every_lane: bool, lane: str, here: bool, as_json: bool, **narrowing: Any
) -> None:
    """Show the queue.

    LANE is open, all, doing, do, maybe, inbox, skip, done, dropped or removed.
    """
    lanes = [word for word in words if word.lower() != "here"]
    lane = " ".join(lanes) or ("all" if every_lane else lane)
    if narrowing["limit"] is None:
        narrowing["limit"] = 0 if as_json else _ROWS
    run("ls", {"filter": lane, "here": here or len(lanes) < len(words), **narrowing}, as_json)


@commands.command()
@click.argument("numbers", nargs=-1, required=True)
@json_option
def cat(numbers: list[str], as_json: bool) -> None:
    """Show ideas in full."""
    run("cat", {"ids": numbers}, as_json)


@commands.command("next")
@here_option
@json_option
def next_idea(here: bool, as_json: bool) -> None:
    """Show the idea to build next."""
    run("next", {"here": here}, as_json)


@commands.command()
@click.argument("number")
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("--text", help="The new text, as one argument.")
@click.option("--title", help="A title; '' derives it from the text again.")
@click.option("--tags", help="All its tags, comma-separated.")
@project_option
@click.option("--lane", "status", help="The lane to move it to.")
@click.option("--impact", type=int, help="1 to 5.")
@click.option("--size", help="xs, s, m, l or xl.")
@json_option
def edit(number: str, words: list[str], as_json: bool, **given: Any) -> None:
    """Change an idea.

    TEXT - reads stdin. With only a number, the text opens in your editor.
    """
    if words and given["text"] is not None:
        raise InvalidInput("Give the new text once, and put it in quotes.")
    if words or given["text"] is not None:
        given["text"] = typed_text(words or [given["text"]])
    if given["tags"] is not None:
        given["tags"] = given["tags"].replace(",", " ").split()
    if any(value is not None for value in given.values()):
        run("update", {"id": number, **given}, as_json)
        return
    from ideamine.cli.text_editor import edited

    with Client(Home.locate()) as client:
        (idea,) = client.call("cat", {"ids": [number]}, caller())["ideas"]
        saving_again = f"`ideamine edit {idea['id']} -` saves it from stdin"
        with edited(idea["text"], saving_again) as new_text:
            if new_text.strip() == idea["text"].strip():
                reply = client.call("cat", {"ids": [idea["uid"]]}, caller())
                show(reply | {"message": f"#{idea['id']} was left as it is."}, as_json)
                return
            arguments = {"id": idea["uid"], "text": new_text, "base": {"text": idea["text"]}}
            show(client.call("update", arguments, caller()), as_json)


@commands.command(cls=FreeText)
@click.argument("number")
@click.argument("text", nargs=-1, required=True)
@json_option
def note(number: str, text: list[str], as_json: bool) -> None:
    """Add a note to an idea."""
    run("update", {"id": number, "note": typed_text(text)}, as_json)


def _declare_move(name: str, help: str) -> None:
    @commands.command(name, help=help, cls=FreeText)
    @click.argument("words", nargs=-1, required=True, metavar="NUMBER [NOTE]... | NUMBERS...")
    @json_option
    def move(words: list[str], as_json: bool) -> None:
        ids, note = numbers_then_note(words)
        run("update", {"ids": ids, "status": name, "note": typed_text(note) or None}, as_json)


_declare_move("start", "Mark an idea as being worked on.")
_declare_move("done", "Mark an idea done.")
_declare_move("drop", "Decide against an idea, and keep it.")
_declare_move("reopen", "Put an idea back in the queue.")


@commands.command()
@click.argument("numbers", nargs=-1, required=True)
@click.option("--purge", is_flag=True, help="Erase the text for good.")
@json_option
def rm(numbers: list[str], purge: bool, as_json: bool) -> None:
    """Remove ideas, which can be undone for 30 days."""
    run("rm", {"ids": numbers, "purge": purge}, as_json)


@commands.command()
@click.argument("number")
@click.argument("into")
@json_option
def merge(number: str, into: str, as_json: bool) -> None:
    """Add an idea's text, notes and tags to the idea INTO, and drop it."""
    run("merge", {"id": number, "into": into}, as_json)


@commands.command()
@click.argument("number", required=False)
@json_option
def undo(number: str | None, as_json: bool) -> None:
    """Take back your last change, or your last one to an idea.

    Repeat it to go further back.
    """
    run("undo", {"id": number}, as_json)
