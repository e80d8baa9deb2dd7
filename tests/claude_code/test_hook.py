"""The installed hook script, as Claude Code runs it."""

import json
import signal
import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock

from ideamine.base.files import delete_file
from tests.support.machine import Machine
from tests.support.sandbox import IDEAMINE, tool, wait_until

ANY_SCRIPT = "抹茶 идея café 🍨"


@pytest.fixture(autouse=True)
def _connected(sandbox):
    """In this process, since on Windows no command can be forked."""
    with closing(Machine(sandbox.home)) as machine:
        machine.call("install")


def without_the_package(sandbox):
    command = sandbox.hook_command()
    command[command.index("-P") - 1] = "/removed/bin/python"
    return command


def test_each_command_has_its_reply(sandbox, server):
    sandbox.add_samples()
    for prompt, reply in [
        ("/idea - one\n- two", "💡 Saved 2 ideas: #18, #19  (5 in inbox)"),
        ("  /IDEAMINE:Idea\nthree", "💡 Saved #20 · three  (6 in inbox)"),
        ("/idea", "Usage: /idea TEXT"),
        ("/ideas", "DO (best first)\n  #7   haiku  XS ▲3  Add a miles setting  · bike-log"),
        ("/ideas-ls done", "[showing: done]"),
        ("/ideas-ls -a here", "[showing: all, here]\n\nINBOX (untriaged)\n  #20  three\n"),
        ("/ideas-ls soon", "'soon' is not a lane"),
        ("/ideas-cat #10, 4", "dup of   #4"),
        ("/ideas-cat 6 99", "No idea #6, #99."),
        ("/ideas-done 20 it  works", "✓ #20 three → done (note added)"),
        ("/ideas-done", "Usage: /ideas-done NUMBER"),
        ("/ideas-reopen 10", "→ do"),
        ("/ideas-rm 18", "✗ Removed #18 · one"),
        ("/ideas-undo", "Undid the removal of #18"),
        ("/ideas-find frost night", "#10"),
        ("/ideas-find", "Usage: /ideas-find WORDS"),
    ]:
        assert reply in sandbox.prompt(prompt), prompt


@pytest.mark.real_starts
@pytest.mark.parametrize("app_runs", [True, False])
def test_other_prompts_pass(sandbox, app_runs):
    if app_runs:
        sandbox.serve()
    for prompt in [
        "hello",
        "an /idea within",
        "/ideal x",
        "/ideas which is quick?",
        "/ideas-go",
        "",
    ]:
        assert sandbox.prompt(prompt) is None, prompt
    assert sandbox.ideas() == {}


@pytest.mark.real_starts
def test_the_reply_blocks_the_prompt_and_suppresses_it(sandbox):
    result = sandbox.run("hook", stdin=sandbox.payload("/idea one"))
    assert json.loads(result.stdout) == {
        "decision": "block",
        "reason": "💡 Saved #1 · one  (1 in inbox)",
        "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True},
    }


@pytest.mark.parametrize("app_runs", [True, False])
def test_nothing_that_goes_wrong_blocks_an_ordinary_prompt(sandbox, app_runs):
    sandbox.home.mkdir(exist_ok=True)
    (sandbox.home / "archive.db").write_bytes(b"junk" * 999)
    if app_runs:
        sandbox.serve()
    hook, hello = sandbox.hook_command(), sandbox.payload("hello")
    compaction = json.dumps({"hook_event_name": "PreCompact", "prompt": "/idea x"})
    attempts = [(hook[:4], hello), (without_the_package(sandbox), hello)]
    attempts += [([IDEAMINE, "hook", "--unknown", "arguments"], hello)]
    for stdin in [hello, compaction, b"", b"\xff/idea{", b'["/idea"]', b'{"prompt": ["/idea"]}']:
        attempts += [(hook, stdin), ([*sandbox.command(), "hook"], stdin)]
    for command, stdin in attempts:
        result = sandbox.execute(command, stdin=stdin)
        assert (result.returncode, result.stdout) == (0, ""), (command, stdin)
    assert not (sandbox.home / "spool").exists()


def test_with_the_package_removed_an_idea_is_kept_and_added_later(sandbox):
    result = sandbox.execute(without_the_package(sandbox), stdin=sandbox.payload("/idea one"))
    assert "kept, and will be added" in json.loads(result.stdout)["reason"]
    idea = sandbox.ideas()[1]
    assert (idea["text"], idea["project"], idea["source"]) == ("one", str(sandbox.project), "hook")


def test_with_a_damaged_archive_the_running_app_keeps_the_idea_and_recovers(sandbox):
    sandbox.home.mkdir(exist_ok=True)
    (sandbox.home / "archive.db").write_bytes(b"junk" * 999)
    sandbox.serve()
    assert "kept and will be added" in sandbox.prompt("/idea one")
    assert "ideamine doctor" in sandbox.prompt("/ideas")
    delete_file(sandbox.home / "archive.db")  # The app's timers keep trying to open it.
    assert [idea["text"] for idea in sandbox.ideas().values()] == ["one"]


def test_where_nothing_can_be_written_the_reply_gives_the_text_back(sandbox):
    (sandbox.root / "file").touch()
    reply = sandbox.prompt("/idea my only copy", env={"IDEAMINE_HOME": f"{sandbox.root}/file/home"})
    assert "my only copy" in reply
    assert "Saved" not in reply


@pytest.mark.posix
def test_an_app_that_answers_too_late_does_not_save_a_second_time(sandbox, server):
    server.call("add", text="first")
    wait_until((sandbox.home / "ideas.json").exists, "the app to be idle")
    server.process.send_signal(signal.SIGSTOP)
    reply = sandbox.prompt("/idea while it hangs")
    assert sandbox.prompt("hello") is None
    server.process.send_signal(signal.SIGCONT)

    assert "Saved #2" in reply or "kept" in reply
    wait_until(lambda: server.call("status")["last_hook"])
    sandbox.run("quit")
    assert [idea["text"] for idea in sandbox.ideas().values()] == ["while it hangs", "first"]


def test_a_stranger_on_a_dead_apps_port_is_sent_nothing(sandbox, server):
    server.kill()
    with socket.create_server(("127.0.0.1", server.port)) as stranger:
        assert "Saved #1" in sandbox.prompt("/idea one")
        sandbox.run("add", "two")
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_a_reply_without_the_proof_is_not_trusted(sandbox):
    class Impostor(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = b'{"ok": true, "message": "Saved #99", "reason": "Saved #99"}'
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    sandbox.home.mkdir(exist_ok=True)
    with HTTPServer(("127.0.0.1", 0), Impostor) as impostor, FileLock(sandbox.home / "owner.lock"):
        threading.Thread(target=impostor.serve_forever, daemon=True).start()
        owner = {"port": impostor.server_port, "token": "t", "proof": "p", "pid": 0, "kind": "tray"}
        (sandbox.home / "owner.json").write_text(json.dumps(owner, indent=2))
        replies = sandbox.prompt("/idea one"), sandbox.run("add", "two").stdout
        impostor.shutdown()
    (sandbox.home / "owner.json").unlink()
    assert [reply[:10] for reply in replies] == ["💡 Saved #1", "💡 Saved #2"]


def test_past_the_request_limit_the_text_is_kept_and_prompts_still_pass(sandbox, server):
    text = "long " * 500_000
    assert sandbox.prompt(text) is None
    assert "100,000 characters" in sandbox.prompt(f"/idea {text}")
    assert [kept.read_text() for kept in (sandbox.home / "refused").iterdir()] == [text]


@pytest.mark.posix
@pytest.mark.parametrize("locale", ["C", "en_US.CP1252", "zh_CN.GBK"])
def test_every_script_survives_the_pipes_in_any_locale(sandbox, locale):
    if locale != "C":
        charset = locale.partition(".")[2]
        compiled = [tool("localedef"), "-c", "-i", "en_US", "-f", charset, sandbox.root / locale]
        sandbox.execute(compiled)
        assert (sandbox.root / locale / "LC_CTYPE").exists()
    # Python reads paths in the locale's encoding, so this home has a name that all of them share.
    plain = sandbox.root / "plain"
    plain.mkdir()
    sandbox.project, sandbox.claude_folder = plain, plain / ".claude"
    sandbox.env |= {"HOME": str(plain), "IDEAMINE_HOME": str(plain / "ideas"), "LC_ALL": locale}
    sandbox.env |= {"LOCPATH": str(sandbox.root), "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    sandbox.run("install")

    assert ANY_SCRIPT in sandbox.prompt(f"/idea {ANY_SCRIPT}")
    assert ANY_SCRIPT in sandbox.run("add", "-", stdin=ANY_SCRIPT).stdout
    assert sandbox.run("export").stdout.count(ANY_SCRIPT) == 4
    assert [idea["text"] for idea in sandbox.ideas().values()] == [ANY_SCRIPT] * 2


def test_on_its_way_to_the_app_it_imports_next_to_nothing(sandbox, server):
    python, *arguments = sandbox.hook_command()
    bare = sandbox.execute([python, "-X", "importtime", "-I", "-S", "-c", "pass"])
    hook = sandbox.execute(
        [python, "-X", "importtime", *arguments], stdin=sandbox.payload("/idea x")
    )

    def modules(result):
        return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}

    assert "Saved #1" in hook.stdout
    assert modules(hook) - modules(bare) <= {"hook_script", "_socket", "fcntl", "msvcrt"}


@pytest.mark.parametrize("prompt", ["/idea cache the rates", "why does the deploy fail?"])
def test_a_prompt_that_is_answered_with_no_app_loads_no_shell_parser(sandbox, prompt):
    verbose = {"PYTHONVERBOSE": "1", "IDEAMINE_MEMORY": "on"}
    imports = sandbox.run("hook", stdin=sandbox.payload(prompt), env=verbose).stderr
    assert "ideamine.app.dispatch" in imports
    assert "ideamine.base.shell.parser" not in imports


def test_an_ordinary_prompt_is_stored_nowhere_but_its_project_is_suggested(sandbox, server):
    sandbox.prompt("my key is sk-ant-planted-0123456789")
    assert server.call("suggestions")["chat_project"] == str(sandbox.project)
    assert server.call("status")["last_hook"]["detail"] == str(sandbox.project)
    sandbox.run("quit")
    files = [path for path in sandbox.home.rglob("*") if path.is_file()]
    assert not any(b"planted" in path.read_bytes() for path in files)


def test_ideas_web_starts_a_server_that_off_ends(sandbox):
    link = sandbox.prompt("/ideas-web")
    assert f"http://127.0.0.1:{sandbox.owner()['port']}/#/?code=" in link
    assert sandbox.prompt("/ideas-web off") == "ideamine web: stopped."
    wait_until(lambda: sandbox.owner() is None, "the server to end")
    assert sandbox.prompt("/ideas-web off") == "ideamine web: not running."
