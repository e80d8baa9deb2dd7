"""An edit that says what it started from overwrites nothing that has changed since."""

import shlex
import sys

import pytest

from ideamine.base.errors import Conflict, InvalidInput


@pytest.mark.parametrize(
    ("name", "before", "theirs", "mine"),
    [
        ("text", "dark mode", "light mode", "night mode"),
        ("title", "dark mode", "Light", "Night"),
        ("tags", [], ["ui"], ["css"]),
        ("status", "inbox", "doing", "dropped"),
        ("project", None, "/code/blog", "/code/shop"),
        ("impact", None, 5, 1),
        ("size", None, "xl", "s"),
        ("model", None, "opus", "haiku"),
        ("snooze", None, "2 weeks", "3 weeks"),
        ("waits_on", [], [2], [3]),
    ],
)
def test_a_field_that_changed_meanwhile_is_not_overwritten(machine, name, before, theirs, mine):
    for text in ("dark mode", "second", "third"):
        machine.add(text, project="")
    machine.call("update", id=1, base={name: before}, **{name: theirs})
    as_they_left_it = machine.idea(1)
    with pytest.raises(Conflict, match="of #1 changed meanwhile"):
        machine.call("update", id=1, note="with it", base={name: before}, **{name: mine})
    assert machine.idea(1) == as_they_left_it
    machine.call("update", id=1, **{name: mine})
    assert machine.idea(1) != as_they_left_it


def test_another_field_or_the_same_edit_is_no_clash(machine):
    machine.add("dark mode")
    machine.call("update", id=1, title="Night", text="light mode")
    machine.call("update", id=1, text="light mode\n", base={"text": "dark mode", "title": "old"})
    with pytest.raises(InvalidInput, match="base has no field 'txt'"):
        machine.call("update", id=1, text="x", base={"txt": "light mode"})
    assert machine.idea(1)["title"] == "Night"


def test_a_caller_that_is_leaving_has_its_version_kept_as_a_note(machine):
    machine.add("dark mode")
    machine.call("update", id=1, text="light mode")
    machine.call("update", id=1, text="night mode", base={"text": "dark mode"}, note_a_clash=True)
    idea = machine.idea(1)
    assert (idea["text"], idea["notes"][0]["text"].endswith(": night mode")) == ("light mode", True)


def test_a_memory_and_a_statement_refuse_a_stale_edit_too(machine):
    memory = machine.call("save", summary="Halfway")["memory"]["id"]
    machine.call("edit_memory", id=memory, summary="Done")
    with pytest.raises(Conflict, match=r"“Done”.*“Stuck”"):
        machine.call("edit_memory", id=memory, summary="Stuck", base={"summary": "Halfway"})
    entry = machine.call("remember", text="Use SQLite")["entry"]["id"]
    (note,) = machine.home.folder.glob("vault/ideamine/Projects/*")
    note.write_text(note.read_text().replace("SQLite", "DuckDB now"))
    with pytest.raises(Conflict, match="Use DuckDB now"):
        machine.call("edit_entry", id=entry, text="Use Redis", base={"text": "Use SQLite"})


def editor_during(sandbox, command, typed):
    """An editor that is open while another command runs. It saves `typed`, if anything."""
    script = sandbox.root / "editor.py"
    script.write_text(
        "import subprocess, sys\n"
        f"subprocess.run({[sys.executable, '-m', 'ideamine', *command]}, check=True)\n"
        + (f"open(sys.argv[1], 'w').write({typed!r})" if typed else "")
    )
    return {"EDITOR": shlex.join([sys.executable, str(script)])}


@pytest.mark.posix
def test_edit_with_an_editor_keeps_both_versions(sandbox):
    sandbox.run("add", "dark mode")
    editor = editor_during(sandbox, ["edit", "1", "light mode #a11y"], "night mode")
    failed = sandbox.run("edit", "1", env=editor, check=False)
    (kept,) = (sandbox.root / "tmp").glob("idea-*.md")
    assert (failed.returncode, kept.read_text()) == (1, "night mode")
    assert "light mode #a11y" in failed.stderr
    assert str(kept) in failed.stderr
    assert sandbox.ideas()[1]["text"] == "light mode #a11y"

    sandbox.run("edit", "1", env=editor_during(sandbox, ["edit", "1", "dim mode"], None))
    assert sandbox.ideas()[1]["text"] == "dim mode"
