"""Pictures from the real Claude Code's prompt, and to the model of each kind of build."""

import base64
import json

import pytest

from tests.support.builder import is_codex, report, shell, write
from tests.support.codex import use_codex
from tests.support.judge import use_environment
from tests.support.mock_model import codex_script, tool_call
from tests.support.pictures import files_with, image, saved
from tests.support.sandbox import IDEAMINE, wait_until
from tests.support.workshop import Workshop

pytestmark = [pytest.mark.slow, pytest.mark.real_starts]

RED, BLUE = image("red"), image("blue")


def has_seen(model, data):
    return base64.b64encode(data).decode() in model.everything_sent()


def last_file_named(request):
    after = request.said.rpartition('"file":')[2]
    return json.JSONDecoder().raw_decode(after)[0]


def look(request):
    file = last_file_named(request)
    if is_codex(request):
        return codex_script(
            f"image((await tools.view_image({json.dumps({'path': file})})).image_url)"
        )
    return tool_call("Read", file_path=file)


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_pasted_image_is_kept_and_a_mere_placeholder_is_not(sandbox, claude, model, app_runs):
    sandbox.run("install")
    if app_runs:
        sandbox.serve()
    terminal = claude.open_terminal()
    for number, (words, data) in enumerate([("/idea too red ", RED), ("/ideas-note 1 ", BLUE)], 1):
        terminal.type(words)
        terminal.wait_for(words.strip())
        terminal.paste(saved(sandbox.root, f"{number}.png", data))
        terminal.wait_for(f"[Image #{number}]")
        terminal.enter()
        terminal.wait_for(f"It has {number} picture")
    terminal.submit("/idea only its words [Image #9]")
    terminal.wait_for("The pasted image was not kept")

    ideas = sandbox.ideas()
    assert (ideas[1]["text"], ideas[2]["attachments"], model.requests) == ("too red", [], [])
    files = [sandbox.home / "pictures" / f"{each['id']}.png" for each in ideas[1]["attachments"]]
    assert [file.read_bytes() for file in files] == [RED, BLUE]


def test_jot_keeps_an_image_while_claude_is_working(sandbox, claude, model):
    sandbox.run("install")
    model.respond = model.hang
    terminal = claude.open_terminal()
    terminal.submit("Take your time")
    wait_until(lambda: model.requests, "the turn to begin")
    terminal.type("/jot too red ")
    terminal.wait_for("too red")
    terminal.paste(saved(sandbox.root, data=RED))
    terminal.wait_for("[Image #1]")
    terminal.enter()
    terminal.wait_for("It has 1 picture.")
    assert files_with(sandbox.home, RED)
    # As from the history of another chat, whose first image was another.
    terminal.submit("/jot recalled [Image #1]")
    terminal.wait_for("The pasted image was not kept")


@pytest.mark.parametrize("runner", ["claude", "codex"])
def test_an_unattended_build_sees_its_own_pictures_and_commits_none(sandbox, model, runner):
    shop = Workshop(sandbox, model)
    if runner == "codex":
        use_codex(sandbox, model)
        use_environment(sandbox, OPENAI_API_KEY="dummy")
        sandbox.run("config", "build_runner", "codex")
    shop.add("Add a greeting")
    sandbox.run("edit", "1", "--attach", saved(sandbox.root, data=RED))

    def tamper(request):
        file = last_file_named(request)
        return shell(f'head -c 4 "{file}" | tail -c 3; echo spoilt > "{file}"')(request)

    shop.script.on("Add a greeting", tamper, look, write("greeting.txt", "hello\n"), report())
    build = shop.build()

    assert build["state"] == "ready"
    assert "PNG" in shop.script.results[0]
    assert has_seen(model, RED)
    assert shop.git("diff", "--name-only", "main", build["branch"]) == "greeting.txt"

    sandbox.run("edit", "1", "--attach", saved(sandbox.root, data=BLUE))
    shop.script.on("Add a greeting", look, report())
    shop.retry(1)
    assert has_seen(model, BLUE)

    sandbox.run("rm", "1", "--purge")
    for data in (RED, BLUE, base64.b64encode(RED)):
        assert files_with(sandbox.home, data) == []


def test_go_lets_claude_read_the_picture_without_asking(sandbox, claude, model):
    sandbox.run("add", "Add a greeting", "--attach", saved(sandbox.root, data=RED))
    sandbox.run("model", "1", "haiku")
    sandbox.claude_folder.mkdir(exist_ok=True)
    asking = {"permissions": {"defaultMode": "default"}}
    (sandbox.claude_folder / "settings.json").write_text(json.dumps(asking))

    def respond(request):
        if "This session builds" in request.said and not has_seen(model, RED):
            return look(request)
        return None

    model.respond = respond
    claude.open_terminal(["sh", "-c", f"{IDEAMINE} go 1"])
    wait_until(lambda: has_seen(model, RED), "the picture to reach the model", seconds=40)
