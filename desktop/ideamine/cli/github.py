"""Commands for GitHub issues. `import github` is with the other imports."""

import click

from ideamine.cli.shared import Api, shows_reply
from ideamine.client.calls import Reply

commands = click.Group()


@commands.command()
@click.argument("number")
@click.argument("repository", required=False, metavar="[OWNER/REPO]")
@click.option("--dry-run", is_flag=True, help="Only show what would be posted, and where.")
@shows_reply
def issue(api: Api, number: str, repository: str | None, dry_run: bool) -> Reply:
    """Post an idea as a GitHub issue. Each then follows the other's closing.

    It goes to the repository of the idea's project, unless you name another.
    """
    return api.issue(id=number, repository=repository, dry_run=dry_run)


@commands.group(invoke_without_command=True)
@shows_reply
def github(api: Api) -> Reply:
    """Show the repositories whose issues are linked to ideas."""
    return api.github()


@github.command()
@shows_reply
def now(api: Api) -> Reply:
    """Bring the linked ideas and their issues into step at once."""
    return api.github_now()


@github.command()
@click.argument("repository", required=False, metavar="[OWNER/REPO]")
@shows_reply
def follow(api: Api, repository: str | None) -> Reply:
    """Follow a repository's linked issues from this machine."""
    return api.follow_github(repository=repository)


@github.command()
@click.argument("names", nargs=-1, required=True, metavar="NUMBERS... | OWNER/REPO")
@shows_reply
def unfollow(api: Api, names: tuple[str, ...]) -> Reply:
    """Stop following the issues of some ideas, or of a whole repository."""
    if len(names) == 1 and "/" in names[0]:
        return api.unfollow_github(repository=names[0])
    return api.unfollow_github(ids=names)


@github.command("due", hidden=True)
@shows_reply
def follow_what_is_due(api: Api) -> Reply:
    """Do what the app's timer does. A command starts this as it ends, if no app is running."""
    return api.github_due()
