"""Notes as Obsidian and Foam users write them."""

import os
import unicodedata

import pytest

from tests.support.vaults import paths_in

NOTE = """---
title: Crème
date: 2024-03-05
aliases: [Custard]
tags: [food/sweet]
---
See [[Eggs]]. #dessert
"""


def connections(machine, note):
    steps = machine.call("explain", note=note)["connections"]
    return {(step["relation"], step["path"]) for step in steps}


@pytest.mark.parametrize(
    "saved",
    [
        NOTE,
        "\ufeff" + NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("sweet]", "sweet] # keep sorted").replace("2024-03-05", "2024/03/05"),
        "\n" + NOTE.replace("\n", "  \n"),
        NOTE.replace("[Custard]", "\n  - Custard").replace("[food/sweet]", "#food/sweet"),
        NOTE.replace("[Custard]", "[Custard").replace("title:", "broken: a: b: {\ntitle:"),
        NOTE.replace("aliases: [Custard]", "Alias: Flan, Custard").replace(
            "2024-03-05", "March 5, 2024"
        ),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(machine, write, saved):
    write({"a.md": saved.encode(), "Eggs.md": "Six."})
    note = machine.call("explain", note="custard")
    assert (note["title"], note["tags"]) == ("Crème", ["dessert", "food/sweet"])
    assert machine.call("read_note", note="a")["date"] == "2024-03-05"
    assert connections(machine, "a") == {("references", "Eggs.md")}


@pytest.mark.parametrize(
    "text",
    [
        "[[Café plan]]",
        "[[café PLAN#Costs|the plan]]",
        "[[Café plan#^a1b2]]",
        "![[Café plan.md]]",
        "[[plans/Café plan]]",
        "[[The plan]]",
        unicodedata.normalize("NFD", "[[Café plan]]"),
        "[it](../plans/Caf%C3%A9%20plan.md#costs)",
        "[it](<../plans/Café plan.md>)",
        "[it][1]\n\n[1]: </plans/Café plan>",
        "| a |\n|---|\n| [[Café plan\\|it]] |",
        "> [!note]\n> - **[[Café plan]]**",
        '---\nsource: "[[Café plan]]"\n---\n',
        "---\nsource: [[Café plan]]\n---\n",
    ],
)
def test_every_kind_of_link_is_followed(machine, write, text):
    write({"home/a.md": text, "plans/Café plan.md": "---\naliases: The plan\n---\nCosts."})
    assert connections(machine, "a") == {("references", "plans/Café plan.md")}


def test_what_only_looks_like_a_link_or_a_tag_is_neither(machine, write):
    text = "`[[b]] #x`\n\n~~~\n[[b]] #x\n~~~\n\n    [[b]] #x\n\n"
    text += "\\[[b]] \\#x a#x #12 [b](https://example.com/b.md#x) #日本語"
    text += " %% [[b]] %% <!-- #x --> [[gone/b]]"
    write({"a.md": text.encode(), "b.md": "B."})
    note = machine.call("explain", note="a")
    assert (note["connections"], note["tags"]) == ([], ["日本語"])


def test_a_link_means_the_nearest_note_of_that_name_and_follows_new_ones(machine, write, vault):
    write({"x/a.md": "[[index]] [[later]]", "index.md": "Root.", "y/index.md": "Other."})
    assert {path for _, path in connections(machine, "x/a")} == {"index.md"}
    write({"x/index.md": "Own.", "y/later.md": "Here now."})
    assert {path for _, path in connections(machine, "x/a")} == {"x/index.md", "y/later.md"}
    (vault / "x/index.md").unlink()
    assert {path for _, path in connections(machine, "x/a")} == {"index.md", "y/later.md"}


@pytest.mark.parametrize(
    ("text", "relation"),
    [
        ("The crash was caused by the [[b]].", "caused by"),
        ("This fixes [[b]].", "fixes"),
        ("**Superseded by:** [[b]]", "superseded by"),
        ("Depends on [[c]], [[d]] and [[b]].", "depends on"),
        ("Requires:\n\n- [[b]]", "depends on"),
        ("## Root cause\n- [[b]]", "caused by"),
        ("---\nsupersedes:\n  - [[b]]\n---\n", "supersedes"),
        ("Superseded\u00a0by\n[[b]]", "superseded by"),
        ('---\nsupersededBy: "[b](b.md)"\n---\n', "superseded by"),
        ("Status: superseded on 2026-03-01 by [[b]]", "superseded by"),
        ("| What | Depends on |\n|---|---|\n| x | [[b]] |", "depends on"),
        ("The lunch vendor was replaced by [[b]].", "references"),
        ("If approved, this supersedes [[b]].", "references"),
        ("It does not supersede [[b]].", "references"),
        ("[[c]] is replaced by [[b]].", "references"),
        ("We replaced the cache, as [[b]] says.", "references"),
    ],
)
def test_a_link_is_typed_by_its_context(machine, write, text, relation):
    write({"a.md": text, "b.md": "B."})
    assert connections(machine, "a") == {(relation, "b.md")}


def test_a_date_comes_from_the_front_matter_then_the_name_then_the_file(machine, write, vault):
    write(
        {"2020-01-02 a.md": "---\ndate: 2019-06-07T10:00\n---\n", "2020-01-02 b.md": "", "c.md": ""}
    )
    os.utime(vault / "c.md", (0, 1_500_000_000))
    days = {note["path"][-4]: note["day"] for note in machine.call("list_notes")["notes"]}
    assert days == {"a": "2019-06-07", "b": "2020-01-02", "c": "2017-07-14"}


@pytest.mark.posix
def test_what_cannot_be_read_is_named_and_the_rest_is_indexed(sandbox, machine, write, vault):
    (sandbox.user / "secret.md").write_text("zebra")
    (vault / "out.md").symlink_to(sandbox.user / "secret.md")
    (vault / "loop").symlink_to(vault)
    os.mkfifo(vault / "pipe.md")
    skipped = dict.fromkeys([".obsidian/a.md", ".trash/a.md", "Trash/a.md", "a.txt"], "zebra")
    write(
        {
            "good.md": "zebra",
            "big.md": b"zebra " * 900_000,
            "old.md": "zebra".encode("utf-16"),
            **skipped,
        }
    )
    before = {path: path.lstat().st_mtime_ns for path in vault.rglob("*")}

    assert paths_in(machine.call("recall", query="zebra")) == ["good.md"]
    status = machine.call("status")["message"]
    for problem in ("big.md is larger than 5 MiB", "old.md is not UTF-8", "out.md is a link"):
        assert problem in status
    assert {path: path.lstat().st_mtime_ns for path in vault.rglob("*")} == before
