"""In a read-only home all can be read, and text that cannot be stored is given back."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.support.sandbox import REPOSITORY

pytestmark = [pytest.mark.posix, pytest.mark.real_starts]


@pytest.mark.slow
@pytest.mark.parametrize("read_only", ["by_permissions", "by_mount"])
@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")], ids=str)
def test_ideas_are_listed_exported_and_backed_up(request, sandbox, machine, read_only, left):
    machine.add("first")
    machine.close()
    machine.add("only in the log")
    if not left:
        machine.close()
    # As a crash leaves the files.
    files = [sandbox.home / f"archive.db{ending}" for ending in ("", *left)]
    crashed = {file: file.read_bytes() for file in files}
    machine.close()
    for file, content in crashed.items():
        file.write_bytes(content)
    run = request.getfixturevalue(read_only)

    for command in ("ls", "export"):
        assert "only in the log" in run(command).stdout
    assert run("backup", "all.zip").returncode == 0
    with zipfile.ZipFile(sandbox.project / "all.zip") as zipped:
        copy = zipped.extract("archive.db", sandbox.root)
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("SELECT count(*) FROM ideas").fetchone() == (2,)
    assert {file: file.read_bytes() for file in files} == crashed
    assert list((sandbox.root / "tmp").iterdir()) == []


def test_a_home_of_an_earlier_release_is_read_with_no_upgrade(sandbox, by_permissions):
    shutil.copytree(REPOSITORY / "tests" / "releases" / "1.0.0" / "home", sandbox.home)
    assert "#1" in by_permissions("ls", "-a").stdout


@pytest.mark.parametrize(
    ("command", "stdin", "given_back"),
    [
        (["add", "two  spaces"], "", " two  spaces\n"),
        (["add", "-"], "- one\r\n  - two\r\n", "\n- one\n  - two\n"),
        (["note", "1", "-"], "a note", " a note\n"),
        (["remember", "Use tabs", "--why", "a habit"], "", "\nUse tabs\na habit\n"),
        (["save", "-"], "where it stands", " where it stands\n"),
        (["journal", "-"], "dear diary", " dear diary\n"),
    ],
)
def test_text_that_cannot_be_stored_is_given_back(
    sandbox, machine, by_permissions, command, stdin, given_back
):
    machine.add("first")
    machine.close()
    result = by_permissions(*command, stdin=stdin)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith(f"Your text was:{given_back}")


def test_text_that_the_running_app_refuses_is_given_back(sandbox, server):
    said = sandbox.run("note", "99", "-", stdin="from a pipe", check=False).stderr
    assert said.endswith("Your text was: from a pipe\n")


def test_text_is_given_back_where_the_home_cannot_even_be_entered(sandbox, by_permissions):
    sandbox.home.mkdir(mode=0)
    assert by_permissions("add", "my only copy").stderr.endswith("Your text was: my only copy\n")
    sandbox.home.chmod(0o700)
