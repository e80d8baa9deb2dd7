"""Commands for collections."""

import click

from ideamine.cli.shared import Api, shows_reply
from ideamine.client.calls import Reply

commands = click.Group()
_name_argument = click.argument("name")


@commands.group(invoke_without_command=True)
@shows_reply
def collections(api: Api) -> Reply:
    """List the collections. An ITEM is an idea's number, a memory's id, or a note."""
    return api.collections()


@collections.command()
@click.argument("words", nargs=-1, required=True, metavar="NAME")
@shows_reply
def show(api: Api, words: list[str]) -> Reply:
    """Show a collection's items, each with its folder and where you left off."""
    return api.collections(name=" ".join(words))


@collections.command()
@_name_argument
@click.argument("items", nargs=-1, metavar="[ITEM]...")
@shows_reply
def add(api: Api, name: str, items: list[str]) -> Reply:
    """Put items in a collection. A new name starts one."""
    return api.edit_collection(name=name, add=items)


@collections.command()
@_name_argument
@click.argument("items", nargs=-1, required=True, metavar="ITEM...")
@shows_reply
def remove(api: Api, name: str, items: list[str]) -> Reply:
    """Take items out of a collection."""
    return api.edit_collection(name=name, remove=items)


@collections.command()
@_name_argument
@click.option("--undo", is_flag=True, help="Let them fade again.")
@shows_reply
def pin(api: Api, name: str, undo: bool) -> Reply:
    """Keep a collection's memories from turning cold."""
    return api.edit_collection(name=name, pinned=not undo)


@collections.command()
@_name_argument
@click.argument("new_name")
@shows_reply
def rename(api: Api, name: str, new_name: str) -> Reply:
    """Rename a collection."""
    return api.edit_collection(name=name, rename=new_name)


@collections.command()
@_name_argument
@shows_reply
def rm(api: Api, name: str) -> Reply:
    """Delete a collection, and keep its items."""
    return api.delete_collection(name=name)


@collections.command()
@click.argument("words", nargs=-1, metavar="[TOPIC]")
@click.option("--with-model", is_flag=True, help="Have a model choose, in one call.")
@shows_reply
def organize(api: Api, words: list[str], with_model: bool) -> Reply:
    """Propose unfinished work, goals, decisions and parked ideas, or what is about TOPIC."""
    return api.organize(topic=" ".join(words), with_model=with_model)


@collections.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--without", multiple=True, metavar="ITEM", help="Leave this one out.")
@shows_reply
def accept(api: Api, names: list[str], without: list[str]) -> Reply:
    """Add what was last proposed, to these collections or to all."""
    return api.proposal(accept=names, without=without)
