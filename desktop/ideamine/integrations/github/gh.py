"""Runs `gh` so that it never prompts, and explains why it failed."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.github_addresses import PUBLIC_HOST
from ideamine.base.processes import find_program, run_watched
from ideamine.base.text import clip, parse_json, printable, without_password

# GitHub refuses a longer title or body, of an issue and of a pull request alike.
MAX_TITLE = 256
MAX_BODY = 65_536

# gh itself waits for ever on a connection that has gone silent.
_TIMEOUT_SECONDS = 90
# The exit code by which gh says that it has no login.
_NO_LOGIN = 4
_MAX_COMPLAINT = 300
_PLAIN_OUTPUT = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
}
_NO_CONNECTION = re.compile(r"error connecting to|\bdial \w+|timeout|connection reset|\bEOF\b")


class Overloaded(Unreachable):
    """GitHub gave up on a request, as it does when one asks for too much at once."""


@dataclass(frozen=True)
class Refusal:
    """One of the errors in a GraphQL answer."""

    kind: str
    """Such as NOT_FOUND, FORBIDDEN or undefinedField."""
    field: str
    """The top-level field that it is about, if any."""
    message: str


@dataclass(frozen=True)
class Answer:
    """A GraphQL answer, which can have data for some fields and refusals for others."""

    data: Mapping[str, Any]
    refusals: Sequence[Refusal]

    def failure(self) -> Conflict:
        """Returns the error to raise when the data that was needed is missing."""
        reasons = " ".join(dict.fromkeys(refusal.message for refusal in self.refusals))
        return Conflict(
            f"GitHub refused: {_shown(reasons).rstrip('.')}. "
            "`gh auth status` shows your account and what it may do."
        )


def run(
    arguments: Sequence[str],
    host: str,
    *,
    stdin: str = "",
    folder: Path | None = None,
    env: Mapping[str, str] = os.environ,
) -> str:
    """Returns what gh prints. Raises Conflict or Unreachable if it fails."""
    result = _complete(arguments, host, stdin, folder, env)
    if result.returncode:
        raise _failure(result, host)
    return result.stdout.strip()


def graphql(host: str, query: str, **variables: object) -> Answer:
    """Sends one request to GitHub's API. Raises Conflict or Unreachable if it is not answered.

    `gh issue` would do some of this, but its fields differ from one version to the next. Here all
    that a user wrote travels as JSON on stdin, and none of it on the command line.
    """
    request = json.dumps({"query": query, "variables": variables})
    arguments = ("api", "graphql", f"--hostname={host}", "--input=-")
    result = _complete(arguments, host, request, None, os.environ)
    try:
        body = parse_json(result.stdout.encode())
    except ValueError:
        body = None
    if not isinstance(body, dict) or not body.keys() & {"data", "errors"}:
        raise _failure(result, host)
    refusals = [_refusal(error) for error in body.get("errors") or ()]
    if any(refusal.kind.startswith("RATE_LIMIT") for refusal in refusals):
        raise _rate_limited()
    if re.search(r"HTTP [45]\d\d", result.stderr):
        raise _failure(result, host)
    return Answer(body.get("data") or {}, refusals)


def default_host() -> str:
    """Returns the host of a repository that is named without one."""
    return os.environ.get("GH_HOST", "").lower() or PUBLIC_HOST


def knows_host(host: str) -> bool:
    """Returns whether a host is GitHub's, or one that gh is set up for. Nothing is contacted."""
    if host in (PUBLIC_HOST, default_host()) or host.endswith(".ghe.com"):
        return True
    result = _complete(("config", "get", "user", f"--host={host}"), host, "", None, os.environ)
    return bool(result.stdout.strip())


def _complete(
    arguments: Sequence[str], host: str, stdin: str, folder: Path | None, env: Mapping[str, str]
) -> CompletedProcess[str]:
    program = find_program("gh")
    if not program:
        raise Conflict(
            "GitHub's command line, gh, is needed for this. "
            "Install it from https://cli.github.com, and run `gh auth login`."
        )
    deadline = time.monotonic() + _TIMEOUT_SECONDS

    def check() -> None:
        if time.monotonic() > deadline:
            raise Unreachable(f"{host} does not answer. Check your connection.")

    return run_watched(
        [program, *arguments],
        stdin=stdin,
        cwd=folder or Path(program).parent,
        env={**env, **_PLAIN_OUTPUT},
        check=check,
    )


def _failure(result: CompletedProcess[str], host: str) -> Conflict | Unreachable:
    login = "gh auth login" if host == PUBLIC_HOST else f"gh auth login --hostname {host}"
    said = _shown(result.stderr or result.stdout).removeprefix("gh: ").rstrip(".")
    if result.returncode == _NO_LOGIN:
        return Conflict(f"gh is not logged in. Run `{login}`.")
    if "HTTP 401" in result.stderr:
        return Unreachable(f"{host} does not accept gh's login (HTTP 401). Run `{login}`.")
    if "rate limit" in result.stderr.lower() or "HTTP 429" in result.stderr:
        return _rate_limited()
    if status := re.search(r"HTTP 5\d\d", result.stderr):
        return Overloaded(f"{host} has a problem ({status[0]}). Try again later.")
    if _NO_CONNECTION.search(result.stderr):
        return Unreachable(f"gh cannot reach {host}. Check your connection.")
    return Unreachable(
        f"gh failed: {said or 'it gave no answer'}. "
        "Check that the repository is on GitHub, and what `gh auth status` says."
    )


def _rate_limited() -> Unreachable:
    return Unreachable("Your account has reached GitHub's rate limit, which ends within an hour.")


def _refusal(error: Mapping[str, Any]) -> Refusal:
    kind = error.get("type") or error.get("extensions", {}).get("code", "")
    path = error.get("path") or [""]
    return Refusal(str(kind), str(path[0]), str(error.get("message", "")))


def _shown(text: str) -> str:
    return clip(printable(without_password(text.replace("\r", ""))), _MAX_COMPLAINT)
