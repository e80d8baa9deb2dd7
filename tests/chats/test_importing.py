import shutil

import pytest

from ideamine.app.interop import memory_import
from ideamine.base.errors import Conflict
from ideamine.store.jobs import Progress
from tests.support.transcripts import KEY, SAMPLES, add_sample_history, holding, write_transcript

ABOUT_TAX = ("Why is the tax on the invoice wrong?", "It is rounded twice, in tax.py.")


def test_a_real_transcript_gives_the_users_words_and_its_episodes(sandbox):
    add_sample_history(sandbox)
    (transcript,) = sandbox.claude_folder.glob("projects/-home-dev-shop/*.jsonl")
    with transcript.open("a") as file:
        file.write('{"type": "of a later version"}\n{"type": "user", "mess')
    assert sandbox.json("import", "claude-code", "--dry-run")["counts"]["new"] == 1
    assert sandbox.json("memory", "list")["memories"] == []
    assert sandbox.json("import", "claude-code")["counts"] == {"new": 1, "automated": 1, "torn": 1}
    assert "Added 8 prompts" in sandbox.run("prompts", "import").stdout
    assert "Added 0 prompts" in sandbox.run("prompts", "import").stdout
    shutil.rmtree(sandbox.claude_folder), (sandbox.home / "index-recall.db").unlink()

    (episode,) = sandbox.json("recall", "AssertionError", "--episodes", "3")["episodes"]
    assert episode["text"].endswith("AssertionError\nIt passed later, after edits to cart.py.")
    whole = sandbox.run("memory", "show", episode["memory"][:5], "--full").stdout
    assert "Never push to main directly." in whole
    for not_said in (
        "task-notification",
        "SKILLBODY",
        "bash-stdout",
        "API Error",
        "being continued",
        "Saved #",
    ):
        assert not_said not in whole
    assert not (sandbox.home / "vault").exists()


def test_a_cancelled_import_says_what_it_has_kept_and_the_next_goes_on(
    sandbox, machine, monkeypatch
):
    for chat in "abc":
        write_transcript(sandbox, chat, *ABOUT_TAX)

    def cancel_after_one(progress, message):
        if "1 taken in" in message:
            machine.call("cancel_job", id=progress.id)

    with monkeypatch.context() as patch:
        patch.setattr(memory_import, "_REPORT_SECONDS", -1)
        patch.setattr(Progress, "report", cancel_after_one)
        with pytest.raises(Conflict, match="Imported: 2 new"):
            machine.call("import", source="claude-code", detached=True)
    (job,) = machine.call("open_jobs")["jobs"]
    assert job["state"] == "cancelled"
    assert job["achieved"] == "Imported: 2 new, 0 updated, 0 unchanged."
    assert machine.call("import", source="claude-code")["counts"] == {"new": 1, "unchanged": 2}


def test_a_resumed_chat_is_updated_in_place_and_keeps_what_the_user_did(sandbox, machine):
    write_transcript(sandbox, "a", *ABOUT_TAX)
    machine.call("import", source="claude-code")
    (memory,) = machine.call("list_memories")["memories"]
    machine.call("edit_memory", id=memory["id"], title="Mine", promoted=True)
    write_transcript(sandbox, "a", *ABOUT_TAX, "And the zebra discount?", "It comes after tax.")
    assert machine.call("import", source="claude-code")["counts"] == {"updated": 1}
    (memory,) = machine.call("list_memories", query="zebra")["memories"]
    assert (memory["title"], bool(memory["promoted"])) == ("Mine", True)
    write_transcript(sandbox, "a", *ABOUT_TAX)
    assert machine.call("import", source="claude-code")["counts"] == {"unchanged": 1}
    assert machine.call("import", source="claude-code", reimport=True)["counts"] == {"updated": 1}
    assert machine.call("list_memories", query="zebra")["memories"] == []


def test_projects_limits_and_trivial_chats(sandbox, machine):
    (secret := sandbox.user / "secret" / "part").mkdir(parents=True)
    write_transcript(sandbox, "hi", "hi", "Hello! What shall we work on today, in this project?")
    write_transcript(sandbox, "private", *ABOUT_TAX, folder=secret)
    write_transcript(sandbox, "other", *ABOUT_TAX, folder="/elsewhere/blog")
    for session in "abc":
        write_transcript(sandbox, session, *ABOUT_TAX)
    machine.call("memory", exclude="../secret")

    def counts(**options):
        return machine.call("import", source="claude-code", **options)["counts"]

    assert counts(project="Blog") == {
        "new": 1,
        "trivial": 1,
        "excluded": 1,
        "of another project": 3,
    }
    assert counts(project=".", limit=2)["new"] == 2
    assert counts()["new"] == 1


def test_cleanup_collapses_forks_and_keeps_what_was_promoted(sandbox, machine):
    for session in ("early", "promoted"):
        write_transcript(sandbox, session, *ABOUT_TAX)
    write_transcript(sandbox, "fork", *ABOUT_TAX, "Go on with that", "Done.")
    write_transcript(sandbox, "other", ABOUT_TAX[0], "The rate is out of date.")
    machine.call("import", source="claude-code")
    ids = {m["session"]: m["id"] for m in machine.call("list_memories")["memories"]}
    machine.call("edit_memory", id=ids["promoted"], promoted=True)
    machine.call("edit_memory", id=ids["early"], link=ids["other"])
    for dry_run in (True, False):
        assert [m["session"] for m in machine.call("cleanup", dry_run=dry_run)["memories"]] == [
            "early"
        ]
    assert [m["session"] for m in machine.call("show_memory", id=ids["fork"])["linked"]] == [
        "other"
    ]
    machine.call("import", source="claude-code", reimport=True)
    assert len(machine.call("list_memories")["memories"]) == 3


def test_mind_maps_passport_keeps_standing_and_links(machine):
    path = str(SAMPLES / "mindmap" / "passport.json")
    assert machine.call("import", source="mindmap", path=path)["counts"]["new"] == 5
    assert machine.call("import", source="passport", path=path)["counts"] == {"unchanged": 5}
    resumed = machine.call("resume", topic="frost alert")
    assert (resumed["folder"], resumed["next_step"]) == (
        "/projects/garden-planner",
        "Write the forecast stub",
    )
    assert (resumed["memory"]["uses"], resumed["memory"]["created"][:10]) == (4, "2026-09-04")
    assert "Ways to show crop rotation" in resumed["message"]


def test_a_passport_restores_everything_on_another_machine(sandbox):
    write_transcript(sandbox, "a", f"{ABOUT_TAX[0]} {KEY}", ABOUT_TAX[1])
    (
        sandbox.run("import", "claude-code"),
        sandbox.run("add", "dark mode"),
        sandbox.run("notes", "add", "Zebras"),
    )
    (chat,) = sandbox.json("memory", "list")["memories"]
    sandbox.run("save", "Halfway 🦓", "--next", "Go on", "--link", chat["id"], "--brainstorm")
    (sandbox.home / "vault" / "picture.png").write_bytes(b"\x89PNG\xff")
    sandbox.run("passport", "all.json"), sandbox.run("memory", "export", "all.md")
    assert holding(sandbox.project, "planted") == []
    assert holding(sandbox.project, "rounded twice") == holding(sandbox.project, "Halfway") != []

    other = {"IDEAMINE_HOME": str(sandbox.user / "other")}
    for _ in range(2):
        sandbox.run("import", "passport", "all.json", env=other)
    sandbox.run("passport", "again.json", env=other)
    first, again = (
        sorted((sandbox.project / name).read_text().replace(",\n", "\n").splitlines())
        for name in ("all.json", "again.json")
    )
    assert [line for line in again if line not in first and "exported" not in line] == []
    assert len(first) == len(again)
    assert sandbox.json("recall", "invoice tax", env=other)["episodes"]
    assert "not a passport" in sandbox.run("passport", "all.md", check=False).stderr


@pytest.mark.parametrize("source", ["chatgpt", "passport"])
def test_a_file_that_is_nested_without_end_is_refused(sandbox, source):
    (path := sandbox.root / "conversations.json").write_text("[" * 5_000)
    assert "nested too deeply" in sandbox.run("import", source, path, check=False).stderr
