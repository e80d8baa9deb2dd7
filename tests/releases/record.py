"""Run once for a release, as `python -m tests.releases.record`, and never edit what it wrote.

It keeps a home in which every feature was used, what reading that home gave, and the interface.
"""

import base64
import json
import os
import shutil
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path
from unittest import mock

from ideamine import __version__
from ideamine.app.ideas import capture
from ideamine.base import resources
from tests.releases import interface
from tests.support.council import deliberating
from tests.support.internet import Internet
from tests.support.judge import use_api
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.sandbox import Sandbox
from tests.support.transcripts import add_sample_history, write_transcript

PROJECT = "/home/dev/shop"
_CHAT = {"source": "mcp", "session": "a chat"}
_KEPT = ("archive.db", "config.json", "devices.json", "ideas.json", "spool", "vault")


def use_ideas(machine):
    machine.call("add", text="- Export orders to CSV #reports\n- 在庫の通知 🔔\n- Print labels")
    machine.call("sort")
    machine.call("update", id=18, status="doing", caller=_CHAT)
    machine.call("update", id=18, status="done", note="It is under Reports", caller=_CHAT)
    machine.call("update", id=19, snooze="3 months", waits_on=[20])
    machine.call("merge", id=14, into=15)
    machine.call("rm", ids=[16])
    machine.call("rm", ids=[12], purge=True)


def use_notes(machine):
    machine.call("add_note", text="The pool has 5 connections. See [[Outage]].", title="Pool")
    machine.call("add_note", text="Checkout failed, caused by [[Pool]].", title="Outage")
    machine.call("journal", text="Rolled the release back")
    picture = base64.b64encode((resources.ICONS / "ideamine.png").read_bytes()).decode()
    machine.call("add_design", data=picture, name="icon.png", caption="Warm and round")
    machine.call("recall", query="pool connections", caller=_CHAT)


def use_memory(sandbox, machine):
    machine.call("memory", on=True)
    add_sample_history(sandbox)
    said = ("Add a retry to the upload", "Added. The backoff is out of scope for now.")
    write_transcript(sandbox, "upload", *said, folder=PROJECT)
    machine.call("import", source="claude-code")
    machine.call("save", summary="Rates load", next_steps=["Add the night rate"], tags=["rates"])
    machine.call("remember", text="Never push to main", kind="rule")
    machine.call("remember", text="Prices are integers of cents", why="Floats drift")
    machine.call("persona", add="Short answers", category="communication")
    machine.call("remind", text="Renew the certificate 2030-03-01 14:30")
    machine.call("edit_collection", name="Goals", add=["19"], pinned=True)
    machine.call("config", key="prompt_log", value="on")
    machine.call("log_prompt", prompt="Why is checkout slow?", caller=_CHAT)


def use_council(machine):
    run = machine.call("council", id=20, research=True)["run"]
    machine.call("accept_backlog", run=run, items=[1])
    machine.call("discover", domain="gardening")
    machine.call("roadmap", project=PROJECT)
    machine.call("monitor", subject="frost alarms", every_days=0)
    machine.call("add_experiment", about=20, name="Landing page", metric="joined", threshold=10)
    machine.call("interview", about=20, person="The allotment's chair")
    machine.call("decide", about=20, verdict="validated", why="Eleven joined")
    return run


def readings(machine, run):
    memories = machine.call("list_memories")["memories"]
    notes = machine.call("list_notes")["notes"]
    plain = """builds candidates collections decisions discoveries designs focus list_memories
        list_prompts list_runs loose_ends monitors persona reminders rules tokens usage"""
    return [
        ("ls", {"filter": "all"}),
        ("ls", {"filter": "removed"}),
        ("ticket", {"id": 18}),
        ("show_run", {"run": run}),
        ("last_roadmap", {"project": PROJECT}),
        ("validation", {"about": 20}),
        ("config", {"key": "hotkey"}),
        *((name, {}) for name in plain.split()),
        *(("show_memory", {"id": each["id"]}) for each in memories),
        *(("read_note", {"note": each["path"]}) for each in notes),
    ]


def record(folder, sandbox):
    sandbox.add_samples()
    with closing(Machine(sandbox.home, PROJECT)) as machine:
        machine.call("config", key="hotkey", value="super+alt+i")
        with mock.patch("secrets.token_urlsafe", return_value="of-a-made-up-laptop"):
            token = machine.call("tokens", new="laptop")["token"]
        use_ideas(machine), use_notes(machine), use_memory(sandbox, machine)
        asked = readings(machine, use_council(machine))
        date_notes(sandbox.home, written := machine.time)
        machine.call("passport", path=str(folder / "passport.json"))
        machine.call("backup", path=str(folder / "backup.zip"))
        machine.copy()
        time, replies = machine.time, []
        for operation, arguments in asked:
            machine.time = time
            replies.append(
                [operation, arguments, facts(machine.call(operation, **arguments), sandbox.home)]
            )
        waiting = capture.Capture(change_id="1" * 32, text="Spooled", at=time, source="hook")
        capture.spool(machine.app, waiting)
        machine.app.archive.scrub()
    (folder / "home").mkdir()
    for name in _KEPT:
        shutil.move(sandbox.home / name, folder / "home")
    contents = {
        "time": time,
        "notes_written": written,
        "folder": PROJECT,
        "device_token": token,
        "readings": replies,
    }
    (folder / "contents.json").write_text(json.dumps(contents, indent=1, ensure_ascii=False))
    (folder / "interface.txt").write_text("\n".join([*interface.offered(), ""]))


def date_notes(home, time):
    """A note may go by its file's time, which neither the test's clock sets nor git keeps."""
    for path in (home / "vault").rglob("*"):
        os.utime(path, (datetime.fromisoformat(time).timestamp(),) * 2)


def facts(reply, home):
    """Without the wording, which may improve, and without the place of the home."""
    kept = {key: value for key, value in reply.items() if key != "message"}
    return json.loads(json.dumps(kept).replace(json.dumps(str(home))[1:-1], "HOME"))


def main():
    (folder := Path(__file__).with_name(__version__)).mkdir()
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Sandbox(root)) as sandbox,
        mock.patch.dict(os.environ, sandbox.env, clear=True),
        mock.patch("socket.gethostname", return_value="laptop"),
        closing(MockModel()) as model,
        closing(Internet()) as internet,
    ):
        use_api(sandbox, model), internet.stand_in(sandbox)
        model.respond = deliberating
        record(folder, sandbox)


if __name__ == "__main__":
    main()
