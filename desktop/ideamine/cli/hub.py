"""Commands for a hub and the machines that join it."""

import click

from ideamine.base.errors import InvalidInput
from ideamine.base.home import Home
from ideamine.base.ownership import find_owner
from ideamine.cli.shared import json_option, run, show, typed_text

commands = click.Group()


@commands.command()
@click.argument("what", required=False, metavar="[URL|now|off]")
@click.option("--token", help="From `ideamine token new NAME` on the hub; - reads stdin.")
@json_option
def sync(what: str | None, token: str | None, as_json: bool) -> None:
    """Join the hub at URL, exchange changes now, or leave with a full copy.

    With no argument, show how things stand.
    """
    if what in (None, "now", "off"):
        if token:
            raise InvalidInput("Give the hub's address along with the token.")
        run("sync", {what: True} if what else {}, as_json, here=True)
    else:
        run("sync", {"url": what, "token": token and typed_text([token])}, as_json, here=True)


@commands.group(invoke_without_command=True)
@click.option("--renew", is_flag=True, help="Revoke it and make a new one.")
@json_option
@click.pass_context
def token(context: click.Context, renew: bool, as_json: bool) -> None:
    """Print the token for scripts on this machine, or manage those of a hub's devices."""
    if context.invoked_subcommand is None:
        from ideamine.web.logins import script_token

        home = Home.locate()
        secret, owner = script_token(home, renew=renew), find_owner(home)
        show({"token": secret, "url": owner and owner.url, "message": secret}, as_json)


@token.command()
@click.argument("name")
@json_option
def new(name: str, as_json: bool) -> None:
    """Make a token for a device. It is shown only now."""
    run("tokens", {"new": name}, as_json, here=True)


@token.command("list")
@json_option
def list_devices(as_json: bool) -> None:
    """Show the devices that have a token."""
    run("tokens", {}, as_json, here=True)


@token.command()
@click.argument("name")
@json_option
def revoke(name: str, as_json: bool) -> None:
    """Shut a device out at once."""
    run("tokens", {"revoke": name}, as_json, here=True)


@commands.command()
@click.argument("name", default="phone")
@click.option("--url", help="Where the phone reaches this hub; by default from serve_hosts.")
@json_option
def pair(name: str, url: str | None, as_json: bool) -> None:
    """Show a QR code that opens this hub's page on a phone, and gives it a token."""
    run("pair", {"name": name, "url": url}, as_json)


@commands.group(invoke_without_command=True)
@click.option("--days", default=0, help="Only the last days.")
@click.option("--query", default="", help="Only prompts with these words.")
@click.option("--limit", default=50, show_default=True, help="At most this many; 0 for all.")
@json_option
@click.pass_context
def prompts(context: click.Context, /, as_json: bool, **narrowing: object) -> None:
    """Show the latest prompts that you typed in Claude Code, on every machine."""
    if context.invoked_subcommand is None:
        run("list_prompts", narrowing, as_json, here=True)


@prompts.command()
@json_option
def clear(as_json: bool) -> None:
    """Erase the prompts on this machine, and its own on the hub."""
    run("clear_prompts", {}, as_json)


@prompts.command("import")
@json_option
def import_prompts(as_json: bool) -> None:
    """Add the prompts that you typed before the log was on."""
    run("import_prompts", {}, as_json, here=True)
