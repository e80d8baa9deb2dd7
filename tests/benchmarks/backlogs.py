"""The time to import a large backlog through the real command, and to take it back."""

import json
import random
import subprocess
import time
from statistics import median

from tests.benchmarks.harness import account, at_most, duration, serving
from tests.support.sandbox import IDEAMINE

_ISSUES = 10_000
_ROUNDS = 3
_WORDS = """the a of to when after cache export report invoice payout retry timeout queue worker
index search filter session token upload preview schema migration fails slow missing should
café → `config.yml` #128 https://example.com/build/7""".split()


def write_issues(path, how_many):
    """An export of beads: bodies of some 800 characters, labels, comments and blockers."""
    dice = random.Random(1)

    def words(least, most):
        return " ".join(dice.choices(_WORDS, k=dice.randint(least, most)))

    with path.open("w", encoding="utf-8") as file:
        for number in range(how_many):
            at = f"2026-{number % 9 + 1:02}-{number % 28 + 1:02}T09:00:00.123456+02:00"
            blockers = dice.sample(range(number), min(number, dice.choice([0, 0, 1, 2])))
            issue = {
                "id": f"shop-{number}",
                "title": f"{words(4, 10)} ({number})",
                "description": "\n\n".join(words(15, 55) for _ in range(3)),
                "status": dice.choice(["open", "open", "in_progress", "closed", "closed"]),
                "priority": dice.randint(0, 4),
                "issue_type": dice.choice(["bug", "feature", "task"]),
                "created_at": at,
                "updated_at": at,
                "labels": dice.sample(["api", "ui", "billing", "docs", "good first issue"], 2),
                "dependencies": [
                    {"depends_on_id": f"shop-{other}", "type": "blocks"} for other in blockers
                ],
                "comments": [
                    {"author": "tester", "text": words(10, 40), "created_at": at}
                    for _ in range(dice.randint(0, 4))
                ],
            }
            print(json.dumps(issue, ensure_ascii=False), file=file)


def measure_import():
    first, again, undone = [], [], []
    for _ in range(_ROUNDS):
        with account() as sandbox:
            write_issues(file := sandbox.root / "issues.jsonl", _ISSUES)
            first.append(_time_of(sandbox, ["import", "ideas", file], "10,000 added"))
            again.append(_time_of(sandbox, ["import", "ideas", file], "10,000 unchanged"))
            undone.append(_time_of(sandbox, ["undo"], "10,000 ideas"))
    yield duration("Import of 10,000 issues", first, 10_000)
    yield duration("The same import again", again, 10_000)
    yield duration("Its undo", undone, 10_000)

    with account() as sandbox, serving(sandbox) as server:
        write_issues(file := sandbox.root / "issues.jsonl", _ISSUES)
        importing = sandbox.start([IDEAMINE, "import", "ideas", file], stdout=subprocess.DEVNULL)
        waits = []
        while importing.poll() is None:
            start = time.perf_counter()
            server.call("add", text=f"captured meanwhile {len(waits)}")
            waits.append((time.perf_counter() - start) * 1000)
            time.sleep(0.2)
        assert importing.returncode == 0
    name = f"Slowest capture meanwhile (median {median(waits):.0f} ms)"
    yield at_most(name, max(waits), 1_000, "ms")


def _time_of(sandbox, arguments, expected):
    """In milliseconds, until the process has done its chores and ended."""
    start = time.perf_counter()
    result = sandbox.execute([IDEAMINE, *arguments])
    assert expected in result.stdout, result
    return (time.perf_counter() - start) * 1000
