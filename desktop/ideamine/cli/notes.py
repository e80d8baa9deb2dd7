"""Commands for the vault: recall, writing, the graph, designs and the mirror."""

import os
import sys

import click

from ideamine.base.errors import IdeamineError, InvalidInput, NotFound, NotRunning
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.processes import lower_own_priority
from ideamine.cli.shared import (
    Api,
    FreeText,
    connect,
    fetch_embedding_model,
    json_option,
    make_caller,
    progress_bar,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client import Client
from ideamine.client.calls import Reply

commands = click.Group()
_words_argument = click.argument("words", nargs=-1, required=True)


@commands.command()
@click.argument("path", required=False)
@click.option("--default", "use_default", is_flag=True, help="Go back to our own vault.")
@click.option(
    "--share",
    multiple=True,
    metavar="FOLDER",
    help="Let chats be cued from this folder of the vault; `.` is all of it. Can be repeated.",
)
@click.option("--unshare", multiple=True, metavar="FOLDER", help="Take a share back; `.` is all.")
@shows_reply
def vault(
    api: Api, path: str | None, use_default: bool, share: list[str], unshare: list[str]
) -> Reply:
    """Show the vault, or use the Markdown notes in PATH as that. Nothing is moved."""
    if path == "":
        raise InvalidInput("Give a folder. `ideamine vault --default` goes back to our own vault.")
    if use_default:
        path = ""  # None would leave the vault as it is.
    return api.vault(path=path, share=share, unshare=unshare)


@commands.command()
@click.option("--background", is_flag=True, hidden=True)
@click.option("--for-owner", is_flag=True, hidden=True)
@click.option("--topics", is_flag=True, hidden=True)
@click.option("--ideas", is_flag=True, hidden=True)
@click.option("--vectors", is_flag=True, hidden=True)
@json_option
def index(
    background: bool, for_owner: bool, topics: bool, ideas: bool, vectors: bool, as_json: bool
) -> None:
    """Wait until everything can be found by its words and its meaning."""
    # `app` would slow every other command.
    from ideamine.app import indexing
    from ideamine.app.notes import topic_map

    home = Home.locate()

    def read_notes(client: Client) -> None:
        with indexing.as_a_job(client.app, in_background=True) as report:

            def on_progress(share: float) -> None:
                if for_owner and not owner_is_alive(home):
                    raise NotRunning("ideamine has quit.")
                report("Reading notes", share)

            indexing.read_all_notes(client.app, on_progress)

    def index_all(client: Client) -> None:
        with progress_bar() as draw, indexing.as_a_job(client.app, in_background=False) as report:

            def on_progress(label: str, share: float) -> None:
                draw(label, share)
                report(label, share)

            indexing.index_all(client.app, on_progress)
        if indexing.lacks_reranker(client.app):
            click.echo(client.app.reranker.summary(), err=True)

    with Client(home) as client:
        # The hidden options are for the helper processes that the app starts.
        if topics or ideas or vectors or background or for_owner or owner_is_alive(home):
            lower_own_priority()
        if topics:
            topic_map.rebuild_topic_map(client.app)
        elif ideas:
            indexing.index_ideas(client.app)
        elif vectors:
            indexing.embed_without_owner(client.app)
        elif background or for_owner:
            read_notes(client)
        else:
            index_all(client)
            show(client.operations_here(make_caller).vault(), as_json)


@commands.command(cls=FreeText)
@_words_argument
@click.option("-k", "--limit", "k", default=6, show_default=True, help="At most this many notes.")
@click.option("--episodes", default=2, show_default=True, help="At most this many from past chats.")
@click.option("--folder", help="Only the notes in this folder of the vault.")
@click.option("--full", is_flag=True, help="Whole sections.")
@shows_reply
def recall(
    api: Api, words: list[str], k: int, episodes: int, folder: str | None, full: bool
) -> Reply:
    """Find the notes and chats that answer a question. It may name a time, such as "last May"."""
    query = text_or_stdin(words)
    fetch_embedding_model(api)
    return api.recall(query=query, k=k, episodes=episodes, folder=folder, full=full)


@commands.group()
def notes() -> None:
    """Write, list and read notes."""


@notes.command("add", cls=FreeText)
@_words_argument
@click.option("--folder", help="A folder of the vault.  [default: Inbox]")
@click.option("--title", help="Its name, in place of its first words.")
@shows_reply
def add_note(api: Api, words: list[str], folder: str | None, title: str | None) -> Reply:
    """Write a new note. With `-`, its text comes from stdin."""
    return api.add_note(text=text_or_stdin(words), folder=folder, title=title)


@notes.command("list")
@click.option("--folder", help="Only the notes in this folder of the vault.")
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def list_notes(api: Api, folder: str | None, limit: int) -> Reply:
    """List the notes that were edited last."""
    return api.list_notes(folder=folder, limit=limit)


@notes.command("read")
@_words_argument
@shows_reply
def read_note(api: Api, words: list[str]) -> Reply:
    """Print a note, given its path, name or alias."""
    return api.read_note(note=" ".join(words))


@commands.command(cls=FreeText)
@_words_argument
@click.option("--heading", help="What the entry is about.")
@shows_reply
def journal(api: Api, words: list[str], heading: str | None) -> Reply:
    """Add to today's page of the journal."""
    return api.journal(text=text_or_stdin(words), heading=heading)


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
        with connect() as api:
            show(api.path(start=start, end=end), as_json)


@commands.command()
@_words_argument
@shows_reply
def explain(api: Api, words: list[str]) -> Reply:
    """Show all that a note is connected to. Name or describe it."""
    return api.explain(note=" ".join(words))


@commands.command()
@_words_argument
@click.option("--depth", default=2, show_default=True, help="How many links to follow.")
@shows_reply
def affected(api: Api, words: list[str], depth: int) -> Reply:
    """Show the notes that rest on a note. Name or describe it."""
    return api.affected(note=" ".join(words), depth=depth)


@commands.command("map")
@click.argument("words", nargs=-1)
@shows_reply
def map_notes(api: Api, words: list[str]) -> Reply:
    """Show the clusters of notes, or the whole cluster of the note that you name or describe."""
    return api.map(note=" ".join(words) or None)


@commands.command()
@click.option(
    "--scope", metavar="FOLDER", help="Only the notes in this folder, and only within it."
)
@click.option("--offline", is_flag=True, help="Call no model: file loose notes by their clusters.")
@click.option("--dry-prompt", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--apply", is_flag=False, flag_value="", metavar="[ID]", help="Carry a plan out.")
@click.option("--undo", is_flag=False, flag_value="", metavar="[ID]", help="Take a plan back.")
@shows_reply
def reorganize(
    api: Api,
    scope: str | None,
    offline: bool,
    dry_prompt: bool,
    apply: str | None,
    undo: str | None,
) -> Reply:
    """Plan topical folders for the notes. Nothing moves until --apply."""
    # --apply and --undo are "" when they are given with no id.
    steps = [any((scope, offline, dry_prompt)), apply is not None, undo is not None]
    if steps.count(True) > 1:
        raise click.UsageError(
            "Plan, --apply and --undo are three steps.", click.get_current_context()
        )
    if apply is not None:
        return api.apply_reorganization(id=apply)
    if undo is not None:
        return api.undo_reorganization(id=undo)
    return api.reorganize(scope=scope, offline=offline, dry_prompt=dry_prompt)


@commands.group()
def design() -> None:
    """Keep screenshots of designs, and find them again by their look."""


@design.command("add")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--caption", default="", help="What you like about it.")
@json_option
def add_designs(paths: list[str], caption: str, as_json: bool) -> None:
    """Keep images as notes, each with its palette."""
    replies = []
    errors = []
    with connect() as api:
        # One bad file does not keep the others out.
        for path in paths:
            try:
                replies.append(api.add_design(path=path, caption=caption))
            except IdeamineError as error:
                errors.append(str(error))
        message = "\n".join(reply["message"] for reply in replies)
        show({"designs": [reply["design"] for reply in replies], "message": message}, as_json)
    if errors:
        raise InvalidInput(" ".join(errors))


@design.command("list")
@shows_reply
def list_designs(api: Api) -> Reply:
    """List the designs, the latest first."""
    return api.designs(limit=0)


@design.command("show", cls=FreeText)
@click.argument("words", nargs=-1, required=True, metavar="VIBE")
@click.option("--limit", default=1, show_default=True, help="At most this many.")
@shows_reply
def show_design(api: Api, words: list[str], limit: int) -> Reply:
    """Give the description and the image of the design that is nearest to VIBE."""
    fetch_embedding_model(api)
    return api.designs(vibe=" ".join(words), limit=limit)


@design.command("edit")
@click.argument("note")
@click.option("--title", help="Its new name.")
@click.option("--caption", help="What you like about it. An empty one removes the caption.")
@shows_reply
def edit_design(api: Api, note: str, title: str | None, caption: str | None) -> Reply:
    """Rename or caption a design, given its title or its path."""
    return api.edit_design(note=note, title=title, caption=caption)


@design.command("rm")
@click.argument("note")
@shows_reply
def delete_design(api: Api, note: str) -> Reply:
    """Move a design to the vault's .trash folder."""
    return api.delete_design(note=note)


@design.command("restore")
@click.argument("name")
@shows_reply
def restore_design(api: Api, name: str) -> Reply:
    """Bring a design back, given the name of its folder in .trash."""
    return api.restore_design(trashed=name)


@design.command("describe")
@click.argument("note")
@shows_reply
def describe_design(api: Api, note: str) -> Reply:
    """Have a model describe a design. It is sent the image, in one call."""
    return api.describe_design(note=note)


@commands.group(invoke_without_command=True)
@shows_reply
def mirror(api: Api) -> Reply:
    """Show how the vault's one-way copy to Dropbox, Google Drive, MEGA or the like stands."""
    return api.mirror()


@mirror.command("setup")
@click.argument("remote", default="", metavar="[dropbox|drive|mega|NAME:FOLDER|PATH]")
@json_option
def set_up_mirror(remote: str, as_json: bool) -> None:
    """Choose the remote. If rclone has none that fits, its own dialogue adds one."""
    from ideamine.cli import terminal  # Its imports would slow every other command.

    # No remote's name has a slash, so this is a local path.
    if remote in (".", "..") or os.path.dirname(remote.partition(":")[0]):
        remote = os.path.abspath(os.path.expanduser(remote))

    def set_up() -> None:
        with connect() as api:
            show(api.set_up_mirror(remote=remote), as_json)

    try:
        set_up()
    except NotFound as error:
        can_ask = not as_json and sys.stdin.isatty()
        if not (can_ask and click.confirm(f"{error} Run it now?", default=True)):
            raise
        terminal.configure_rclone(Home.locate())
        set_up()


@mirror.command("now")
@shows_reply
def mirror_now(api: Api) -> Reply:
    """Copy the vault now."""
    return api.mirror_now()


@mirror.command("off")
@shows_reply
def stop_mirroring(api: Api) -> Reply:
    """Stop mirroring. The copy stays."""
    return api.mirror(off=True)
