"""The addresses of repositories and issues, on github.com or on an enterprise's own host."""

import re
from dataclasses import dataclass

from ideamine.base.errors import InvalidInput
from ideamine.base.text import without_password

PUBLIC_HOST = "github.com"

_NAMES = r"(?P<owner>\w[\w-]*)/(?P<name>[\w.-]+?)"
# `https://host/owner/name`, `ssh://git@host:22/owner/name` or `git@host:owner/name`.
REMOTE_URL = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]+)(?(scheme)(?::\d+)?/|:/?)"
    rf"{_NAMES}(?:\.git)?/?"
)
# `owner/name`, `host/owner/name`, or the address of any page of the repository.
_TYPED = re.compile(
    rf"(?:(?:https?://)?(?P<host>\w[\w-]*(?:\.[\w-]+)+)/)?{_NAMES}(?:\.git)?(?(host)([/?#].*)?|/?)"
)
_ISSUE_URL = re.compile(
    rf"https?://(?P<host>\w[\w.-]+)/{_NAMES}/issues/(?P<number>\d{{1,10}})(?:[/?#].*)?"
)


@dataclass(frozen=True)
class RepositoryAddress:
    host: str
    owner: str
    name: str

    @classmethod
    def parse(cls, typed: str, default_host: str = PUBLIC_HOST) -> "RepositoryAddress":
        """Reads a repository as a user names it. Raises InvalidInput."""
        match = _TYPED.fullmatch(typed.strip()) or REMOTE_URL.fullmatch(typed.strip())
        if not match:
            raise InvalidInput(
                f"{without_password(typed)!r} is not a GitHub repository. "
                "Write OWNER/REPO, or its address."
            )
        return cls(_plain_host(match["host"] or default_host), match["owner"], match["name"])

    @property
    def path(self) -> str:
        """`host/owner/name`, which unlike a remote's URL holds no password."""
        return f"{self.host}/{self.owner}/{self.name}"

    @property
    def key(self) -> str:
        """The same for every spelling, since GitHub ignores case."""
        return self.path.lower()

    def __str__(self) -> str:
        return self.path.removeprefix(f"{PUBLIC_HOST}/")


@dataclass(frozen=True)
class IssueAddress:
    repository: RepositoryAddress
    number: int

    @classmethod
    def from_url(cls, url: object) -> "IssueAddress | None":
        """Reads the address of an issue's page, or returns None for anything else."""
        match = _ISSUE_URL.fullmatch(url) if isinstance(url, str) else None
        if not match:
            return None
        repository = RepositoryAddress(_plain_host(match["host"]), match["owner"], match["name"])
        return cls(repository, int(match["number"]))

    @property
    def url(self) -> str:
        return f"https://{self.repository.path}/issues/{self.number}"

    @property
    def key(self) -> str:
        return f"{self.repository.key}#{self.number}"

    def __str__(self) -> str:
        return f"{self.repository.owner}/{self.repository.name}#{self.number}"


def _plain_host(host: str) -> str:
    return host.lower().removeprefix("www.")
