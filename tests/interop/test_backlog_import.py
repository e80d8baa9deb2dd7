"""The import engine, given items directly: what they become, and what a later import does."""

from ideamine.app.interop import backlog_import
from ideamine.base.caller import Caller
from ideamine.ideas.model import SourceLink
from ideamine.interop.backlogs.items import Backlog, Comment, Item

JANUARY = "2026-01-05T09:00:00.000Z"
FEBRUARY = "2026-02-05T09:00:00.000Z"
MARCH = "2026-03-05T09:00:00.000Z"


def item(key, **fields):
    return Item(key=key, **{"title": f"Task {key}", **fields})


def bring(machine, *items, project="/work/shop", namespace="tracker", dry_run=False):
    backlog = Backlog(kind="a backlog", namespace=namespace, items=items)
    return backlog_import.import_backlog(
        machine.app, Caller(source="cli"), backlog, name="f", project=project, dry_run=dry_run
    )


def ideas(machine):
    return {idea["id"]: idea for idea in machine.call("ls", filter="all", limit=0)["ideas"]}


def test_every_field_carries_over(machine):
    full = item(
        "a",
        title="Retry payouts",
        body="As in #billing, with `#fff`.",
        state="done",
        labels=["Good First Issue", "area/api"],
        impact=5,
        created=JANUARY,
        updated=MARCH,
        closed=FEBRUARY,
        due="2026-04-01",
        comments=[Comment("Seen twice.", FEBRUARY, "octocat")],
        blocked_by=["b"],
        link=SourceLink("acme/shop#1", "https://example.com/1"),
    )
    bring(machine, full, item("b"))
    first, second = ideas(machine)[1], ideas(machine)[2]
    assert (first["title"], first["lane"], first["project"]) == (full.title, "done", "/work/shop")
    assert first["text"] == "Retry payouts\n\nAs in #billing, with `#fff`."
    assert first["tags"] == ["good-first-issue", "area/api"]
    assert (first["created"], first["updated"], first["closed"]) == (JANUARY, MARCH, FEBRUARY)
    assert (first["triage"]["impact"], first["due"]) == (5, "2026-04-01")
    assert first["notes"] == [{"at": FEBRUARY, "text": "octocat: Seen twice."}]
    assert first["waits_on"] == [second["uid"]]
    assert first["source_link"] == {"label": "acme/shop#1", "url": "https://example.com/1"}
