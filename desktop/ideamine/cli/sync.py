"""Commands that reach other machines: publishing, a hub and its devices, and the prompt log."""

import click

from ideamine.base.errors import InvalidInput
from ideamine.base.home import Home
from ideamine.base.ownership import find_owner
from ideamine.cli.shared import Api, json_option, show, shows_reply, text_or_stdin
from ideamine.client.calls import Reply
from ideamine.web.logins import script_token

commands = click.Group()


@commands.command()
@click.argument("url", required=False, metavar="[URL|off]")
@click.option("--dir", "folder", help="Write the files to this folder.")
@shows_reply
def publish(api: Api, url: str | None, folder: str | None) -> Reply:
    """Keep a read-only copy of the dashboard at URL, by HTTP PUT, or in a folder.

    With neither, publish again now.
    """
    if url == "off":
        return api.publish(off=True)
    return api.publish(url=url, dir=folder)


@commands.command()
@click.argument("target", required=False, metavar="[URL|now|off]")
@click.option("--token", help="From `ideamine token new NAME` on the hub; - reads stdin.")
@shows_reply
def sync(api: Api, target: str | None, token: str | None) -> Reply:
    """Join the hub at URL, exchange changes now, or leave with a full copy.

    With no argument, show how things stand.
    """
    if target not in (None, "now", "off"):
        if token:
            token = text_or_stdin([token])
        return api.sync(url=target, token=token)
    if token:
        raise InvalidInput("Give the hub's address along with the token.")
    return api.sync(now=target == "now", off=target == "off")


@commands.group(invoke_without_command=True)
@click.option("--renew", is_flag=True, help="Revoke it and make a new one.")
@json_option
@click.pass_context
def token(context: click.Context, renew: bool, as_json: bool) -> None:
    """Print the token for scripts on this machine, or manage those of a hub's devices."""
    if context.invoked_subcommand is not None:
        return
    home = Home.locate()
    secret = script_token(home, renew=renew)
    owner = find_owner(home)
    show({"token": secret, "url": owner.url if owner else None, "message": secret}, as_json)


@token.command("new")
@click.argument("name")
@shows_reply
def new_token(api: Api, name: str) -> Reply:
    """Make a token for a device. It is shown only now."""
    return api.tokens(new=name)


@token.command("list")
@shows_reply
def list_devices(api: Api) -> Reply:
    """Show the devices that have a token."""
    return api.tokens()


@token.command("revoke")
@click.argument("name")
@shows_reply
def revoke_token(api: Api, name: str) -> Reply:
    """Shut a device out at once."""
    return api.tokens(revoke=name)


@commands.command()
@click.argument("name", default="phone")
@click.option("--url", help="Where the phone reaches this hub; by default from serve_hosts.")
@shows_reply
def pair(api: Api, name: str, url: str | None) -> Reply:
    """Show a QR code that opens this hub's page on a phone, and gives it a token."""
    return api.pair(name=name, url=url)


@commands.group(invoke_without_command=True)
@click.option("--days", default=0, help="Only the last days.")
@click.option("--query", default="", help="Only prompts with these words.")
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@shows_reply
def prompts(api: Api, days: int, query: str, limit: int) -> Reply:
    """Show the latest prompts that you typed in Claude Code, on every machine."""
    return api.list_prompts(days=days, query=query, limit=limit)


@prompts.command("clear")
@shows_reply
def clear_prompts(api: Api) -> Reply:
    """Erase the prompts on this machine, and its own on the hub."""
    return api.clear_prompts()


@prompts.command("import")
@shows_reply
def import_prompts(api: Api) -> Reply:
    """Add the prompts that you typed before the log was on."""
    return api.import_prompts()
