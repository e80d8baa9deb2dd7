"""Builds in a clone of this repository: their own time, the hook meanwhile, and kills."""

import random
import sqlite3
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import psutil

from tests.benchmarks import hook
from tests.benchmarks.harness import account, duration, p95, ratio, report, serving, spread
from tests.support.archives import sentence
from tests.support.builder import report as closing_report
from tests.support.builder import shell, write
from tests.support.mock_model import MockModel
from tests.support.sandbox import wait_until
from tests.support.workshop import CHECK, Workshop, clone_this_repository

# Each step is hit this often, at a random moment within about as many seconds as it takes.
_KILLS_OF_A_STEP = 20
_STEP_SECONDS = {"triage": 0.6, "prepare": 0.6, "model": 0.6, "commit": 0.04, "check": 0.35}


def measure():
    with _workshop() as shop:
        whole, own = _build_times(shop, 10)
        yield duration("A build, without Claude Code's run", own, 3000)
        print(f"  With it: {spread(whole)}")
    with _workshop() as shop:
        busy, idle = _hook_times(shop)
        yield ratio("/idea during a build, to idle", busy, idle, 2)
        slowed = p95(busy) / p95(idle)
        yield report("The same, p95", f"{slowed:.2f} ×", "2 ×", slowed <= 2, f"{len(busy)} rounds")
    with _workshop() as shop:
        yield from _kill(shop)


@contextmanager
def _workshop():
    with account() as sandbox, closing(MockModel()) as model:
        clone_this_repository(sandbox)
        yield Workshop(sandbox, model)


def _build_times(shop, rounds):
    """Milliseconds of `build --wait` with no app running: whole, and without Claude Code's run."""
    shop.script.on("Greet", write("greeting.txt", "hello\n"), closing_report())
    whole, own = [], []
    for _ in range(rounds):
        number = shop.add("Greet")
        start = time.perf_counter()
        assert shop.build(number)["check"] == "passed"
        whole.append((time.perf_counter() - start) * 1000)
        (turn,) = shop.sandbox.home.glob(f"builds/{number}-*/turn-1")
        began, ended = ((turn / name).stat().st_mtime for name in ("prompt.md", "output.jsonl"))
        own.append(whole[-1] - (ended - began) * 1000)
    return whole, own


def _hook_times(shop):
    """While builds follow each other, each with a check that keeps two cores busy, and idle."""
    sandbox = shop.sandbox
    sandbox.run("install")
    spin = "timeout 2 sh -c 'while :; do :; done'"
    sandbox.run("builds", "setup", "--check", f"{spin} & {spin}; {CHECK}")
    shop.script.on("Greet", *[shell("echo hello > greeting.txt")] * 5, closing_report())
    numbers = [shop.add("Greet") for _ in range(5)]
    chance = random.Random(2)

    def capture():
        time.sleep(0.2)  # For the git status that follows each capture.
        elapsed, said = hook.time_of(sandbox, sandbox.hook_command(), f"/idea {sentence(chance)}")
        assert b"Saved #" in said
        return elapsed

    with serving(sandbox) as server:
        idle = [capture() for _ in range(60)]
        server.call("build", ids=numbers)
        busy = []
        while any(build["state"] != "ready" for build in server.call("list_builds")["builds"]):
            busy += [capture() for _ in range(5)]
    return busy, idle


def _kill(shop):
    """Kills each build once in each step. Every other time, its programs are killed with it."""
    sandbox, chance = shop.sandbox, random.Random(1)
    sandbox.run("builds", "setup", "--install", "sleep 0.2", "--check", f"sleep 0.2; {CHECK}")
    shop.script.on("", shell("echo hello > greeting.txt"), closing_report())
    (sandbox.project / "LICENSE").write_text("Stashed.\n")
    shop.git("stash")
    (sandbox.project / "staged.txt").write_text("Staged.\n")
    shop.git("add", "staged.txt")
    (sandbox.project / "README.md").write_text("Unstaged.\n")
    before = shop.checkout()
    hits, built = Counter(), []
    while hits.total() < _KILLS_OF_A_STEP * len(_STEP_SECONDS):
        number = shop.add("Greet", model=None)
        for step, seconds in _STEP_SECONDS.items():
            if hits[step] == _KILLS_OF_A_STEP:
                continue
            sandbox.run("build", str(number))
            if _await_step(sandbox, step):
                time.sleep(chance.uniform(0, seconds))
                hits[step] += _kill_worker(shop, step, with_programs=hits[step] % 2)
        built.append(shop.build(number))

    whole = sum(_is_whole(shop, build) for build in built)
    detail = f"{len(built)} builds; " + ", ".join(f"{n} in {step}" for step, n in hits.items())
    yield _none_of(f"Builds lost to {hits.total()} kills", len(built) - whole, detail)
    after = shop.checkout()
    changed = sum(before.get(path) != after.get(path) for path in before | after)
    yield _none_of("Files changed in the checkout", changed, f"of {len(before):,}, .git included")
    calls = Counter((call["purpose"], call["outcome"]) for call in shop.calls())
    twice = calls["triage", "ok"] + calls["build", "ok"] - 2 * len(built)
    yield _none_of("Finished calls that were made again", max(0, twice), str(dict(calls)))


def _step(sandbox):
    """What the newest build is doing, straight from the archive, since a command takes too long."""
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db:
        query = "SELECT state, step, is_prepared FROM build_jobs ORDER BY rowid DESC"
        state, step, is_prepared = db.execute(query).fetchone()
    if state != "running":
        return state
    return "prepare" if step == "model" and not is_prepared else step


def _await_step(sandbox, step):
    """Whether the build has got to that step, and not past it."""
    order = ["queued", *_STEP_SECONDS]
    deadline = time.monotonic() + 60
    while (current := _step(sandbox)) in order[: order.index(step)]:
        assert time.monotonic() < deadline, f"the build is stuck in {current}"
        time.sleep(0.002)
    return current == step


def _kill_worker(shop, step, *, with_programs):
    """Whether a worker was killed within that step."""
    workers = shop.workers()
    for worker in workers:
        with suppress(psutil.Error):
            worker.suspend()
    is_hit = bool(workers) and _step(shop.sandbox) == step
    victims = list(workers)
    if with_programs:
        victims += [child for worker in workers for child in worker.children(recursive=True)]
        victims += shop.programs()
    for process in victims:
        with suppress(psutil.Error):
            process.kill()
    wait_until(lambda: not shop.workers(), "the worker to end")
    return is_hit


def _is_whole(shop, build):
    if (build["state"], build["check"]) != ("ready", "passed"):
        print(build)
        return False
    return shop.git("diff", "--name-only", "main", build["branch"]) == "greeting.txt"


def _none_of(name, number, detail):
    return report(name, str(number), "0", number == 0, detail)
