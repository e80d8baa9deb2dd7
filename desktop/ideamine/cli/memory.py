"""Commands for saved contexts and past chats."""

import re
from typing import Any

import click

from ideamine.base.home import Home
from ideamine.cli.claude_session import opened_option, pausing_on_failure, run_claude
from ideamine.cli.shared import (
    FreeText,
    caller,
    json_option,
    run,
    run_with_embeddings,
    show,
    typed_text,
)
from ideamine.client import Client

commands = click.Group()
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")
_points = click.option(
    "--point", "key_points", multiple=True, help="A key point; repeat it for more."
)
_steps = click.option(
    "--next", "next_steps", multiple=True, help="A next step; repeat it for more."
)
_tags = click.option("--tag", "tags", multiple=True, help="A tag; repeat it for more.")
_id = click.argument("id")


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True, metavar="SUMMARY")
@click.option("--title", help="By default, the start of the summary.")
@_points
@_steps
@_tags
@click.option("--link", "links", multiple=True, help="The id of a related memory.")
@click.option("--brainstorm", "kind", flag_value="brainstorm", help="Mark it as one.")
@json_option
def save(words: list[str], kind: str | None, as_json: bool, **options: object) -> None:
    """Keep where your work stands, for `resume`. With `-`, the summary comes from stdin."""
    run("save", {"summary": typed_text(words), "kind": kind or "context", **options}, as_json)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, metavar="[TOPIC|ID]")
@click.option("--open", "opens", is_flag=True, help="Go on with it in Claude Code, in its folder.")
@opened_option
@json_option
def resume(words: list[str], opens: bool, opened: bool, as_json: bool) -> None:
    """Pick up a saved context or an earlier chat; by default this project's latest."""
    with pausing_on_failure(opened):
        reply = run_with_embeddings("resume", {"topic": " ".join(words)}, as_json)
        if opens and reply["memory"]:
            _go_on_in_claude(reply)


def _go_on_in_claude(resumed: dict[str, Any]) -> None:
    from ideamine.app.memory import memory_store
    from ideamine.app.models import calls
    from ideamine.interop.transcripts.claude_code import usual_place
    from ideamine.memory.model import Memory

    memory = Memory(**resumed["memory"])
    home, folder = Home.locate(), memory_store.folder_to_resume_in(memory)
    chat = memory.session or ""
    if (
        memory.kind == "chat"
        and _UUID.fullmatch(chat)
        and any(usual_place().glob(f"*/{chat}.jsonl"))
    ):
        run_claude(home, folder, ["--resume", chat])
    else:
        instructions = calls.instructions("resume") + calls.as_data(resumed["message"])
        run_claude(home, folder, ["Say where we left off, and what comes next."], instructions)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True, metavar="ID|DESCRIPTION")
@click.option("--purge", is_flag=True, help="Erase its text. This needs the id.")
@json_option
def forget(words: list[str], purge: bool, as_json: bool) -> None:
    """Forget a memory."""
    run("forget", {"what": " ".join(words), "purge": purge}, as_json, here=purge)


@commands.command()
@_dry_run
@json_option
def prune(as_json: bool, **options: object) -> None:
    """Cool the memories that have not been used. Their text is kept."""
    run("prune", options, as_json)


@commands.command()
@_dry_run
@json_option
def cleanup(as_json: bool, **options: object) -> None:
    """Collapse duplicate memories. What you have promoted stays."""
    run("cleanup", options, as_json, here=True)


@commands.command()
@click.option("--limit", default=30, show_default=True, help="At most this many; 0 for all.")
@json_option
def audit(as_json: bool, **options: object) -> None:
    """Show each memory's origin, its reuse, and the day that it turns cold."""
    run("audit", options, as_json)


@commands.command()
@click.option("--limit", default=5, show_default=True, help="At most this many; 0 for all.")
@click.option("--score", is_flag=True, help="Also show the share that is not cold.")
@json_option
def tidy(as_json: bool, **options: object) -> None:
    """Offer the stalest memories, to forget or to keep."""
    run("tidy", options, as_json)


@commands.command()
@click.option("--days", default=90, show_default=True, help="How far to look back.")
@json_option
def consolidate(as_json: bool, **options: object) -> None:
    """Show what keeps coming up in different chats, and is worth writing down."""
    run_with_embeddings("consolidate", options, as_json)


@commands.group(invoke_without_command=True)
@json_option
@click.pass_context
def memory(context: click.Context, as_json: bool) -> None:
    """Show how memory stands, switch it, or work with single memories."""
    if context.invoked_subcommand is None:
        run("memory", {}, as_json)


@memory.command()
@json_option
def on(as_json: bool) -> None:
    """Take each Claude Code chat in as it ends, and tell new ones what bears on them."""
    run("memory", {"on": True}, as_json)


@memory.command()
@json_option
def off(as_json: bool) -> None:
    """Stop that. What is remembered stays."""
    run("memory", {"on": False}, as_json)


@memory.command()
@click.argument("exclude", default=".", metavar="[FOLDER]")
@json_option
def exclude(as_json: bool, **options: object) -> None:
    """Keep memory out of this project or FOLDER's, or a folder of notes from every model."""
    run("memory", options, as_json)


@memory.command()
@click.argument("include", default=".", metavar="[FOLDER]")
@json_option
def include(as_json: bool, **options: object) -> None:
    """Take an exclusion back."""
    run("memory", options, as_json)


@memory.command("list")
@click.argument("words", nargs=-1)
@click.option("--tier", type=click.Choice(["hot", "warm", "cold", "forgotten"]), help="Only these.")
@click.option("--source", help="Only from this tool.")
@click.option("--here", is_flag=True, help="Only this project's.")
@click.option("--limit", default=30, show_default=True, help="At most this many; 0 for all.")
@json_option
def list_memories(words: list[str], as_json: bool, **options: object) -> None:
    """List the latest memories, or the best for WORDS."""
    run("list_memories", {"query": " ".join(words), **options}, as_json)


@memory.command("show")
@_id
@click.option("--full", is_flag=True, help="With the whole conversation.")
@json_option
def show_memory(id: str, full: bool, as_json: bool) -> None:
    """Show a memory. With --json, a long conversation comes as several lines."""
    with Client(Home.locate()) as client:
        asked = {"id": id, "from_turn": 0 if full else None}
        show(reply := client.call("show_memory", asked, caller()), as_json)
        while reply["next_turn"]:
            asked["from_turn"] = reply["next_turn"]
            show(reply := client.call("show_memory", asked, caller()), as_json)


@memory.command()
@_id
@click.option("--title", help="The new title.")
@click.option("--summary", help="The new summary.")
@_points
@_steps
@_tags
@click.option("--reset", is_flag=True, help="Drop your edits to a chat's words.")
@json_option
def edit(as_json: bool, **options: object) -> None:
    """Change a memory. The points, steps or tags that you give replace those that it has."""
    run("edit_memory", {name: value for name, value in options.items() if value != ()}, as_json)


@memory.command()
@_id
@click.option("--undo", is_flag=True, help="Take the promotion back.")
@json_option
def promote(id: str, undo: bool, as_json: bool) -> None:
    """Make a memory hot, and let it fade half as fast."""
    run("edit_memory", {"id": id, "promoted": not undo}, as_json)


@memory.command()
@_id
@click.argument("other")
@click.option("--undo", is_flag=True, help="Take the link away.")
@json_option
def link(id: str, other: str, undo: bool, as_json: bool) -> None:
    """Link two memories, so that resuming one names the other."""
    run("edit_memory", {"id": id, "unlink" if undo else "link": other}, as_json)


@memory.command()
@_id
@json_option
def restore(id: str, as_json: bool) -> None:
    """Bring a forgotten memory back."""
    run("restore_memory", {"id": id}, as_json)


@memory.command()
@_id
@json_option
def summarize(id: str, as_json: bool) -> None:
    """Have a model sum a chat up, in one call."""
    run("summarize", {"id": id}, as_json)


@memory.command()
@click.argument("path", metavar="FILE")
@click.option("--force", is_flag=True, help="Replace a file that is not an earlier export.")
@json_option
def export(as_json: bool, **options: object) -> None:
    """Write the memories and their conversations as Markdown."""
    run("export_memories", options, as_json, here=True)


@memory.command()
@click.option("--limit", default=20, show_default=True, help="At most this many; 0 for all.")
@json_option
def log(as_json: bool, **options: object) -> None:
    """Show what each chat was told, and the tools that it called."""
    run("memory_log", options, as_json)


@memory.command()
@click.argument("tool", required=False, metavar="[codex|copilot|cursor|windsurf]")
@click.option("--remove", is_flag=True, help="Take the block out; with no tool, of every file.")
@json_option
def instructions(as_json: bool, **options: object) -> None:
    """Tell a tool that has no hooks to use memory. With no tool, print the text to paste."""
    run("instructions", options, as_json, here=True)
