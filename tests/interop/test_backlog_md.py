"""The folder of Backlog.md, through `import_ideas`."""

import pytest

from ideamine.base.errors import InvalidInput

SECTIONS = """\
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Why #not-a-tag
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 Login works
<!-- AC:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @tester
created: 2026-02-03 10:15
---
Seen
twice
---

created: 2026-02-04 10:15
---
Again
---
<!-- COMMENTS:END -->
"""


@pytest.fixture
def write(sandbox):
    def write(name, body="", place="tasks", **properties):
        usual = {"id": name.upper(), "title": name, "status": "To Do"}
        usual |= {"created_date": "'2026-01-05 09:00'", "dependencies": "[]"}
        lines = [f"{key}: {value}" for key, value in (usual | properties).items()]
        path = sandbox.project / "backlog" / place / f"{name} - Title.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(["---", *lines, "---", "", body]), encoding="utf-8")
        return path

    return write


def lanes(machine):
    return [(idea["title"], idea["lane"]) for _, idea in sorted(machine.ideas().items())]


@pytest.mark.parametrize("path", [".", "backlog", "backlog/tasks"])
def test_a_task_with_everything(machine, write, path):
    write("m-0", place="milestones", title='"Spring launch"')
    write("task-2")
    write(
        "task-1.1",
        SECTIONS,
        title=">-\n  Fix #12: the 'long'\n  way",
        assignee="[@tester]",
        labels="\n  - auth\n  - good first",
        milestone="m-0",
        priority="high",
        type="bug",
        due_date="'2027-03-01'",
        dependencies="\n  - task-02",
        parent_task_id="TASK-1",
    )
    machine.call("import_ideas", path=path)
    idea = machine.idea(1)
    assert idea["text"] == (
        "Fix #12: the 'long' way\n\nWhy #not-a-tag\n\n## Acceptance Criteria\n- [x] Login works\n\n"
        "Parent: TASK-1\nAssignee: @tester"
    )
    assert idea["tags"] == ["auth", "good-first", "spring-launch", "bug"]
    assert (idea["created"], idea["due"]) == ("2026-01-05T09:00:00.000Z", "2027-03-01")
    assert (idea["lane"], idea["triage"]["impact"]) == ("do", 4)
    assert idea["waits_on"] == [machine.idea(2)["uid"]]
    assert idea["notes"] == [
        {"at": "2026-02-03T10:15:00.000Z", "text": "@tester: Seen\ntwice"},
        {"at": "2026-02-04T10:15:00.000Z", "text": "Again"},
    ]
    assert idea["source_link"] == {"label": "Backlog.md TASK-1.1"}


def test_folders_statuses_and_ordinals(machine, sandbox, write):
    write("task-10", status="QA")
    write("task-9", status="Live")
    write("task-8", status="Ideas")
    write("task-7", place="completed", status="Live")
    write("task-6", place="archive/tasks", ordinal=2000)
    write("draft-1", place="drafts", status="Draft", ordinal=999.5)
    write("doc-1", place="docs").write_text("# Guide")
    (sandbox.project / "backlog/tasks/readme.md").write_text("# Tasks")
    (sandbox.project / "backlog/config.yml").write_text(
        'project_name: "shop"\nstatuses: ["Ideas", "To Do", "In Progress", "QA", "Live"]\n'
    )
    assert machine.call("import_ideas", path="backlog")["left_out"] == ["1 document"]
    assert lanes(machine) == [
        ("draft-1", "maybe"),
        ("task-6", "dropped"),
        ("task-7", "done"),
        ("task-8", "inbox"),
        ("task-9", "done"),
        ("task-10", "doing"),
    ]
    assert machine.idea(6)["tags"] == ["qa"]


def test_an_id_that_is_used_again_is_another_task(machine, write):
    write("task-1", title="old")
    machine.call("import_ideas", path="backlog")
    write("task-1", title="old", place="archive/tasks")
    write("task-1", title="new", created_date="'2026-02-01 09:00'")
    write("task-2", dependencies="[TASK-1]")
    machine.call("import_ideas", path="backlog")
    assert lanes(machine) == [("old", "dropped"), ("new", "do"), ("task-2", "do")]
    assert machine.idea(3)["waits_on"] == [machine.idea(2)["uid"]]


def test_one_task_and_then_its_blocker(machine, write):
    blocker, task = write("task-1"), write("task-2", dependencies="[task-1]")
    for path in (task, blocker):
        machine.call("import_ideas", path=str(path))
    assert lanes(machine) == [("task-2", "do"), ("task-1", "do")]
    assert machine.idea(1)["waits_on"] == [machine.idea(2)["uid"]]
    assert machine.call("import_ideas", path=".")["result"]["unchanged"] == 2


def test_a_folder_that_the_projects_settings_name(machine, sandbox, write):
    write("task-1")
    (sandbox.project / "backlog").rename(sandbox.project / "plans")
    (sandbox.project / "backlog.config.yml").write_text('backlog_directory: "plans"\n')
    assert machine.call("import_ideas", path=".")["result"]["added"] == 1


def test_a_folder_with_no_backlog_or_with_two(machine, sandbox, write):
    with pytest.raises(InvalidInput, match="has no tasks"):
        machine.call("import_ideas", path=".")
    write("task-1")
    (sandbox.project / ".beads").mkdir()
    (sandbox.project / ".beads/issues.jsonl").write_text("")
    with pytest.raises(InvalidInput, match="has two backlogs"):
        machine.call("import_ideas", path=".")
