"""Backlogs that use the same keys, and a file that is imported again from elsewhere."""

import json

import pytest


@pytest.fixture
def bring(machine, sandbox):
    def bring(name, text, **arguments):
        path = sandbox.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        result = machine.call("import_ideas", path=str(path), **arguments)["result"]
        return result["added"], result["changed"]

    return bring


def summary(machine, key):
    return [idea[key] for _, idea in sorted(machine.ideas().items())]


def issues(*titles, **fields):
    return json.dumps([{"number": n, "title": t, **fields} for n, t in enumerate(titles, 1)])


class TestTodoFiles:
    def test_each_keeps_its_own_equal_line(self, machine, bring):
        web = "- [ ] Write tests\n  for the cart\n- [ ] Dark mode"
        api = "- [ ] Write tests\n  for the limits\n- [ ] Paginate"
        for expected in ((2, 0), (0, 0)):
            assert bring("web/TODO.md", web) == bring("api/TODO.md", api) == expected
        bring("api/TODO.md", api.replace("[ ]", "[x]", 1))
        assert summary(machine, "lane") == ["inbox", "inbox", "done", "inbox"]
        assert machine.idea(1)["text"] == "Write tests\nfor the cart"

    def test_one_that_is_renamed_and_mostly_new_goes_on(self, sandbox, bring):
        bring("TODO.md", "- Cache\n- Search\n- Login")
        (sandbox.project / "TODO.md").unlink()
        assert bring("PLAN.md", "- Cache\n- Receipts\n- Refunds") == (2, 0)
        assert bring("PLAN.md", "- Cache\n- Fax\n- Telex") == (2, 0)

    def test_a_copy_adds_only_what_is_new(self, bring):
        bring("TODO.md", "- Cache\n- Search")
        assert bring("docs/PLAN.md", "- Cache\n- Search\n- Login") == (1, 0)

    def test_a_line_that_moves_to_the_finished_ones_is_closed(self, machine, bring):
        bring("todo.txt", "call the bank\npay rent\nbuy stamps")
        bring("done.txt", "x file taxes\nx sweep\nx pay rent")
        assert summary(machine, "lane") == ["inbox", "done", "inbox", "done", "done"]


class TestIssuesWithoutAddresses:
    @pytest.mark.parametrize("name", ["issues.json", "api.json"])
    def test_two_repositories_stay_apart(self, machine, bring, name):
        for expected in ((2, 0), (0, 0)):
            assert bring("issues.json", issues("Cart", "Login")) == expected
            assert bring(name, issues("Limits", "Paging")) == expected
        assert bring(name, issues("Limits", "Cursors")) == (0, 1)
        assert summary(machine, "title") == ["Cart", "Login", "Limits", "Cursors"]

    def test_the_time_of_creation_tells(self, bring):
        bring("a.json", issues("Cart", createdAt="2026-01-05T09:00:00Z"))
        assert bring("b.json", issues("Basket", createdAt="2026-01-05T09:00:00Z")) == (0, 1)
        assert bring("b.json", issues("Limits", createdAt="2026-02-05T09:00:00Z")) == (1, 0)

    def test_a_blocker_is_one_of_the_same_repository(self, machine, bring):
        bring("web.json", issues("Cart", "Login"))
        bring("api.json", issues("Limits", "Paging", body="Blocked by #1"))
        assert machine.idea(4)["waits_on"] == [machine.idea(3)["uid"]]

    def test_a_later_file_with_addresses_finds_each(self, bring):
        bring("web.json", issues("Cart"))
        bring("api.json", issues("Limits"))
        assert bring("c.json", issues("Limits", url="https://github.com/a/api/issues/1")) == (0, 1)


def test_two_folders_of_backlog_md_stay_apart(machine, bring):
    task = "---\nid: task-1\ntitle: {}\nstatus: To Do\ncreated_date: '2026-01-05'\n---\n"
    for part in ("web", "api") * 2:
        bring(f"{part}/backlog/tasks/task-1 - Start.md", task.format(f"Start the {part}"))
    assert summary(machine, "title") == ["Start the web", "Start the api"]


def test_two_exports_of_beads_stay_apart(bring):
    for part, expected in [("web", (1, 0)), ("api", (1, 0)), ("web", (0, 0))]:
        issue = {"id": "bd-1", "title": f"Start the {part}", "status": "open", "priority": 2}
        assert bring(f"{part}/.beads/issues.jsonl", json.dumps(issue)) == expected


def test_two_small_sheets_of_one_name_stay_apart(bring):
    for expected in ((2, 0), (0, 0)):
        assert bring("web/tasks.csv", "ID,Title\n1,Cart\n2,Login") == expected
        assert bring("api/tasks.csv", "ID,Title\n1,Limits\n2,Paging") == expected


class TestFromAnotherFolder:
    @pytest.fixture
    def download(self, sandbox, bring):
        """Imports a download into the project, and returns a function that does so elsewhere."""
        bring("../Downloads/tasks.csv", "Title\nCart\nLogin")
        (blog := sandbox.user / "blog").mkdir()
        return lambda text, **arguments: bring(
            "../Downloads/tasks.csv", text, caller={"folder": str(blog)}, **arguments
        )

    def test_a_file_goes_to_the_project_that_has_it(self, machine, sandbox, download):
        assert download("Title\nCart\nLogin\nFax") == (1, 0)
        assert summary(machine, "project") == [str(sandbox.project)] * 3

    def test_another_file_of_that_name_does_not(self, machine, sandbox, download):
        download("Title\nLogin\nFeed\nComments")
        assert summary(machine, "project")[2:] == [str(sandbox.user / "blog")] * 3

    def test_nor_does_one_whose_import_was_undone(self, machine, sandbox, download):
        machine.call("undo")
        download("Title\nCart\nLogin")
        assert summary(machine, "project") == [str(sandbox.user / "blog")] * 2

    def test_a_chosen_project_gets_a_copy(self, sandbox, download):
        assert download("Title\nCart\nLogin", project=str(sandbox.user / "blog")) == (2, 0)
