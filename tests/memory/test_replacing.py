"""No statement is lost to a guess, and each replacement is said, listed and can be undone."""

import pytest

BOTH_STAY = [
    ("Always run the unit tests before committing",
     "Never run the integration tests before committing"),
    ("Use 2 spaces for indentation in YAML files", "Use 4 spaces for indentation in Python files"),
    ("Always use pnpm", "Never use pnpm in CI"),
    ("Never force push to main", "Never push to main"),
    ("Keep order logs for 30 days", "Keep audit logs for 365 days"),
    ("The staging API times out after 30 seconds", "The production API times out after 10 seconds"),
    ("Always squash commits before merging", "Never squash commits before review"),
    ("Always run the linter before pushing", "Always run the linter after pushing"),
    ("Always run git push", "Never run git push --force"),
    ("Never use port 3000", "Never use port 3001"),
    ("Python 3.11 breaks the build", "Python 3.12 breaks the build"),
    ("The tests fail on Node 18", "The tests fail on Node 20"),
    ("Convert CSV to JSON", "Convert JSON to CSV"),
    ("Always connect over https", "Never connect over http"),
    ("Use Redis for sessions", "Use Postgres for orders"),
    ("Write the parser in C", "Write the parser in C++"),
    ("Use pnpm, not npm", "Use pnpm, not yarn"),
    ("Use Docker for deployment", "Use Terraform for deployment"),
    ("Use tabs - in Go files", "Use spaces - in Python files"),
    ("Limit functions to 50 lines", "Limit functions to 80 columns"),
    ("Never use git branch -D", "Always use git branch -d"),
    ("Never use the `a` flag", "Never use the `i` flag"),
    ("Never use ?. in templates", "Never use ?? in templates"),
]  # fmt: skip
REPLACED = [
    ("Always squash commits when merging", "Never squash commits when merging"),
    ("Always use npm for installs", "From now on use pnpm for installs, not npm"),
    ("I prefer tabs over spaces", "I prefer spaces over tabs"),
    ("Always wrap lines at 80 columns", "Always wrap lines at 100 columns"),
    ("Use 2 spaces for indentation in YAML files", "Use 4 spaces for indentation in YAML files"),
    ("Keep order logs for 30 days", "Keep order logs for 1 year"),
    ("The database listens on port 5433", "The database listens on port 6543"),
    ("Always use tabs for indentation", "Always use spaces for indentation"),
    ("Always use npm", "From now on use pnpm"),
    ("Use Redis for sessions", "Use Postgres for sessions"),
    ("Always run migrations before seeds", "Always run seeds before migrations"),
]


def holding(machine, kind):
    listed = machine.call("rules")["rules"] if kind == "rule" else machine.call("focus")["entries"]
    return {entry["text"] for entry in listed}


def state_each(machine, kind, texts, project):
    machine.folder = f"/projects/{project}"
    return [machine.call("remember", kind=kind, text=text) for text in texts]


@pytest.mark.parametrize("kind", ["rule", "decision"])
def test_statements_about_different_things_both_stay_in_either_order(sandbox, machine, kind):
    sandbox.add_model()
    for project, pair in enumerate([*BOTH_STAY, *map(reversed, BOTH_STAY)]):
        replies = state_each(machine, kind, texts := list(pair), project)
        assert [(each["entry"]["text"], each["replaced"]) for each in replies] == [
            (text, []) for text in texts
        ]


@pytest.mark.parametrize(("kind", "command"), [("rule", "rules"), ("learning", "focus")])
def test_another_word_on_the_very_same_thing_replaces_it_and_says_so(machine, kind, command):
    for project, (first, second) in enumerate(REPLACED):
        old, new = state_each(machine, kind, (first, second), project)
        assert f'It replaces "{first}". `ideamine {command} --restore' in new["message"]
        listed = machine.call(command)["replaced"][0]
        assert (listed["id"], listed["text"], listed["by"]) == (old["entry"]["id"], first, second)


@pytest.mark.parametrize("is_for_all", [False, True])
def test_a_replacement_is_undone_for_good(sandbox, machine, is_for_all):
    first, second = REPLACED[0]
    old = machine.call("remember", kind="rule", text=first, everywhere=is_for_all)["entry"]["id"]
    assert "replaces" in machine.call("remember", kind="rule", text=second)["message"]
    sandbox.run("rules", "--restore", old)
    machine.call("remember", kind="rule", text=second)
    machine.call("memory", on=True)
    told = machine.call("chat_started", caller={"session": "one"})["message"]
    assert (first in told, second in told, machine.call("rules")["replaced"]) == (True, True, [])


def test_a_repeat_keeps_every_reason(machine):
    machine.call("remember", text="Use pnpm", why="it is quick")
    machine.call("remember", text="Use pnpm, not npm", why="one lock file")
    entry = machine.call("remember", text="use pnpm.")["entry"]
    assert (entry["text"], entry["detail"]) == ("Use pnpm, not npm", "it is quick; one lock file")
    assert holding(machine, "decision") == {entry["text"]}


def test_the_user_is_told_once_of_what_claude_has_replaced(machine):
    machine.call("memory", on=True)
    machine.call("remember", text="Use Redis for sessions")
    machine.call("remember", text="Use Postgres for sessions", caller={"source": "mcp"})
    shown = [
        machine.call("chat_prompted", prompt="go on", caller={"session": "one"})["for_the_user"]
        for _ in range(2)
    ]
    assert ('replaced "Use Redis for sessions"' in shown[0], shown[1]) == (True, "")
