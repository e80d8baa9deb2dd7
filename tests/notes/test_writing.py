import os

import pytest

from ideamine.base.errors import InvalidInput, NotFound
from tests.support.vaults import paths_in


def test_a_note_is_named_by_its_first_words_and_overwrites_nothing(sandbox):
    def add(*arguments, **options):
        return sandbox.json("notes", "add", *arguments, **options)["path"]

    assert add("# Plan: a/b?\nOne.") == add("# Plan: a/b?\nOne.") == "Inbox/Plan a b.md"
    assert add("-", stdin="\ufeff# Plan: a/b?\r\nTwo 🦓.") == "Inbox/Plan a b 2.md"
    assert add("CON", "--folder", "Work/Q3") == "Work/Q3/_CON.md"
    assert sandbox.run("notes", "read", "plan a b 2").stdout.endswith("# Plan: a/b?\nTwo 🦓.\n")
    assert paths_in(sandbox.json("recall", "two"))[0] == "Inbox/Plan a b 2.md"


def test_the_journal_is_added_to(machine, write, vault):
    write({"Journal/2026-10-01.md": b"Mine.\r\nNo end"})
    machine.call("journal", text="First\nentry", heading="Standup")
    machine.call("journal", text="key sk-ant-0123456789abcdef", caller={"source": "mcp"})
    assert (vault / "Journal/2026-10-01.md").read_bytes().replace(b"\r\n", b"|") == (
        b"Mine.|No end||## 09:00 Standup||First|entry||## 09:00||key [REDACTED:anthropic-key]|"
    )


def test_a_journal_page_keeps_the_tags_of_a_file_manager(machine, write):
    page = write({"Journal/2026-10-01.md": "Mine."}) / "Journal/2026-10-01.md"
    os.setxattr(page, "user.xdg.tags", b"work")
    os.utime(page, (0, 0))
    machine.call("journal", text="An entry")
    assert (os.getxattr(page, "user.xdg.tags"), page.stat().st_mtime > 0) == (b"work", True)


def test_what_an_editor_saves_while_an_entry_is_added_is_kept(machine, write, vault, monkeypatch):
    page = write({"Journal/2026-10-01.md": "Mine."}) / "Journal/2026-10-01.md"
    saves = ["Mine, and more.\n"]
    monkeypatch.setattr(
        "ideamine.notes.folder.flush_file", lambda draft: saves and page.write_text(saves.pop())
    )
    machine.call("journal", text="An entry")
    assert page.read_text() == "Mine, and more.\n\n## 09:00\n\nAn entry\n"


@pytest.mark.posix
def test_no_path_or_symlink_leads_out(sandbox, machine, write, vault):
    (outside := sandbox.user / "outside").mkdir()
    (outside / "secret.md").write_text("private")
    (outside / "secret.png").write_text("private")
    for name in ("door", "Journal"):
        (vault / name).symlink_to(outside)
    (vault / "Inbox").mkdir()
    (vault / "Inbox/x.md").symlink_to(outside / "new.md")
    for folder in (
        "..",
        "a/../../outside",
        "..\\outside",
        str(outside),
        "door",
        "C:/x",
        ".obsidian",
    ):
        with pytest.raises(InvalidInput, match="outside the vault"):
            machine.call("add_note", text="x", folder=folder)
    with pytest.raises(InvalidInput, match="outside the vault"):
        machine.call("journal", text="x")
    assert machine.call("add_note", text="x")["path"] == "Inbox/x 2.md"
    for name in ("../outside/secret", "door/secret", str(outside / "secret")):
        with pytest.raises(NotFound):
            machine.call("read_note", note=f"{name}.md")
        with pytest.raises((InvalidInput, NotFound)):
            machine.call("note_image", note="a.md", image=f"{name}.png")
    assert sorted(path.name for path in outside.iterdir()) == ["secret.md", "secret.png"]


def test_an_unplugged_drive_is_no_deletion_and_is_not_written_to(machine, write, vault):
    write({"a.md": "zebra"})
    machine.call("vault")
    vault.rename(drive := vault.with_name("drive"))
    for _ in ("missing", "an empty mount point"):
        reply = machine.call("recall", query="zebra")
        assert paths_in(reply) == ["a.md"]
        assert "is not there" in reply["notice"]
        with pytest.raises(NotFound, match="Plug its drive in"):
            machine.call("add_note", text="x")
        vault.mkdir(exist_ok=True)
    vault.rmdir(), drive.rename(vault)
    (vault / "a.md").unlink()
    assert paths_in(machine.call("recall", query="zebra")) == []
