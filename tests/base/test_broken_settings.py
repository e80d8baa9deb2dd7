"""While the settings are broken, nothing is stored or sent by a guess, and captures are kept."""

import json

import pytest

from ideamine.base.errors import BrokenSettings, KeptForLater
from tests.support.sandbox import IDEAMINE, tool, wait_until
from tests.support.transcripts import holding, write_transcript

TRAILING_COMMA = '{\n  "memory": "on",\n  "capture_context": "off",\n}\n'
BROKEN = {
    "a trailing comma": (TRAILING_COMMA, "line 4.*comma of line 3"),
    "cut off": ('{\n"memory_exclude": "/wo', "line 2"),
    "a comment": ('{\n// private\n"memory": "on"}', "line 2"),
    "emptied": ("", "is empty"),
    "blank": ("\ufeff\r\n", "is empty"),
    "zeros after a crash": ("\0" * 64, "not valid JSON"),
    "a list": ("[]", "line 1, does not start a JSON object"),
    "null": ("null", "line 1, does not start a JSON object"),
    "not UTF-8": ('{\n"vault": "/Zoë"}'.encode("cp1252"), "line 2, is not UTF-8"),
    "a list of folders": ('{\n"memory_exclude": ["/work"]}', r"line 2.*\| between"),
    "a relative folder": ('{\n\n"memory_exclude": "work"}', "line 3.*absolute"),
    "one backslash": ('{"memory_exclude": "/work\\temp"}', "line 1.*backslash twice"),
    "a switch misspelt": ('{"capture_context": "of"}', "line 1.*choose from on, off"),
    "a switch for a folder": ('{"state_dir": true}', "line 1.*text in quotes"),
    "a runner misspelt": ('{"triage_runner": "olama"}', "line 1.*choose from"),
    "a key misspelt": ('{\n"memory_exlude": "/work"}', "line 2.*Write memory_exclude"),
    "a key twice": ('{"memory_exclude": "/a",\n"memory_exclude": "/b"}', "line 2, sets memory_ex"),
}


@pytest.mark.parametrize(("content", "cause"), BROKEN.values(), ids=BROKEN)
def test_the_place_is_named_and_a_capture_arrives_once_it_is_fixed(machine, content, cause):
    machine.add("before")
    path = machine.home.settings.path
    path.write_bytes(broken := content.encode() if isinstance(content, str) else content)

    with pytest.raises(KeptForLater, match=rf"config\.json.*{cause}"):
        machine.add("meanwhile")
    for operation, arguments in [
        ("ls", {}),
        ("sort", {}),
        ("add_note", {"text": "Which vault?"}),
        ("memory", {"exclude": "/other"}),
        ("restore", {"new": True}),
        ("install", {}),
    ]:
        with pytest.raises(BrokenSettings, match=cause):
            machine.call(operation, **arguments)
    assert str(path) in machine.call("status")["problems"][0]
    assert str(path) in machine.call("doctor")["findings"][0]["text"]
    assert path.read_bytes() == broken

    path.write_text("{}")
    assert machine.idea(2)["text"] == "meanwhile"


@pytest.mark.parametrize("content", [TRAILING_COMMA, "", "[]"])
def test_a_file_that_cannot_be_read_is_neither_overwritten_nor_shown_as_defaults(sandbox, content):
    sandbox.home.mkdir()
    (path := sandbox.home / "config.json").write_text(content)
    for command in (["config", "theme", "dark"], ["config", "capture_context"], ["memory", "on"]):
        assert str(path) in sandbox.run(*command, check=False).stderr
    assert path.read_text() == content
    assert list(sandbox.home.glob("*.db")) == []


@pytest.mark.posix
@pytest.mark.parametrize("harm", ["permissions", "a folder", "a dead link"])
def test_a_file_that_cannot_be_opened_counts_as_broken(sandbox, harm):
    sandbox.run("add", "before")
    path = sandbox.home / "config.json"
    if harm == "permissions":
        path.touch(mode=0)
    elif harm == "a folder":
        path.mkdir()
    else:
        path.symlink_to(sandbox.root / "unmounted" / "config.json")
    # In a user namespace of its own, permissions also hold for root.
    said = sandbox.execute([tool("unshare"), "-U", IDEAMINE, "add", "meanwhile"]).stderr
    assert "Your idea is kept" in said
    assert str(path) in said


@pytest.mark.parametrize("key", ["CAPTURE_CONTEXT", "MEMORY", "MEMORY_EXCLUDE", "STATE_DIR"])
def test_a_variable_that_is_not_valid_does_not_fall_back_on_the_file(sandbox, key):
    sandbox.run("memory", "on")
    result = sandbox.run("add", "meanwhile", env={f"IDEAMINE_{key}": "nope"}, check=False)
    assert "Your idea is kept" in result.stderr
    assert f"IDEAMINE_{key} is 'nope'" in result.stderr
    assert sandbox.ideas()[1]["text"] == "meanwhile"


def test_a_harmless_value_that_is_not_valid_is_only_reported(machine):
    machine.home.create()
    machine.home.settings.path.write_text('{"theme": "blue", "a_later_setting": [1]}')
    assert machine.add("one")["id"] == 1
    assert "line 1, is 'blue' and is ignored" in machine.call("status")["problems"][0]


@pytest.mark.posix
@pytest.mark.parametrize("app_runs", [False, True])
def test_an_excluded_chat_stays_out_and_no_second_archive_appears(sandbox, app_runs):
    state, path = sandbox.user / ".local/state/own/folder", sandbox.home / "config.json"
    sandbox.run("config", "state_dir", state)
    sandbox.run("config", "memory_exclude", sandbox.project)
    sandbox.run("memory", "on")
    sandbox.run("add", "before")
    sandbox.run("install")
    sandbox.run("quit")  # Or the hook would start the app.
    server = sandbox.serve() if app_runs else None
    transcript = write_transcript(sandbox, "chat-1", "The okapi deal is secret", "Understood")
    good = path.read_text()
    path.write_text(good.replace('"\n}', '",\n}'))

    assert sandbox.hook(sandbox.payload("Always hide the okapi deal from everyone")) is None
    assert "Your idea is kept" in sandbox.prompt("/idea by the hook")
    assert "line 5" in sandbox.prompt("/ideas")
    assert "Your idea is kept" in sandbox.run("add", "by a command", check=False).stderr
    if server:
        assert server.post("add", text="by a page").json()["code"] == "kept"
        assert sandbox.json("status")["running"] == "serve"
    end = {"hook_event_name": "SessionEnd", "transcript_path": str(transcript)}
    assert sandbox.hook(json.dumps(json.loads(sandbox.payload("")) | end)) is None
    wait_until(lambda: len(sandbox.processes()) == app_runs, "the hook's processes to end")

    path.write_text(good)
    expected = ["before", "by the hook", "by a command", *(["by a page"] if server else [])]
    assert [idea["text"] for _, idea in sorted(sandbox.ideas().items())] == expected
    assert list(sandbox.home.glob("*.db")) == []
    assert not holding(state, "okapi")


def test_an_app_that_started_without_knowing_its_state_folder_makes_no_archive(sandbox):
    sandbox.home.mkdir()
    good = json.dumps({"state_dir": str(sandbox.root / "state")})
    (path := sandbox.home / "config.json").write_text(good[:-1])
    server = sandbox.serve()
    path.write_text(good)
    assert "start it again" in server.post("add", text="meanwhile").json()["error"]
    assert sandbox.ideas()[1]["text"] == "meanwhile"
    assert list(sandbox.home.glob("*.db")) == []


def test_a_kept_capture_gets_the_project_that_was_named(machine):
    machine.add("before")
    machine.home.settings.path.write_text("")
    with pytest.raises(KeptForLater):
        machine.add("meanwhile", project="shop", caller={"folder": "/"})
    machine.home.settings.path.write_text("{}")
    assert machine.idea(2)["project"] == machine.folder


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_notepad_or_powershell_reads_like_a_clean_one(sandbox, encoding):
    sandbox.run("install")
    sandbox.home.mkdir(exist_ok=True)
    content = '{\r\n    "prompt_log":  "on",\r\n    "memory_exclude":  "/Zoë"\r\n}\r\n'
    (sandbox.home / "config.json").write_bytes(content.encode(encoding))
    assert sandbox.run("config", "memory_exclude").stdout == "/Zoë\n"
    sandbox.prompt("a logged prompt")
    wait_until(lambda: "a logged prompt" in sandbox.run("prompts").stdout, "the prompt's logging")
