"""Nothing that was answered "Saved" is lost or doubled, whatever else goes on."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.archives import write_ideas_json
from tests.support.sandbox import wait_until


@pytest.mark.slow
def test_eight_writers_with_the_app_killed_midway(sandbox, server):
    sandbox.run("install")
    server.call("add", text="shared")
    replies, notes = {}, []

    def write(writer):
        for step in range(6):
            text = f"writer{writer} step{step}"
            if writer < 6:
                replies[text] = sandbox.prompt(f"/idea {text}")
            else:
                replies[text] = sandbox.run("add", text).stdout
            if step % 3 == 0 and "note added" in sandbox.prompt(f"/ideas-reopen 1 {text}"):
                notes.append(text)

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, writer) for writer in range(8)]
        wait_until(lambda: len(replies) >= 20, "the first half")
        server.process.kill()
        for writer in writers:
            writer.result()

    ideas = sandbox.ideas()
    assert Counter(idea["text"] for idea in ideas.values()) == Counter([*replies, "shared"])
    assert sorted(note["text"] for note in ideas[1]["notes"]) == sorted(notes)
    for text, reply in replies.items():
        # On a machine too busy to finish in time, the honest answer is that the idea is kept.
        saved = re.match(r"💡 Saved #(\d+)", reply)
        assert ideas[int(saved[1])]["text"] == text if saved else "kept" in reply


def test_eight_first_runs_at_once_take_in_the_old_file_once(sandbox):
    sandbox.add_samples()
    with ThreadPoolExecutor(8) as pool:
        saved = list(pool.map(lambda n: sandbox.json("add", f"new {n}")["ideas"][0], range(8)))
    assert sorted(idea["id"] for idea in saved) == list(range(18, 26))
    assert len(sandbox.ideas()) == 15 + 8


@pytest.mark.slow
def test_captures_go_on_during_an_import_that_is_killed_and_run_again(sandbox, server):
    write_ideas_json(sandbox.root / "large.json", 6_000)
    importer = sandbox.launch("import", "ideas", sandbox.root / "large.json")
    wait_until(lambda: server.call("status")["counts"]["inbox"], "the import to begin")

    (meanwhile,) = server.call("add", text="caught meanwhile")["ideas"]
    importer.kill()
    sandbox.run("import", "ideas", sandbox.root / "large.json")

    assert meanwhile["id"] == 6_001
    assert sum(server.call("status")["counts"].values()) == 6_001
