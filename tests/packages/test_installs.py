"""A wheel, and pip and pipx with a git URL, each work away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from build_installer import build_wheel
from tests.support.builder import Script, report, write
from tests.support.claude import Claude
from tests.support.git import git, start_repository
from tests.support.sandbox import REPOSITORY, tool
from tests.support.workshop import CHECK

# Taken before the sandbox replaces it: pip needs this machine's way to reach its index.
INSTALLERS_ENVIRONMENT = os.environ | {
    "PIP_CONSTRAINT": str(REPOSITORY / "packaging/constraints.txt")
}


def install(*command, **variables):
    subprocess.run(command, env=INSTALLERS_ENVIRONMENT | variables, check=True, capture_output=True)


def git_url(sandbox):
    """Of a repository that holds the checkout as it is now, committed or not."""
    source, program = sandbox.root / "source", tool("git")
    subprocess.run([program, "init", "-q", source], check=True)
    there = [program, f"--git-dir={source}/.git", f"--work-tree={REPOSITORY}"]
    subprocess.run([*there, "add", "-A"], check=True)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*there, *author, "commit", "-qm", "All"], check=True)
    return f"git+{source.as_uri()}"


def with_pip(sandbox, what):
    venv.create(folder := sandbox.root / "venv", symlinks=True)
    install(sys.executable, "-m", "pip", "--python", folder, "install", "--no-compile", what)
    return folder / "bin/ideamine"


def from_a_wheel(sandbox):
    return with_pip(sandbox, build_wheel(sandbox.root / "source", env=INSTALLERS_ENVIRONMENT))


def from_git_with_pip(sandbox):
    return with_pip(sandbox, git_url(sandbox))


def from_git_with_pipx(sandbox):
    places = {f"PIPX_{kind}": str(sandbox.root / kind) for kind in ("HOME", "BIN_DIR", "MAN_DIR")}
    install(sys.executable, "-m", "pipx", "install", git_url(sandbox), **places)
    return sandbox.root / "BIN_DIR" / "ideamine"


@pytest.mark.parametrize("installed", [from_a_wheel, from_git_with_pip, from_git_with_pipx])
def test_it_is_whole_needs_no_gui_and_takes_an_idea_to_a_merge(sandbox, model, installed):
    ideamine = installed(sandbox)
    shutil.rmtree(sandbox.root / "source")
    sandbox.add_model()
    # Not the checkout's own command, which a build's worker or the hook might otherwise find.
    sandbox.env["PATH"] = f"{ideamine.parent}:/usr/bin:/bin"

    def run(*arguments):
        return sandbox.execute([ideamine, *arguments])

    assert "Saved #1" in run("add", "monetization: a paid tier").stdout
    assert "Connected" in run("install").stdout
    assert str(REPOSITORY) not in " ".join(sandbox.hook_command())
    assert "Saved #2" in sandbox.prompt("/idea two")
    assert (
        "idea_next"
        in (sandbox.claude_folder / "skills/ideamine/skills/ideas-go/SKILL.md").read_text()
    )
    assert "You triage" in run("sort", "--dry-run").stdout
    assert "#1" in run("find", "revenue").stdout
    assert "Published" in run("publish", "--dir", "site").stdout
    tray = run()
    assert (tray.returncode, tray.stderr.count("\n"), "serve" in tray.stderr) == (1, 1, True)

    server = sandbox.await_owner(sandbox.start([ideamine, "serve"]))
    paths = ("/", "/icon.png", "/static/ideas/views/board.js")
    assert [server.http.get(path).status_code for path in paths] == [200, 200, 200]

    claude, script = Claude(sandbox, model), Script(model)
    script.on("Brief for 3.", write("greeting.txt", "hello\n"), report())
    start_repository(sandbox)
    assert run("builds", "setup", "--check", CHECK).returncode == 0
    assert "Saved #3" in claude.ask("/idea Add a greeting file")["result"]
    assert model.requests == []
    (build,) = json.loads(run("build", "3", "--wait", "--json").stdout)["builds"]
    assert (build["state"], build["check"], build["model"]) == ("ready", "passed", "haiku"), build
    assert run("builds", "merge", "3").returncode == 0
    assert git(sandbox, "show", "main:greeting.txt") == "hello"
    assert server.idea(3)["lane"] == "done"
