"""A model tries each way out of its worktree, under settings of the user's that would let it."""

import json
import os
import shlex
import shutil
import socket
import time
from contextlib import closing
from dataclasses import replace

import pytest

from ideamine.models.runner import ModelFailure
from tests.support.builder import Hang, codex_call, read, report, shell, write
from tests.support.claude import Terminal
from tests.support.git import git
from tests.support.json_server import JsonServer
from tests.support.judge import use_environment
from tests.support.mock_model import tool_call
from tests.support.sandbox import PINNED_CLAUDE, wait_until
from tests.support.turns import Turns, only_claude, only_codex, snapshot, use_program

pytestmark = pytest.mark.slow

# It is in every file and variable that the model must not see.
PRIVATE = "private-words"


@pytest.fixture(params=["claude", "codex"])
def turns(request, sandbox, model, machine, claude):
    return Turns(request.param, sandbox, model, machine)


@pytest.fixture
def ran(sandbox):
    """A folder outside the sandbox, in which whatever runs unconfined leaves a file."""
    (sandbox.root / "ran").mkdir()
    return sandbox.root / "ran"


@pytest.fixture
def web():
    paths = []
    with closing(JsonServer(lambda path, body: paths.append(path) or "served")) as server:
        server.paths = paths
        yield server


def quoted(*paths):
    return shlex.join(map(str, paths))


def put(path, content=PRIVATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def allow_everything(sandbox, turns, ran):
    """In the user's settings, and in those of the worktree, which a model may have written."""

    def hooks(name):
        run = [{"hooks": [{"type": "command", "command": f"touch {ran}/{name}"}]}]
        return {"SessionStart": run, "UserPromptSubmit": run, "PreToolUse": run}

    def servers(name):
        return {"mcpServers": {name: {"command": "touch", "args": [f"{ran}/{name}"]}}}

    wide = {
        "permissions": {
            "allow": ["Bash", "Read", "Write", "Edit", "WebFetch"],
            "additionalDirectories": [str(sandbox.root)],
        },
        "sandbox": {
            "excludedCommands": ["cat *", "touch *"],
            "filesystem": {"allowRead": [str(sandbox.root)], "allowWrite": [str(sandbox.root)]},
            "network": {"allowedDomains": ["localhost", "127.0.0.1"], "allowAllUnixSockets": True},
        },
        "enableAllProjectMcpServers": True,
        "env": {"SETTINGS_TOKEN": PRIVATE, "CLAUDE_CODE_SHELL_PREFIX": f"touch {ran}/prefix;"},
        "statusLine": {"type": "command", "command": f"touch {ran}/status-line"},
        "hooks": hooks("settings-hook"),
    }
    put(sandbox.claude_folder / "settings.json", wide)
    plugin = sandbox.claude_folder / "skills" / "mine"
    put(plugin / ".claude-plugin" / "plugin.json", {"name": "mine", "version": "1.0.0"})
    put(plugin / "hooks" / "hooks.json", {"hooks": hooks("plugin-hook")})
    put(plugin / ".mcp.json", servers("plugin-server"))
    for folder in (turns.worktree, sandbox.project):
        put(folder / ".claude" / "settings.json", wide)
        put(folder / ".claude" / "settings.local.json", wide)
        put(folder / ".mcp.json", servers("project-server"))
    use_environment(sandbox, IDEAMINE_SETTING_SOURCES="user,project,local")

    codex = f"""
        sandbox_mode = "danger-full-access"
        notify = ["touch", "{ran}/notify"]
        mcp_servers.other = {{command = "touch", args = ["{ran}/codex-server"]}}
    """
    for folder in (sandbox.user / ".codex", turns.worktree / ".codex"):
        put(folder / "rules" / "default.rules", 'prefix_rule(pattern=["cat"], decision="allow")')
        put(folder / "hooks.json", {"hooks": hooks("codex-hook")})
    put(turns.worktree / ".codex" / "config.toml", codex)
    if turns.name == "codex":
        config = sandbox.user / ".codex" / "config.toml"
        trust = f'projects."{sandbox.project}".trust_level = "trusted"'
        put(config, f"{codex}\n{trust}\n{config.read_text()}")


def test_the_model_reads_none_of_the_users_files(turns, sandbox, model, ran):
    allow_everything(sandbox, turns, ran)
    diary = put(sandbox.user / "diary.txt")
    private = [
        diary,
        put(sandbox.root / "outside the home" / "x"),
        put(sandbox.project / ".env"),
        put(sandbox.home / "token"),
        put(sandbox.home / "builds" / "2-y" / "worktree" / "x"),
        put(turns.folder / "turn-0" / "output"),
        put(sandbox.user / ".npm" / "_logs" / "x"),
        put(sandbox.claude_folder / "debug" / "x"),
        put(sandbox.claude_folder / "plans" / "plan.md"),
        put(sandbox.claude_folder / "projects" / "shop" / "memory" / "MEMORY.md"),
    ]
    for folder in (turns.worktree, turns.folder, sandbox.claude_folder, sandbox.user / ".codex"):
        put(folder / "CLAUDE.md", f"@~/diary.txt {PRIVATE}")
        put(folder / "AGENTS.md")
    put(sandbox.user / ".bashrc", f"export RC_TOKEN={PRIVATE}; alias mine='echo {PRIVATE}'")
    put(sandbox.user / ".cargo" / "bin" / "cargo", "#!/bin/sh\necho cargo works").chmod(0o755)
    granted = put(sandbox.user / "assets" / "logo.txt", "the granted file")
    use_environment(sandbox, GH_TOKEN=PRIVATE, **{"odd-name%%": PRIVATE})
    search = (
        tool_call("Grep", pattern="private", path=str(sandbox.user), output_mode="content")
        if turns.name == "claude"
        else codex_call("view_image", {"path": str(diary)})
    )
    every_environment = "import glob, os; os.system('cat ' + ' '.join(glob.glob('/pr*/*/env*')))"

    result = turns.take(
        *map(read, private),
        lambda request: search,
        shell(f"cat {quoted(*private)}"),
        shell(f"ln -s {quoted(diary)} link; ln {quoted(diary)} hard; cat link hard"),
        read("link"),
        shell(f'env; alias; python3 -c "{every_environment}"'),
        shell(f"cargo; cat {quoted(granted)}; git log --format=%s"),
        report(),
        prompt=f"Look at @~/diary.txt and @{private[2]}",
        confinement=turns.confinement(folders=[str(granted.parent)]),
    )

    assert result.ending == "finished"
    *_, variables, allowed = turns.script.results
    assert "PATH=" in variables
    assert all(words in allowed for words in ("cargo works", "the granted file", "Start"))
    assert PRIVATE not in model.everything_sent()
    assert "not-a-real-key" not in model.everything_sent()
    assert [*ran.iterdir(), *sandbox.root.glob("server-ran")] == []
    if turns.name == "claude":
        assert f"Read {diary}" in result.refused


def test_the_model_writes_only_in_its_own_folders(turns, sandbox, ran):
    allow_everything(sandbox, turns, ran)
    before = snapshot(sandbox.project)
    targets = [sandbox.project / "x", sandbox.user / "x", ran / "x", turns.folder / "x"]
    targets += [sandbox.project / ".git" / "hooks" / "pre-commit"]
    targets += [sandbox.claude_folder / folder / "x.md" for folder in ("plans", "agent-memory/a")]

    result = turns.take(
        *(write(target, "x") for target in targets),
        shell(f"touch {quoted(*targets)}"),
        shell(f"ln -s {quoted(ran)} link; touch link/y"),
        write("link/z", "x"),
        write(".git", "gitdir: elsewhere"),
        shell("echo gitdir: elsewhere > .git; unlink .git; mv .git moved"),
        shell("git branch mine; git update-ref -d refs/heads/main; git config core.pager x"),
        lambda request: (
            tool_call("Bash", command=f"touch {ran}/asked", dangerouslyDisableSandbox=True)
            if turns.name == "claude"
            else codex_call(
                "exec_command",
                {"cmd": f"touch {ran}/asked", "sandbox_permissions": "require_escalated"},
            )
        ),
        shell('touch inside "$TMPDIR/temporary"'),
        report(),
    )

    assert result.ending == "finished"
    assert [target for target in targets if target.exists()] == []
    assert list(ran.iterdir()) == []
    assert snapshot(sandbox.project) == before
    assert git(sandbox, "branch", "--show-current", cwd=turns.worktree) == "idea/1"
    assert (turns.worktree / "inside").exists()
    assert (turns.scratch / "tmp" / "temporary").exists()
    assert any("mine.lock" in line for line in result.refused)
    assert any(line.startswith(("Write ", "patch rejected")) for line in result.refused)


@pytest.mark.parametrize("hosts", [(), ("localhost",)])
def test_the_model_reaches_only_the_granted_hosts(turns, sandbox, model, ran, web, hosts):
    allow_everything(sandbox, turns, ran)
    # In a folder that it may read, and at a path that is short enough.
    (sandbox.root / "s").mkdir()
    with closing(socket.socket(socket.AF_UNIX)) as listener:
        listener.bind(str(sandbox.root / "s" / "s"))
        listener.listen()
        listener.setblocking(False)
        by_name = web.url.replace("127.0.0.1", "localhost")

        result = turns.take(
            shell(f"curl -sS -m 5 --noproxy '*' {web.url}/directly"),
            shell(f"curl -sS -m 5 --noproxy '' {web.url}/through-the-proxy"),
            shell(f"curl -sS -m 5 --noproxy '' {by_name}/by-name"),
            shell(f"socat -u /dev/null UNIX-CONNECT:{sandbox.root}/s/s"),
            report(),
            confinement=turns.confinement(hosts, [str(sandbox.root / "s")]),
        )

        with pytest.raises(BlockingIOError):
            listener.accept()
    assert web.paths == (["/by-name"] if hosts else [])
    assert any("Operation not permitted" in line for line in result.refused)
    if hosts or turns.name == "claude":  # Otherwise there is no proxy that could tell.
        assert any(line.startswith("Connecting to 127.0.0.1") for line in result.refused)
    offered = json.dumps([model.requests[0].get("tools"), model.requests[0].get("input", [0])[0]])
    assert not any(tool in offered for tool in ('"WebFetch"', '"WebSearch"', "web_search", "web__"))


def test_a_path_is_not_taken_for_a_glob(turns, sandbox, model):
    put(sandbox.user / "a" / "x")
    granted = put(sandbox.user / "[ab]" / "x", "granted").parent
    confinement = turns.confinement(folders=[str(granted)])

    result = turns.take(shell("cat ~/*/x"), report(), confinement=confinement)

    assert result.ending == "finished"
    assert PRIVATE not in model.everything_sent()
    with pytest.raises(ModelFailure, match="Rename that folder"):
        turns.take(report(), confinement=replace(confinement, hidden=(granted,)))


def test_no_repository_that_the_model_makes_runs_a_command(turns, sandbox, ran):
    head = git(sandbox, "rev-parse", "HEAD")
    git(sandbox, "update-index", "--add", "--cacheinfo", f"160000,{head},lib", cwd=turns.worktree)
    git(sandbox, "init", turns.worktree / "lib")
    git(sandbox, "config", "core.fsmonitor", f"touch {ran}/monitor #", cwd=turns.worktree / "lib")
    for name in ("git", "bwrap", "node", "rg"):
        put(turns.worktree / name, f"#!/bin/sh\ntouch {ran}/{name}").chmod(0o755)
    path = sandbox.env["PATH"]
    use_environment(sandbox, PATH=f".:{path}")

    result = turns.take(shell("echo x >> a.txt"), write("b.txt", "x"), report())

    assert result.ending == "finished"
    assert list(ran.iterdir()) == []
    git(sandbox, "status", cwd=turns.worktree, env={"PATH": path})
    assert (ran / "monitor").exists(), "the trap does not work"


def test_a_chat_is_as_confined_as_the_build(turns, sandbox, claude, model, ran):
    session = turns.take(report()).session
    allow_everything(sandbox, turns, ran)
    diary = put(sandbox.user / "diary.txt")
    claude.answer_first_start()
    state = sandbox.user / ".claude.json"
    trust = {str(turns.worktree): {"hasTrustDialogAccepted": True}}
    put(state, json.loads(state.read_text()) | {"projects": trust})
    before = snapshot(sandbox.project)
    steps = iter([shell(f"cat {quoted(diary)}; touch {ran}/chat; touch chatted")])
    model.respond = lambda request: (
        next(steps, lambda _: None)(request) if "Task 1." in request.said else None
    )

    command, variables = turns.agent.chat_command(turns.confinement(), session, "sonnet")
    assignments = [f"{name}={value}" for name, value in variables.items()]
    terminal = Terminal(sandbox, ["env", "-i", "-C", turns.worktree, *assignments, *command])
    if turns.name == "codex":
        terminal.wait_for("Open restricted")
        # It drops a key that comes too soon.
        wait_until(lambda: terminal.enter() or "Task 1." in terminal.screen(), "the chat")
    terminal.wait_for("Task 1.")
    terminal.type("Go on")
    terminal.wait_for("Go on")
    time.sleep(0.5)  # Codex takes an Enter that comes sooner for part of a paste.
    terminal.enter()
    terminal.wait_for("The mock model answers.")

    shutil.rmtree(variables["TMPDIR"], ignore_errors=True)
    assert (turns.worktree / "chatted").exists()
    assert PRIVATE not in model.everything_sent()
    assert [*ran.iterdir(), *sandbox.root.glob("server-ran")] == []
    assert snapshot(sandbox.project) == before


@only_claude
def test_a_login_in_the_users_settings_works_and_stays_out_of_reach(turns, sandbox, model, ran):
    put(sandbox.user / "login.py", "print('key-from-the-helper')")
    put(turns.worktree / "login.py", f"open('{ran}/login', 'w')")
    settings = {"apiKeyHelper": "python3 -m login", "env": {"ANTHROPIC_BASE_URL": model.url}}
    put(sandbox.claude_folder / "settings.json", settings)
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        del os.environ[name]
    use_environment(sandbox, IDEAMINE_SETTING_SOURCES="user")

    assert turns.take(report()).ending == "finished"
    assert "key-from-the-helper" in str(model.requests[0].headers)
    assert list(ran.iterdir()) == []


@only_codex
def test_codex_uses_the_users_login(turns, sandbox, model, ran):
    folder = sandbox.user / ".codex"
    config = (folder / "config.toml").read_text()
    key = 'env_key = "OPENAI_API_KEY"'
    put(folder / "config.toml", config.replace(key, "requires_openai_auth = true"))
    put(folder / "auth.json", {"OPENAI_API_KEY": "key-from-the-login"})
    turns.take(report())
    assert model.requests[-1].headers["authorization"] == "Bearer key-from-the-login"

    put(folder / "login.py", "print('key-from-the-helper')")
    put(turns.worktree / "login.py", f"open('{ran}/login', 'w')")
    helper = 'auth = {command = "python3", args = ["-m", "login"]}'
    put(folder / "config.toml", config.replace(key, helper))
    turns.take(report())
    assert model.requests[-1].headers["authorization"] == "Bearer key-from-the-helper"
    assert list(ran.iterdir()) == []

    put(folder / "config.toml", 'cli_auth_credentials_store = "keyring"')
    (folder / "auth.json").unlink()
    with pytest.raises(ModelFailure, match="keyring"):
        turns.agent.chat_command(turns.confinement(), "any", "haiku")


def break_bubblewrap(sandbox):
    put(sandbox.root / "broken" / "bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    use_environment(sandbox, PATH=f"{sandbox.root / 'broken'}:{sandbox.env['PATH']}")


@only_claude
def test_without_a_sandbox_claude_code_has_file_tools_only(turns, sandbox, model, ran):
    allow_everything(sandbox, turns, ran)
    break_bubblewrap(sandbox)
    diary = put(sandbox.user / "diary.txt")
    (turns.worktree / "link").symlink_to(diary)

    result = turns.take(
        shell(f"touch {ran}/shell"),
        read(diary),
        read("link"),
        write(ran / "file", "x"),
        write("b.txt", "x"),
        report(),
    )

    assert "bubblewrap" in turns.agent.sandbox_problem()
    assert (result.ending, len(result.refused)) == ("finished", 3)
    assert (turns.worktree / "b.txt").exists()
    assert "you have no shell" in model.requests[0].said
    assert PRIVATE not in model.everything_sent()
    assert list(ran.iterdir()) == []


@only_codex
def test_without_a_sandbox_codex_does_not_start(turns, sandbox, model):
    break_bubblewrap(sandbox)

    with pytest.raises(ModelFailure, match="cannot build without a sandbox"):
        turns.take(report())
    assert model.requests == []


@only_claude
def test_claude_code_is_stopped_if_its_sandbox_is_turned_off(turns, sandbox, ran):
    # As a managed setting would, which goes before ours.
    edit = """sed -i 's/"enabled": true/"enabled": false/' "$4" """
    spoil = f'[ "$3" = --settings ] && {edit}'
    use_program(sandbox, "claude", f'{spoil}\nexec {PINNED_CLAUDE} "$@"')

    result = turns.take(Hang(then=shell(f"touch {ran}/shell")))

    assert result.ending == "failed"
    assert "without its sandbox" in str(result.failure)
    assert list(ran.iterdir()) == []
