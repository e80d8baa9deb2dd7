"""What release 1.0.0 left of the chats that were forgotten or purged with it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ideamine.app import upkeep
from ideamine.memory.model import id_for
from tests.support.transcripts import holding

RECORDED = Path(__file__).parents[1] / "releases" / "1.0.0" / "home" / "archive.db"


@pytest.mark.posix
def test_an_upgrade_erases_what_a_purge_had_left(sandbox, machine):
    machine.home.create()
    shutil.copy(RECORDED, sandbox.home)
    with closing(sqlite3.connect(machine.home.archive)) as db, db:
        (uid,) = db.execute("UPDATE ideas SET session = 'gone' WHERE number = 1 RETURNING uid")
        db.execute("REPLACE INTO contexts VALUES (?, 'main', NULL, '[]', 'A quokka?', '')", uid)
        db.execute("INSERT INTO erased_memories VALUES (?)", (id_for("claude-code", "gone"),))
    assert machine.call("backstory", id=1)["backstory"]["context"] == {"branch": "main"}
    upkeep.scrub(machine.app)
    backups = [path.name for path in machine.home.backups.iterdir()]
    assert [name for name in holding(sandbox.home, "quokka") if name not in backups] == []
