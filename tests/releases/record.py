"""Run once for a release, as `python -m tests.releases.record`, and never edit what it wrote.

It keeps a home in which every feature was used, what reading that home gave, the interface, and
the examples of the manual with what they gave.
"""

import base64
import json
import os
import shutil
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from unittest import mock

from ideamine import __version__
from ideamine.app.ideas import capture
from ideamine.base import resources
from ideamine.base.clock import now
from tests.releases import interface, tour
from tests.support import github
from tests.support.builder import report, write
from tests.support.council import deliberating
from tests.support.examples import PAGES, examples
from tests.support.internet import Internet
from tests.support.judge import use_api
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.pictures import files_with, image, upload
from tests.support.sandbox import REPOSITORY, Sandbox, wait_until
from tests.support.transcripts import add_sample_history, write_transcript
from tests.support.workshop import Workshop

PROJECT = "/home/dev/shop"
_CHAT = {"source": "mcp", "session": "a chat"}
_KEPT = """archive.db builds config.json devices.json ideas.json next-number pictures spool
    vault""".split()
_BACKLOG = "# Shop\n\n- [ ] Offer gift wrapping\n- [x] Show the delivery date\n"


def use_ideas(machine):
    machine.call("add", text="- Export orders to CSV #reports\n- 在庫の通知 🔔\n- Print labels")
    machine.call("sort")
    machine.call("update", id=18, status="doing", caller=_CHAT)
    machine.call("update", id=18, status="done", note="It is under Reports", caller=_CHAT)
    machine.call("update", id=19, snooze="3 months", waits_on=[20])
    machine.call("merge", id=14, into=15)
    machine.call("rm", ids=[16])
    machine.call("rm", ids=[12], purge=True)
    picture = upload(machine.call, image("teal"), "checkout.png")
    machine.call("update", id=20, attach=[picture], due="2030-03-01", top=True)


def use_builds(sandbox, machine, model):
    """One is merged and one discarded. One in review would need its repository to be kept too."""
    shop = Workshop(sandbox, model)
    sandbox.run("builds", "setup", "--host", "example.com", env={"PATH": "/usr/bin:/bin"})
    shop.script.on("greeting", write("greeting.txt", "hello\n"), write("more.txt", "1"), report())
    numbers = [shop.add("Add a greeting"), shop.add("Add a greeting for the night")]
    assert [shop.build(number)["state"] for number in numbers] == ["ready", "ready"]
    sandbox.run("builds", "merge", str(numbers[0]))
    sandbox.run("builds", "discard", str(numbers[1]))
    wait_until(lambda: not shop.workers(), "the worker to end")
    for name in ("settings.json", "variables.sh"):  # Only their turn read them, for this machine.
        for file in sandbox.home.glob(f"builds/*/turn-*/{name}"):
            file.unlink()
    shutil.rmtree(sandbox.project)
    sandbox.project.mkdir()
    machine.time = now()  # The builds went by the real clock.
    return numbers


def use_backlogs(machine):
    content = base64.b64encode(_BACKLOG.encode()).decode()
    machine.call("import_ideas", path="TODO.md", content=content)


def use_github(sandbox):
    with github.serving(sandbox) as server:
        github.log_in_and_clone(sandbox)
        server.shop.add("Pay by card", "With 3-D Secure.", comments=["Debit cards too, please."])
        sandbox.run("import", "github")
    shutil.rmtree(sandbox.project / ".git")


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
    said = ("Why do refunds take a week to arrive?", "The bank settles them in weekly batches.")
    write_transcript(sandbox, "refunds", *said, folder=PROJECT)
    machine.call("import", source="claude-code")
    memories = {each["session"]: each["id"] for each in machine.call("list_memories")["memories"]}
    machine.call("forget", what=memories["refunds"])
    machine.call("edit_memory", id=memories["upload"], title="Uploads retry")
    machine.call("remember", text="Keep diffs small", kind="rule", caller=_CHAT)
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


def readings(machine, run, built):
    memories = machine.call("list_memories")["memories"]
    notes = machine.call("list_notes")["notes"]
    plain = """builds candidates collections decisions discoveries designs focus github
        list_memories list_prompts list_runs loose_ends monitors persona reminders rules
        tokens usage"""
    return [
        ("ls", {"filter": "all"}),
        ("ls", {"filter": "removed"}),
        ("ticket", {"id": 18}),
        ("ticket", {"id": 20}),
        *(("show_build", {"id": number}) for number in built),
        ("list_memories", {"tier": "forgotten"}),
        ("show_run", {"run": run}),
        ("last_roadmap", {"project": PROJECT}),
        ("validation", {"about": 20}),
        ("config", {"key": "hotkey"}),
        *((name, {}) for name in plain.split()),
        *(("show_memory", {"id": each["id"]}) for each in memories),
        *(("read_note", {"note": each["path"]}) for each in notes),
    ]


def record(folder, sandbox, model):
    sandbox.add_samples()
    with closing(Machine(sandbox.home, PROJECT)) as machine:
        machine.time = now()
        machine.call("config", key="hotkey", value="super+alt+i")
        with mock.patch("secrets.token_urlsafe", return_value="of-a-made-up-laptop"):
            token = machine.call("tokens", new="laptop")["token"]
        use_ideas(machine), use_notes(machine), use_memory(sandbox, machine)
        run = use_council(machine)
        use_backlogs(machine), use_github(sandbox)
        asked = readings(machine, run, use_builds(sandbox, machine, model))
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
    write_json(folder / "contents.json", contents)
    (folder / "interface.txt").write_text("\n".join([*interface.offered(), ""]))


def record_manual(folder, sandbox):
    scripts = {page.name: examples(page) for page in PAGES if examples(page)}
    steps = tour.take(sandbox, tour.steps())
    assert not (failed := [step for step in steps if "failed: " in str(step[1])]), failed
    write_json(folder / "manual.json", {"examples": scripts, "tour": steps})


def write_json(file, value):
    file.write_text(json.dumps(value, indent=1, ensure_ascii=False), encoding="utf-8")


def date_notes(home, time):
    """A note may go by its file's time, which neither the test's clock sets nor git keeps."""
    for path in (home / "vault").rglob("*"):
        os.utime(path, (datetime.fromisoformat(time).timestamp(),) * 2)


def facts(reply, home):
    """Without the wording, which may improve, and without the place of the home."""
    kept = {key: value for key, value in reply.items() if key != "message"}
    if "designs" in kept:  # An image's version has its inode, which no copy keeps.
        kept["designs"] = [each | {"version": ""} for each in kept["designs"]]
    return json.loads(json.dumps(kept).replace(json.dumps(str(home))[1:-1], "HOME"))


@contextmanager
def new_account():
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Sandbox(root)) as sandbox,
        mock.patch.dict(os.environ, sandbox.env, clear=True),
    ):
        yield sandbox


def main(folder):
    if folder.exists():
        sys.exit(f"{folder} is recorded already. Raise the version first.")
    # Elsewhere at first, so that a failure leaves no half of a release for the tests to find.
    with tempfile.TemporaryDirectory() as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        with (
            new_account() as sandbox,
            mock.patch("socket.gethostname", return_value="laptop"),
            closing(MockModel()) as model,
            closing(Internet()) as internet,
        ):
            use_api(sandbox, model), internet.stand_in(sandbox)
            model.respond = deliberating
            record(draft, sandbox, model)
        with new_account() as sandbox:
            record_manual(draft, sandbox)
        leaking = files_with(draft, bytes(REPOSITORY))
        assert not leaking, f"These have the path of this checkout: {leaking}"
        shutil.move(draft, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(__version__))
