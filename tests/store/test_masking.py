from ideamine.store import masking


def test_the_first_batch_has_keys_that_sort_before_digits(machine):
    (told,) = [table for table in masking.TABLES if table.name == "told"]
    paths = ["!Inbox/a.md", "+b.md", "c.md"]
    with machine.app.archive.write() as db:
        db.executemany("INSERT INTO told VALUES ('chat', ?, '2026')", [(path,) for path in paths])
        assert masking.keys_after(db, told, None) == paths
        assert masking.keys_after(db, told, "+b.md") == ["c.md"]
