"""Commands that search and group."""

import click

from ideamine.base.home import Home
from ideamine.cli.shared import (
    FreeText,
    caller,
    json_option,
    progress_bar,
    run_with_embeddings,
    show,
    typed_text,
)
from ideamine.client import Client

commands = click.Group()


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@json_option
def find(words: list[str], limit: int, as_json: bool) -> None:
    """Find ideas in any lane, by their words and their meaning."""
    run_with_embeddings("find", {"query": typed_text(words), "limit": limit}, as_json)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", default=12, show_default=True, help="At most this many.")
@json_option
def search(words: list[str], limit: int, as_json: bool) -> None:
    """Search ideas, notes, chats, rules and plans at once."""
    run_with_embeddings("search", {"query": typed_text(words), "limit": limit}, as_json)


@commands.command()
@click.argument("lane", default="open")
@click.option("--all", "-a", "every_lane", is_flag=True, help="Every lane.")
@json_option
def groups(lane: str, every_lane: bool, as_json: bool) -> None:
    """Show the open ideas, or those of LANE, in groups by meaning."""
    run_with_embeddings("groups", {"filter": "all" if every_lane else lane}, as_json)


@commands.command()
@click.option("--again", is_flag=True, help="Discard every vector first.")
@json_option
def embed(again: bool, as_json: bool) -> None:
    """Wait until every idea has its vector, and show how alike the ideas are."""
    from ideamine.app import indexing

    with Client(Home.locate()) as client:
        client.call_here("embeddings", {}, caller())
        with progress_bar() as on_progress:
            indexing.embed_all(client.app, [client.app.finder.searcher], on_progress, again=again)
        show(client.call_here("embeddings", {"neighbours": True}, caller()), as_json)
