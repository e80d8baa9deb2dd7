"""Power cuts: that the simulation catches careless writers, and that ideamine is not one."""

import random
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.hardship.kills import KINDS, cut_repeatedly
from tests.hardship.power import mains
from tests.support.builder import Hang, report, shell, write
from tests.support.checkouts import git, start
from tests.support.workshop import Workshop

_IMPORTS = """
import os, sqlite3
from pathlib import Path
from ideamine.base import disk
def fsync(path): os.fsync(os.open(path, os.O_RDONLY))
def write(path): Path(path).write_text("new")
"""


@pytest.fixture(scope="module")
def power():
    with mains() as power:
        yield power


@pytest.fixture
def cut_after(sandbox, power):
    def run(*command, loss="everything", seed=0):
        power.watch(sandbox, loss, random.Random(seed))
        result = sandbox.execute(command, env=power.variables)
        power.cut()
        assert (result.returncode, result.stderr) == (0, "")

    return run


def python(code):
    return sys.executable, "-c", _IMPORTS + code


@pytest.mark.parametrize(
    ("code", "loss", "left"),
    [
        ("write('a')", "everything", {"a": "old"}),
        ("write('a'); fsync('a')", "everything", {"a": "new"}),
        ("write('b'); fsync('b')", "everything", {"a": "old"}),
        ("write('b'); fsync('.')", "everything", {"a": "old", "b": ""}),
        ("write('b'); os.rename('b', 'a')", "contents", {"a": ""}),
        ("write('b'); fsync('b'); os.rename('b', 'a')", "everything", {"a": "old"}),
        ("write('b'); fsync('b'); os.rename('b', 'a'); fsync('.')", "everything", {"a": "new"}),
        ("os.unlink('a')", "everything", {"a": "old"}),
        ("os.unlink('a'); fsync('.')", "everything", {}),
        ("os.mkdir('d'); write('d/b'); fsync('d/b'); fsync('d')", "everything", {"a": "old"}),
        ("os.mkdir('d'); os.rename('a', 'd/a'); fsync('.')", "everything", {"d/a": "old"}),
        *(
            (f"os.mkdir('d'); write('d/b'); {flush}", "everything", {"a": "old", "d/b": "new"})
            for flush in ("disk.flush_tree(Path())", "disk.flush_recent_files(Path())")
        ),
    ],
)
def test_only_what_was_flushed_is_left(sandbox, cut_after, code, loss, left):
    (sandbox.project / "a").write_text("old")
    cut_after(*python(code), loss=loss)
    files = filter(lambda path: path.is_file(), sandbox.project.rglob("*"))
    assert {str(file.relative_to(sandbox.project)): file.read_text() for file in files} == left


def test_a_file_can_be_left_short_or_with_holes(sandbox, cut_after):
    found = []
    for seed in range(12):
        (file := sandbox.project / "a").write_bytes(b"")
        cut_after("sh", "-c", "yes | head -c 40000 > a", loss="some", seed=seed)
        found.append(file.read_bytes())
    assert any(0 < len(content) < 40_000 for content in found)
    assert any(b"y" in content and b"\0" in content for content in found)


@pytest.mark.parametrize(("synchronous", "rows"), [("OFF", 0), ("NORMAL", 0), ("FULL", 1)])
def test_sqlite_keeps_a_commit_only_if_it_flushes(sandbox, cut_after, synchronous, rows):
    with closing(sqlite3.connect(sandbox.project / "db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
    script = f"PRAGMA synchronous = {synchronous}; INSERT INTO t VALUES (1)"
    cut_after(*python(f"(db := sqlite3.connect('db')).executescript({script!r}); os._exit(0)"))
    with closing(sqlite3.connect(sandbox.project / "db")) as db:
        assert db.execute("SELECT count(*) FROM t").fetchone() == (rows,)


@pytest.mark.parametrize(("flushed", "subject"), [("none", ""), ("all", "Next")])
def test_git_keeps_a_commit_only_if_it_flushes(sandbox, cut_after, flushed, subject):
    start(sandbox.project, {"a": "1"})
    committing = ("commit", "--allow-empty", "-m", "Next")
    cut_after("git", "-c", f"core.fsync={flushed}", *committing, loss="contents")
    assert git(sandbox.project, "log", "-1", "--format=%s", check=False) == subject


@pytest.mark.parametrize("rest", [b"", b"\0" * 20_000], ids=["short", "zeros"])
def test_the_hook_works_with_half_of_its_bytecode(sandbox, rest):
    sandbox.run("install")
    assert sandbox.prompt("an ordinary prompt") is None
    (bytecode,) = sandbox.claude_folder.rglob("*.pyc")
    bytecode.write_bytes(bytecode.read_bytes()[:4096] + rest)
    assert "Saved #1" in sandbox.prompt("/idea still works")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "sabotage"),
    [
        ("served", "from ideamine.store.database import Database; Database.synchronous = 'OFF'"),
        ("notes", "import os; os.fsync = lambda descriptor: None"),
    ],
)
def test_an_ideamine_that_does_not_flush_is_caught(tmp_path, power, kind, sabotage):
    (tmp_path / "sitecustomize.py").write_text(sabotage)

    def careless(sandbox, stack):
        sandbox.env["PYTHONPATH"] = str(tmp_path)
        yield from KINDS[kind](sandbox, stack)

    with pytest.raises(AssertionError, match="These differ"):
        cut_repeatedly(tmp_path, power, careless, cuts=1)


@pytest.mark.slow
@pytest.mark.real_starts
def test_a_build_goes_on_after_a_cut_in_the_models_turn(sandbox, model, power):
    sandbox.env |= power.variables
    shop = Workshop(sandbox, model)
    shop.add("Greet")
    shop.script.on("", write("greeting.txt", "hello\n"), pause := Hang())
    power.watch(sandbox, "everything", random.Random(0))
    sandbox.run("build", "1")
    pause.wait_until_reached()
    power.cut()
    pause.release()
    shop.script.on("", shell("echo hello > greeting.txt"), report())
    assert shop.build()["check"] == "passed"


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_power_cut_loses_nothing_that_was_acknowledged(tmp_path, power, kind):
    """`dev.py bench power` does this 1,000 times."""
    cut_repeatedly(tmp_path, power, KINDS[kind], cuts=2 if kind == "build" else 6)
