"""A first import of real chats: how soon their words are found, and how the vectors follow."""

import re
import subprocess
import time
from contextlib import nullcontext

from tests.benchmarks.harness import account, report, serving
from tests.benchmarks.search import read_lines
from tests.support.sandbox import IDEAMINE

_POLL_SECONDS = 5
_GIVE_UP_SECONDS = 3600


def measure_first_import(chats):
    """The folder is that of the part `chats`."""
    query = read_lines(chats / "commits.jsonl")[0]["subject"]
    for state, app in (("running", serving), ("stopped", nullcontext)):
        with account() as sandbox, app(sandbox):
            yield from _import(sandbox, chats / "projects", query, f"app {state}")


def _import(sandbox, projects, query, state):
    start = time.monotonic()
    command = [IDEAMINE, "import", "claude-code", projects]
    assert sandbox.start(command, stdout=subprocess.DEVNULL).wait() == 0
    imported = time.monotonic()
    found = sandbox.json("recall", query)
    seconds = time.monotonic() - imported
    yield report(
        f"First recall after the import, {state}",
        f"{seconds:.1f} s",
        "2 s, with a good match",
        seconds <= 2 and bool(found["episodes"]) and not found["weak"],
        f"the import took {imported - start:.0f} s",
    )

    shares = []
    while share := re.search(r"by meaning: (\d+)%", sandbox.run("status").stdout):
        assert time.monotonic() - imported < _GIVE_UP_SECONDS, "the vectors did not follow"
        shares.append(int(share[1]))
        time.sleep(_POLL_SECONDS)
    yield report(
        f"Its vectors follow, {state}",
        f"{time.monotonic() - imported:.0f} s",
        "with progress shown",
        len(set(shares)) > 1 and shares == sorted(shares),
        f"`status` showed {len(set(shares))} steps",
    )
