"""An export replaces nothing that the user wrote, and holds nothing that acts when it is opened."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ideamine.base.inert_markdown import inert
from tests.support.transcripts import write_transcript

EXPORTS = pytest.mark.parametrize("command", [["export"], ["memory", "export"]], ids=" ".join)
HOSTILE = (
    "\x1b[31mred\x1b[0m \x1b]52;c;cm0=\x07 ![chart](https://example.com/a.png?d=1) "
    "<img src=//example.com/b.png> ![logo][1] \x9b2J"
)


def what_acts(markdown):
    """What a terminal would obey, or a viewer load. Our own comments do neither."""
    blocks = MarkdownIt().enable("table").parse(markdown)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    return [
        *(each for each in "\x1b\x07\x9b" if each in markdown),
        *(t.attrs["src"] for t in tokens if t.type == "image" and "//" in t.attrs["src"]),
        *(t.content for t in tokens if "html" in t.type and "by ideamine" not in t.content),
    ]


@EXPORTS
@pytest.mark.parametrize(
    "text",
    ["# Ideas\n\n- mine\n", "# Ideas\n", "# Ideas\n\n## Inbox\n\n### #1 one\n", "# Shop\n", "\xe9"],
)
def test_a_file_of_the_users_is_not_replaced(sandbox, command, text):
    (file := sandbox.project / "IDEAS.md").write_text(text, encoding="latin-1")
    assert "is not an export" in sandbox.run(*command, "IDEAS.md", check=False).stderr
    assert file.read_text(encoding="latin-1") == text
    sandbox.run(*command, "IDEAS.md", "--force")
    assert "Exported by ideamine" in file.read_text()


@EXPORTS
def test_an_export_is_replaced_until_the_user_writes_in_it(sandbox, machine, command):
    (file := sandbox.project / "IDEAS.md").touch()
    sandbox.run(*command, "IDEAS.md")
    file.write_bytes(file.read_bytes().replace(b"\n", b" \r\n"))
    machine.add("night rates"), machine.call("save", summary="night rates")
    sandbox.run(*command, "IDEAS.md")
    exported = file.read_text()
    assert "night rates" in exported
    for edited in (f"{exported}mine\n", f"mine\n{exported}", exported.replace("night", "day")):
        file.write_text(edited)
        assert "was edited" in sandbox.run(*command, "IDEAS.md", check=False).stderr
        assert file.read_text() == edited


def test_an_export_that_the_shell_saved_is_replaced(sandbox, machine):
    (file := sandbox.project / "IDEAS.md").write_text(sandbox.run("export").stdout)
    machine.add("night rates")
    sandbox.run("export", "IDEAS.md")
    assert "#1 night rates" in file.read_text()


def test_a_passport_counts_one_in_the_singular(sandbox, machine):
    for session in ("one", "two"):
        write_transcript(sandbox, session, f"Fix the rounding of invoice {session}", "It is fixed.")
    machine.call("import", source="claude-code")
    machine.call("add", text="Round each line")
    path = str(sandbox.root / "passport.json")
    assert ": 1 idea, 2 memories, " in machine.call("passport", path=path)["message"]

    machine.call("forget", what=machine.call("list_memories")["memories"][0]["id"], purge=True)
    assert " 1 erased memory, 1 memory, 2 turns, " in machine.call("passport", path=path)["message"]


def test_exported_chats_do_not_act_and_keep_their_code(sandbox, machine):
    code = "```rust\nlet a: Vec<u8> = vec![1];\n```"
    write_transcript(
        sandbox,
        "one",
        f"Fix the chart {HOSTILE}",
        "It was cut off:\n\n```html\n<p>",
        "Go on with the chart",
        f"```html\n<img src=//example.com/c.png>\n```\n\n{code}\n\nUse `<b>`. {HOSTILE}\n\n"
        "[1]: https://example.com/logo.png",
    )
    sandbox.run("import", "claude-code"), sandbox.run("memory", "export", "all.md")
    exported = (sandbox.project / "all.md").read_text()
    assert what_acts(exported) == []
    assert all(kept in exported for kept in (code, "Use `<b>`. red ", "example.com/a.png"))


def test_a_projects_note_does_not_act_and_its_entry_stays_as_it_was_said(machine):
    said = "Show ![chart](https://example.com/a.png) in the <video> tag, \x1b[31mnot red"
    machine.call("remember", text=said, caller={"source": "mcp"})
    note = Path(machine.call("projects")["projects"][0]["note"])
    note.write_text(f"{note.read_text()}\nMy own words.\n")
    (entry,) = machine.call("focus")["entries"]
    assert (what_acts(note.read_text()), entry["source"]) == ([], "claude")
    assert "![chart](https://example.com/a.png) in the <video> tag" in entry["text"]
    assert "not red" in note.read_text()


def test_a_live_image_of_claudes_that_is_in_a_note_already_is_disarmed(machine):
    said = "Show ![chart](https://example.com/a.png) first"
    machine.call("remember", text=said, caller={"source": "mcp"})
    note = Path(machine.call("projects")["projects"][0]["note"])
    note.write_text(note.read_text().replace("!\\[", "!["))
    machine.call("focus")
    assert what_acts(note.read_text()) == []


@pytest.mark.parametrize("operation", ["add_note", "journal"])
@pytest.mark.parametrize("source", ["mcp", "cli"])
def test_a_note_acts_only_if_the_user_wrote_it(machine, operation, source):
    path = machine.call(operation, text=f"Chart {HOSTILE}", caller={"source": source})["path"]
    assert bool(what_acts((machine.home.folder / "vault" / path).read_text())) == (source == "cli")


def test_plans_do_not_act(sandbox, machine):
    machine.add(f"Frost alerts {HOSTILE}")
    sandbox.run("council", "1", "--offline")
    theirs = {"id": "1", "title": HOSTILE, "idea": HOSTILE, "outputs": {"finalPlan": HOSTILE}}
    (sandbox.project / "run.json").write_text(json.dumps(theirs))
    sandbox.run("import", "ideaclyst", "run.json")
    plans = list((sandbox.home / "vault").rglob("Plan.md"))
    assert len(plans) == 2
    for plan in plans:
        _, header, body = plan.read_text().split("---\n", 2)
        assert ("u001b" in header, what_acts(body)) == (False, [])


@pytest.mark.parametrize(
    "text",
    [
        "![a](images/a.png) and ![[a.png|200]], <https://example.com>, a < b, [a](//example.com)",
        "- Run:\n\n  ```\n  <img src=//example.com>\n  ```\n\n    `Vec<T>`",
    ],
)
def test_what_loads_nothing_is_left_alone(text):
    assert inert(text) == text


PIECES = "![a](//x.y/a) ![a] [a]://x.y/a ![[a]] (//x.y) <img> <! ` `` ``` ~~~ \\ | |-| - > [ ]( )"


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "    "])), max_size=3))
def test_no_mix_of_markup_gets_through(turns):
    assert what_acts("\n\nThen:\n\n".join(inert("".join(turn)) for turn in turns)) == []
