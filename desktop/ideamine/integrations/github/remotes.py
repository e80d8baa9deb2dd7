"""Finds the GitHub repository of a folder from its git remotes, without any request."""

import re

from ideamine.base import git
from ideamine.base.errors import Conflict
from ideamine.base.github_addresses import PUBLIC_HOST, REMOTE_URL, RepositoryAddress
from ideamine.base.processes import command_output
from ideamine.integrations.github import gh

_SSH_SECONDS = 60


def address_of(url: str) -> RepositoryAddress | None:
    """Returns the repository that a remote's URL names, or None if it is on no server."""
    match = REMOTE_URL.fullmatch(url)
    if not match:
        return None
    host = match["host"]
    if "ssh" in (match["scheme"] or "ssh") and host != PUBLIC_HOST:
        # People with two accounts give the host an alias. This only reads ssh's settings.
        settings = command_output(["ssh", "-G", host], timeout=_SSH_SECONDS) or ""
        if real := re.search(r"^hostname (?:ssh\.)?(\S+)", settings, re.MULTILINE):
            host = real[1]
    return RepositoryAddress(host.lower(), match["owner"], match["name"])


def repository_at(folder: str, example: str) -> RepositoryAddress:
    """Returns the repository that `gh repo set-default` chose for a folder, else its only one.

    Raises Conflict if there is none or a choice. `example` is a command that names one outright.
    """
    settings = git.remote_settings(folder)
    found = {}
    for remote, address in addresses_at(folder).items():
        if not gh.knows_host(address.host):  # gh could send another server its token.
            continue
        chosen = settings.get(f"remote.{remote}.gh-resolved")
        if chosen == "base":
            return address
        if chosen:  # A repository that no remote points at, such as a fork's parent.
            return RepositoryAddress.parse(chosen, address.host)
        found[address.key] = address
    if not found:
        raise Conflict(f"{folder} has no remote on GitHub. Name the repository: `{example}`.")
    if len(found) > 1:
        # gh would prefer `upstream`, and a guess could post to somebody else's repository.
        raise Conflict(
            f"{folder} has remotes for {' and '.join(map(str, found.values()))}. "
            f"Name one, as in `{example}`, or run `gh repo set-default` there."
        )
    return found.popitem()[1]


def addresses_at(folder: str) -> dict[str, RepositoryAddress]:
    """Returns by remote the repositories that are on a server, which may not be GitHub's."""
    addresses = {remote: address_of(url) for remote, url in git.remote_urls(folder).items()}
    return {remote: address for remote, address in addresses.items() if address}
