"""TODO files as people write them, through `import ideas`."""

import json

import pytest

from ideamine.base.errors import InvalidInput
from tests.support.sandbox import tool

TODO = """\
---
tags: [plan]
---
# Shop TODO

What is left before the launch.
It is not much.

## 🐞 Bugs (3)
- [ ] Fix the **login** loop #auth due:2027-03-01
  - only in Safari
    - [x] reproduced

  ```sh
  - not an item
  ```
- [x] Round the totals
<!-- - [ ] hidden -->

Billing and tax
---------------
### Stripe
1. Retry the payouts that the bank has sent back to us after more than
   three days
10. ~~Drop PayPal~~

```
- nor this
```

## In progress
* Cache the prices

## Done ✓
+ Pick a name
"""


@pytest.fixture
def bring(machine, sandbox):
    def bring(text, name="TODO.md", encoding="utf-8", **arguments):
        (sandbox.project / name).write_bytes(text.encode(encoding))
        return machine.call("import_ideas", path=name, **arguments)

    return bring


def summary(machine, *keys):
    return [tuple(idea[key] for key in keys) for _, idea in sorted(machine.ideas().items())]


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_a_whole_file(machine, bring, line_end, encoding):
    reply = bring(TODO.replace("\n", line_end), encoding=encoding)
    payouts = "Retry the payouts that the bank has sent back to us after more than…"
    assert summary(machine, "title", "lane", "tags") == [
        ("Fix the login loop", "inbox", ["bugs", "plan", "auth"]),
        ("Round the totals", "done", ["bugs", "plan"]),
        (payouts, "inbox", ["billing-and-tax", "stripe", "plan"]),
        ("Drop PayPal", "done", ["billing-and-tax", "stripe", "plan"]),
        ("Cache the prices", "doing", ["plan"]),
        ("Pick a name", "done", ["plan"]),
    ]
    first = machine.idea(1)
    assert first["text"] == (
        "Fix the **login** loop #auth\n- only in Safari\n  - [x] reproduced\n\n"
        "```sh\n- not an item\n```"
    )
    assert (first["due"], first["source_link"]) == ("2027-03-01", {"label": "TODO.md"})
    assert machine.idea(3)["text"].endswith("more than three days")
    assert reply["left_out"] == ["1 paragraph of prose", "1 code block"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("    - a\n    - b", ["a", "b"]),
        ("• a\n\t◦ x\n• b", ["a\n◦ x", "b"]),
        ("1. a\n  - x\n2) b", ["a\n- x", "b"]),
        ("* a\n - x\n* b", ["a\n- x", "b"]),
        ("Some words\n3. a\n4. b", ["a", "b"]),
        ("[ ] a\n-[ ] b\n-c\n- [] d\n-\u00a0e", ["a", "b", "c", "d", "e"]),
        ("- a\nhttps://example.com\n- b", ["a\nhttps://example.com", "b"]),
        ("> [!todo]\n> - [ ] a", ["a"]),
        ("- [Bugs](#bugs)\n- [x](https://example.com)", ["[x](https://example.com)"]),
        ("- a `<!--` b\n- c `-->`\n- [ ]\n%% - d %%", ["a `<!--` b", "c `-->`"]),
        ("- use #fff\n- ~~Redis~~ Valkey", ["use #fff", "~~Redis~~ Valkey"]),
    ],
)
def test_lists_that_are_not_strict_markdown(machine, bring, text, expected):
    bring(text)
    assert summary(machine, "text", "lane", "tags") == [(each, "inbox", []) for each in expected]


@pytest.mark.parametrize(
    ("text", "lane", "tags"),
    [
        ("- [X] a", "done", []),
        ("- ✅ a", "done", []),
        ("- a (done)", "done", []),
        ("- [/] a", "doing", []),
        ("- [-] a", "dropped", []),
        ("- [ ] ~~a~~", "dropped", []),
        ("Done:\n- a", "done", []),
        ("**Backend**\n\n- a", "inbox", ["backend"]),
        ("<details>\n<summary>Completed</summary>\n- a\n</details>", "done", []),
        ("# Shop\n## Won't do\n- a", "dropped", []),
        ("# Shop\n## Someday\n- a", "maybe", ["someday"]),
        ("# Shop\n## To do\n### C++ & UI\n- a", "inbox", ["c++-ui"]),
        ("# Shop\n### Launch ✓\n- a", "done", ["launch"]),
        ("# Shop\n### Launch ✓\n- [ ] a", "inbox", ["launch"]),
        ("# Backend\n- a\n# Frontend", "inbox", ["backend"]),
        ("# TODO\n- a\n# Done", "inbox", []),
        ("## 2. Phase two: all that has to wait until the spring\n- a", "inbox", ["phase-two"]),
    ],
)
def test_states_and_tags(machine, bring, text, lane, tags):
    bring(text)
    assert summary(machine, "title", "lane", "tags") == [("a", lane, tags)]


def test_the_fields_of_obsidian(machine, bring):
    bring(
        "- [x] first 🆔 abc ➕ 2026-01-02 ✅ 2026-02-03\n"
        "- [ ] second ⛔ abc ⏫ 📅 2027-03-01\n"
        "- [ ] third [priority:: low] [due:: 2027-04-01]\n"
    )
    first, second, third = (machine.idea(number) for number in (1, 2, 3))
    assert (first["text"], first["created"][:7], first["closed"][:7]) == (
        "first",
        "2026-01",
        "2026-02",
    )
    assert (second["text"], second["waits_on"]) == ("second", [first["uid"]])
    assert (second["triage"]["impact"], second["due"]) == (4, "2027-03-01")
    assert (third["text"], third["lane"], third["due"]) == ("third", "maybe", "2027-04-01")


def test_a_heading_tells_the_state_with_a_time_or_a_word_for_work(machine, bring):
    lanes = {
        "Completed features": "done",
        "Done this week": "done",
        "Shipped in v1.2": "done",
        "Archive 2025": "done",
        "Rejected ideas": "dropped",
        "Currently in progress": "doing",
        "Fixed income": "inbox",
        "Not done in v1": "inbox",
        "Definition of done": "inbox",
    }
    bring("".join(f"## {heading}\n- under {heading}\n" for heading in lanes))
    assert summary(machine, "lane") == [(lane,) for lane in lanes.values()]


def test_a_todo_txt(machine, bring):
    bring("(A) call the bank +shop due:2027-03-01\n\nx 2026-02-03 pay rent\n", "todo.txt")
    assert summary(machine, "text", "lane", "tags", "due") == [
        ("call the bank +shop", "do", ["shop"], "2027-03-01"),
        ("pay rent", "done", [], None),
    ]


@pytest.mark.parametrize("name", ["todo.txt", "TODO", "shop ideas.txt"])
def test_plain_lines_are_tasks_and_their_headings_are_not(machine, bring, name):
    reply = bring("Shop\n====\n\nbuy shop.com\n-----\n# Later\nwrite the page\n", name)
    assert summary(machine, "text") == [("buy shop.com",), ("write the page",)]
    assert reply["left_out"] == ["3 headings"]


@pytest.mark.parametrize("name", ["notes.txt", "TODO"])
def test_prose_is_refused_with_the_reason(bring, name):
    with pytest.raises(InvalidInput, match="has no list items"):
        bring("# Notes\n\nOnly words.\n", name)


def test_the_json_of_another_tool_is_pointed_to_csv(bring):
    with pytest.raises(InvalidInput, match="From Trello, Jira, Linear or Todoist, export CSV"):
        bring('{"name": "Shop", "cards": [], "lists": []}', "board.json")


class TestImportingAgain:
    def test_an_item_is_the_same_when_ticked_moved_tagged_or_given_details(self, machine, bring):
        bring("## API\n- [ ] Cache prices\n- [ ] Add search\n- [ ] Fix login")
        reply = bring(
            "## API\n- [ ] new\n- [ ] fix  login. #bug\n  in Safari\n- [x] Add search\n"
            "## Done\n* Cache prices"
        )
        assert (reply["result"]["added"], reply["result"]["changed"]) == (1, 3)
        assert summary(machine, "text", "lane", "tags") == [
            ("Cache prices", "done", ["api"]),
            ("Add search", "done", ["api"]),
            ("fix  login. #bug\nin Safari", "inbox", ["api", "bug"]),
            ("new", "inbox", ["api"]),
        ]

    @pytest.mark.parametrize("detail", ["and then some", "See the log."])
    def test_a_long_item_is_the_same_with_a_line_below_it(self, bring, detail):
        line = "- [ ] Retry the payouts that the bank has sent back to us too late"
        bring(line)
        assert bring(f"{line}\n  {detail}")["result"]["added"] == 0

    def test_equal_lines_stay_apart_when_one_moves_or_goes(self, machine, bring):
        bring("## API\n- write tests\n## UI\n- write tests")
        bring("## UI\n- write tests\n## Done\n- write tests")
        expected = [("done", ["api"]), ("inbox", ["ui"])]
        assert summary(machine, "lane", "tags") == expected
        assert bring("## UI\n- write tests")["result"]["unchanged"] == 1
        assert summary(machine, "lane", "tags") == expected

    def test_a_weekday_does_not_move_on(self, machine, bring):
        bring("- ship due:friday")
        machine.wait(days=14)
        bring("- ship due:friday\n  with notes")
        assert machine.idea(1)["due"] == "2026-10-02"
        bring("- ship due:2027-01-05")
        assert machine.idea(1)["due"] == "2027-01-05"


class TestTheCommand:
    def test_a_preview_an_import_and_an_undo(self, sandbox):
        (sandbox.project / "TODO").write_text(TODO, encoding="utf-8")
        preview = sandbox.run("import", "ideas", "TODO", "--dry-run").stdout
        assert preview.startswith("TODO reads as a Markdown list: 6 to add")
        assert "1 doing · 2 inbox · 3 done" in preview
        assert sandbox.ideas() == {}
        assert "6 added" in sandbox.run("import", "ideas", "TODO").stdout
        listed = sandbox.run("ls").stdout
        assert listed.index("Fix the login") < listed.index("Retry the payouts")
        sandbox.run("undo")
        assert sandbox.ideas() == {}

    def test_the_file_that_add_has_refused(self, sandbox):
        sandbox.run("add", "-", stdin="# TODO\n- [ ] a\n- [x] b\n", check=False)
        (kept,) = sandbox.home.glob("refused/*")
        assert sandbox.json("import", "ideas", kept)["lanes"] == {"inbox": 1, "done": 1}
        assert sandbox.ideas()[1]["project"] == str(sandbox.project)

    def test_the_project_is_the_files_repository_unless_one_is_named(self, sandbox):
        docs = sandbox.root / "blog" / "docs"
        docs.mkdir(parents=True)
        sandbox.execute([tool("git"), "init", docs.parent])
        (docs / "TODO.md").write_text("- a")
        sandbox.run("import", "ideas", docs / "TODO.md")
        sandbox.run("import", "ideas", "-", stdin="- b")
        sandbox.run("import", "ideas", "-", "--project", "blog", stdin="- c")
        sandbox.run("import", "ideas", "-", "--project", "", stdin="- d")
        assert {idea["text"]: idea["project"] for idea in sandbox.ideas().values()} == {
            "a": str(docs.parent),
            "b": str(sandbox.project),
            "c": str(docs.parent),
            "d": None,
        }

    def test_a_dry_run_of_ideas_json_changes_nothing(self, sandbox):
        content = json.dumps({"ideas": [{"text": "from a file #ui"}]})
        preview = sandbox.run("import", "ideas", "-", "--dry-run", stdin=content).stdout
        assert "1 added" in preview
        assert "inbox    from a file  #ui" in preview
        assert sandbox.ideas() == {}

    @pytest.mark.parametrize(
        ("column", "cause"), [("title", "names no field"), ("title=A", "has no columns")]
    )
    def test_a_column_that_makes_no_sense(self, sandbox, column, cause):
        result = sandbox.run("import", "ideas", "-", "--column", column, stdin="- a", check=False)
        assert cause in result.stderr
