import pytest
from markdown_it import MarkdownIt


def numbers(reply):
    return [idea["id"] for idea in reply["ideas"]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"filter": "all"}, [3, 13, 7, 4, 5, 12, 9, 8, 16, 15, 14, 10, 2, 1, 11]),
        ({"limit": 1}, [3, 7, 9, 16]),
        ({"filter": "DONE"}, [2, 1]),
        ({"tag": "#Weather"}, [4]),
        ({"project": "bike-log"}, [13, 7]),
        ({"filter": "all", "query": "FROST"}, [4, 10]),
        ({"here": True, "caller": {"folder": "/projects/recipe-box"}}, [3, 12, 9, 15]),
    ],
)
def test_listing_is_in_queue_order(sandbox, machine, arguments, expected):
    sandbox.add_samples()
    assert numbers(machine.call("ls", **arguments)) == expected


def test_next_prefers_do_then_this_project_then_value_for_effort(sandbox, machine):
    def pick(folder, **arguments):
        idea = machine.call("next", caller={"folder": folder}, **arguments)["idea"]
        return idea and idea["id"]

    sandbox.add_samples()
    assert (pick("/elsewhere"), pick("/projects/garden-planner")) == (7, 4)
    machine.call("update", id=12, status="done")
    assert (pick("/projects/recipe-box"), pick("/projects/recipe-box", here=True)) == (7, 9)
    assert pick("/elsewhere", here=True) is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a-b", [1]),
        ("C++", [1]),
        ("20.04", [1]),
        ("a::b", [1]),
        ('"', [2]),
        ("100%", [2]),
        ("NOT NEAR(", []),
        ("_", []),
        ("深色", [3]),
        ("CREME brûlee", [4]),
        ("#сад", [4]),
        ("torch", [4]),
        ("creme 深色", []),
    ],
)
def test_find_takes_any_words_as_they_are(machine, query, expected):
    machine.add("port a-b to C++ on 20.04 with a::b")
    machine.add('say "hi" at 100% volume')
    machine.add("给设置页面添加深色模式开关")
    machine.add("Crème brûlée", tags=["Сад"])
    machine.call("update", id=4, status="done", note="needs a torch")
    found = machine.call("find", query=query)["ideas"]
    assert [idea["id"] for idea in found if not idea["weak"]] == expected


def test_find_follows_edits_and_puts_titles_first(machine):
    machine.call("add", text="- wombat feeder\n- fence\n  against the wombat\n- wombat door")
    machine.call("update", id=3, text="cat door")
    assert numbers(machine.call("find", query="wombat")) == [1, 2]
    machine.call("rm", ids=[1])
    assert numbers(machine.call("find", query="wombat")) == [2]


@pytest.mark.parametrize(
    "harm", [b"", b"not a database" * 999, None], ids=["empty", "junk", "gone"]
)
def test_a_lost_or_damaged_index_loses_nothing(machine, harm):
    machine.add("wombat feeder")
    machine.close()
    machine.home.index.unlink() if harm is None else machine.home.index.write_bytes(harm)
    assert numbers(machine.call("find", query="wombat")) == [1]


def test_cards_follow_the_feed_and_start_over_for_a_strange_cursor(machine):
    machine.call("add", text="- a\n- b\n- c")
    cursor = machine.call("cards")["cursor"]
    machine.call("update", id=1, status="done")
    uid = machine.idea(2)["uid"]
    machine.call("rm", ids=[2], purge=True)

    news = machine.call("cards", cursor=cursor)

    assert (news["cards"]["lane"], news["purged"]) == (["done"], [uid])
    assert machine.call("cards", cursor=news["cursor"])["cards"]["uid"] == []
    assert machine.call("cards", cursor="2:of-another-archive")["complete"]


def test_exported_text_stays_text(machine):
    lines = ["# not a heading", "<script>x</script> ![a](b) &amp;", "1. *one* _two_", "---", "```"]
    machine.add("\n".join(lines), split=False)
    machine.call("update", id=1, note="> quote\n- item")

    tokens = MarkdownIt().parse(machine.call("export")["markdown"])

    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "hardbreak"}
    assert {*lines, "- item"} <= {child.content for child in inline}
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h3"]


def test_a_long_lane_is_cut_for_a_reader_and_whole_for_a_script(sandbox):
    sandbox.run("add", "\n".join(f"- idea {number}" for number in range(53)))
    assert "… and 3 more" in sandbox.run("ls").stdout
    assert "more" not in sandbox.run("ls", "--limit", "0").stdout
    assert len(sandbox.json("ls")["ideas"]) == 53
