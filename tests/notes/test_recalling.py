import os

import pytest

from ideamine.base.errors import NotFound
from tests.support.vaults import ENGINEERING, paths_in


@pytest.fixture
def recall(sandbox, machine, write):
    sandbox.add_model()
    write(ENGINEERING)
    return lambda query, **options: machine.call("recall", query=query, **options)


def test_words_meaning_dates_and_slips_find_a_note(recall):
    for query, path in {
        "econnreset": "infra/Connection pool.md",
        "how long does bread need to cook": "kitchen/Sourdough.md",
        "forty minutes last May": "incidents/Checkout outage.md",
        "forty minutes in November": "kitchen/Sourdough.md",
        "what happened on 12 May 2026": "incidents/Checkout outage.md",
        "pgbouncr": "infra/Pool sizing.md",
        "Some words before it. " * 200
        + "Who rolled the release back?": "incidents/Checkout outage.md",
    }.items():
        reply = recall(query)
        assert (paths_in(reply)[0], reply["weak"]) == (path, False), query[-50:]
    assert 'Read "pgbouncr" as "pgbouncer"' in recall("pgbouncr")["message"]
    assert "2026-05-12 (4 months ago)" in recall("pager")["message"]


def test_it_says_when_nothing_matches_and_names_the_words(recall):
    reply = recall("renew the kubernetes certificates of the shop")
    assert (reply["weak"], reply["unknown_words"]) == (
        True,
        ["renew", "kubernetes", "certificates"],
    )
    assert reply["message"].startswith("Nothing matches well.")


def test_the_best_section_is_trimmed_to_the_lines_that_answer(recall, write):
    filler = "".join(
        f"Line {n} tells of the garden, the weather and the birds.\n" for n in range(30)
    )
    section = f"{filler}What is the wifi password?\nIt is on the fridge.\n{filler}".strip()
    write({"House.md": f"# House\nIntro.\n## Practical\n{section}\n## Other\nMore."})
    hit = recall("wifi password")["notes"][0]
    assert hit["heading"] == "Practical"
    assert "What is the wifi password?\nIt is on the fridge." in hit["snippet"]
    assert len(hit["snippet"]) < 400
    assert recall("wifi password", full=True)["notes"][0]["snippet"] == section


def test_copies_are_collapsed_and_a_folder_filters(recall, write):
    text = ENGINEERING["infra/Pool sizing.md"]
    write({"backup/Pool sizing 1.md": text, "backup/other.md": text.replace("five", "nine")})
    first, second, *_ = recall("pgbouncer slots")["notes"]
    assert sorted(len(hit["copies"]) for hit in (first, second)) == [0, 1]
    assert all(p.startswith("backup/") for p in paths_in(recall("pgbouncer", folder="Backup/")))
    with pytest.raises(NotFound, match="no folder 'back'"):
        recall("pgbouncer", folder="back")


def test_a_superseded_note_ranks_below_its_successor_and_says_so(recall, machine):
    reply = recall("cap production deploy")
    assert paths_in(reply)[:2] == ["infra/Releases.md", "infra/Deploying with Capistrano.md"]
    assert "SUPERSEDED by infra/Releases.md" in reply["message"]
    assert "Superseded" in machine.call("read_note", note="Deploying with Capistrano")["message"]


def test_recall_spreads_one_hop(recall, write):
    write({"a.md": "Zebras graze here. [[b]]", "b.md": "Invoices. [[c]]", "c.md": "Trumpets."})
    hits = {note["path"]: note["via"] for note in recall("zebras graze")["notes"]}
    assert hits["b.md"] == "a.md"
    assert "c.md" not in hits


def test_a_chats_topic_shades_its_next_query_until_it_changes(recall, write):
    write(
        {
            "a/Reset.md": "To reset it, drop the database and run the SQL migrations.",
            "b/Reset.md": "To reset it, unplug the espresso machine and rinse the coffee filter.",
        }
    )

    def after(chat, *queries):
        return paths_in([recall(q, caller={"session": chat}, browsing=True) for q in queries][-1])[
            0
        ]

    assert after("one", "how to reset SQL database migrations", "reset it") == "a/Reset.md"
    assert after("two", "how to reset an espresso coffee machine", "reset it") == "b/Reset.md"
    unshaded = recall("reset it", browsing=True)["notes"]
    after("two", "bake a loaf of sourdough")
    assert recall("reset it", caller={"session": "two"}, browsing=True)["notes"] == unshaded


def test_use_and_project_break_ties_and_disuse_fades(machine, write, vault):
    write({"x.md": "Tie alpha.", "y.md": "Tie bravo."})
    for note in vault.iterdir():
        os.utime(note, (0, 1_700_000_000))

    def first(**caller):
        machine.app.flush()
        return paths_in(machine.call("recall", query="tie", browsing=True, caller=caller))[0]

    machine.time = "2040-01-01T00:00:00.000Z"
    assert first() == "x.md"
    machine.call("recall", query="bravo", caller={"folder": "/one"})
    assert first() == "y.md"
    machine.call("recall", query="alpha", caller={"folder": "/two"})
    assert (first(folder="/one"), first(folder="/two")) == ("y.md", "x.md")
    for _ in range(2):
        machine.call("recall", query="alpha")
    machine.wait(days=400)
    machine.call("recall", query="bravo")
    assert first() == "y.md"
    (vault / "y.md").rename(vault / "moved.md")
    assert machine.call("explain", note="moved")["recalls"] == 2


@pytest.mark.parametrize(
    "query", ["a-b", "C++", "20.04", "a::b", '"', "NEAR(x *", "\0", "31 February 2024", "缓存"]
)
def test_no_query_is_syntax(machine, write, query):
    write({"a.md": "a-b in C++ on 20.04, a::b", "zh.md": "我们需要给搜索结果加上缓存以提高速度"})
    reply = machine.call("recall", query=query)
    expected = {"缓存": ["zh.md"]}.get(query, ["a.md"] if query in "a-b C++ 20.04 a::b" else [])
    assert paths_in(reply) == expected
    assert "words only" in reply["notice"]


def test_the_graph_is_walked_by_name_or_description(recall, machine, write):
    route = machine.call("path", start="too many Postgres connections", end="Pool sizing")
    assert [step["relation"] for step in route["steps"]] == ["causes", "fixed by"]
    assert machine.call("path", start="bread", end="Releases")["steps"] is None

    write({"Plan.md": "Depends on [[Checkout outage]]."})
    affected = machine.call("affected", note="Connection pool")
    assert paths_in(affected) == ["incidents/Checkout outage.md", "Plan.md"]
    assert (
        paths_in(machine.call("affected", note="Connection pool", depth=1))
        == paths_in(affected)[:1]
    )

    (cluster,) = machine.call("map", note="Releases")["clusters"]
    assert sorted(paths_in(cluster)) == ["infra/Deploying with Capistrano.md", "infra/Releases.md"]
    assert machine.call("map")["unconnected"] == 1


def test_the_map_leads_to_every_note_of_a_large_cluster(machine, write):
    write({"Hub.md": "The hub.", **{f"n{n}.md": f"Spoke {n} of [[Hub]]." for n in range(40)}})
    assert "… and 35 more\n\nName one of its notes" in machine.call("map")["message"]
    assert machine.call("map", note="n7")["message"].count(".md") == 41
    assert "… and 11 more" in machine.call("map", note="n7", caller={"source": "mcp"})["message"]


def test_edges_come_from_likeness_tags_days_and_recalls(recall, machine, write):
    def kinds(note):
        return {(s["kind"], s["path"]) for s in machine.call("explain", note=note)["connections"]}

    assert ("tag", "infra/Pool sizing.md") in kinds("Connection pool")
    write(
        {
            "j/2026-01-01.md": "Okapi seen.",
            "j/2026-01-02.md": "Taxes filed for the okapi sanctuary.",
        }
    )
    assert kinds("2026-01-01") - {("similar", "j/2026-01-02.md")} == {
        ("timeline", "j/2026-01-02.md")
    }
    for chat in "abc":
        assert not any(kind == "recalled_together" for kind, _ in kinds("2026-01-01"))
        recall("okapi", caller={"session": chat}), recall("okapi", caller={"session": chat})
    assert ("recalled_together", "j/2026-01-02.md") in kinds("2026-01-01")

    write({"Loaf.md": "Sourdough baking: feed your starter, then bake the bread in a hot oven."})
    assert kinds("Sourdough") == {("similar", "Loaf.md")}
    write({"Loaf.md": "A tax return is due in April."})
    assert kinds("Sourdough") == set()


def test_a_section_is_known_by_the_headings_above_it_and_code_keeps_its_shape(machine, write):
    part = "## {}\n### Hosts\nTwo.\n### Rotation\nif old:\n    rotate({})\n"
    write({"infra.md": part.format("Production", 30) + part.format("Staging", 180)})
    hit = machine.call("recall", query="production rotation")["notes"][0]
    assert (hit["heading"], hit["snippet"]) == ("Production › Rotation", "if old:\n    rotate(30)")
    with pytest.raises(NotFound, match="No note fits"):
        machine.call("affected", note="who won the football cup in production")
