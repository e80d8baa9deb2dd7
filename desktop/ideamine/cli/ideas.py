"""Commands that save, show, change, review and search ideas."""

import sys
from typing import Any

import click

from ideamine.base.errors import InvalidInput
from ideamine.base.text import split_numbers_and_note
from ideamine.cli.shared import (
    Api,
    FreeText,
    FreeTextWithPictures,
    WithPicturesAndDate,
    connect,
    fetch_embedding_model,
    json_option,
    make_caller,
    progress_bar,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client.calls import Reply

commands = click.Group()
_DEFAULT_ROWS_PER_LANE = 50

_project_option = click.option("--project", help="A project's name or folder; '' for none.")
_attach_option = click.option(
    "--attach", multiple=True, metavar="FILE", help="A picture to attach; can be repeated."
)
_here_option = click.option("--here", is_flag=True, help="Only this folder's project.")


@commands.command(cls=FreeTextWithPictures)
@click.argument("text", nargs=-1)
@click.option("--tag", "tags", multiple=True, help="A tag; can be repeated.")
@_project_option
@click.option("--no-project", is_flag=True, help="It belongs to no project.")
@click.option("--no-split", is_flag=True, help="Save a list as one idea.")
@click.option("--due", metavar="WHEN", help="Such as friday, '2 weeks' or 2027-03-01.")
@_attach_option
@shows_reply
def add(
    api: Api,
    text: list[str],
    tags: list[str],
    project: str | None,
    no_project: bool,
    no_split: bool,
    due: str | None,
    attach: list[str],
) -> Reply:
    """Save an idea for this folder's project.

    A list saves one idea for each bullet. #words become tags, @name chooses the project, and
    due:friday sets a due date. TEXT - reads stdin. A picture needs no TEXT.
    """
    if not text and not attach:
        raise click.UsageError("Missing argument 'TEXT...'.")
    if no_project:
        project = ""  # None would mean this folder's.
    return api.add(
        text=text_or_stdin(text),
        tags=tags,
        split=not no_split,
        project=project,
        due=due,
        attachments=attach,
    )


@commands.command()
@click.argument("words", nargs=-1, metavar="[LANE] [here]")
@click.option("--all", "-a", "every_lane", is_flag=True, help="Every lane.")
@click.option("--lane", default="open", help="The same as LANE.")
@_here_option
@_project_option
@click.option("--tag", help="Only ideas with this tag, or one below it.")
@click.option("--query", help="Only ideas with these words.")
@click.option(
    "--limit",
    type=int,
    help=(
        "At most this many in each lane; 0 for all. "
        f"By default {_DEFAULT_ROWS_PER_LANE}, and with --json all."
    ),
)
@json_option
def ls(
    words: list[str],
    every_lane: bool,
    lane: str,
    here: bool,
    project: str | None,
    tag: str | None,
    query: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show the queue.

    LANE is open, all, doing, do, maybe, inbox, skip, done, dropped or removed.
    """
    lane_words = [word for word in words if word.lower() != "here"]
    here = here or len(lane_words) < len(words)
    if every_lane:
        lane = "all"
    lane = " ".join(lane_words) or lane
    if limit is None:
        limit = 0 if as_json else _DEFAULT_ROWS_PER_LANE
    with connect() as api:
        reply = api.ls(filter=lane, here=here, project=project, tag=tag, query=query, limit=limit)
        show(reply, as_json)


@commands.command()
@click.argument("numbers", nargs=-1, required=True)
@shows_reply
def cat(api: Api, numbers: list[str]) -> Reply:
    """Show ideas in full."""
    return api.cat(ids=numbers)


@commands.command("next")
@_here_option
@shows_reply
def next_idea(api: Api, here: bool) -> Reply:
    """Show the idea to build next."""
    return api.next(here=here)


@commands.command(cls=WithPicturesAndDate)
@click.argument("number")
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("--text", help="The new text, as one argument.")
@click.option("--title", help="A title; '' derives it from the text again.")
@click.option("--tags", help="All its tags, comma-separated.")
@_project_option
@click.option("--lane", help="The lane to move it to.")
@click.option("--impact", type=int, help="1 to 5.")
@click.option("--size", help="xs, s, m, l or xl.")
@click.option("--due", metavar="WHEN", help="Such as friday, 2 weeks or 2027-03-01; off for none.")
@click.option(
    "--top/--no-top", default=None, help="Put it first in its lane, or back by its rating."
)
@click.option("--before", metavar="NUMBER", help="Put it just before this idea.")
@click.option("--after", metavar="NUMBER", help="Put it just after this idea.")
@_attach_option
@click.option(
    "--detach",
    multiple=True,
    metavar="PICTURE",
    help="Take off a picture, by name or number.",
)
@json_option
def edit(
    number: str,
    words: list[str],
    text: str | None,
    tags: str | None,
    lane: str | None,
    as_json: bool,
    **options: Any,  # These are named as the operation's arguments, and it checks them.
) -> None:
    """Change an idea.

    TEXT - reads stdin. With only a number, the text opens in your editor.
    """
    if words and text is not None:
        raise InvalidInput("Give the new text once, and put it in quotes.")
    has_options = any(value not in (None, ()) for value in (tags, lane, *options.values()))
    # As in `edit 1 2 --top`, since `done 1 2` takes several ideas.
    if has_options and words and all(word.strip("#,").isdecimal() for word in words):
        raise InvalidInput("Edit one idea at a time. To make a number its text, give --text.")
    if words:
        text = text_or_stdin(words)
    elif text is not None:
        text = text_or_stdin([text])
    tag_list = None
    if tags is not None:
        tag_list = tags.replace(",", " ").split()

    with connect() as api:
        if text is None and not has_options:
            _edit_in_editor(api, number, as_json)
            return
        show(api.update(id=number, text=text, tags=tag_list, status=lane, **options), as_json)


def _edit_in_editor(api: Api, number: str, as_json: bool) -> None:
    from ideamine.cli import terminal  # Its imports would slow `add` and `ls`.

    (idea,) = api.cat(ids=[number])["ideas"]
    remedy = f"`ideamine edit {idea['id']} -` saves it from stdin"
    with terminal.edit_text(idea["text"], remedy) as new_text:
        if new_text.strip() == idea["text"].strip():
            reply = api.cat(ids=[idea["uid"]])
            reply["message"] = f"#{idea['id']} was left as it is."
            show(reply, as_json)
            return
        # `base` lets the operation notice a change that was made while the editor was open.
        show(api.update(id=idea["uid"], text=new_text, base={"text": idea["text"]}), as_json)


@commands.command(cls=FreeText)
@click.argument("number")
@click.argument("text", nargs=-1, required=True)
@shows_reply
def note(api: Api, number: str, text: list[str]) -> Reply:
    """Add a note to an idea."""
    return api.update(id=number, note=text_or_stdin(text))


def _declare_move(status: str, help: str) -> None:
    """Declares a command, named after the status, that gives ideas that status."""

    @commands.command(status, help=help, cls=FreeText)
    @click.argument("words", nargs=-1, required=True, metavar="NUMBER [NOTE]... | NUMBERS...")
    @shows_reply
    def move(api: Api, words: list[str]) -> Reply:
        ids, note_words = split_numbers_and_note(words)
        return api.update(ids=ids, status=status, note=text_or_stdin(note_words) or None)


_declare_move("start", "Mark an idea as being worked on.")
_declare_move("done", "Mark an idea done.")
_declare_move("drop", "Decide against an idea, and keep it.")
_declare_move("reopen", "Put an idea back in the queue.")


@commands.command()
@click.argument("numbers", nargs=-1, required=True)
@click.option("--purge", is_flag=True, help="Erase the text for good.")
@shows_reply
def rm(api: Api, numbers: list[str], purge: bool) -> Reply:
    """Remove ideas, which can be undone for 30 days."""
    return api.rm(ids=numbers, purge=purge)


@commands.command()
@click.argument("number")
@click.argument("into")
@json_option
def merge(number: str, into: str, as_json: bool) -> None:
    """Add an idea's text, notes and tags to the idea INTO, and drop it.

    INTO also gets the rating, brief, title and waits that it lacks.
    """
    with connect() as api:
        if sys.stdin.isatty() and not as_json:  # A script cannot answer, and reads the reply.
            (idea,) = api.cat(ids=[number])["ideas"]
            if idea["lane"] == "done":
                question = f"#{idea['id']} is done, and would count as dropped. Merge it?"
                click.confirm(question, abort=True, err=True)
        show(api.merge(id=number, into=into), as_json)


@commands.command()
@click.argument("number", required=False)
@shows_reply
def undo(api: Api, number: str | None) -> Reply:
    """Take back your last change, or your last one to an idea.

    Repeat it to go further back.
    """
    return api.undo(id=number)


@commands.command()
@click.argument("number")
@click.argument("words", nargs=-1, metavar="[WHEN|off]")
@shows_reply
def snooze(api: Api, number: str, words: list[str]) -> Reply:
    """Keep an idea from coming up: for 2 weeks, or as long as you say."""
    from ideamine.claude_code.slash import DEFAULT_SNOOZE  # It would slow `add` and `ls`.

    return api.update(id=number, snooze=" ".join(words) or DEFAULT_SNOOZE)


@commands.command()
@click.argument("id", metavar="NUMBER")
@click.argument("waits_on", nargs=-1, metavar="[OTHER]...")
@shows_reply
def wait(api: Api, id: str, waits_on: list[str]) -> Reply:
    """Have an idea wait until others are closed. With no other, it waits no longer."""
    return api.update(id=id, waits_on=waits_on)


@commands.command()
@shows_reply
def review(api: Api) -> Reply:
    """List the stale ideas, fading memories and unfinished work of this week's review."""
    return api.review()


@commands.command("loose-ends")
@click.option("--accept", multiple=True, metavar="ID", help="Make an idea of it.")
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not offer it again.")
@shows_reply
def loose_ends(api: Api, accept: list[str], dismiss: list[str]) -> Reply:
    """List the work that recent chats have put off."""
    return api.loose_ends(accept=accept, dismiss=dismiss)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def find(api: Api, words: list[str], limit: int) -> Reply:
    """Find ideas in any lane, by their words and their meaning."""
    query = text_or_stdin(words)
    fetch_embedding_model(api)
    return api.find(query=query, limit=limit)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", default=12, show_default=True, help="At most this many.")
@shows_reply
def search(api: Api, words: list[str], limit: int) -> Reply:
    """Search ideas, notes, chats, rules and plans at once."""
    query = text_or_stdin(words)
    fetch_embedding_model(api)
    return api.search(query=query, limit=limit)


@commands.command()
@click.argument("lane", default="open")
@click.option("--all", "-a", "every_lane", is_flag=True, help="Every lane.")
@shows_reply
def groups(api: Api, lane: str, every_lane: bool) -> Reply:
    """Show the open ideas, or those of LANE, in groups by meaning."""
    fetch_embedding_model(api)
    return api.groups(filter="all" if every_lane else lane)


@commands.command()
@click.option("--again", is_flag=True, help="Discard every vector first.")
@shows_reply
def embed(api: Api, again: bool) -> Reply:
    """Wait until every idea has its vector, and show how alike the ideas are."""
    from ideamine.app import indexing  # `app` would slow `add` and `ls`.

    here = api.client.operations_here(make_caller)
    here.embeddings()  # For its side effect: it brings the archive and the index up to date.
    app = api.client.app
    with progress_bar() as on_progress:
        indexing.embed_all(app, [app.finder.searcher], on_progress, again=again)
    return here.embeddings(neighbours=True)
