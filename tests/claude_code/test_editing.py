"""The slash commands that change an idea, through the installed hook."""

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.claude_code import slash_edit


def test_an_idea_is_noted_edited_and_dropped_without_the_model(sandbox):
    sandbox.run("install")
    owner = sandbox.serve()
    sandbox.prompt("/idea - coupons\n- taxes")

    assert "note added" in sandbox.prompt("/ideas-note #1 ask first\nthen build")
    sandbox.prompt("/ideas-edit 1 coupon codes #shop --due 2027-03-01 --impact 5")
    assert "Now first in inbox" in sandbox.prompt("/ideas-edit 2 --top")
    assert "→ dropped" in sandbox.prompt("/ideas-drop 2 not ours")

    first, second = owner.idea(1), owner.idea(2)
    assert (first["title"], first["tags"], first["due"]) == ("coupon codes", ["shop"], "2027-03-01")
    assert (first["triage"]["impact"], first["notes"][0]["text"]) == (5, "ask first\nthen build")
    assert (second["lane"], second["notes"][0]["text"]) == ("dropped", "not ours")
    assert "/ideas-note 9 my words" in sandbox.prompt("/ideas-note 9 my words")
    assert "Usage: /ideas-edit" in sandbox.prompt("/ideas-edit 1")


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("don't cache\nthe list", {"text": "don't cache\nthe list"}),
        ("--title Ann's list --tags a, b", {"title": "Ann's list", "tags": ["a", "b"]}),
        ('--title="A list" --lane do', {"title": "A list", "status": "do"}),
        ("—due next friday —no-top", {"due": "next friday", "top": False}),
        ('"add a --title option"', {"text": "add a --title option"}),
        ("support --force too", {"text": "support --force too"}),
        ("due:off", {"due": "off"}),
        ("#ui, #bug due:off", {"add_tags": ["ui", "bug"], "due": "off", "project": None}),
        ("#ui @shop", {"add_tags": ["ui"], "due": None, "project": "shop"}),
    ],
)
def test_edit_takes_a_text_or_options(typed, arguments):
    assert slash_edit.parse(f"7 {typed}") == {"id": "7", **arguments}


@pytest.mark.parametrize("typed", ["--tpo", "8 #9 --top", "top", "--due", "fix the --top flag"])
def test_a_slip_never_replaces_the_text(typed):
    with pytest.raises(InvalidInput):
        slash_edit.parse(f"7 {typed}")
