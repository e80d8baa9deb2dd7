"""Commands for saved contexts and past chats."""

import re
from collections.abc import Mapping
from typing import Any, Literal, get_args

import click

from ideamine.base.home import Home
from ideamine.cli.shared import (
    Api,
    FreeText,
    connect,
    fetch_embedding_model,
    json_option,
    opened_option,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client.calls import Reply

commands = click.Group()
_Tier = Literal["hot", "warm", "cold", "forgotten"]
# Claude Code's session ids. An imported one could be any text, and goes on a command line.
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_id_argument = click.argument("id")
_dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would change.")
_points_option = click.option(
    "--point", "key_points", multiple=True, help="A key point; repeat it for more."
)
_steps_option = click.option(
    "--next", "next_steps", multiple=True, help="A next step; repeat it for more."
)
_tags_option = click.option("--tag", "tags", multiple=True, help="A tag; repeat it for more.")


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True, metavar="SUMMARY")
@click.option("--title", help="By default, the start of the summary.")
@_points_option
@_steps_option
@_tags_option
@click.option("--link", "links", multiple=True, help="The id of a related memory.")
@click.option("--brainstorm", "kind", flag_value="brainstorm", help="Mark it as one.")
@shows_reply
def save(
    api: Api,
    words: list[str],
    title: str | None,
    key_points: list[str],
    next_steps: list[str],
    tags: list[str],
    links: list[str],
    kind: Literal["brainstorm"] | None,
) -> Reply:
    """Keep where your work stands, for `resume`. With `-`, the summary comes from stdin."""
    return api.save(
        summary=text_or_stdin(words),
        kind=kind or "context",
        title=title,
        key_points=key_points,
        next_steps=next_steps,
        tags=tags,
        links=links,
    )


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, metavar="[TOPIC|ID]")
@click.option(
    "--open", "in_claude", is_flag=True, help="Go on with it in Claude Code, in its folder."
)
@opened_option
@json_option
def resume(words: list[str], in_claude: bool, opened: bool, as_json: bool) -> None:
    """Pick up a saved context or an earlier chat; by default this project's latest."""
    from ideamine.cli import terminal  # Its imports would slow every other command.

    with terminal.pausing_on_failure(opened):
        with connect() as api:
            fetch_embedding_model(api)
            reply = api.resume(topic=" ".join(words))
            show(reply, as_json)
        if in_claude and reply["memory"]:
            _continue_in_claude(reply["memory"], reply["message"])


def _continue_in_claude(record: Mapping[str, Any], summary: str) -> None:
    """Resumes the chat if Claude Code still has it, and else starts one from the summary."""
    # These would slow every other command.
    from ideamine.app.memory import memory_lookup
    from ideamine.app.models import calls
    from ideamine.cli import terminal
    from ideamine.interop.transcripts.claude_code import projects_folder
    from ideamine.memory.model import Memory

    memory = Memory(**record)
    home = Home.locate()
    folder = memory_lookup.folder_to_resume_in(memory)
    session = memory.session or ""
    is_claude_chat = memory.kind == "chat" and _UUID.fullmatch(session)
    if is_claude_chat and any(projects_folder().glob(f"*/{session}.jsonl")):
        terminal.run_claude(home, folder, ["--resume", session])
    else:
        instructions = calls.load_instructions("resume") + calls.as_data(summary)
        prompt = "Say where we left off, and what comes next."
        terminal.run_claude(home, folder, [prompt], instructions)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True, metavar="ID|DESCRIPTION")
@click.option("--purge", is_flag=True, help="Erase its text. This needs the id.")
@shows_reply
def forget(api: Api, words: list[str], purge: bool) -> Reply:
    """Forget a memory."""
    return api.forget(what=" ".join(words), purge=purge)


@commands.command()
@_dry_run_option
@shows_reply
def prune(api: Api, dry_run: bool) -> Reply:
    """Cool the memories that have not been used. Their text is kept."""
    return api.prune(dry_run=dry_run)


@commands.command()
@_dry_run_option
@shows_reply
def cleanup(api: Api, dry_run: bool) -> Reply:
    """Collapse duplicate memories. What you have promoted stays."""
    return api.cleanup(dry_run=dry_run)


@commands.command()
@click.option("--limit", default=30, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def audit(api: Api, limit: int) -> Reply:
    """Show each memory's origin, its reuse, and the day that it turns cold."""
    return api.audit(limit=limit)


@commands.command()
@click.option("--limit", default=5, show_default=True, help="At most this many; 0 for all.")
@click.option("--score", is_flag=True, help="Also show the share that is not cold.")
@shows_reply
def tidy(api: Api, limit: int, score: bool) -> Reply:
    """Offer the stalest memories, to forget or to keep."""
    return api.tidy(limit=limit, score=score)


@commands.command()
@click.option("--days", default=90, show_default=True, help="How far to look back.")
@shows_reply
def consolidate(api: Api, days: int) -> Reply:
    """Show what keeps coming up in different chats, and is worth writing down."""
    fetch_embedding_model(api)
    return api.consolidate(days=days)


@commands.group(invoke_without_command=True)
@shows_reply
def memory(api: Api) -> Reply:
    """Show how memory stands, switch it, or work with single memories."""
    return api.memory()


@memory.command()
@shows_reply
def on(api: Api) -> Reply:
    """Import each Claude Code chat as it ends, and give new chats what is relevant."""
    return api.memory(on=True)


@memory.command()
@shows_reply
def off(api: Api) -> Reply:
    """Turn memory off. What is remembered stays."""
    return api.memory(on=False)


@memory.command()
@click.argument("exclude", default=".", metavar="[FOLDER]")
@shows_reply
def exclude(api: Api, exclude: str) -> Reply:
    """Keep memory out of this project or FOLDER's, or a folder of notes from every model."""
    return api.memory(exclude=exclude)


@memory.command()
@click.argument("include", default=".", metavar="[FOLDER]")
@shows_reply
def include(api: Api, include: str) -> Reply:
    """Take an exclusion back."""
    return api.memory(include=include)


@memory.command("list")
@click.argument("words", nargs=-1)
@click.option("--tier", type=click.Choice(get_args(_Tier)), help="Only these.")
@click.option("--source", help="Only from this tool.")
@click.option("--here", is_flag=True, help="Only this project's.")
@click.option("--limit", default=30, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def list_memories(
    api: Api, words: list[str], tier: _Tier | None, source: str | None, here: bool, limit: int
) -> Reply:
    """List the latest memories, or the best for WORDS."""
    query = " ".join(words)
    return api.list_memories(query=query, tier=tier, source=source, here=here, limit=limit)


@memory.command("show")
@_id_argument
@click.option("--full", is_flag=True, help="With the whole conversation.")
@json_option
def show_memory(id: str, full: bool, as_json: bool) -> None:
    """Show a memory. With --json, a long conversation comes as several lines."""
    with connect() as api:
        page = api.show_memory(id=id, from_turn=0 if full else None)
        show(page, as_json)
        while page["next_turn"]:
            page = api.show_memory(id=id, from_turn=page["next_turn"])
            show(page, as_json)


@memory.command()
@_id_argument
@click.option("--title", help="The new title.")
@click.option("--summary", help="The new summary.")
@_points_option
@_steps_option
@_tags_option
@click.option("--reset", is_flag=True, help="Drop your edits to a chat's words.")
@shows_reply
def edit(
    api: Api,
    id: str,
    title: str | None,
    summary: str | None,
    key_points: list[str],
    next_steps: list[str],
    tags: list[str],
    reset: bool,
) -> Reply:
    """Change a memory. The points, steps or tags that you give replace those that it has."""
    # None leaves a list as it is, where an empty one would clear it.
    return api.edit_memory(
        id=id,
        title=title,
        summary=summary,
        key_points=key_points or None,
        next_steps=next_steps or None,
        tags=tags or None,
        reset=reset,
    )


@memory.command()
@_id_argument
@click.option("--undo", is_flag=True, help="Take the promotion back.")
@shows_reply
def promote(api: Api, id: str, undo: bool) -> Reply:
    """Make a memory hot, and let it fade half as fast."""
    return api.edit_memory(id=id, promoted=not undo)


@memory.command()
@_id_argument
@click.argument("other")
@click.option("--undo", is_flag=True, help="Take the link away.")
@shows_reply
def link(api: Api, id: str, other: str, undo: bool) -> Reply:
    """Link two memories, so that resuming one names the other."""
    if undo:
        return api.edit_memory(id=id, unlink=other)
    return api.edit_memory(id=id, link=other)


@memory.command()
@_id_argument
@shows_reply
def restore(api: Api, id: str) -> Reply:
    """Bring a forgotten memory back."""
    return api.restore_memory(id=id)


@memory.command()
@_id_argument
@shows_reply
def summarize(api: Api, id: str) -> Reply:
    """Have a model sum a chat up, in one call."""
    return api.summarize(id=id)


@memory.command()
@click.argument("path", metavar="FILE")
@click.option("--force", is_flag=True, help="Replace a file that is not an earlier export.")
@shows_reply
def export(api: Api, path: str, force: bool) -> Reply:
    """Write the memories and their conversations as Markdown."""
    return api.export_memories(path=path, force=force)


@memory.command()
@click.option("--limit", default=20, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def log(api: Api, limit: int) -> Reply:
    """Show the context that each chat was given, and the tools that it called."""
    return api.memory_log(limit=limit)


@memory.command()
@click.argument("tool", required=False, metavar="[codex|copilot|cursor|windsurf]")
@click.option("--remove", is_flag=True, help="Take the block out; with no tool, of every file.")
@shows_reply
def instructions(api: Api, tool: str | None, remove: bool) -> Reply:
    """Tell a tool that has no hooks to use memory. With no tool, print the text to paste."""
    return api.instructions(tool=tool, remove=remove)
