import json
import sys

import pytest

from tests.support.claude import Terminal
from tests.support.sandbox import IDEAMINE, SAMPLE_IDEAS


@pytest.mark.parametrize("app_runs", [pytest.param(True, marks=pytest.mark.real_starts), False])
def test_a_days_commands(sandbox, app_runs):
    if app_runs:
        sandbox.serve()
    for arguments, output in [
        (["import", "ideas", SAMPLE_IDEAS], "15 added"),
        (["add", "support", "-v", "and", "--dry-run", "#cli"], "#18 · support -v and --dry-run  ("),
        (["ls", "here"], "INBOX (untriaged)\n  #18  support -v and --dry-run\n\n"),
        (["edit", "18", "--title", "Flags", "--tags", "a, b", "--lane", "do"], "Flags → do"),
        (["next"], "#18 Flags"),
        (["start", "18"], "→ doing"),
        (["note", "#18", "half", "way"], "(note added)"),
        (["done", "18", "shipped"], "→ done (note added)"),
        (["reopen", "18"], "→ do"),
        (["drop", "18"], "→ dropped"),
        (["cat", "18"], "tags     #a #b"),
        (["find", "--dry-run"], "dropped #18"),
        (["rm", "18"], "Removed #18"),
        (["ls", "removed"], "REMOVED\n  #18"),
        (["undo"], "Undid the removal"),
        (["export", "ideas.md"], "Wrote 16 ideas"),
        (["status"], "Read ideas.json: 15 added"),
    ]:
        assert output in sandbox.run(*arguments).stdout, arguments
    assert "### #18 Flags" in (sandbox.project / "ideas.md").read_text()


def test_json_gives_the_records_of_ideas_json_with_their_lane(sandbox):
    sandbox.add_samples()
    listed = sandbox.ideas()
    for record in json.loads(SAMPLE_IDEAS.read_bytes())["ideas"]:
        assert listed[record["id"]].items() >= record.items()
    assert [idea["lane"] for idea in sandbox.json("find", "frost")["ideas"]] == ["skip", "do"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["frobnicate"], b"", "No such command"),
        (["triage"], b"", "Did you mean 'sort'"),
        (["serach", "x"], b"", "Did you mean 'search'"),
        (["add"], b"", "Missing argument"),
        (["add", "-"], b" \n", "needs some text"),
        (["add", "-"], b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        (["done", "7"], b"", "No idea #7"),
        (["edit", "7", "--titel", "x"], b"", "No such option"),
        (["import", "ideas", "missing.json"], b"", "No such file"),
        (["export", "missing/ideas.md"], b"", "No such folder"),
    ],
)
def test_a_failure_is_one_line_on_stderr(sandbox, arguments, stdin, cause):
    result = sandbox.run(*arguments, stdin=stdin, check=False)
    assert (result.returncode != 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("typed", "text", "tags"),
    [
        ("make the --help output shorter", "make the --help output shorter", []),
        ("add a --tag option to ls --tag a,b", "add a --tag option to ls", ["a", "b"]),
        ("--tag=cli support --json in export", "support --json in export", ["cli"]),
    ],
)
def test_options_in_the_middle_of_a_text_are_text(sandbox, typed, text, tags):
    (idea,) = sandbox.json("add", *typed.split())["ideas"]
    assert (idea["text"], idea["tags"]) == (text, tags)


def test_several_numbers_move_several_ideas_and_are_no_note(sandbox):
    sandbox.add_samples()
    assert "3 ideas: #14, #15, #16 → done\n" in sandbox.run("done", "14,", "#15", "16").stdout
    assert (
        sandbox.json("reopen", "14", "fails", "in", "2")["ideas"][0]["notes"][0]["text"]
        == "fails in 2"
    )


def test_stdin_takes_a_list_as_windows_saves_it(sandbox):
    saved = sandbox.json("add", "-", "--no-project", stdin="\ufeff•\tone\r\n•\ttwo\r\n")
    assert [(i["text"], i["project"]) for i in saved["ideas"]] == [("one", None), ("two", None)]


def test_stored_text_cannot_drive_the_terminal(sandbox):
    text = "red \x1b[31m and a title \x1b]0;x\x07 \x9b2J"
    outputs = [sandbox.run(*words).stdout for words in (["add", text], ["cat", "1"], ["export"])]
    assert not set("\x1b\x07\x9b") & set("".join(outputs))
    assert sandbox.ideas()[1]["text"] == text


def test_edit_opens_the_editor_and_keeps_text_that_it_cannot_save(sandbox):
    sandbox.run("add", "dark mode")
    sandbox.run("edit", "1", env={"EDITOR": "sed -i s/dark/light/"})
    assert sandbox.ideas()[1]["text"] == "light mode"
    assert list((sandbox.root / "tmp").iterdir()) == []

    too_long = f"{sys.executable} -c \"import sys; open(sys.argv[1], 'w').write('x' * 200000)\""
    failed = sandbox.run("edit", "1", env={"EDITOR": too_long}, check=False)
    (kept,) = (sandbox.root / "tmp").iterdir()
    assert str(kept) in failed.stderr


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_purge_leaves_the_text_in_no_file_but_older_backups(sandbox, app_runs):
    sandbox.add_samples()
    sandbox.run("add", "xylophonist plan #zebracorn")
    if app_runs:
        sandbox.serve()
    sandbox.run("note", "18", "quixotically")
    sandbox.run("edit", "18", "jukeboxing")
    sandbox.run("find", "jukeboxing")

    reply = sandbox.run("rm", "18", "--purge").stdout

    assert f"except older backups in {sandbox.home / 'backups'}" in reply
    files = [p for p in sandbox.root.rglob("*") if p.is_file() and p.parent.name != "backups"]
    assert {"archive.db", "index.db", "ideas.json", "ideas.json.bak"} <= {p.name for p in files}
    for word in (b"lophonist", b"bracorn", b"xotically", b"keboxing"):
        assert [path.name for path in files if word in path.read_bytes()] == [], word
    assert "Saved #19" in sandbox.run("add", "the number is not used again").stdout


def test_a_command_that_reaches_the_app_loads_none_of_its_weight(sandbox, server):
    result = sandbox.execute([sys.executable, "-X", "importtime", IDEAMINE, "add", "one"])
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Saved #1" in result.stdout
    assert not loaded & {"pydantic", "flask", "rich", "webview", "pystray", "PIL", "regex"}


def test_in_a_terminal_install_offers_to_switch(sandbox):
    sandbox.claude_folder.mkdir()
    settings = sandbox.claude_folder / "settings.json"
    settings.write_text('{"enabledPlugins": {"ideamine@ideamine": true}}')
    terminal = Terminal(sandbox, ["sh", "-c", "ideamine install; read line"])
    terminal.wait_for("Turn it off")
    terminal.enter()
    terminal.wait_for("16 tools without asking")
    terminal.enter()
    terminal.wait_for("Connected to Claude Code")
    assert "idea_add" in settings.read_text()
    assert "ideamine@" not in settings.read_text()


def test_a_file_that_ends_early_is_not_taken_for_ctrl_c(sandbox):
    code = """if True:
        import pickle
        from ideamine.__main__ import main
        from ideamine.client import Client
        Client.call = lambda *arguments: pickle.loads(b"")
        main()
    """
    result = sandbox.execute([sys.executable, "-c", code, "ls"])
    assert (result.returncode, "unexpectedly (EOFError" in result.stderr) == (1, True)
