import shutil
from pathlib import Path

import pytest

from tests.support.transcripts import SAMPLES


@pytest.fixture
def log(sandbox, machine):
    sandbox.add_model(), machine.call("memory", on=True)

    def log(kind, text, session="one", **more):
        caller = {"source": "mcp", "session": session}
        return machine.call("remember", kind=kind, text=text, caller=caller, **more)

    return log


def cue(machine, prompt, session="one", **caller):
    return machine.call("chat_prompted", prompt=prompt, caller={"session": session, **caller})[
        "message"
    ]


def lines(machine):
    return {entry["text"] for entry in machine.call("focus")["entries"] if not entry["session"]}


def test_a_rejected_approach_in_other_words_draws_a_warning_in_its_own_chat(machine, log):
    log("rejected", "Poll the weather API every minute", why="It rate-limits us after an hour")
    again = "Let's just fetch the weather forecast from the API in a loop every 60 seconds"
    assert cue(machine, again, "two") == ""
    assert "rate-limits us" in cue(machine, again)
    assert (
        "rate-limits us"
        in log("assumption", "Polling the weather service each minute is fine")["message"]
    )
    assert log("decision", "Show temperatures in Celsius")["warnings"] == []


def test_a_blocker_brings_up_past_fixes_and_a_gotcha_comes_before_the_work(machine, log):
    log(
        "progress",
        "Fixed the CORS error on the upload endpoint",
        "old",
        why="Allow the OPTIONS method",
    )
    log("gotcha", "SQLite locks up during long reads — turn on WAL mode", "old", everywhere=True)
    assert (
        "OPTIONS" in log("blocker", "Uploads are blocked by a CORS error in the browser")["message"]
    )
    assert "WAL mode" in cue(
        machine, "Add a report that reads the whole SQLite table", folder="/other"
    )


def test_after_half_an_hour_what_is_worth_keeping_goes_to_the_project(machine, log):
    log("decision", "Draw the calendar as an SVG")
    log("learning", "The feed updates every two hours")
    log("learning", "The frost table in data/frost.csv counts weeks from Monday")
    log("goal", "Finish the calendar"), log("goal", "Ship the calendar view")
    log("experience", "Sketching the weekly view")
    log("experience", "Turns out the frost table in data/frost.csv counts weeks from Monday")
    log("experience", "Turns out the feed updates every six hours")
    log("experience", "The frost table in data/frost.csv has no coastal zones")
    log("rejected", "Drawing the calendar as an SVG", why="Text does not wrap")
    for session, minutes in (("two", 20), ("three", 11)):
        assert len(lines(machine)) == 3
        machine.wait(minutes=minutes), machine.call("chat_started", caller={"session": session})
    assert lines(machine) == {
        "Drawing the calendar as an SVG",
        "Turns out the feed updates every six hours",
        "The frost table in data/frost.csv counts weeks from Monday",
        "The frost table in data/frost.csv has no coastal zones",
    }
    coastal = next(e for e in machine.call("focus")["entries"] if "coastal" in e["text"])
    assert coastal["links"]
    assert "two hours" not in machine.call("recall", query="how often the feed updates")["message"]
    told = machine.call("chat_started", compacted=True, caller={"session": "one"})["message"]
    assert ("Ship the calendar view" in told, "Finish" in told) == (True, False)


def test_the_projects_note_is_edited_and_then_shared_in_the_repository(sandbox, machine):
    for text in ("Keep dates in UTC", "Use SQLite for the cache"):
        machine.call("remember", text=text)
    note = Path(machine.call("projects")["projects"][0]["note"])
    assert note.is_relative_to(sandbox.home / "vault")
    kept = [line for line in note.read_text().splitlines() if "SQLite" not in line]
    edited = "\n".join(
        [*kept, "", "My own words.", "", "## gotchas:", "* Feed is slow — cache it", ""]
    )
    note.write_bytes(edited.replace("UTC", "UTC, always").replace("\n", "\r\n").encode("utf-8-sig"))
    assert lines(machine) == {"Keep dates in UTC, always", "Feed is slow"}
    assert list(sandbox.project.iterdir()) == []

    (
        machine.call("init"),
        machine.call("remember", text="Ship on Tuesdays"),
        machine.call("remember", text="Never x y", kind="rule"),
    )
    shared = (sandbox.project / ".ideamine" / "memory.md").read_text()
    assert all(
        part in shared
        for part in ("My own words.", "Ship on Tuesdays", "Feed is slow — cache it ^")
    )
    assert ("Never" in shared, note.exists()) == (False, False)
    teammate = {"IDEAMINE_HOME": str(sandbox.user / "teammate")}
    assert {each["text"] for each in sandbox.json("focus", env=teammate)["entries"]} == lines(
        machine
    )
    assert (sandbox.project / ".ideamine" / "memory.md").read_text() == shared


def test_minds_folders_are_taken_in_once(sandbox, machine):
    for name, place in (("project", sandbox.project), ("home", sandbox.user)):
        shutil.copytree(SAMPLES / "mind" / name, place, dirs_exist_ok=True)
    first = machine.call("import", source="mind")["counts"]
    assert machine.call("import", source="mind")["counts"] == {"unchanged": first["new"]}
    shown = machine.call("focus")["message"]
    for line in (
        "decision: one database file per garden",
        "decision: keep frost dates in SQLite",
        "rejected: one big YAML file for all plants — too slow to load",
        "gotcha: The weather feed reports Fahrenheit — convert on import",
        "learning: the feed updates every six hours (",
        "blind spot: forgets leap days",
        "Turn on WAL mode",
    ):
        assert line in shown
    assert "hourly" not in shown.partition("Replaced")[0]
    assert len(machine.call("reminders")["reminders"]) == 4
    assert "python, fastapi" in machine.call("persona")["message"]


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("decision", "Use Postgres for the orders table", "Use Postgres for the users table"),
        (
            "decision",
            "Rename user_id -> account_id in the API",
            "Rename user_id -> owner_id in SQL",
        ),
        ("progress", "Fixed bug 123 in the login form", "Fixed bug 456 in the login form"),
        ("rejected", "Setting the pool size to 10", "Setting the pool size to 50"),
    ],
)
def test_two_things_that_are_both_true_are_both_kept(machine, kind, first, second):
    for text in (first, second):
        machine.call("remember", kind=kind, text=text)
    assert lines(machine) == {first, second}


def test_a_warning_comes_once_and_also_for_a_short_prompt(machine, log):
    log("gotcha", "Stripe webhooks need the raw request body")
    log("rejected", "Increasing the request timeout", why="It only hides the deadlock")
    assert cue(machine, "Add a Stripe webhook handler").count("raw request body") == 1
    assert "deadlock" in cue(machine, "raise the timeout")


def test_a_note_may_be_wrapped_and_given_other_headings(machine):
    machine.call("remember", text="Keep dates in UTC")
    note = Path(machine.call("projects")["projects"][0]["note"])
    added = "\n## Gotchas\n### Data\n- Never run the migration\n  on the live database\n"
    note.write_text(note.read_text().replace("## Decisions", "## Settled") + added)
    assert lines(machine) == {"Keep dates in UTC", "Never run the migration on the live database"}
    assert note.read_text().count("Keep dates") == 1
    note.write_bytes(note.read_bytes() + b"caf\xe9")
    assert "not UTF-8" in machine.call("remember", text="Ship on Tuesdays")["message"]


def test_a_second_clone_stays_clean_and_a_moved_one_keeps_its_memory(sandbox, machine):
    sandbox.execute(["git", "init"])
    machine.call("memory", on=True), machine.call("init")
    machine.call("remember", text="Keep dates in UTC")
    machine.call("remember", text="Never log cards", kind="rule")
    clone = shutil.copytree(sandbox.project, sandbox.user / "clone", copy_function=shutil.copy)
    written = (clone / ".ideamine" / "memory.md").read_text()
    moved = sandbox.project.rename(sandbox.user / "moved")
    told = machine.call("chat_started", caller={"session": "one", "folder": str(moved)})["message"]
    assert ("in UTC" in told, "log cards" in told) == (True, True)
    assert "in UTC" in machine.call("focus", caller={"folder": str(clone)})["message"]
    assert (clone / ".ideamine" / "memory.md").read_text() == written


def test_a_project_that_no_folder_could_be_called_has_no_note(machine):
    assert machine.call("focus", project="a\0b")["entries"] == []
