"""Searching the list of memories, and the search for what to add to a collection."""

import pytest

from ideamine.memory.excerpts import WordFinder
from tests.support.transcripts import write_transcript

FILLER = "The weather was fine and nothing else happened on that day. " * 6


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("rounding", f"{FILLER}It **rounds** twice. {FILLER}", ["rounds"]),
        ("library", "Two libraries", ["libraries"]),
        ("pgboun", "Pgbouncer has slots", ["Pgbouncer"]),
        ("creme", "Crème brûlée", ["Crème"]),
        ("config", "Call `loadConfig` first", ["loadConfig"]),
        ("go", "A good go", ["go"]),
        ("缓存", "先清理缓存再部署", ["先清理缓存再部署"]),
        ("vat cents", f"VAT first. {FILLER}Then VAT in cents.", ["VAT", "cents"]),
        ("zebra", FILLER, []),
    ],
)
def test_an_excerpt_is_short_and_marks_the_words(query, text, marked):
    excerpt = WordFinder(query).excerpt(text)
    assert excerpt.parts[1::2] == marked
    assert 0 < len(excerpt.text) < 160


def test_a_search_counts_every_good_match(machine):
    for number in range(70):
        machine.call("save", title=f"Step {number}", summary=f"Pgbouncer pool {number}")
    reply = machine.call("list_memories", query="pgbouncer", limit=5)
    assert (len(reply["memories"]), reply["total"], reply["weak"]) == (5, 70, False)
    assert "… and 65 more" in reply["message"]
    assert "… and 40 more" in machine.call("list_memories")["message"]
    assert machine.call("list_memories", query="zebra")["message"] == "No memory matches."
    for animal in ("zebra", "okapi", "tapir"):
        machine.call("save", summary=f"Feed the {animal}")
    reply = machine.call("list_memories", query="zebra okapi tapir")
    assert reply["message"].startswith("Nothing matches well.")


def test_only_the_user_can_search_what_is_forgotten(sandbox, machine):
    turns = ("Why is the total wrong?", "It rounds twice.", "And the kumquat levy?", "It is due.")
    path = write_transcript(sandbox, "a", *turns)
    machine.call("import", source="claude-code", path=str(path))
    (memory,) = machine.call("list_memories")["memories"]
    machine.call("forget", what=memory["id"])
    search = {"query": "kumquats", "tier": "forgotten"}
    assert "kumquat levy" in machine.call("list_memories", **search)["message"]
    assert machine.call("list_memories", query="zebra", tier="forgotten")["total"] == 0
    assert machine.call("list_memories", query="kumquats")["total"] == 0
    for source in ("mcp", "hook"):
        reply = machine.call("list_memories", **search, caller={"source": source})
        assert (reply["memories"], reply["matches"], reply["total"]) == ([], {}, 0)


def test_an_exact_title_or_number_is_found_first(machine):
    for number in range(35):
        machine.call("save", title=f"Frost warning {number}", summary="A frost warning, again")
    machine.add("Frost warning")
    found = machine.call("find_items", query="frost  WARNING")
    assert (found["items"][0]["name"], len(found["items"]) + found["left_out"]) == ("#1", 36)
    assert machine.call("find_items", query="#1")["items"][0]["name"] == "#1"
