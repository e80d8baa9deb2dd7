"""Commands that move ideas and memories in and out as files."""

import math
from typing import Any

import click

from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.processes import lower_own_priority
from ideamine.cli.shared import caller, json_option, run, show, showing_job
from ideamine.client import Client

commands = click.Group()


@commands.command()
@click.argument("file", required=False)
@click.option("--lane", default="all", help="Only this lane, or open.")
@click.option("--force", is_flag=True, help="Replace a file that is not an earlier export.")
@json_option
def export(file: str | None, lane: str, force: bool, as_json: bool) -> None:
    """Write the ideas as Markdown, to FILE or stdout."""
    path = None if file == "-" else file
    if as_json or path:
        run("export", {"filter": lane, "path": path, "force": force}, as_json, here=True)
        return
    with Client(Home.locate()) as client:
        print(client.call_here("export", {"filter": lane}, caller())["markdown"], end="")


@commands.command()
@click.argument("path", required=False, metavar="[FILE|FOLDER]")
@json_option
def backup(path: str | None, as_json: bool) -> None:
    """Write the archive, the settings and our own vault to one zip file."""
    run("backup", {"path": path}, as_json, here=True)


@commands.command()
@click.argument("path", required=False, metavar="[FILE]")
@click.option("--exactly", is_flag=True, help="Also take back the later changes to ideas.")
@click.option("--new", is_flag=True, help="Use no backup: start an archive with only the ideas.")
@json_option
def restore(path: str | None, exactly: bool, new: bool, as_json: bool) -> None:
    """Go back to a backup, by default the last good one. The present archive is kept."""
    run("restore", {"path": path, "exactly": exactly, "new": new}, as_json, here=True)


@commands.group("import", no_args_is_help=False)
def importers() -> None:
    """Take in ideas, or another tool's chats and memories."""


@importers.command("ideas")
@click.argument("file")
@json_option
def import_ideas(file: str, as_json: bool) -> None:
    """Add the new ideas of a file like ideas.json, and apply its edits.

    An idea that the file lacks is kept.
    """
    run("import_ideas", {"path": file}, as_json, here=True)


@importers.command("ideaclyst")
@click.argument("path", default=".")
@json_option
def import_ideaclyst(path: str, as_json: bool) -> None:
    """IdeaClyst's runs and decisions, from its .ideaclyst folder."""
    run("import_ideaclyst", {"path": path}, as_json, here=True)


def _add_importer(source: str, description: str) -> None:
    @importers.command(source, help=description)
    @click.argument("path", required=False)
    @click.option("--dry-run", is_flag=True, help="Only count.")
    @click.option("--project", help="Only this project: its folder or its name.")
    @click.option("--limit", type=int, help="Stop after this many new ones.")
    @click.option("--reimport", is_flag=True, help="Also replace those that have not changed.")
    @click.option("--background", is_flag=True, hidden=True)
    @json_option
    def command(background: bool, as_json: bool, **options: object) -> None:
        if background or owner_is_alive(Home.locate()):
            lower_own_priority()
        with Client(Home.locate()) as client:
            with showing_job(client, "import"):
                reply = client.call_here("import", {"source": source, **options}, caller())
            show(reply, as_json)


for _source, _description in {
    "claude-code": "Claude Code's chats.",
    "codex": "Codex's chats.",
    "cowork": "The Cowork chats of Claude's desktop app.",
    "cursor": "Cursor's chats.",
    "copilot": "Copilot's chats in VS Code.",
    "chatgpt": "A data export of ChatGPT, also still zipped.",
    "claude-web": "A data export of claude.ai, also still zipped.",
    "mind": "The .mind folders here, in the projects below, and in your home.",
    "mindmap": "Mind Map's folder or passport.",
    "passport": "A file from `ideamine passport`, or Mind Map's.",
}.items():
    _add_importer(_source, _description)


@importers.command(hidden=True)
def ended() -> None:
    """Take in the chats that have ended. The app runs this for long ones."""
    from ideamine.app import indexing
    from ideamine.app.memory import chat_import, redigesting

    lower_own_priority()
    with Client(Home.locate()) as client, indexing.memory_index_lock(client.app):
        if client.app.settings.is_on("memory"):
            chat_import.take_in_open_chats(client.app, most_bytes=math.inf)
        redigesting.catch_up(client.app)


@commands.command()
@click.argument("path", metavar="FILE")
@click.option("--force", is_flag=True, help="Replace a file that is not a passport.")
@json_option
def passport(as_json: bool, **options: object) -> None:
    """Write ideas, memories and notes to one file. `ideamine import passport FILE` restores it."""
    run("passport", options, as_json, here=True)


@commands.command()
@click.argument("url", required=False, metavar="[URL|off]")
@click.option("--dir", "folder", help="Write the files to this folder.")
@json_option
def publish(url: str | None, folder: str | None, as_json: bool) -> None:
    """Keep a read-only copy of the dashboard at URL, by HTTP PUT, or in a folder.

    With neither, publish again now.
    """
    arguments: dict[str, Any] = {"off": True} if url == "off" else {"url": url, "dir": folder}
    run("publish", arguments, as_json, here=True)
