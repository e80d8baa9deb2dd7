"""The index keeps up with the files, in real processes."""

import json
import shutil

import pytest

from tests.support.sandbox import wait_until
from tests.support.vaults import paths_in, write_notes


def finds(server, query):
    return paths_in(server.call("recall", query=query))


def test_the_running_app_follows_edits_moves_and_a_switch(sandbox, server):
    vault = write_notes(sandbox.user / "notes", {"a.md": "zebra"})
    write_notes(
        sandbox.user / ".config/obsidian",
        {"obsidian.json": json.dumps({"vaults": {"1": {"path": str(vault)}}})},
    )
    assert sandbox.json("vault")["suggestions"] == [str(vault)]
    sandbox.run("notes", "add", "ours about the okapi")
    sandbox.run("vault", "../notes")
    assert (finds(server, "zebra"), finds(server, "okapi")) == (["a.md"], [])

    write_notes(vault, {"a.md": "walrus", "deep/er/b.md": "heron"})
    wait_until(lambda: finds(server, "walrus") and finds(server, "heron"))
    assert finds(server, "zebra") == []
    (vault / "deep").rename(vault / "high")
    wait_until(lambda: finds(server, "heron") == ["high/er/b.md"])
    shutil.rmtree(vault / "high")
    wait_until(lambda: not finds(server, "heron"))

    (sandbox.home / "index-recall.db").unlink()
    assert finds(server, "walrus") == ["a.md"]
    sandbox.run("vault", "--default")
    assert finds(server, "okapi") == ["Inbox/ours about the okapi.md"]


def test_only_what_changed_is_embedded_again(sandbox, embedding_server):
    sandbox.run("config", "embed_url", embedding_server.url)
    vault = write_notes(sandbox.home / "vault", {"a.md": "# A\nOne.\n## B\nTwo.", "b.md": "Three."})

    def embedded():
        embedding_server.requests.clear()
        sandbox.run("index")
        return [text.rpartition("\n")[2] for text in embedding_server.texts()]

    assert sorted(embedded()) == ["One.", "Three.", "Two."]
    write_notes(vault, {"a.md": "# A\nOne.\n## B\nTwo, edited."})
    (vault / "moved").mkdir()
    (vault / "b.md").rename(vault / "moved/b.md")
    assert embedded() == ["Two, edited."]
    (sandbox.home / "index-recall.db").write_bytes(b"junk" * 999)
    assert len(embedded()) == 3


def test_a_recall_between_listing_and_reading_a_new_vault_finds_its_notes(sandbox, machine):
    write_notes(sandbox.home / "vault", {"a.md": "zebra"})
    assert machine.app.notes.catalog.scan(machine.app.notes.folder())
    assert finds(sandbox.serve(), "zebra") == ["a.md"]


@pytest.mark.slow
@pytest.mark.parametrize("by", ["command", "app"])
def test_a_first_index_serves_words_at_once_and_resumes_after_a_kill(sandbox, machine, by):
    words = "lorem ipsum dolor sit amet\n" * 40
    write_notes(sandbox.home / "vault", {f"{n}.md": f"note{n}\n{words}" for n in range(900)})

    def stored():
        with machine.app.recall_index.read() as db:
            return db.execute("SELECT count(*), max(id) FROM notes_documents").fetchone()

    process = sandbox.launch("index" if by == "command" else "serve")
    wait_until(lambda: stored()[0], "the first notes")
    process.kill(), process.wait()
    wait_until(lambda: not sandbox.processes(), "its child to end")
    assert stored()[0] < 900

    server = sandbox.serve()
    assert finds(server, "lorem")
    wait_until(lambda: not server.call("vault")["unread"], "the rest", seconds=90)
    assert tuple(stored()) == (900, 900)
