"""Images that are pasted into a slash command, with payloads like those of Claude Code."""

import json
import os
import time

import pytest

from ideamine.ideas import pasted
from tests.support.pictures import image, saved


def prompt(sandbox, typed, *widths, missing=0):
    """The hook's reply. The images are told apart by their widths."""
    if not sandbox.claude_folder.exists():
        sandbox.run("install")
    files = [saved(sandbox.root, f"{width}.png", image(size=(width, 9))) for width in widths]
    files += [str(sandbox.root / "gone.png")] * missing
    event = json.loads(sandbox.payload(typed))
    if files:
        event["attachments"] = [{"type": "image", "file_path": file} for file in files]
    return sandbox.hook(json.dumps(event))["reason"]


def ideas(sandbox):
    return [
        (idea["text"], [picture["width"] for picture in idea["attachments"]])
        for _, idea in sorted(sandbox.ideas().items())
    ]


@pytest.mark.parametrize("app_runs", [True, False])
def test_an_image_is_kept_and_its_placeholder_is_not(sandbox, app_runs):
    if app_runs:
        sandbox.serve()
    reply = prompt(sandbox, "/idea [Image #7] header overlaps #ui", 10)
    assert "Saved #1 · header overlaps  (" in reply
    assert "It has 1 picture." in reply
    assert "not kept" not in reply
    prompt(sandbox, "[Image #8] /idea pasted first", 11)
    prompt(sandbox, "/idea [Image #9]", 12)
    prompt(sandbox, "/idea from a client without placeholders", 13)
    assert ideas(sandbox) == [
        ("header overlaps #ui", [10]),
        ("pasted first", [11]),
        ("Pasted picture", [12]),
        ("from a client without placeholders", [13]),
    ]


def test_the_reply_says_what_was_not_kept(sandbox, server):
    prompt(sandbox, "/idea first [Image #1]", 10)
    # As when a prompt is recalled from the history.
    reply = prompt(sandbox, "/idea again [Image #1]")
    assert "The pasted image was not kept" in reply
    assert "`ideamine edit 2 --attach FILE`" in reply
    reply = prompt(sandbox, "/idea half [Image #2] [Image #3]", 11, missing=1)
    assert "1 pasted image was not kept" in reply
    assert "Nothing was saved. The pasted image was not kept" in prompt(sandbox, "/idea [Image #4]")
    assert "text was not kept" in prompt(sandbox, "/idea crash [Pasted text #5 +20 lines]")
    assert "image was not kept" in prompt(sandbox, "/ideas-remind tomorrow call [Image #6]", 12)
    assert ideas(sandbox) == [("first", [10]), ("again", []), ("half", [11]), ("crash", [])]


@pytest.mark.parametrize(
    ("typed", "widths"),
    [
        ("[Image #1] [Image #2]\n- a\n- b", [[10, 11], [10, 11]]),
        ("- a\n- b\n[Image #1] [Image #2]", [[10, 11], [10, 11]]),
        ("- a [Image #2]\n- b [Image #1]", [[11], [10]]),
        ("- a\n[Image #1]\n- b\n[Image #2]", [[10], [11]]),
        ("[Image #1] - a\n- b [Image #2]", [[10], [10, 11]]),
    ],
)
def test_an_image_in_a_bullet_is_for_that_bullet(machine, tmp_path, typed, widths):
    files = [saved(tmp_path, f"{width}.png", image(size=(width, 9))) for width in (10, 11)]
    added = machine.call("add", text=typed, pasted=files, caller={"source": "hook"})["ideas"]
    assert [idea["text"] for idea in added] == ["a", "b"]
    assert [[picture["width"] for picture in idea["attachments"]] for idea in added] == widths


@pytest.mark.posix
def test_a_file_that_is_not_named_counts_only_if_this_chat_has_just_stored_it(sandbox, server):
    sandbox.env["CLAUDE_CODE_TMPDIR"] = str(sandbox.root / "t")
    for chat, number, age in [("chat-1", 1, 600), ("chat-2", 2, 0), ("chat-1", 3, 0)]:
        folder = sandbox.root / "t" / f"claude-{os.getuid()}" / "-shop" / chat / "images"
        folder.mkdir(parents=True, exist_ok=True)
        file = saved(folder, f"{number}.png", image(size=(10 + number, 9)))
        os.utime(file, (time.time() - age,) * 2)
    reply = prompt(sandbox, "/idea x [Image #1] [Image #2] [Image #3]")
    assert "2 pasted images were not kept" in reply
    assert ideas(sandbox) == [("x", [13])]


def test_a_note_or_an_edit_attaches_its_image(sandbox, server):
    prompt(sandbox, "/idea one")
    prompt(sandbox, "/ideas-note 1 worse on [Image #1]", 10)
    prompt(sandbox, "/ideas-note 1 [Image #2]", 11)
    prompt(sandbox, "/ideas-edit 1 #ui [Image #3]", 12)
    prompt(sandbox, "/ideas-edit 1 --top [Image #4]", 13)
    assert "was not kept" in prompt(sandbox, "/ideas-edit 1 [Image #5]")
    prompt(sandbox, "/ideas-edit 1 --detach 2")
    assert ideas(sandbox) == [("one", [10, 12, 13])]
    idea = sandbox.ideas()[1]
    assert [note["text"] for note in idea["notes"]] == ["worse on the picture"]
    assert idea["tags"] == ["ui"]


def test_a_tool_call_says_that_an_image_is_missing_unless_it_names_the_file(machine, tmp_path):
    machine.source = "mcp"
    assert "was not kept" in machine.call("add", text="[Image #1] fix it")["message"]
    assert "was not kept" in machine.call("update", id=1, note="and [Image #2]")["message"]
    reply = machine.call("add", text="other [Image #3]", attachments=[saved(tmp_path)])
    assert "not kept" not in reply["message"]
    assert [idea["title"] for _, idea in sorted(machine.ideas().items())] == ["fix it", "other"]


def test_outside_a_chat_such_words_are_the_users_own(machine):
    assert machine.add("never save [Image #1]")["text"] == "never save [Image #1]"


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("header overlaps [Image #1] on phones", "header overlaps on phones"),
        ("the button in [Image #1] is cut off", "the button in the picture is cut off"),
        ("make [Image #4] look like [Image #3].", "make picture 2 look like picture 1."),
        ("[Image #1]: too dark ([Image #2])", "too dark"),
        ("show `[Image #1]` as a chip", "show `[Image #1]` as a chip"),
        ("one\n    two[Image #1]three", "one\n    two three"),
    ],
)
def test_a_sentence_still_reads_without_its_placeholders(typed, text):
    assert pasted.without_placeholders(typed, pasted.image_numbers(typed)) == text
