"""Each part of the benchmarks, with its targets. A parameter names a folder that it needs."""

import time
from contextlib import closing
from functools import partial
from statistics import mean

from build_installer import INSTALLER
from tests.benchmarks import (
    backlogs,
    board,
    builds,
    chats,
    dashboard,
    everyday,
    first_import,
    fit,
    growth,
    hardship,
    hook,
    hotkey,
    limits,
    masking,
    mcp,
    memory,
    rankers,
    recall,
    search,
    sync,
    views,
    windows,
)
from tests.benchmarks.harness import (
    account,
    archive_of,
    at_least,
    at_most,
    duration,
    embed,
    p95,
    ratio,
    report,
    serving,
    spread,
)
from tests.support.archives import write_ideas_json
from tests.support.desktop import Desktop
from tests.support.release import released
from tests.support.transcripts import write_transcript
from tests.support.windows import Windows

_GROWING = {
    "cat": {"ids": [1]},
    "find": {"query": "export the report"},
    "ls": {"limit": 50},
    "next": {},
    "cards": {},
}


def measure_scale():
    small, large = archive_of(100), archive_of(100_000)
    few, many = hook.captures([small, large], rounds=20)
    yield ratio("Capture into 100,000 to 100, app stopped", many, few, 1.2)
    with serving(small), serving(large) as server:
        few, many = hook.captures([small, large], rounds=100)
        yield ratio("Capture into 100,000 to 100, app running", many, few, 1.2)
        elapsed, _, peak = search.grouping(server)
        yield at_most(f"Groups of 100,000 ({elapsed / 1000:.1f} s), memory", peak, 1000, "MB")
    with serving(archive_of(10_000)) as usual, serving(large) as tenfold:
        # Some have to look at every idea. None may do worse than sorting them.
        for name, arguments in _GROWING.items():
            few, many = hook.take_turns(
                10, *(partial(_time_of_call, each, name, arguments) for each in (usual, tenfold))
            )
            yield ratio(f"{name} in 100,000 to 10,000", many, few, 13)


def _time_of_call(server, name, arguments):
    start = time.perf_counter()
    assert server.post(name, **arguments).is_success
    return (time.perf_counter() - start) * 1000


def measure_hotkey():
    sandbox = archive_of(10_000)
    yield duration("Hotkey to focused box", hotkey.measure(sandbox, presses=30), 30)


def measure_mcp():
    times = [mcp.first_tool_list(archive_of(10_000)) for _ in range(20)]
    yield duration("MCP, first tools/list", times, 1500)


def measure_search():
    with serving(archive_of(10_000)) as server:
        yield duration("Search, p95", search.search_times(server, rounds=300), 25, p95)
        elapsed, before, peak = search.grouping(server)
        yield at_most("Groups", elapsed, 3000, "ms")
        yield at_most("Groups, extra memory", peak - before, 300, "MB")
        yield at_most("Groups again", search.grouping(server)[0], 100, "ms")


def measure_sync():
    with account() as hub_account, account() as laptop, account() as desktop:
        write_ideas_json(hub_account.home / "ideas.json", 10_000)
        for each in (hub_account, laptop, desktop):  # Or all three would embed on the same cores.
            each.run("config", "embed_model", "off")
        hub = hub_account.serve()
        relay = sync.Relay(hub.port)
        hub_account.run("config", "serve_hosts", relay.url.removeprefix("http://"))
        for name, each in (("laptop", laptop), ("desktop", desktop)):
            each.run("sync", relay.url, "--token", hub.call("tokens", new=name)["token"])
            each.run("install")
        sender, receiver = laptop.serve(), desktop.serve()
        for each in (hub, sender, receiver):
            each.call("find", query="indexed")
        times, sizes = sync.journeys(relay, sender, receiver, rounds=30)
        yield duration("Change to another machine, slowest", times, 2000, max)
        yield at_most("Change to another machine, most traffic", max(sizes), 10_000, "bytes")
        desktop.run("sync", "off")
        relay.is_mute = True
        alone, cut_off = hook.captures([desktop, laptop], rounds=100)
        yield ratio("/idea with a mute hub, to having none", cut_off, alone, 1.05)
        laptop.run("quit"), desktop.run("quit")
        for batch in (1, 10):
            rate = sync.changes_per_second(hub, clients=20, each=100, per_request=batch)
            name = f"Hub, 20 clients, {batch} a request"
            yield report(name, f"{rate:.0f} /s", "200 /s", rate >= 200, "2,000 changes")


def measure_windows():
    with (
        account() as sandbox,
        Desktop(sandbox) as desktop,
        closing(Windows(sandbox, desktop)) as pc,
    ):
        assert pc.install("/CONNECT") == 0
        yield at_most("Installer", INSTALLER.stat().st_size / 1e6, 120, "MB")
        yield duration("Launch to tray icon", windows.icon_times(pc, desktop, launches=6), 2000)
        empty, hook_times = windows.hook_times(pc, windows.empty_frozen_program(sandbox.root), 30)
        yield ratio("Installed /idea, to an empty frozen program", hook_times, empty, 1.3)


def measure_duplicates(gitbugs):
    corpus, queries = (search.read_lines(gitbugs / f"{n}.jsonl") for n in ("corpus", "queries"))
    ours, plain = [], []
    for collection in sorted({each["collection"] for each in corpus}):
        reports = [each for each in corpus if each["collection"] == collection]
        asked = [each for each in queries if each["collection"] == collection]
        baseline = search.found_by_bm25(reports, [each["query"] for each in asked])
        with account() as sandbox:
            search.store_reports(sandbox, reports)
            embed(sandbox)
            with serving(sandbox) as server:
                for each, found in zip(asked, baseline, strict=True):
                    (original,) = each["relevant"]
                    ours.append(original in search.found_by_us(server, reports, each["query"]))
                    plain.append(original in found)
    detail = f"plain BM25 {mean(plain):.3f}, {len(ours)} queries"
    yield at_least("Duplicates, recall at 5", mean(ours), 0.82, detail)


def measure_vault(locomo):
    chats, questions = (search.read_lines(locomo / f"{n}.jsonl") for n in ("corpus", "queries"))
    lines = [line.partition(": ")[2] for chat in chats for line in chat["text"].splitlines()]
    prompts = recall.prompts(questions, lines)
    with account() as sandbox, account() as other, released(other):
        recall.copy_vault(recall.fill_vault(sandbox, lines, chunks=10_000), other)
        for each in (sandbox, other):
            each.run("memory", "on")
        with serving(sandbox) as server, serving(other) as old:
            hotkey.await_rest(server), hotkey.await_rest(old)
            cues, old_cues = recall.times_of("chat_prompted", "prompt", prompts, server, old)
            yield duration("Cue in 10,000 chunks, p95", cues, 12, p95)
            print(f"1.0.0: {spread(old_cues)}")
            times, old_times = recall.times_of(
                "recall", "query", prompts, server, old, browsing=True
            )
            yield duration("Search as you type in 10,000 chunks, p95", times, 15, p95)
            print(f"1.0.0: {spread(old_times)}")
            (times,) = recall.times_of("recall", "query", prompts, server)
            yield duration("Asked question in 10,000 chunks, p95", times, 300, p95)
    with account() as sandbox:
        recall.fill_vault(sandbox, lines, chunks=100_000)
        with serving(sandbox) as server:
            (times,) = recall.times_of("recall", "query", prompts, server, browsing=True)
        yield duration("Search as you type in 100,000 chunks, p95", times, 100, p95)
    with account() as sandbox:
        vault = recall.fill_vault(sandbox, lines, notes=1_000)
        with serving(sandbox) as server:
            server.call("explain", note="note 0")
            yield duration("Edit to graph, 1,000 notes", recall.edit_times(server, vault, 20), 100)


def measure_memory(locomo):
    chats = search.read_lines(locomo / "corpus.jsonl")
    lines = [line.partition(": ")[2] for chat in chats for line in chat["text"].splitlines()]
    with account() as sandbox:
        recall.fill_vault(sandbox, lines, chunks=10_000)
        for chat in range(5):
            write_transcript(sandbox, f"chat {chat}", *lines[chat * 20 :][:20])
        for command in (["install"], ["memory", "on"], ["import", "claude-code"], ["index"]):
            sandbox.run(*command)
        sandbox.run("remember", "Always run tsc before committing", "--kind", "rule")
        with serving(sandbox):
            memory.write_huge_transcript(sandbox, megabytes=200)
            seconds, size, captures = memory.import_while_capturing(sandbox)
    yield at_most(f"Import of 200 MB ({seconds:.0f} s), memory", size, 300, "MB")
    yield duration("/idea meanwhile, slowest", captures, 1000, max)


PARTS = {
    "hook": everyday.measure_hook,
    "commands": everyday.measure_commands,
    "idle": everyday.measure_idle,
    "closing": dashboard.measure_closing,
    "busy": everyday.measure_busy,
    "hotkey": measure_hotkey,
    "board": board.measure_board,
    "mcp": measure_mcp,
    "search": measure_search,
    "scale": measure_scale,
    "sync": measure_sync,
    "import": backlogs.measure_import,
    "duplicates": measure_duplicates,
    "recall": fit.measure,
    "rankers": rankers.measure,
    "vault": measure_vault,
    "memory": measure_memory,
    "first-import": first_import.measure_first_import,
    "chats": chats.measure,
    "growth": growth.measure,
    "masking": masking.measure,
    "views": views.measure_views,
    "builds": builds.measure,
    "kills": hardship.measure_kills,
    "power": hardship.measure_power,
    "fuzz": hardship.measure_fuzz,
    "limits": limits.measure_limits,
    "windows": measure_windows,
}
