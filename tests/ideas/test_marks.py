"""What `#tags`, `@projects`, `due:` and ticks in a captured text become."""

import pytest

from ideamine.base.errors import InvalidInput
from tests.support.git import git

TODO = "# TODO\n\nLater.\n\n## Shop\n- [ ] coupons\n- [x] taxes\n"


@pytest.fixture
def store(sandbox):
    """A repository beside the current project, in which no idea was ever saved."""
    git(sandbox, "init", str(sandbox.project.parent / "store"))
    return str(sandbox.project.parent / "store")


def test_a_tag_is_found_under_each_of_its_parents(machine):
    machine.add("- payouts #billing/stripe/eu\n- invoices #billing\n- ads #billing-old")

    def found(tag):
        return sorted(idea["id"] for idea in machine.call("ls", tag=tag)["ideas"])

    assert machine.idea(1)["tags"] == ["billing/stripe/eu"]
    assert [found(tag) for tag in ("billing", "#Billing/stripe", "stripe")] == [[1, 2], [1], []]


@pytest.mark.parametrize(
    "typed",
    [
        "- one\n- two\n#ui, #web",
        "#ui #web:\n- one\n- two",
        "#ui #web - one\n- two",
        "  - one\n  - two\n  #ui #web",
        "- one\n- two\n#ui #web due:soonish",
        "- one\n- two\n#ui #web",
        "- one\r\n- two\r\n\r\n#ui #web\r\n",
        "#ui\n- one\n- two\n#web",
    ],
)
def test_a_line_of_tags_beside_a_list_is_for_every_bullet(machine, typed):
    ideas = machine.call("add", text=typed)["ideas"]
    assert [(idea["text"], idea["tags"]) for idea in ideas] == [
        ("one", ["ui", "web"]),
        ("two", ["ui", "web"]),
    ]


def test_an_indented_line_of_tags_is_for_its_bullet_alone(machine):
    ideas = machine.call("add", text="- one\n- two\n  #ui")["ideas"]
    assert [idea["tags"] for idea in ideas] == [[], ["ui"]]


@pytest.mark.parametrize(
    ("typed", "lanes"),
    [
        ("- [ ] open\n- [x] shipped\n* [X] also", ["inbox", "done", "done"]),
        ("☐ open\n☑ shipped\n✅ also", ["inbox", "done", "done"]),
        ("- [x] shipped", ["done"]),
        ("- [x] shipped\n#ui", ["done"]),
        ("⬜ open\n✔️ shipped\n✓ also", ["inbox", "done", "done"]),
        ("- ☐ open\n- ✅ shipped\n- [✓] also\n- [x ] too", ["inbox", "done", "done", "done"]),
        ("- [ ] open\n  - [x] a step\n- next", ["inbox", "inbox"]),
        ("index a[x] first", ["inbox"]),
    ],
)
def test_a_ticked_item_is_done(machine, typed, lanes):
    ideas = machine.call("add", text=typed)["ideas"]
    assert [idea["lane"] for idea in ideas] == lanes
    assert all(("closed" in idea) == (idea["lane"] == "done") for idea in ideas)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("coupons @store", "coupons"),
        ("@store coupons #ui", "coupons #ui"),
        ("coupons @store #ui\nfor spring", "coupons #ui\nfor spring"),
        ("make @store faster", "make @store faster"),
        ("@store: coupons", "coupons"),
        ("coupons (@store)", "coupons"),
        ("@store is slow", "@store is slow"),
        ("@store's footer", "@store's footer"),
        ("add coupons to @store", "add coupons to @store"),
        ("ask @ann about coupons @store", "ask @ann about coupons"),
    ],
)
def test_a_project_is_found_before_its_first_idea(machine, store, typed, text):
    reply = machine.call("add", text=typed)
    assert [(idea["project"], idea["text"]) for idea in reply["ideas"]] == [(store, text)]
    assert "In the project store." in reply["message"]


def test_each_bullet_has_its_own_project(sandbox, machine, store):
    reply = machine.call("add", text="- a @store\n- b\n- c @blog")
    here = str(sandbox.project)
    assert [idea["project"] for idea in reply["ideas"]] == [store, here, here]
    assert "#3: There is no project called blog." in reply["message"]
    assert machine.idea(3)["title"] == "c @blog"
    ideas = machine.call("add", text="- d\n- e\n@STORE due:tomorrow")["ideas"]
    assert [(idea["project"], idea["due"]) for idea in ideas] == [(store, "2026-10-02")] * 2


def test_the_project_option_knows_the_same_names(machine, store):
    assert machine.add("coupons", project="store")["project"] == store


def test_a_name_that_two_projects_have_is_reported(machine, tmp_path):
    for owner in ("mine", "theirs"):
        machine.add("first", project=str(tmp_path / owner / "app"))
    assert "@app could be" in machine.call("add", text="second @app")["message"]
    assert machine.add("third @mine/app")["project"] == str(tmp_path / "mine" / "app")


@pytest.mark.parametrize(
    "typed",
    ["mail ann@store.org", "bump @types/node", "drop `@store`", "use @cache()", "fix @a.py"],
)
def test_other_uses_of_the_at_sign_are_left_alone(sandbox, machine, store, typed):
    (sandbox.project / "a.py").touch()
    reply = machine.call("add", text=typed)
    assert (reply["ideas"][0]["text"], reply["message"].count("\n")) == (typed, 0)


def test_a_slash_command_names_a_project_also_while_the_app_is_stopped(sandbox, store):
    sandbox.run("install")
    assert "In the project store." in sandbox.prompt("/idea coupons @store")
    assert "There is no project called blog" in sandbox.prompt("/idea comments @blog")
    projects = {idea["title"]: idea["project"] for idea in sandbox.ideas().values()}
    assert projects == {"coupons": store, "comments @blog": str(sandbox.project)}


# The machine's day is Thursday, 2026-10-01.
@pytest.mark.parametrize(
    ("typed", "text", "due"),
    [
        ("pay rent due:friday", "pay rent", "2026-10-02"),
        ("Due:Thu pay rent", "pay rent", "2026-10-01"),
        ("pay rent, due: next thursday", "pay rent", "2026-10-08"),
        ("pay rent (due:tomorrow) #home", "pay rent #home", "2026-10-02"),
        ("pay due:3d rent", "pay rent", "2026-10-04"),
        ("pay rent due:next-week", "pay rent", "2026-10-08"),
        ('pay rent due:"jan 5"', "pay rent", "2027-01-05"),
        ("pay rent due:5th of january\nby card", "pay rent\nby card", "2027-01-05"),
        ("pay rent due:2026-9-3", "pay rent", "2026-09-03"),
        ("pay rent due:friday at 3", "pay rent at 3", "2026-10-02"),
        ("pay due:fri 5pm the rent", "pay 5pm the rent", "2026-10-02"),
        ("pay rent due:2026-10-09T15:30", "pay rent", "2026-10-09"),
        ("the label due: today is red", "the label due: today is red", None),
        ("show the amount due: 12 euros", "show the amount due: 12 euros", None),
        ("support `due:friday`", "support `due:friday`", None),
        ("mark overdue:today", "mark overdue:today", None),
    ],
)
def test_a_due_date_leaves_the_text(machine, typed, text, due):
    idea = machine.add(typed)
    assert (idea["text"], idea["due"]) == (text, due)


def test_the_marks_of_an_edited_text_count_as_in_a_capture(machine, store):
    machine.add("pay rent")
    reply = machine.call("update", id=1, text="pay the rent due:friday @store #home")
    idea = machine.idea(1)
    assert (idea["text"], idea["title"]) == ("pay the rent #home", "pay the rent")
    assert (idea["due"], idea["project"], idea["tags"]) == ("2026-10-02", store, ["home"])
    assert "In the project store." in reply["message"]
    assert "no project called blog" in machine.call("update", id=1, text="pay @blog")["message"]


@pytest.mark.parametrize("typed", ["due:friday", "@store #home", "@blog", "due:soonish"])
def test_an_edit_of_nothing_but_marks_keeps_the_text(machine, store, typed):
    machine.add("pay rent")
    assert "\n" in machine.call("update", id=1, text=typed)["message"]
    assert machine.idea(1)["text"] == "pay rent"


def test_a_mark_that_the_text_had_before_is_not_followed_again(machine, store):
    machine.add("make @store fast due:friday, not due:monday")
    machine.call("update", id=1, project="")
    machine.call("update", id=1, text="make @store faster, not due:monday")
    idea = machine.idea(1)
    assert (idea["text"], idea["due"]) == ("make @store faster, not due:monday", "2026-10-02")
    assert not idea.get("project")


def test_a_due_date_below_a_list_is_reported_if_it_is_not_understood(machine):
    reply = machine.call("add", text="- one\n- two\ndue:soonish")
    assert len(reply["ideas"]) == 2
    assert "No due date, since 'soonish' is no day." in reply["message"]


def test_the_due_option_is_for_the_bullets_that_name_no_date(sandbox):
    sandbox.run("add", "- rent\n- tax due:2099-04-30", "--due", "2099-03-01")
    dates = {idea["text"]: idea["due"] for idea in sandbox.ideas().values()}
    assert dates == {"rent": "2099-03-01", "tax": "2099-04-30"}
    refused = sandbox.run("add", "gas", "--due", "soonish", check=False)
    assert "is no due date" in refused.stderr
    assert "Your text is in" in refused.stderr


@pytest.mark.parametrize("word", ["soonish", "3/4", "2026-02-30"])
def test_a_due_date_that_is_not_understood_is_kept_and_reported(machine, word):
    reply = machine.call("add", text=f"pay rent due:{word}")
    assert (reply["ideas"][0]["text"], reply["ideas"][0]["due"]) == (f"pay rent due:{word}", None)
    assert f"No due date, since '{word}' is no day." in reply["message"]


@pytest.mark.parametrize(
    "content",
    [
        TODO,
        "# TODO\n\n- [ ] coupons\n",
        "TODO:\n- coupons\n- taxes\n",
        "Status;Title\nTodo;coupons\n",
        "\ufeffBacklog\r\n=======\r\n* coupons\r\n* taxes\r\n",
        "## Shop\n- [ ] coupons\n## Blog\n- [ ] comments\n",
        '[{"number": 1, "title": "coupons"}, {"number": 2, "title": "taxes"}]',
        "ID,Title,Status\n1,coupons,Todo\n2,taxes,Done\n",
    ],
)
def test_a_piped_backlog_points_to_the_import(sandbox, machine, content):
    with pytest.raises(InvalidInput, match="ideamine import ideas FILE"):
        machine.add(content)
    (kept,) = machine.home.refused.iterdir()
    assert (machine.ideas(), kept.read_bytes().decode()) == ({}, content)
    assert machine.add(content, split=False)["id"] == 1


def test_the_command_refuses_a_todo_file_and_saves_a_plan(sandbox):
    refused = sandbox.run("add", "-", stdin=TODO.encode(), check=False)
    assert refused.returncode
    assert "import ideas" in refused.stderr
    plan = sandbox.run("add", "-", stdin=b"# Dark mode\nFor the night.\n- a switch\n- colours\n")
    assert "Saved #1" in plan.stdout
    assert "import ideas" in plan.stdout
