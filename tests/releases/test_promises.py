"""Each folder here is what a release wrote and offered. Every later version has to take it."""

import re
import shutil
from contextlib import closing

import pytest

from ideamine.memory.model import TEXT_FIELDS
from tests.releases import interface
from tests.releases.record import date_notes, facts
from tests.releases.recorded import FIRST_RELEASE, RELEASES, read
from tests.support.machine import Machine


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def contents(release):
    return read(release, "contents.json")


def without_origins(text):
    """Sources were named by their lane, and are now by their host."""
    text = re.sub(r"(\d sources?) \(.*\)|(\[S\d+), [^]]+", r"\1\2", text)
    return re.sub(r"(?m)^(\| (?:No\.|S\d+) \| [^|]+)\|[^|]+", r"\1", text)


def as_in_the_first_release(reply, recorded):
    """Takes back what has changed on purpose since 1.0.0, and has its step in the changelog."""
    if isinstance(recorded, dict) and recorded.get("written_by") == "import":
        digested = (*TEXT_FIELDS, "fingerprint") if recorded["kind"] == "chat" else ()
        return reply | {name: recorded[name] for name in digested}
    if isinstance(recorded, dict) and recorded.get("key") == "hotkey":
        return reply | {"default": recorded["default"]}  # Only new homes get today's.
    are_texts = isinstance(reply, str) and isinstance(recorded, str)
    if are_texts and without_origins(reply) == without_origins(recorded):
        return recorded
    if are_texts and "## Dissent" in recorded:
        # The dissent has gained the objections of the first two steps.
        return re.sub(r"- .*Objection of (strategy|architecture)\.\n", "", reply)
    return reply


def cut_to(reply, recorded, release):
    """Without the fields that later versions have added."""
    if release == FIRST_RELEASE:
        reply = as_in_the_first_release(reply, recorded)
    if isinstance(reply, dict) and isinstance(recorded, dict):
        return {key: cut_to(reply[key], recorded[key], release) for key in reply if key in recorded}
    if isinstance(reply, list) and isinstance(recorded, list) and len(reply) == len(recorded):
        return [cut_to(*pair, release) for pair in zip(reply, recorded, strict=True)]
    return reply


def assert_reads_as_recorded(sandbox, release, operations=None):
    contents = read(release, "contents.json")
    with closing(Machine(sandbox.home, contents["folder"])) as machine:
        for operation, arguments, recorded in contents["readings"]:
            if operations is None or operation in operations:
                machine.time = contents["time"]
                reply = facts(machine.call(operation, **arguments), sandbox.home)
                assert cut_to(reply, recorded, release) == recorded, (operation, arguments)


def assert_has_its_pictures(sandbox, release):
    for picture in release.glob("home/pictures/*.*"):
        assert (sandbox.home / "pictures" / picture.name).read_bytes() == picture.read_bytes()


def call_at_the_time(sandbox, contents, operation, path, **arguments):
    """Today, the memories would have cooled."""
    with closing(Machine(sandbox.home)) as machine:
        machine.time = contents["time"]
        machine.call(operation, path=str(path), **arguments)


def test_all_that_was_offered_still_is(release):
    released = (release / "interface.txt").read_text(encoding="utf-8").splitlines()
    assert interface.broken_promises(released, interface.offered()) == []


def test_a_lost_option_and_a_new_demand_are_broken_promises():
    released = ["command add", "command add --tag", "command rm", "command rm requires argument 1"]
    present = ["command add", "command add requires --why", "command rm", "command new requires -x"]
    assert interface.broken_promises(released, present) == [
        "command add --tag",
        "command add requires --why",
    ]


@pytest.mark.posix
def test_its_home_opens_whole(sandbox, release, contents):
    shutil.copytree(release / "home", sandbox.home, ignore=shutil.ignore_patterns("spool"))
    date_notes(sandbox.home, contents["notes_written"])
    assert_reads_as_recorded(sandbox, release)


@pytest.mark.parametrize("edit", ["", "\nMy own line.\n"])
def test_a_plan_of_the_first_release_gains_its_objections_unless_it_is_edited(sandbox, edit):
    shutil.copytree(FIRST_RELEASE / "home", sandbox.home)
    (plan,) = sandbox.home.glob("vault/ideamine/Council/*/Plan.md")
    plan.write_bytes(before := plan.read_bytes() + edit.encode())
    (run,) = sandbox.json("runs")["runs"]
    for text in (plan.read_text(), sandbox.run("runs", "show", run["id"]).stdout):
        standing, met = text.split("### Objections that were met")
        assert ("Objection of strategy" in standing) == (not edit)
        assert "Objection of founder_critique" in met
    assert (plan.read_bytes() == before) == bool(edit)


def test_the_sources_of_the_first_release_are_named_by_their_hosts(sandbox):
    shutil.copytree(FIRST_RELEASE / "home", sandbox.home)
    (run,) = sandbox.json("runs")["runs"]
    (file,) = sandbox.home.glob("vault/ideamine/Council/*/Research.md")
    for text in (file.read_text(), sandbox.run("runs", "show", run["id"], "Research").stdout):
        assert "- Reddit: 1 source (127.0.0.1)" in text
        assert "/pricing) | 127.0.0.1 |" in text


def test_the_app_serves_its_home_with_its_spool_history_and_devices(sandbox, release, contents):
    shutil.copytree(release / "home", sandbox.home)
    server = sandbox.serve()
    server.token = contents["device_token"]
    assert server.call("find", query="spooled")["ideas"][0]["text"] == "Spooled"
    assert "Undid" in sandbox.run("undo", "18").stdout
    assert sandbox.json("recall", "pool connections")["notes"][0]["title"] == "Pool"


@pytest.mark.posix
def test_its_backup_restores(sandbox, release, contents):
    call_at_the_time(sandbox, contents, "restore", release / "backup.zip")
    assert_reads_as_recorded(sandbox, release, {"show_memory", "show_run", "read_note", "config"})
    assert_has_its_pictures(sandbox, release)


def test_its_passport_imports(sandbox, release, contents):
    sandbox.run("config", "memory", "on")  # A passport carries no settings.
    call_at_the_time(sandbox, contents, "import", release / "passport.json", source="passport")
    assert_reads_as_recorded(sandbox, release, {"rules", "persona", "reminders", "read_note"})
    assert_has_its_pictures(sandbox, release)
