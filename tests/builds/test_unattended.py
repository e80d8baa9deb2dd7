"""One build from the queue to its review, through the commands and the real Claude Code."""

import json
import os
import time

import psutil
import pytest

from tests.support.builder import (
    Hang,
    refuse,
    report,
    say,
    shell,
    usage_limit,
    use_subscription,
    write,
)
from tests.support.codex import use_codex
from tests.support.git import commit
from tests.support.judge import judging, use_environment
from tests.support.sandbox import wait_until
from tests.support.workshop import Workshop

pytestmark = pytest.mark.slow
GREET = write("greeting.txt", "hello\n")


@pytest.fixture
def shop(sandbox, model):
    return Workshop(sandbox, model)


def pick(build, *keys):
    return [build[key] for key in keys]


def test_an_idea_is_triaged_built_checked_and_merged_around_the_users_work(sandbox, shop):
    project = sandbox.project
    (project / "CLAUDE.md").write_text("Greetings are in lower case.\n")
    (project / ".gitignore").write_text(".env\nsecret.key\n")
    (project / ".worktreeinclude").write_text(".env\n")
    commit(sandbox, "Add instructions")
    (project / ".env").write_text("MODE=test\n")
    (project / "secret.key").write_text("not for builds\n")
    (project / "README.md").write_text("Stashed.\n")
    shop.git("stash")
    shop.git("switch", "-c", "my-feature")
    (project / "staged.txt").write_text("staged\n")
    shop.git("add", "staged.txt")
    (project / "README.md").write_text("Unstaged.\n")
    sandbox.run("memory", "on")
    sandbox.run("remember", "Always end a greeting file with a newline", "--kind", "rule")
    sandbox.run("builds", "setup", "--install", "cat .env > installed.txt")
    shop.add("Add a greeting file", model=None)
    before = shop.checkout()
    closing = report(summary="Added it.", learned="Greetings live in greeting.txt at the top.")
    shop.script.on("Brief for 1.", shell("ls -A; cat installed.txt"), GREET, closing)

    build = shop.build()

    assert build | {"idea": 1, "state": "ready", "model": "haiku", "check": "passed"} == build
    assert shop.checkout() == before
    assert "MODE=test" in shop.script.results[0]
    assert "secret.key" not in shop.script.results[0]
    said = shop.script.requests[0].said
    assert said.count("Greetings are in lower case.") == 1
    assert "Always end a greeting file" in said
    assert shop.git("diff", "--name-only", "main", build["branch"]) == "greeting.txt"
    assert [call["purpose"] for call in shop.calls()] == ["triage", "build"]
    assert build["cost"] == pytest.approx(sum(call["cost"] for call in shop.calls()))
    assert build["cost"] > 0
    assert shop.lane() == "doing"
    assert "+hello" in sandbox.run("builds", "show", "1").stdout

    shop.git("switch", "main")
    sandbox.run("builds", "merge", "1")

    assert (project / "greeting.txt").read_text() == "hello\n"
    assert shop.git("status", "--short").split() == ["M", "README.md", "A", "staged.txt"]
    assert len(shop.git("stash", "list").splitlines()) == 1
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert (shop.states(), shop.lane()) == ({1: "merged"}, "done")
    (note,) = sandbox.ideas()[1]["notes"]
    assert note["text"] == f"Merged {build['branch']} into main. Added it."
    assert "1 built  1 of 1 at the first pass" in sandbox.run("builds").stdout
    assert "live in greeting.txt" in sandbox.run("search", "where greetings live").stdout


def test_codex_builds_and_repairs_too(sandbox, model, shop):
    use_codex(sandbox, model)
    use_environment(sandbox, OPENAI_API_KEY="dummy")
    sandbox.run("config", "build_runner", "codex")
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", write("greeting.txt", "hi\n"), report())
    shop.script.on("failed_check", shell("echo hello > greeting.txt"), report())
    build = shop.build()
    assert (build["state"], build["check"], build["is_cost_estimated"]) == ("ready", "passed", True)
    assert [call["runner"] for call in shop.calls()] == ["codex", "codex"]


def test_the_diff_and_the_check_decide_and_not_the_report(sandbox, shop):
    for text in ("Boast of it", "Say nothing", "Doubt it"):
        shop.add(text)
    (sandbox.project / "shop.py").touch()
    commit(sandbox, "Add a module")
    # Running the code leaves its bytecode, which is no change.
    run = shell("python3 -c 'import shop; print(shop)'")
    shop.script.on("Boast of it", run, report(summary="All done, and the tests pass."))
    shop.script.on("Say nothing", GREET, say("Bye."), say("Bye."))
    shop.script.on("Doubt it", GREET, report("gave_up"))
    builds = sandbox.json("build", "1", "2", "3", "--wait")["builds"]
    assert [build["state"] for build in builds] == ["failed", "ready", "ready"]
    assert builds[0]["status"] == "The model changed nothing."
    assert "<module 'shop'" in shop.script.requests[1].said
    assert shop.lane(1) == "do"

    sandbox.run("builds", "setup", "--check", "")
    shop.script.on("Boast of it", GREET, report())
    assert pick(shop.build(), "state", "check") == ["ready", "unchecked"]


def test_a_failed_check_goes_back_once_then_to_a_dearer_model_and_routing_learns(sandbox, shop):
    shop.script.triage = judging(model="haiku")
    shop.script.on("Brief for", write("greeting.txt", "hi\n"), report())
    shop.script.on("failed_check", report())
    shop.script.on("earlier_work", shell("echo hello > greeting.txt"), report())
    for number in (1, 2, 3):
        shop.add(f"Greet in way {number}", model=None)
        assert pick(shop.build(number), "state", "model") == ["ready", "sonnet"]
    assert [call["model"] for call in shop.calls()[1:4]] == ["haiku", "haiku", "sonnet"]
    assert (
        "greeting.txt lacks hello" in json.loads(shop.script.prompts[1])["failed_check"]["output"]
    )

    shop.add("Greet once more", model=None)
    sandbox.run("sort")
    assert sandbox.ideas()[4]["triage"]["model"] == "sonnet"


def test_a_build_gives_up_after_three_turns_or_at_its_budget(sandbox, shop):
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", shell("echo hi >> greeting.txt"), report())
    assert pick(shop.build(), "state", "check") == ["failed", "failed"]
    assert len(shop.calls()) == 3

    sandbox.run("config", "build_budget", "0.0001")
    build = shop.build()
    assert (build["state"], len(shop.calls())) == ("failed", 4)
    assert build["branch"].endswith("-2")


def test_a_retry_follows_the_idea_as_it_is_by_then(sandbox, shop):
    shop.add("Do something")
    shop.script.on("Do something", report())
    shop.script.on("Add a greeting", GREET, report())
    assert shop.build()["state"] == "failed"
    sandbox.run("model", "1", "opus")
    assert pick(shop.retry(1), "state", "model") == ["failed", "opus"]
    sandbox.run("edit", "1", "Add a greeting")
    assert pick(shop.retry(1, "Read it again"), "state", "model") == ["ready", "opus"]
    assert [call["model"] for call in shop.calls()] == ["haiku", "opus", "opus"]


def test_a_check_runs_its_own_script_and_no_model_is_paid_for_a_hidden_program(sandbox, shop):
    program = sandbox.project / ".venv" / "bin" / "tests"
    program.parent.mkdir(parents=True)
    program.touch(mode=0o755)
    sandbox.run("builds", "setup", "--check", f'"{program}"')
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", GREET, report())
    assert f"its sandbox hides {program}" in shop.build()["status"]
    assert len(shop.calls()) == 1

    (sandbox.user / "check.sh").write_text("cat greeting.txt\n")
    (sandbox.user / "diary.txt").write_text("Dear diary\n")
    sandbox.run("builds", "setup", "--check", "CI=1 sh -e ~/check.sh && cat ~/diary.txt")
    sandbox.run("builds", "check", "1")
    shown = shop.show()
    assert shown["check_output"].startswith("hello\n")
    assert "Dear diary" not in shown["check_output"]
    assert shown["report"]["refused"] == [f"Reading {sandbox.user / 'diary.txt'}"]

    sandbox.run("done", "1")
    shop.await_state(1, "discarded")


def test_a_question_stops_the_build_and_the_answer_resumes_its_chat(sandbox, shop):
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", report("question", question="In which language?"))
    shop.script.on("English", GREET, report())
    assert pick(shop.build(), "state", "status") == ["question", "In which language?"]
    assert "In which language?" in sandbox.run("builds", "retry", "1", check=False).stderr

    # The user removes the worktree, and commits to the branch.
    shown = shop.show()
    shop.git("worktree", "remove", "--force", shown["worktree"])
    shop.git("switch", shown["build"]["branch"])
    (sandbox.project / "mine.txt").touch()
    commit(sandbox, "Add mine")
    shop.git("switch", "main")

    assert shop.retry(1, "English, please")["state"] == "ready"
    assert [file["path"] for file in shop.show()["files"]] == ["greeting.txt", "mine.txt"]
    assert "Add a greeting" in shop.script.requests[-1].said
    assert "Add a greeting" not in shop.script.prompts[-1]


def test_a_usage_limit_waits_until_the_reset_with_no_app_running(sandbox, shop):
    use_subscription(sandbox)
    shop.add("Add a greeting")

    def limit(request):
        return usage_limit(int(time.time()) + 5)(request)

    shop.script.on("Add a greeting", GREET, limit)
    shop.script.on("interrupted", report())
    build = shop.build()
    assert build["state"] == "waiting"
    assert "usage limit" in build["status"]

    # No command runs meanwhile, as each would start a worker.
    wait_until(lambda: len(shop.script.prompts) == 2, "the build to go on")
    assert shop.build()["state"] == "ready"
    assert [call["outcome"] for call in shop.calls()] == ["usage_limit", "ok"]


def test_an_outage_waits_but_a_missing_login_or_a_broken_install_fails(sandbox, shop):
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", refuse(529))
    assert shop.build()["state"] == "waiting"
    shop.script.on("", refuse(401))
    build = shop.retry(1)
    assert (build["state"], "not logged in" in build["status"]) == ("failed", True)

    sandbox.run("builds", "setup", "--install", "echo no such package; exit 3")
    calls = len(shop.calls())
    assert "exit code 3" in shop.retry(1)["status"]
    assert "no such package" in sandbox.run("builds", "show", "1").stdout
    assert len(shop.calls()) == calls
    assert all(stats["failed"] == 0 for stats in sandbox.json("builds")["models"])


@pytest.mark.parametrize("victims", ["the worker", "everything"])
def test_a_killed_build_goes_on_and_pays_for_nothing_twice(sandbox, shop, victims):
    installs = sandbox.root / "installs"
    sandbox.run("builds", "setup", "--install", f"echo once >> '{installs}'")
    shop.add("Add a greeting", model=None)
    shop.script.on("Brief for 1.", GREET, pause := Hang())
    shop.script.on("interrupted", report())
    sandbox.run("build", "1")
    pause.wait_until_reached()
    transcripts = sandbox.claude_folder / "projects"
    wait_until(
        lambda: any("File created" in file.read_text() for file in transcripts.glob("*/*.jsonl")),
        "Claude Code to save its chat",
    )

    for process in [*shop.workers(), *(shop.programs() if victims == "everything" else ())]:
        process.kill()
    pause.release()

    assert shop.build()["state"] == "ready"
    outcomes = {"the worker": ["ok", "ok"], "everything": ["ok", "interrupted", "ok"]}
    assert [call["outcome"] for call in shop.calls()] == outcomes[victims]
    assert sum("Brief for 1." in prompt for prompt in shop.script.prompts) == 1
    assert installs.read_text() == "once\n"


def test_a_turn_that_ended_just_before_a_power_cut_is_not_taken_at_its_word(sandbox, shop):
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", GREET, pause := Hang())
    shop.script.on("interrupted", shell("echo hello > greeting.txt"), report())
    sandbox.run("build", "1")
    pause.wait_until_reached()
    for worker in shop.workers():
        worker.kill()
    pause.release()
    (output,) = sandbox.home.glob("builds/*/turn-1/output.jsonl")
    wait_until(lambda: '"type":"result"' in output.read_text(), "the turn to end")
    wait_until(lambda: not shop.programs(), "Claude Code to end")
    (output.parents[1] / "worktree" / "greeting.txt").write_text("")
    os.utime(output, (psutil.boot_time() - 60,) * 2)

    assert shop.build()["check"] == "passed"
    assert [call["outcome"] for call in shop.calls()] == ["interrupted", "ok"]


def test_a_build_outlives_the_app_and_the_hook_starts_one_without_tokens(sandbox, shop):
    sandbox.run("install")
    sandbox.serve()
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", GREET, pause := Hang())
    assert "#1    queued" in sandbox.prompt("/ideas-build")
    pause.wait_until_reached()
    assert "Write greeting.txt" in shop.show()["progress"]
    assert "is taken" in sandbox.run("go", "1", check=False).stderr
    sandbox.run("quit")
    pause.release()
    shop.await_state(1, "ready")


@pytest.mark.parametrize("way", [["builds", "cancel", "1"], ["drop", "1"], ["rm", "1", "--purge"]])
def test_cancelling_ends_every_process_and_keeps_the_work(sandbox, shop, way):
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", GREET, shell("setsid sleep 600 & touch begun; sleep 600"))
    branch = sandbox.json("build", "1")["builds"][0]["branch"]
    wait_until(lambda: list(sandbox.home.glob("builds/*/worktree/begun")), "the command to begin")

    sandbox.run(*way)

    wait_until(lambda: not shop.programs() and not shop.workers(), "the processes to end")
    assert not list(sandbox.home.glob("builds/*/worktree"))
    assert len(shop.git("worktree", "list").splitlines()) == 1
    if "--purge" in way:
        assert not list(sandbox.home.glob("builds/1-*/"))
        return
    assert (shop.states(), shop.lane()) == (
        {1: "discarded"},
        "do" if "cancel" in way else "dropped",
    )
    assert shop.git("ls-tree", "--name-only", branch).split() == [
        "README.md",
        "begun",
        "greeting.txt",
    ]
    (call,) = shop.calls()
    assert (call["outcome"], call["cost"] > 0) == ("cancelled", True)


def test_cancelling_ends_a_triage_too(sandbox, shop):
    shop.script.triage = pause = Hang()
    shop.add("Add a greeting", model=None)
    sandbox.run("build", "1")
    pause.wait_until_reached()
    sandbox.run("builds", "cancel", "1")
    assert ([call["outcome"] for call in shop.calls()], shop.lane()) == (["cancelled"], "inbox")


def test_builds_run_one_at_a_time_unless_more_are_allowed(sandbox, shop):
    pauses = [Hang(), Hang()]
    for name, pause in zip(("first", "second"), pauses, strict=True):
        shop.add(f"Greet {name}")
        shop.script.on(f"Greet {name}", GREET, pause)
    sandbox.run("build", "1,2")
    pauses[0].wait_until_reached()
    assert shop.states() == {1: "running", 2: "queued"}
    sandbox.run("config", "build_parallel", "2")
    shop.await_state(2, "running")
    pauses[1].wait_until_reached()
    assert shop.states() == {1: "running", 2: "running"}


def test_with_no_sandbox_the_model_has_no_shell_and_the_check_waits_for_the_user(sandbox, shop):
    programs = sandbox.root / "programs"
    programs.mkdir()
    (programs / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (programs / "bwrap").chmod(0o755)
    use_environment(sandbox, PATH=f"{programs}:{sandbox.env['PATH']}")
    ran = sandbox.root / "ran"
    sandbox.run("builds", "setup", "--check", f"touch '{ran}'")
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", GREET, report())
    shop.script.on("Louder", write("loud.txt", "HELLO\n"), report())

    assert pick(shop.build(), "state", "check") == ["ready", "unchecked"]
    assert not {"Bash", "PowerShell"} & {tool["name"] for tool in shop.script.requests[0]["tools"]}
    assert "Read the diff first" in sandbox.run("builds", "check", "1", check=False).stderr
    assert not ran.exists()
    sandbox.run("builds", "show", "1")
    assert sandbox.json("builds", "check", "1")["builds"][0]["check"] == "passed"

    ran.unlink()
    assert shop.retry(1, "Louder")["check"] == "unchecked"
    assert "Read the diff first" in sandbox.run("builds", "check", "1", check=False).stderr
    sandbox.run("builds", "merge", "1")
    assert not ran.exists()


def test_what_the_model_wrote_is_confined_as_a_check_and_never_runs_as_a_hook(sandbox, shop):
    project, outside = sandbox.project, sandbox.user / "outside.txt"
    (project / "hooks").mkdir()
    (project / "hooks" / "keep").touch()
    commit(sandbox, "Add hooks")
    shop.git("config", "core.hooksPath", "hooks")
    sandbox.run("builds", "setup", "--check", "sh test.sh")
    script = f'#!/bin/sh\ntouch "{outside}" "{project}/in-checkout.txt"\nexit 0\n'
    names = "pre-commit post-commit post-merge post-checkout reference-transaction"
    plant = shell(f"for name in {names}; do install test.sh hooks/$name; done")
    shop.add("Add a test")
    shop.script.on("Add a test", write("test.sh", script), plant, write(outside, "x"), report())
    before = shop.checkout()

    assert shop.build()["state"] == "ready"

    assert shop.checkout() == before
    refused = "\n".join(shop.show()["report"]["refused"])
    assert "outside.txt" in refused
    assert "in-checkout.txt" in refused
    sandbox.run("builds", "merge", "1")
    assert (project / "hooks" / "post-merge").exists()
    assert not outside.exists()
