"""The app as it is used: 10,000 ideas, 10,000 chunks of notes, and memory on."""

import random
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import cache, partial
from statistics import median

import psutil

from tests.benchmarks import recall
from tests.benchmarks.harness import (
    ACCOUNTS,
    account,
    at_most,
    embed,
    p95,
    ratio,
    released_account,
    report,
    serving,
    spread,
)
from tests.benchmarks.hook import take_turns, time_of
from tests.benchmarks.hotkey import await_rest
from tests.support.archives import sentence, write_ideas_json
from tests.support.desktop import Desktop
from tests.support.sandbox import IDEAMINE, tool
from tests.support.transcripts import write_transcript
from tests.support.vaults import write_notes

_IDLE_SECONDS = 30


@cache
def full_account():
    sandbox = ACCOUNTS.enter_context(account())
    recall.fill_vault(sandbox, _lines(), chunks=10_000)
    return _with_ideas_and_chats(sandbox)


@cache
def full_released_account():
    """The same, in an account that runs release 1.0.0."""
    recall.copy_vault(full_account().user / "notes", sandbox := released_account())
    return _with_ideas_and_chats(sandbox)


def _lines():
    chance = random.Random(6)
    return [sentence(chance) for _ in range(5_000)]


def _with_ideas_and_chats(sandbox):
    write_ideas_json(sandbox.home / "ideas.json", 10_000)
    lines = _lines()
    for chat in range(5):
        write_transcript(sandbox, f"chat {chat}", *lines[chat * 20 :][:20])
    for command in (["install"], ["memory", "on"], ["import", "claude-code"], ["index"]):
        sandbox.run(*command)
    sandbox.run("remember", "Always run tsc before committing", "--kind", "rule")
    embed(sandbox)
    sandbox.run("index", "--topics")
    return sandbox


def _contenders(sandbox, chance):
    (empty := sandbox.root / "empty.js").touch()

    def capture():
        elapsed, said = time_of(sandbox, sandbox.hook_command(), f"/idea {sentence(chance)}")
        assert b"Saved #" in said, said
        return elapsed

    def prompt():
        # Each in a new chat, or after the first there would be less to tell.
        return time_of(sandbox, sandbox.hook_command(), sentence(chance), f"{chance.random()}")[0]

    return lambda: time_of(sandbox, [tool("node"), empty], "")[0], capture, prompt


def measure_hook():
    with (
        serving(ours := full_account()) as server,
        serving(old := full_released_account()) as other,
    ):
        await_rest(server), await_rest(other)
        node, idea, prompt, old_idea, old_prompt = take_turns(
            100, *_contenders(ours, random.Random(2)), *_contenders(old, random.Random(2))[1:]
        )
    yield ratio("/idea, to an empty node script", idea, node, 0.65)
    yield ratio("Ordinary prompt, to an empty node script", prompt, node, 0.8)
    for name, times in (("/idea", old_idea), ("Ordinary prompt", old_prompt)):
        print(f"1.0.0: {name}, to an empty node script: {median(times) / median(node):.2f} ×")


def measure_commands():
    accounts, chance = (full_account(), full_released_account()), random.Random(7)

    def command(sandbox, words):
        return time_of(sandbox, [IDEAMINE, *(word or sentence(chance) for word in words)], "")[0]

    def both(state, target):
        for words in (["ls"], ["add", None]):
            ours, old = take_turns(20, *(partial(command, each, words) for each in accounts))
            yield ratio(f"ideamine {words[0]}, app {state}, to 1.0.0", ours, old, target)

    with serving(accounts[0]) as server, serving(accounts[1]) as other:
        await_rest(server), await_rest(other)
        yield from both("running", 0.5)
    yield from both("stopped", 0.6)


def measure_idle():
    # One after the other, since processes that share libraries each count only their part.
    for release, sandbox in (("1.0.0: ", full_released_account()), ("", full_account())):
        with serving(sandbox) as server:
            results = [*_at_rest(f"{release}serve", server, 150)]
        with Desktop(sandbox) as desktop:
            tray = desktop.start_tray("--hidden")
            desktop.icon()
            results += _at_rest(f"{release}Tray app", tray, 300)
            tray.call("quit"), tray.process.wait(60)
    yield from results


def _at_rest(name, server, megabytes):
    server.call("recall", query="anything"), server.call("find", query="anything")
    await_rest(server)
    time.sleep(10)
    app = psutil.Process(server.process.pid)
    family = [app, *app.children(recursive=True)]

    def used():
        return sum(sum(each.cpu_times()[:2]) for each in family)

    before = used()
    time.sleep(_IDLE_SECONDS)
    share = (used() - before) / _IDLE_SECONDS * 100
    size = sum(each.memory_full_info().pss for each in family) / 1e6
    yield at_most(f"{name} at rest, memory", size, megabytes, "MB")
    yield report(
        f"{name} at rest, of a core", f"{share:.2f} %", "1 %", share < 1, f"{_IDLE_SECONDS} s"
    )


def measure_busy():
    sandbox, chance = full_account(), random.Random(8)
    _, *hooks = _contenders(sandbox, chance)

    def first_index():
        notes = {
            f"new/{chance.random()}.md": "\n".join(sentence(chance) for _ in range(30))
            for _ in range(400)
        }
        write_notes(sandbox.user / "notes", notes)
        sandbox.run("index")

    def importing():
        for _ in range(60):
            write_transcript(sandbox, f"{chance.random()}", *(sentence(chance) for _ in range(40)))
        subprocess.run(
            [IDEAMINE, "import", "claude-code"], env=sandbox.env, capture_output=True, check=True
        )

    with serving(sandbox) as server:
        await_rest(server)
        idle = take_turns(60, *hooks)

        def grouping():
            server.call("add", text=sentence(chance)), server.call("groups", filter="all")

        for name, work in {
            "grouping": grouping,
            "an import": importing,
            "a first index": first_index,
        }.items():
            with _going_on(work):
                busy = take_turns(60, *hooks)
            for what, during, alone in zip(("/idea", "Prompt"), busy, idle, strict=True):
                figure, detail = p95(during) / p95(alone), f"{spread(during)}; idle {spread(alone)}"
                yield report(
                    f"{what} during {name}, p95 to idle",
                    f"{figure:.2f} ×",
                    "2 ×",
                    figure <= 2,
                    detail,
                )
            await_rest(server)


@contextmanager
def _going_on(work):
    is_over = threading.Event()

    def repeat():
        while not is_over.is_set():
            work()

    (thread := threading.Thread(target=repeat)).start()
    time.sleep(2)
    yield
    assert thread.is_alive()
    is_over.set(), thread.join()
