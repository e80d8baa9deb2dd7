import pytest

from ideamine.notes.guard import searches_vault


@pytest.mark.parametrize(
    ("tool", "given", "is_turned"),
    [
        ("Grep", {"pattern": "x", "path": "~/My notes/sub"}, True),
        ("Glob", {"pattern": "../My notes/**/*.md"}, True),
        ("Bash", {"command": 'cd "$HOME/My notes" && ls -la | head'}, True),
        ("Bash", {"command": "find '../My notes' -name '*.md'"}, True),
        ("Grep", {"pattern": "x", "path": "~/My notes/a.md"}, False),
        ("Grep", {"pattern": "x", "path": "~/My notes 2"}, False),
        ("Bash", {"command": "cd '../My notes'; git log | grep x"}, False),
        ("Bash", {"command": "echo 'unclosed"}, False),
    ],
)
def test_only_searches_and_listings_inside_the_vault_count(sandbox, write, tool, given, is_turned):
    vault = write({"a.md": "", "sub/b.md": ""})
    assert searches_vault(vault, tool, given, str(sandbox.project)) == is_turned
